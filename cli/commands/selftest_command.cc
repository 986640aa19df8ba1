#include <cstdio>
#include <map>

#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

using Line = v1::SelfTestLine;

void PrintOnPage(const Line& line, std::optional<int>& last_card) {
  const v1::Device& device = line.device();
  if (line.has_device() &&
      std::exchange(last_card, device.index()) != device.index()) {
    Print(fmt::format("\nDevice {}: {}, instance {}\n", device.index(),
                      Printable(device.name()), Printable(device.instance())));
  }
  const std::string grade = line.grade() == Line::GRADE_UNSPECIFIED
                                ? ""
                                : Line::Grade_Name(line.grade());
  Print(fmt::format("{:<9}{:<16}{}\n", grade, Printable(line.subject()),
                    ReplaceAll(Printable(line.detail()), "\n",
                               "\n" + std::string(9 + 16, ' '))));
}

StatusOr<ExitCode> SelfTestCommand(const Invocation& call) {
  v1::SelfTestRequest request;
  *request.mutable_devices() = call.options.drive.settings().devices();
  std::optional<RowPrinter> printer;
  if (call.options.format != Format::kTable) {
    printer.emplace(call.options.format,
                    std::vector<std::string>{"device", "instance", "subject",
                                             "grade", "detail"});
  }
  std::optional<int> last_card;
  std::map<Line::Grade, int64_t> counts;
  const auto print = [&](const Line& line) {
    ++counts[line.grade()];
    if (printer) {
      printer->Add(RowBuilder()
                       .Field(line.device(), "name")
                       .Field(line.device(), "instance")
                       .Field(line, "subject")
                       .Field(line, "grade")
                       .Field(line, "detail")
                       .row());
    } else {
      PrintOnPage(line, last_card);
    }
    std::fflush(stdout);
  };
  const Status status =
      call.client.SelfTest(request, print, call.signals.StopOnSignal());
  if (printer) printer->Finish();
  RETURN_IF_ERROR(status);
  Say(fmt::format("{} passed and {} failed, with {}.",
                  Count(counts[Line::OK], "test"), counts[Line::FAILED],
                  Count(counts[Line::WARNING], "warning")));
  return counts[Line::FAILED] == 0 ? kDone : kFailed;
}

}  // namespace

CliCommand DeclareSelfTest(const Flags& flags, Options& options) {
  DeviceFlag(flags, options);
  return SelfTestCommand;
}

}  // namespace clharvest

#include <set>

#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

StatusOr<ExitCode> DevicesCommand(const Invocation& call) {
  v1::ListDevicesRequest request;
  *request.mutable_devices() = call.options.drive.settings().devices();
  ASSIGN_OR_RETURN(const v1::ListDevicesResponse response,
                   call.client.ListDevices(request));
  const bool table = call.options.format == Format::kTable;
  std::vector<std::string> columns = {"index",
                                      "name",
                                      "hostname",
                                      "compute_units",
                                      "max_group_size",
                                      "global_memory_bytes",
                                      "max_buffer_bytes",
                                      "local_memory_bytes",
                                      "max_constant_bytes"};
  if (!table) {
    columns.insert(columns.end(),
                   {"type", "platform_name", "device_name", "driver_version",
                    "opencl_version", "timer_resolution_ns", "problem",
                    "last_contact", "absent", "instance"});
  } else if (!response.devices().empty() &&
             !response.devices(0).last_contact().empty()) {
    columns.insert(columns.begin() + 3, "last_contact");
  }
  std::set<std::pair<std::string, std::string>> distinct;
  for (const v1::Device& device : response.devices())
    distinct.emplace(device.name(), device.hostname());
  const bool has_twins =
      std::cmp_less(distinct.size(), response.devices_size());
  if (table && has_twins) columns.insert(columns.begin() + 2, "instance");
  std::vector<std::string> headings = columns;
  for (std::string& heading : headings) {
    if (table) heading = ReplaceAll(heading, "_bytes", "");
  }
  RowPrinter printer(call.options.format, headings);
  for (const v1::Device& device : response.devices()) {
    RowBuilder builder;
    for (const std::string& column : columns) builder.Field(device, column);
    v1::Row row = builder.row();
    for (size_t i = 0; i < columns.size(); ++i) {
      v1::Value& value = *row.mutable_values(static_cast<int>(i));
      if (headings[i] != columns[i])
        value.set_text(ReadableBytes(value.integer()));
    }
    printer.Add(row);
  }
  printer.Finish();
  for (const v1::Device& device : response.devices()) {
    if (device.absent())
      Say(fmt::format("warning: {} on {} is absent", device.name(),
                      device.hostname()));
    if (device.problem().empty()) continue;
    Say(fmt::format("warning: {}{} is unhealthy: {}", device.name(),
                    has_twins ? " at " + device.instance() : "",
                    device.problem()));
  }
  for (const std::string& warning : response.warnings()) {
    Say("warning: " + warning);
  }
  for (const std::string& advice : response.advice()) Say("note: " + advice);
  if (response.devices().empty()) {
    Say("No OpenCL device was found. pocl-opencl-icd provides one for the CPU; "
        "a fleet gets them from `clharvest worker`.");
  }
  return kDone;
}

}  // namespace

CliCommand DeclareDevices(const Flags& flags, Options& options) {
  DeviceFlag(flags, options);
  return DevicesCommand;
}

}  // namespace clharvest

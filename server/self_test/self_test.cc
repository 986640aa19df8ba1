#include "server/self_test/self_test.h"

#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include <cstring>

#include "base/digest.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "base/version.h"
#include "driver/devices/runtime_profile.h"
#include "model/launch/buffer_content.h"
#include "model/message_fields.h"
#include "server/jobs/job_settings.h"
#include "server/self_test/known_kernels.h"

namespace clharvest {
namespace {

using Line = v1::SelfTestLine;
using LineSink = std::function<Status(const Line&)>;

// Large enough to be off a CPU's floor, and small enough for a simulator.
constexpr int64_t kTimedItems = 1 << 16;
constexpr double kLongKernelSeconds = 2;

Line LineOf(const std::string& subject, Line::Grade grade,
            const std::string& detail) {
  Line line;
  line.set_subject(subject);
  line.set_grade(grade);
  line.set_detail(ToValidUtf8(detail));
  return line;
}

std::string ExpectedDigest(const KnownKernel& kernel,
                           const v1::LaunchPlan& plan) {
  std::string bytes = ArgumentBytes(plan, 0);
  std::vector<uint32_t> values(bytes.size() / sizeof(uint32_t));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  kernel.compute(values);
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return Sha256(bytes);
}

std::string Told(const v1::Result& result) {
  return v1::Outcome_Name(result.outcome()) +
         (result.detail().empty() ? "" : ": ") +
         std::string(FirstErrorLine(result.detail()));
}

// The tests of one card. A step fails with UNAVAILABLE if the card does.
class CardTest {
 public:
  CardTest(Resources& resources, Target target, const LineSink& send,
           const std::stop_token& stop)
      : resources_(resources),
        target_(std::move(target)),
        send_(send),
        stop_(stop) {}

  Status Run() {
    RETURN_IF_ERROR(Describe());
    const Status tested = Test();
    if (!absl::IsUnavailable(tested)) return tested;
    return Report("device", Line::FAILED, MessageOf(tested));
  }

 private:
  Status Report(const std::string& subject, Line::Grade grade,
                const std::string& detail) const {
    Line line = LineOf(subject, grade, detail);
    *line.mutable_device() = target_.device;
    return send_(line);
  }

  Status Describe() const {
    const v1::Device& device = target_.device;
    const std::string& faults = ProfileOf(device).known_faults;
    for (const auto& [subject, text] :
         {std::pair<std::string, std::string>{"library",
                                              target_.cards[0].library},
          {"size",
           fmt::format("{}, {}", Count(device.compute_units(), "compute unit"),
                       ReadableBytes(device.global_memory_bytes()))},
          {"variables", device.has_runtime_variables()
                            ? ToJson(device.runtime_variables())
                            : ""},
          {"known faults", faults}}) {
      if (!text.empty())
        RETURN_IF_ERROR(Report(subject, Line::GRADE_UNSPECIFIED, text));
    }
    return OkStatus();
  }

  Status Test() {
    ASSIGN_OR_RETURN(const worker::DriverReply seen,
                     resources_.driver().Examine(target_, stop_));
    RETURN_IF_ERROR(TestSandbox(seen.sandbox()));
    RETURN_IF_ERROR(TestClock(seen.clock()));
    const std::vector<KnownKernel> kernels = KnownKernels();
    for (const KnownKernel& kernel : kernels)
      RETURN_IF_ERROR(TestKernel(kernel));
    RETURN_IF_ERROR(
        TestTiming(kernels[0], "transfers", v1::TIMING_TRANSFERS, false));
    RETURN_IF_ERROR(
        TestTiming(kernels[0], "pinned", v1::TIMING_TRANSFERS, true));
    RETURN_IF_ERROR(TestTiming(kernels[0], "hot", v1::TIMING_HOT, false));
    RETURN_IF_ERROR(TestTiming(kernels[0], "cold", v1::TIMING_COLD, false));
    RETURN_IF_ERROR(TestTimeout());
    KnownKernel again = kernels[0];
    again.subject = "recovery";
    return TestKernel(again);
  }

  Status TestSandbox(const worker::SandboxTrial& trial) const {
    std::vector<std::string> gaps;
    if (trial.read_the_file()) gaps.emplace_back("read a private file");
    if (trial.made_a_socket()) gaps.emplace_back("make a network socket");
    if (gaps.empty())
      return Report(
          "sandbox", Line::OK,
          "a worker cannot read a private file or make a network socket");
    const std::vector<std::string> missing = MissingMechanisms();
    const std::string cause =
        resources_.limits().allowed.unconfined ? ", as --unconfined asks"
        : missing.empty()
            ? ""
            : ", since this Linux lacks " + Join(missing, " and ");
    return Report("sandbox", cause.empty() ? Line::FAILED : Line::WARNING,
                  "a worker can " + Join(gaps, " and ") + cause);
  }

  Status TestClock(const worker::ClockProof& proof) const {
    if (!proof.fault().empty()) {
      return Report(
          "clock", Line::WARNING,
          "it is false, so times come from the host's: " + proof.fault());
    }
    return Report(
        "clock", Line::OK,
        fmt::format("it agrees with the host's; it ticks at {} ns, and "
                    "declares {} ns",
                    proof.tick_ns(), target_.device.timer_resolution_ns()));
  }

  Status TestKernel(const KnownKernel& kernel) {
    ASSIGN_OR_RETURN(const v1::Result result, Drive(kernel, kKnownItems, {}));
    if (result.outcome() != kernel.outcome) {
      return Report(
          kernel.subject, Line::FAILED,
          fmt::format("it should be {}, but is {}",
                      v1::Outcome_Name(kernel.outcome), Told(result)));
    }
    if (kernel.compute == nullptr)
      return Report(kernel.subject, Line::OK, v1::Outcome_Name(kernel.outcome));
    return result.output_digest() == ExpectedDigest(kernel, result.plan())
               ? Report(kernel.subject, Line::OK, "PASS, with the right output")
               : Report(kernel.subject, Line::FAILED, "its output is wrong");
  }

  Status TestTiming(const KnownKernel& kernel, const std::string& subject,
                    v1::Timing timing, bool pinned) {
    v1::DriveSettings settings;
    settings.set_timing(timing);
    settings.set_pinned(pinned);
    ASSIGN_OR_RETURN(const v1::Result result,
                     Drive(kernel, kTimedItems, settings));
    if (result.run_count() == 0)
      return Report(subject, Line::FAILED, Told(result));
    const auto readable = [](int64_t ns) {
      return ReadableDuration(static_cast<double>(ns));
    };
    return Report(
        subject, Line::OK,
        fmt::format(
            "{} work-items take {}{}; the launch floor is {}", kTimedItems,
            readable(result.kernel_time_median_ns()),
            result.has_transfer_time_ns()
                ? ", and their transfers " + readable(result.transfer_time_ns())
                : "",
            readable(result.launch_floor_ns())));
  }

  Status TestTimeout() {
    v1::DriveSettings settings;
    settings.set_timeout_seconds(kLongKernelSeconds);
    const KnownKernel kernel = LongKernel();
    ASSIGN_OR_RETURN(const v1::Result result,
                     Drive(kernel, kKnownGroupItems, settings));
    if (result.outcome() == kernel.outcome)
      return Report(kernel.subject, Line::OK, v1::Outcome_Name(kernel.outcome));
    return Report(
        kernel.subject, Line::WARNING,
        "the runtime itself ended a long loop early, with " + Told(result));
  }

  StatusOr<v1::Result> Drive(const KnownKernel& known, int64_t items,
                             v1::DriveSettings settings) {
    settings.set_inputs(v1::INPUTS_CLDRIVE);
    settings.set_runs(9);
    KernelTask kernel{.name = "test", .signature = v1::Signature()};
    v1::Argument& argument = *kernel.signature->add_arguments();
    argument.set_name("a");
    argument.set_type_name("uint");
    argument.set_kind(v1::Argument::GLOBAL);
    argument.set_scalar_type(v1::SCALAR_TYPE_UINT);
    argument.set_lanes(1);
    v1::DynamicParams& size = kernel.sizes.emplace_back();
    size.set_global_size(items);
    size.set_local_size(kKnownGroupItems);
    Task task{{{.kernels = {kernel}}}};
    task.programs[0].program.set_path(known.subject);
    task.programs[0].program.set_source(known.Source());
    ASSIGN_OR_RETURN(task.settings,
                     CompleteSettings(settings, resources_.limits(), 1));
    std::optional<v1::Result> result;
    const auto keep = [&](const Findings& findings) {
      for (const Finding& finding : findings.results) result = finding.result;
      return OkStatus();
    };
    ASSIGN_OR_RETURN(const TaskReport report,
                     resources_.driver().Run(target_, task, keep, stop_));
    if (result) return *result;
    return Unavailable("{}", report.left_pending().empty()
                                 ? "another job has the card to itself"
                                 : report.left_pending(0));
  }

  Resources& resources_;
  Target target_;
  const LineSink& send_;
  const std::stop_token& stop_;
};

Status DescribeMachine(const DeviceCatalog& catalog, const LineSink& send) {
  utsname machine{};
  uname(&machine);
  const auto presence = [](bool is_there) {
    return is_there ? "installed" : "absent";
  };
  std::vector<Line> lines = {
      LineOf("clharvest", Line::GRADE_UNSPECIFIED,
             fmt::format("{}; front end {}; checker {}", Version(),
                         presence(HasFrontEnd()), presence(HasChecker()))),
      LineOf("system", Line::GRADE_UNSPECIFIED,
             fmt::format("Linux {} on {}, glibc {}", machine.release,
                         machine.machine, gnu_get_libc_version()))};
  for (const std::string& warning : catalog.warnings)
    lines.push_back(LineOf("runtime", Line::WARNING, warning));
  for (const std::string& advice : catalog.advice)
    lines.push_back(LineOf("note", Line::GRADE_UNSPECIFIED, advice));
  for (const Line& line : lines) RETURN_IF_ERROR(send(line));
  return OkStatus();
}

}  // namespace

Status RunSelfTest(Resources& resources, const v1::SelfTestRequest& request,
                   const LineSink& send, const std::stop_token& stop) {
  if (resources.fleet() != nullptr) {
    return FailedPrecondition(
        "this server's devices are in a fleet; run the self-test on the "
        "machine that has the device");
  }
  ASSIGN_OR_RETURN(const DeviceCatalog catalog,
                   resources.driver().Devices(stop));
  RETURN_IF_ERROR(DescribeMachine(catalog, send));
  ASSIGN_OR_RETURN(const std::vector<SelectedDevice> selected,
                   SelectDevices(catalog.devices, {request.devices().begin(),
                                                   request.devices().end()}));
  for (const SelectedDevice& device : selected) {
    for (const int index : device.indices) {
      const SelectedDevice card{
          catalog.devices.at(static_cast<size_t>(index)), false, {index}};
      RETURN_IF_ERROR(
          CardTest(resources, catalog.TargetOf(card), send, stop).Run());
    }
  }
  return OkStatus();
}

}  // namespace clharvest

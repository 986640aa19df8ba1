#include "importers/protobuf/protobuf_records.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <algorithm>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "clharvest/legacy/records.pb.h"
#include "importers/cldrive/cldrive_results.h"
#include "importers/libcecl/libcecl_log.h"
#include "importers/tables/numbers.h"
#include "model/device_name.h"

namespace clharvest {
namespace {

using google::protobuf::Message;

LoggedDevice DeviceOf(const legacy::Device& recorded) {
  v1::Device device;
  device.set_type(ToValidUtf8(recorded.device_type()));
  device.set_device_name(ToValidUtf8(recorded.device_name()));
  if (!recorded.name().empty())
    return {device.type(), ToValidUtf8(recorded.name())};
  if (recorded.platform_name().empty())
    return {device.type(), device.device_name()};
  device.set_platform_name(ToValidUtf8(recorded.platform_name()));
  device.set_driver_version(ToValidUtf8(recorded.driver_version()));
  device.set_opencl_version(ToValidUtf8(recorded.opencl_version()));
  return {device.type(), DeviceName(device)};
}

Status AddSources(const legacy::Execution& run, Execution& execution) {
  const auto& options = run.opencl_build_options();
  // Options are used only if they are plainly one string for each source.
  const bool paired =
      options.size() == run.opencl_program_source_size() &&
      std::all_of(options.begin(), options.end(), [](const std::string& text) {
        return Trim(text).empty() || Trim(text).starts_with('-');
      });
  for (int i = 0; i < run.opencl_program_source_size(); ++i) {
    RETURN_IF_ERROR(execution.AddSource(run.opencl_program_source(i),
                                        paired ? options[i] : "", 0));
  }
  return OkStatus();
}

Status AddInvocation(const legacy::Invocation& launch, Execution& execution) {
  Status sound = CheckTime(launch.kernel_time_ns());
  sound.Update(CheckTime(launch.transfer_time_ns()));
  if (launch.kernel_name().empty() || !launch.has_kernel_time_ns() ||
      !launch.has_transfer_time_ns() || !launch.has_transferred_bytes() ||
      !launch.has_global_size() || !launch.has_local_size() ||
      std::min({launch.global_size(), launch.local_size(),
                launch.transferred_bytes()}) < 0) {
    sound = InvalidArgument(
        "an invocation lacks its kernel, sizes, bytes or times");
  }
  if (!sound.ok()) {
    execution.AddProblem(0, sound, launch.ShortDebugString());
    return OkStatus();
  }
  ASSIGN_OR_RETURN(
      const size_t group,
      execution.Group(
          launch.kernel_name(), launch.global_size(), launch.local_size(),
          {{launch.transferred_bytes(), launch.transfer_time_ns()}}));
  execution.AddLaunch(group, launch.kernel_time_ns());
  return OkStatus();
}

Status ReadExecution(const legacy::Execution& run, Execution::Setting setting,
                     const ImportFile& file, ImportContext& context) {
  Execution logged(context.limits, Execution::Extent::kOne);
  RETURN_IF_ERROR(AddSources(run, logged));
  // A record's log is known to be whole, but is stored without its last line
  // end.
  const std::string log = run.cecl_log() + "\n";
  ByteStream stream = ByteStream::Of(log);
  const Status parsed = ParseLibceclLog(stream, context.limits, logged);
  if (!absl::IsUnimplemented(parsed)) RETURN_IF_ERROR(parsed);

  // The earliest records have only one runtime for each invocation.
  const auto& launches = run.kernel_invocation();
  const bool use_log = launches.empty() || (logged.has_launches() &&
                                            !launches[0].has_kernel_time_ns());
  Execution listed(context.limits, Execution::Extent::kOne);
  Execution& execution = use_log ? logged : listed;
  if (!use_log) {
    listed.LearnFrom(logged);
    for (const legacy::Invocation& launch : launches) {
      RETURN_IF_ERROR(AddInvocation(launch, listed));
    }
  }
  if (run.returncode() != 0) {
    execution.AddFailure(
        0, fmt::format("its exit status was {}", run.returncode()));
  }
  RETURN_IF_ERROR(context.devices.Check({execution.device().type, ""}));
  if (const LoggedDevice device = DeviceOf(run.device());
      !device.name.empty()) {
    execution.device() = device;
  }
  if (run.has_ms_since_unix_epoch()) {
    setting.run = fmt::format("at {}", run.ms_since_unix_epoch());
  }
  return execution.Emit(setting, file, context);
}

Status ReadBenchmarkRun(const legacy::BenchmarkRun& run, const ImportFile& file,
                        ImportContext& context) {
  Benchmark benchmark = NormalBenchmark({ToValidUtf8(run.benchmark_suite()),
                                         ToValidUtf8(run.benchmark_name()),
                                         ToValidUtf8(run.dataset_name())});
  return ReadExecution(run.run(),
                       {std::move(benchmark), ToValidUtf8(run.hostname())},
                       file, context);
}

// The three enums of cldrive spell their outcomes almost as we do.
v1::Outcome OutcomeNamed(const std::string& name) {
  v1::Outcome outcome = v1::UNKNOWN_ERROR;
  v1::Outcome_Parse(ReplaceAll(name, "_IN_PROGRAM", ""), &outcome);
  return outcome;
}

Status AddRun(const legacy::CldriveRun& run, CldriveLine line,
              CldriveResults& results) {
  v1::Result& result = line.result;
  result.set_outcome(
      OutcomeNamed(legacy::CldriveRun::Outcome_Name(run.outcome())));
  if (result.outcome() != v1::PASS || run.log().empty())
    return results.Add(line);
  for (const legacy::Invocation& launch : run.log()) {
    CldriveLine timed = line;
    if (launch.has_global_size()) timed.result.set_gsize(launch.global_size());
    if (launch.has_local_size()) timed.result.set_wgsize(launch.local_size());
    if (launch.has_transferred_bytes() && launch.has_transfer_time_ns() &&
        launch.has_kernel_time_ns()) {
      timed.result.set_transferred_bytes(launch.transferred_bytes());
      timed.result.set_transfer_time_ns(launch.transfer_time_ns());
      timed.result.set_kernel_time_ns(launch.kernel_time_ns());
    }
    RETURN_IF_ERROR(results.Add(std::move(timed)));
  }
  return OkStatus();
}

Status AddKernel(const legacy::CldriveInstance& instance,
                 const legacy::CldriveKernel& kernel, CldriveLine line,
                 CldriveResults& results) {
  line.kernel = ToValidUtf8(kernel.name());
  v1::Result& result = line.result;
  if (kernel.has_work_item_local_mem_size_in_bytes()) {
    result.set_work_item_local_mem_size(
        kernel.work_item_local_mem_size_in_bytes());
  }
  if (kernel.has_work_item_private_mem_size_in_bytes()) {
    result.set_work_item_private_mem_size(
        kernel.work_item_private_mem_size_in_bytes());
  }
  result.set_outcome(
      OutcomeNamed(legacy::CldriveKernel::Outcome_Name(kernel.outcome())));
  if (kernel.run().empty()) return results.Add(line);
  for (int i = 0; i < kernel.run_size(); ++i) {
    CldriveLine sized = line;
    if (i < instance.dynamic_params_size()) {
      sized.result.set_gsize(instance.dynamic_params(i).global_size_x());
      sized.result.set_wgsize(instance.dynamic_params(i).local_size_x());
    }
    RETURN_IF_ERROR(AddRun(kernel.run(i), std::move(sized), results));
  }
  return OkStatus();
}

Status ReadInstances(const legacy::CldriveInstances& instances,
                     const ImportFile& file, ImportContext& context) {
  CldriveResults results(file, context);
  for (int i = 0; i < instances.instance_size(); ++i) {
    const legacy::CldriveInstance& instance = instances.instance(i);
    if (instance.has_opencl_src()) {
      v1::Program program;
      program.set_source_bytes(instance.opencl_src());
      results.SetSource(i, std::move(program));
    }
    CldriveLine line{.instance = i,
                     .device = DeviceOf(instance.device()),
                     .build_options = ToValidUtf8(Trim(instance.build_opts()))};
    line.result.set_outcome(OutcomeNamed(
        legacy::CldriveInstance::Outcome_Name(instance.outcome())));
    if (instance.kernel().empty()) RETURN_IF_ERROR(results.Add(line));
    for (const legacy::CldriveKernel& kernel : instance.kernel()) {
      RETURN_IF_ERROR(AddKernel(instance, kernel, line, results));
    }
  }
  return results.Emit();
}

// The wire format names no type, so each is tried, and must have its main
// parts.
Status ReadAnyRecord(const std::function<bool(Message&)>& parse,
                     const ImportFile& file, ImportContext& context) {
  const auto has_launches = [](const legacy::Execution& run) {
    return run.has_cecl_log() || !run.kernel_invocation().empty() ||
           (run.has_ms_since_unix_epoch() && run.has_returncode());
  };
  if (legacy::BenchmarkRun run; parse(run) && has_launches(run.run())) {
    return ReadBenchmarkRun(run, file, context);
  }
  if (legacy::Execution run; parse(run) && has_launches(run)) {
    return ReadExecution(run, {}, file, context);
  }
  if (legacy::CldriveInstances all;
      parse(all) && !all.instance().empty() &&
      (all.instance(0).has_outcome() || !all.instance(0).kernel().empty())) {
    return ReadInstances(all, file, context);
  }
  return UnknownFormat("it is in no known format");
}

class FirstError : public google::protobuf::io::ErrorCollector {
 public:
  void AddError(int line, int /*column*/, const std::string& message) override {
    if (text.empty()) text = fmt::format("line {}: {}", line + 1, message);
  }

  std::string text;
};

bool StartsWithOneOf(std::string_view first_bytes, std::string_view text) {
  return !text.empty() && first_bytes.find(text[0]) != std::string_view::npos;
}

// The whole of a record, still in its stream.
StatusOr<std::string_view> PeekWhole(ByteStream& stream, const Limits& limits) {
  ASSIGN_OR_RETURN(const std::string_view all,
                   stream.Peek(static_cast<size_t>(limits.record_bytes) + 1));
  if (std::ssize(all) > std::min<int64_t>(limits.record_bytes, INT32_MAX)) {
    return OverLimit(limits, &Limits::record_bytes, "the protocol buffer");
  }
  return all;
}

}  // namespace

bool MayBeBinaryProtobuf(std::string_view start) {
  // It starts with the tag of a field that we know, and soon has a byte that no
  // text would.
  start = start.substr(0, 1024);
  return StartsWithOneOf("\x08\x0A\x12\x1A\x22\x28\x2A\x32\x4A\x5A", start) &&
         std::ranges::any_of(start, [](char c) {
           return (c > 0 && c < '\t') || (c > '\r' && c < '\x1B');
         });
}

bool IsTextProtobuf(std::string_view start) {
  while (Trim(start).starts_with('#')) {
    start = Trim(start);
    start.remove_prefix(std::min(start.find_first_of("\r\n"), start.size()));
  }
  start = Trim(start);
  const std::string_view word = start.substr(0, 40);
  const std::string name(word.substr(0, word.find_first_of(" \t:{<")));
  return StartsWithOneOf(":{<", Trim(start.substr(name.size()))) &&
         (name == "instance" ||
          legacy::BenchmarkRun::descriptor()->FindFieldByName(name) !=
              nullptr ||
          legacy::Execution::descriptor()->FindFieldByName(name) != nullptr);
}

Status ReadBinaryProtobuf(ByteStream& bytes, const ImportFile& file,
                          ImportContext& context) {
  ASSIGN_OR_RETURN(const std::string_view all,
                   PeekWhole(bytes, context.limits));
  return ReadAnyRecord(
      [&](Message& message) {
        return message.ParseFromArray(all.data(), static_cast<int>(all.size()));
      },
      file, context);
}

Status ReadTextProtobuf(ByteStream& text, const ImportFile& file,
                        ImportContext& context) {
  ASSIGN_OR_RETURN(const std::string_view all, PeekWhole(text, context.limits));
  std::string lines(all);
  if (all.find('\n') == std::string_view::npos)
    std::ranges::replace(lines, '\r', '\n');
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(32);
  Status status = ReadAnyRecord(
      [&](Message& message) { return parser.ParseFromString(lines, &message); },
      file, context);
  if (absl::IsUnimplemented(status) && !error.text.empty()) {
    return DataLoss("it is a damaged protocol buffer: {}", error.text);
  }
  return status;
}

}  // namespace clharvest

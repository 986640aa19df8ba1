#include "cli/output/cldrive_output.h"

#include <fmt/core.h>
#include <google/protobuf/text_format.h>

#include "clharvest/legacy/records.pb.h"

namespace clharvest {
namespace {

constexpr const char* kCldriveHeader =
    "instance,device,build_opts,kernel,work_item_local_mem_size,work_item_"
    "private_mem_size,global_size,local_size,outcome,transferred_bytes,"
    "transfer_time_ns,kernel_time_ns\n";

std::string CsvLines(const CldriveInstance& instance,
                     const v1::GetResultResponse& details,
                     const std::string& build_options) {
  const v1::Result& result = details.result();
  const auto cell = [](bool known, int64_t number) {
    return known ? std::to_string(number) : "";
  };
  const std::string start =
      fmt::format("{},{},{},{},{},{},{},{},{}", instance.number,
                  instance.device.name(), build_options,
                  result.outcome() == v1::PROGRAM_COMPILATION_FAILURE
                      ? ""
                      : result.kernel_name(),
                  cell(result.has_work_item_local_mem_size(),
                       result.work_item_local_mem_size()),
                  cell(result.has_work_item_private_mem_size(),
                       result.work_item_private_mem_size()),
                  cell(result.has_gsize(), result.gsize()),
                  cell(result.has_wgsize(), result.wgsize()),
                  CldriveOutcome(result.outcome()));
  std::string lines = details.samples().empty() ? start + ",,,\n" : "";
  for (const v1::Sample& sample : details.samples()) {
    lines += fmt::format("{},{},{},{}\n", start, result.transferred_bytes(),
                         sample.transfer_time_ns(), sample.kernel_time_ns());
  }
  return lines;
}

void AddKernelRecord(const v1::GetResultResponse& details,
                     legacy::CldriveInstance& record) {
  const v1::Result& result = details.result();
  const std::string outcome = CldriveOutcome(result.outcome());
  if (result.outcome() == v1::PROGRAM_COMPILATION_FAILURE ||
      result.outcome() == v1::NO_KERNELS) {
    if (record.kernel().empty())
      record.set_outcome(
          result.outcome() == v1::NO_KERNELS
              ? legacy::CldriveInstance::NO_KERNELS_IN_PROGRAM
              : legacy::CldriveInstance::PROGRAM_COMPILATION_FAILURE);
    return;
  }
  record.set_outcome(legacy::CldriveInstance::PASS);
  legacy::CldriveKernel& kernel = *record.add_kernel();
  kernel.set_name(result.kernel_name());
  if (result.has_work_item_local_mem_size()) {
    kernel.set_work_item_local_mem_size_in_bytes(
        result.work_item_local_mem_size());
    kernel.set_work_item_private_mem_size_in_bytes(
        result.work_item_private_mem_size());
  }
  legacy::CldriveKernel::Outcome kernel_outcome = legacy::CldriveKernel::PASS;
  if (!result.has_gsize())
    legacy::CldriveKernel::Outcome_Parse(outcome, &kernel_outcome);
  kernel.set_outcome(kernel_outcome);
  if (!result.has_gsize()) return;
  legacy::CldriveRun& run = *kernel.add_run();
  legacy::CldriveRun::Outcome run_outcome = legacy::CldriveRun::UNKNOWN_ERROR;
  legacy::CldriveRun::Outcome_Parse(outcome, &run_outcome);
  run.set_outcome(run_outcome);
  for (const v1::Sample& sample : details.samples()) {
    legacy::Invocation& launch = *run.add_log();
    launch.set_kernel_name(result.kernel_name());
    launch.set_global_size(result.gsize());
    launch.set_local_size(result.wgsize());
    launch.set_transferred_bytes(result.transferred_bytes());
    launch.set_kernel_time_ns(sample.kernel_time_ns());
    launch.set_transfer_time_ns(sample.transfer_time_ns());
  }
}

legacy::CldriveInstance RecordOf(const CldriveInstance& instance,
                                 const CldriveOptions& options,
                                 const std::string& build_options) {
  legacy::CldriveInstance record;
  legacy::Device& device = *record.mutable_device();
  device.set_name(instance.device.name());
  device.set_platform_name(instance.device.platform_name());
  device.set_device_name(instance.device.device_name());
  device.set_driver_version(instance.device.driver_version());
  device.set_opencl_version(instance.device.opencl_version());
  device.set_device_type(instance.device.type());
  record.set_opencl_src(instance.source);
  auto& size = *record.add_dynamic_params();
  size.set_global_size_x(static_cast<int32_t>(options.gsize));
  size.set_local_size_x(static_cast<int32_t>(options.lsize));
  record.set_min_runs_per_kernel(static_cast<int32_t>(options.runs));
  record.set_build_opts(build_options);
  for (const v1::GetResultResponse& details : instance.results)
    AddKernelRecord(details, record);
  return record;
}

}  // namespace

std::string CldriveOutcome(v1::Outcome outcome) {
  if (outcome == v1::NO_KERNELS) return "NO_KERNELS_IN_PROGRAM";
  if (outcome == v1::UNSUPPORTED_FEATURE)
    outcome = v1::PROGRAM_COMPILATION_FAILURE;
  const bool only_ours =
      outcome == v1::OUT_OF_BOUNDS || outcome == v1::DRIVER_CRASH ||
      outcome == v1::WRONG_OUTPUT || outcome == v1::DRIVER_TIMEOUT;
  return v1::Outcome_Name(only_ours ? v1::UNKNOWN_ERROR : outcome);
}

std::string FormatLikeCldrive(const std::vector<CldriveInstance>& instances,
                              const CldriveOptions& options,
                              const std::string& build_options) {
  if (options.output_format == "csv") {
    std::string csv = kCldriveHeader;
    for (const CldriveInstance& instance : instances) {
      for (const v1::GetResultResponse& details : instance.results) {
        csv += CsvLines(instance, details, build_options);
        // That is the program's outcome, which cldrive gives once.
        if (details.result().outcome() == v1::PROGRAM_COMPILATION_FAILURE)
          break;
      }
    }
    return csv;
  }
  legacy::CldriveInstances records;
  for (const CldriveInstance& instance : instances)
    *records.add_instance() = RecordOf(instance, options, build_options);
  if (options.output_format == "pb") return records.SerializeAsString();
  std::string text;
  google::protobuf::TextFormat::PrintToString(records, &text);
  return text;
}

}  // namespace clharvest

#include "driver/judging/outcome_rules.h"

#include <algorithm>
#include <cmath>

#include "base/digest.h"
#include "base/strings.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/workload.h"
#include "model/statistics.h"

namespace clharvest {

namespace {

void RecordRealism(const v1::LaunchCheck& check, v1::Result& result) {
  if (check.has_coverage()) result.set_coverage(check.coverage());
  result.set_plan_warnings(
      Join({check.warnings().begin(), check.warnings().end()}, "; "));
}

}  // namespace

v1::Result::MemoryCheck MemoryCheckOf(const v1::LaunchPlan& plan) {
  const int64_t checked = plan.check().checked_items();
  if (checked == 0) return v1::Result::NONE;
  return checked == WorkItemsOf(plan) && !plan.check().assumes_group()
             ? v1::Result::FULL
             : v1::Result::SAMPLED;
}

void RecordCheck(v1::Result& result) {
  const v1::LaunchCheck& check = result.plan().check();
  result.set_memory_check(MemoryCheckOf(result.plan()));
  if (check.has_active_fraction()) {
    result.set_active_fraction(check.active_fraction());
  }
  RecordRealism(check, result);
  // A simulation that ended early may have missed a race.
  if (check.has_active_fraction() || !check.race().empty()) {
    result.set_has_race(!check.race().empty());
  }
  // Version 1 of the planner watched only local memory.
  if ((check.has_active_fraction() && result.planner_version() > 1) ||
      !check.unset_read().empty())
    result.set_has_unset_read(!check.unset_read().empty());
}

void RecordRequest(const v1::DriveSettings& settings,
                   const v1::DynamicParams& size, v1::Result& result) {
  result.set_requested_size(SizeName(size));
  if (settings.has_auto_runs()) {
    result.set_requested_tolerance(settings.auto_runs().tolerance());
    result.set_requested_budget_seconds(settings.auto_runs().budget_seconds());
  } else {
    result.set_requested_runs(settings.runs());
  }
  result.set_timing(settings.timing());
  result.set_pinned(settings.pinned());
  result.set_seed(settings.seed());
  result.set_launch_digest(LaunchDigest(settings.launch(), settings.hints()));
  // Such a row must neither replace the kernel's own nor pass its plan on.
  if (settings.has_plans_of_build_options()) {
    *result.mutable_launch_digest() +=
        kBorrowedMark +
        Digest().Add(settings.plans_of_build_options()).FinishShort();
  }
}

int64_t DeviceBytesOf(const v1::Result& result, const v1::Device& device) {
  // A GPU sets aside private memory for all the work-items that it can hold.
  constexpr double kResidentItemsInAUnit = 2048;
  const double private_bytes =
      static_cast<double>(result.work_item_private_mem_size()) *
      static_cast<double>(device.compute_units()) * kResidentItemsInAUnit;
  // Hot and cold runs keep a copy of what they restore.
  const int64_t copies = result.timing() == v1::TIMING_TRANSFERS ? 1 : 2;
  return copies * TransferredBytes(result.plan()) / 2 +
         (result.timing() == v1::TIMING_COLD ? kSweepBytes : 0) +
         static_cast<int64_t>(std::clamp(private_bytes, 0.0, 0x1p52));
}

void RecordStep(const v1::LaunchSpec& launch, int step, v1::Result& result) {
  result.set_step(step);
  const v1::LaunchSpec& asked = StepOf(launch, step);
  if (result.has_plan()) {
    // The kernel or the launch spec may have set the group's size.
    const v1::LaunchPlan& planned = StepOf(result.plan(), step);
    result.set_gsize(ShapeVolume(planned.global_shape()));
    result.set_wgsize(ShapeVolume(planned.local_shape()));
    if (result.has_active_fraction())
      result.set_active_fraction(planned.check().active_fraction());
    if (result.has_active_fraction()) RecordRealism(planned.check(), result);
  } else if (step > 0 && FixesSize(asked)) {
    result.set_gsize(SizeOfSpec(asked)->global_size());
    result.set_wgsize(SizeOfSpec(asked)->local_size());
  }
  if (asked.runtime_picks_group()) result.clear_wgsize();
}

void RecordTimes(const worker::Timings& timings, int64_t bytes,
                 v1::Result& result) {
  std::vector<int64_t> kernel_times;
  std::vector<int64_t> transfer_times;
  for (const v1::Sample& sample : timings.samples()) {
    kernel_times.push_back(sample.kernel_time_ns());
    if (sample.transfer_time_ns() > 0)
      transfer_times.push_back(sample.transfer_time_ns());
  }
  const Summary kernel = Summarize(kernel_times);
  result.set_kernel_time_ns(kernel.mean);
  result.set_kernel_time_median_ns(kernel.median);
  result.set_kernel_time_min_ns(kernel.minimum);
  if (kernel.standard_deviation) {
    result.set_kernel_time_stddev_ns(*kernel.standard_deviation);
  }
  result.set_run_count(timings.samples_size());
  result.set_dropped_samples(timings.dropped_samples());
  result.set_stopped_by(timings.stopped_by());
  if (transfer_times.empty()) return;
  result.set_transfer_time_ns(Summarize(transfer_times).mean);
  result.set_transferred_bytes(bytes);
}

std::vector<std::string> Remarks(const v1::LaunchCheck& check) {
  std::vector<std::string> remarks(check.notes().begin(), check.notes().end());
  for (const std::string* flaw :
       {&check.divergent_barrier(), &check.division_by_zero(),
        &check.unwaited_copy(), &check.unset_read()}) {
    if (!flaw->empty()) remarks.push_back(*flaw);
  }
  if (!check.unused_read().empty()) {
    remarks.push_back("harmless, as the value is not used: " +
                      check.unused_read());
  }
  if (!check.race().empty()) remarks.push_back("data race: " + check.race());
  return remarks;
}

Ending JudgeOutput(const worker::Observations& observations, v1::Inputs rule) {
  if (!observations.trespass().empty()) {
    return {v1::OUT_OF_BOUNDS, observations.trespass()};
  }
  if (!observations.repeatable()) {
    return {v1::NONDETERMINISTIC,
            "two runs on the same input gave different outputs"};
  }
  // Real data may be all zeros, and a real kernel may only clear a buffer.
  if (rule == v1::INPUTS_CAPTURED) return {v1::PASS, ""};
  // cldrive compares whole buffers, and asks this before the next.
  if (!observations.input_sensitive() &&
      (observations.wrote_output() || rule == v1::INPUTS_CLDRIVE)) {
    return {v1::INPUT_INSENSITIVE,
            "runs on different inputs gave the same output"};
  }
  if (!observations.wrote_output()) {
    return {v1::NO_OUTPUT, "no run changed any buffer"};
  }
  return {v1::PASS, ""};
}

bool MedianIsSettled(const std::vector<int64_t>& times, double tolerance) {
  const MedianEstimate estimate =
      EstimateMedian({times.begin(), times.end()}, 0.95);
  return estimate.low && std::max(estimate.median - *estimate.low,
                                  *estimate.high - estimate.median) <=
                             tolerance * estimate.median;
}

}  // namespace clharvest

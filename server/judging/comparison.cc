#include "server/judging/comparison.h"

#include <algorithm>
#include <cmath>

#include "db/kernels/kernel_selection.h"
#include "db/results/result_pairs.h"
#include "db/results/results.h"
#include "driver/judging/outcome_rules.h"
#include "driver/judging/output_comparison.h"
#include "model/launch/launch_size.h"
#include "model/program/build_options.h"
#include "model/statistics.h"
#include "server/judging/stored_device_choice.h"
#include "server/judging/stored_outputs.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

// Samples of one launch lie closer together than two measurements of it do.
constexpr double kDefaultNoise = 0.25;

StatusOr<Sides> SidesOf(Resources& resources, Store& store,
                        const v1::CompareRequest& request,
                        const std::stop_token& stop) {
  if (request.build_options().empty() ? request.devices_size() != 2
                                      : request.build_options_size() != 2) {
    return InvalidArgument(
        "a comparison takes two devices, or two sets of build options");
  }
  Sides sides{
      .result_ids = {request.result_ids().begin(), request.result_ids().end()}};
  for (const std::string& text : request.build_options()) {
    ASSIGN_OR_RETURN(const auto options, SplitBuildOptions(text));
    sides.build_options.push_back(JoinBuildOptions(options));
  }
  if (!sides.build_options.empty() &&
      sides.build_options[0] == sides.build_options[1]) {
    return InvalidArgument("the two sets of build options are the same");
  }
  ASSIGN_OR_RETURN(
      sides.devices,
      ChooseStoredDevices(resources, store,
                          {request.devices().begin(), request.devices().end()},
                          stop));
  return sides;
}

int64_t TypicalTime(const v1::Result& result) {
  return result.has_kernel_time_median_ns() ? result.kernel_time_median_ns()
                                            : result.kernel_time_ns();
}

// Where a finished mean was imported, it is all that is known.
MedianEstimate TimeEstimate(Connection& connection, const v1::Result& result) {
  const std::vector<int64_t> times = LoadKernelTimes(connection, result.id());
  const auto mean = static_cast<double>(result.kernel_time_ns());
  return times.empty() ? MedianEstimate{mean, mean, mean}
                       : EstimateMedian({times.begin(), times.end()}, 0.95);
}

class PairComparer {
 public:
  PairComparer(Resources& resources, Store& store,
               const v1::CompareRequest& request, const std::stop_token& stop)
      : resources_(resources), store_(store), request_(request), stop_(stop) {}

  StatusOr<v1::Comparison> Compare(const v1::Result& first,
                                   const v1::Result& second) {
    v1::Comparison row = Describe(first, second);
    if (first.has_plan() && second.has_plan() &&
        first.plan_digest() != second.plan_digest()) {
      row.clear_first_time_ns();
      row.clear_second_time_ns();
      row.set_left_out("the two ran different plans");
      return row;
    }
    RETURN_IF_ERROR(CompareTimes(first, second, row));
    const bool racy = first.has_race() || second.has_race();
    if (first.output_digest().empty() || second.output_digest().empty()) {
      row.set_detail(
          first.outcome() == second.outcome()
              ? ""
              : (HasOutput(second.outcome()) ? first : second).detail());
    } else if (first.output_digest() == second.output_digest()) {
      row.set_output(v1::Comparison::IDENTICAL);
    } else if (racy || (first.outcome() == v1::NONDETERMINISTIC &&
                        second.outcome() == v1::NONDETERMINISTIC)) {
      row.set_output(v1::Comparison::RACY);
      row.set_detail((second.has_race() ? second : first).detail());
    } else {
      const Status compared = CompareBuffers(first, second, row);
      if (absl::IsCancelled(compared)) return compared;
      if (!compared.ok()) {
        row.set_output(v1::Comparison::UNVERIFIED);
        row.set_detail(MessageOf(compared));
      }
    }
    const auto ran = [](const v1::Result& result) {
      return !result.output_digest().empty();
    };
    if (racy && ran(first) && ran(second) &&
        first.outcome() != second.outcome())
      row.set_output(v1::Comparison::RACY);
    const bool differs = row.output() == v1::Comparison::DIFFERENT ||
                         (first.outcome() != second.outcome() &&
                          row.output() != v1::Comparison::RACY);
    if (differs || row.output() != v1::Comparison::UNVERIFIED)
      row.set_differs(differs);
    return row;
  }

 private:
  static v1::Comparison Describe(const v1::Result& first,
                                 const v1::Result& second) {
    v1::Comparison row;
    const v1::Result& sized = first.has_gsize() ? first : second;
    row.set_static_features_id(first.static_features_id());
    row.set_origin(first.origin());
    row.set_path(first.path());
    row.set_kernel_name(first.kernel_name().empty() ? second.kernel_name()
                                                    : first.kernel_name());
    row.set_size(SizeThatRan(sized));
    row.set_dataset(first.dataset());
    row.set_timing(sized.timing());
    if (sized.has_pinned()) row.set_pinned(sized.pinned());
    row.set_first_result_id(first.id());
    row.set_second_result_id(second.id());
    row.set_first_opencl_env(first.opencl_env());
    row.set_second_opencl_env(second.opencl_env());
    row.set_first_outcome(first.outcome());
    row.set_second_outcome(second.outcome());
    if (first.has_kernel_time_ns()) row.set_first_time_ns(TypicalTime(first));
    if (second.has_kernel_time_ns())
      row.set_second_time_ns(TypicalTime(second));
    return row;
  }

  Status CompareTimes(const v1::Result& first, const v1::Result& second,
                      v1::Comparison& row) {
    if (row.first_time_ns() == 0 || row.second_time_ns() == 0 ||
        first.clock() != second.clock())
      return OkStatus();
    row.set_speedup(static_cast<double>(row.first_time_ns()) /
                    static_cast<double>(row.second_time_ns()));
    const double margin =
        1 + (request_.has_noise() ? request_.noise() : kDefaultNoise);
    return store_.Read([&](Connection& connection) {
      const MedianEstimate a = TimeEstimate(connection, first);
      const MedianEstimate b = TimeEstimate(connection, second);
      if (!a.low || !b.low) return OkStatus();
      const auto below = [&](const MedianEstimate& low,
                             const MedianEstimate& high) {
        return *low.high < *high.low && low.median * margin < high.median;
      };
      row.set_speed(below(b, a)   ? v1::Comparison::FASTER
                    : below(a, b) ? v1::Comparison::SLOWER
                                  : v1::Comparison::WITHIN_NOISE);
      return OkStatus();
    });
  }

  Status CompareBuffers(const v1::Result& first, const v1::Result& second,
                        v1::Comparison& row) {
    ASSIGN_OR_RETURN(const PlannedKernel a, LoadPlannedKernel(store_, first));
    ASSIGN_OR_RETURN(const PlannedKernel b, LoadPlannedKernel(store_, second));
    ASSIGN_OR_RETURN(const LaunchOutput actual,
                     RunAgain(resources_, store_, second, b.plan, stop_));
    ASSIGN_OR_RETURN(const LaunchOutput expected,
                     RunAgain(resources_, store_, first, a.plan, stop_));
    ASSIGN_OR_RETURN(const DataFiles files,
                     ReadDataFiles(LargeFilesOf(a.plan), a.read_data));
    const auto [difference, worst_error, worst_beyond_rtol] =
        CompareOutputs(a.plan, files, expected, actual, request_.tolerance());
    if (difference) {
      row.set_output(v1::Comparison::DIFFERENT);
      row.set_detail(DescribeDifference(*difference, worst_error));
    } else if (expected != actual) {
      row.set_output(v1::Comparison::WITHIN_TOLERANCE);
      row.set_detail(
          fmt::format("floats differ by at most {:.3g}", worst_error));
    } else {
      return Unavailable(
          "the stored digests differ, but the outputs agree when both are run "
          "again");
    }
    return OkStatus();
  }

  Resources& resources_;
  Store& store_;
  const v1::CompareRequest& request_;
  const std::stop_token& stop_;
};

}  // namespace

Status RunComparison(Resources& resources, Store& store,
                     const v1::CompareRequest& request,
                     const std::function<Status(const v1::Comparison&)>& send,
                     const std::stop_token& stop) {
  RETURN_IF_ERROR(CheckTolerance(request.tolerance()));
  if (!std::isfinite(request.noise()) || request.noise() < 0)
    return InvalidArgument("the noise must be finite, and not negative");
  ASSIGN_OR_RETURN(const Sides sides, SidesOf(resources, store, request, stop));
  KernelSet kernels;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
    ASSIGN_OR_RETURN(kernels, SelectKernels(connection, request.selection(), 0,
                                            Sources::kOptional));
    return OkStatus();
  }));
  PairComparer comparer(resources, store, request, stop);
  bool any = false;
  std::string left_out;
  for (const int64_t id : kernels.Ids()) {
    if (stop.stop_requested()) return Cancelled("the comparison was cancelled");
    std::vector<std::pair<v1::Result, v1::Result>> pairs;
    RETURN_IF_ERROR(store.Read([&](Connection& connection) {
      pairs = PairResults(connection, id, sides);
      return OkStatus();
    }));
    for (const auto& [first, second] : pairs) {
      ASSIGN_OR_RETURN(const v1::Comparison row,
                       comparer.Compare(first, second));
      if (!row.left_out().empty()) left_out = row.left_out();
      if (!row.left_out().empty() && !request.include_left_out()) continue;
      RETURN_IF_ERROR(send(row));
      any = true;
    }
  }
  if (!any && !left_out.empty())
    return NotFound("every pair is left out: {}", left_out);
  return any ? OkStatus()
             : NotFound(
                   "no launch has a result on both sides; drive both with the "
                   "same sizes, seed and timing");
}

}  // namespace clharvest

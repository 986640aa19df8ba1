#include "driver/tasks/plans/sequence_state.h"

#include <algorithm>

#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// What is written beyond this is not followed, so that messages stay small.
constexpr size_t kMostWrittenBytes = 8 << 20;

}  // namespace

void SequenceState::Learn(const v1::LaunchPlan& plan, int step,
                          const worker::Planned& checked) {
  const worker::ExpectedOutput& expected = checked.expected();
  const worker::Workload workload = WorkloadOf(plan);
  const auto& arguments = workload.steps(step).arguments();
  const size_t bytes = written_bytes_ + expected.ByteSizeLong();
  if (checked.has_expected() && expected.units().empty() &&
      bytes <= kMostWrittenBytes) {
    written_bytes_ = bytes;
    for (const worker::WrittenBytes& run : expected.written()) {
      if (run.argument() >= 0 && run.argument() < arguments.size() &&
          run.offset() >= 0)
        written_.emplace_back(run).set_argument(
            arguments[run.argument()].buffer());
    }
    return;
  }
  for (int i = 0; i < arguments.size(); ++i) {
    const v1::Argument& parameter = StepOf(plan, step).arguments(i).argument();
    if (arguments[i].has_buffer() && !parameter.is_const() &&
        parameter.kind() != v1::Argument::CONSTANT)
      unknown_.insert(arguments[i].buffer());
  }
}

void SequenceState::Describe(int place, int64_t start, int position,
                             worker::PlanRequest& request) const {
  if (unknown_.contains(place)) request.add_unknown(position);
  for (const worker::WrittenBytes& run : written_) {
    const int64_t skipped = std::max<int64_t>(start - run.offset(), 0);
    if (run.argument() != place || skipped >= std::ssize(run.content()))
      continue;
    worker::WrittenBytes& seen = *request.add_earlier();
    seen.set_argument(position);
    seen.set_offset(run.offset() + skipped - start);
    seen.set_content(run.content().substr(static_cast<size_t>(skipped)));
  }
}

std::optional<worker::ExpectedOutput> SequenceState::Expected() const {
  if (!unknown_.empty()) return std::nullopt;
  worker::ExpectedOutput expected;
  expected.mutable_written()->Add(written_.begin(), written_.end());
  // No second opinion follows a rounding error from one step into the next.
  expected.set_is_one_of_many(true);
  return expected;
}

v1::LaunchCheck CombineChecks(const v1::LaunchPlan& plan,
                              const std::vector<v1::LaunchCheck>& checks) {
  v1::LaunchCheck whole;
  double active = 0;
  bool all_ended = std::ssize(checks) == StepCount(plan);
  int step = 0;
  for (const v1::LaunchCheck& check : checks) {
    const auto keep_first = [&](const std::string& text, std::string* first) {
      if (first->empty()) *first = AboutStep(plan, step, text);
    };
    keep_first(check.invalid_access(), whole.mutable_invalid_access());
    keep_first(check.race(), whole.mutable_race());
    keep_first(check.unused_read(), whole.mutable_unused_read());
    keep_first(check.unset_read(), whole.mutable_unset_read());
    keep_first(check.divergent_barrier(), whole.mutable_divergent_barrier());
    keep_first(check.division_by_zero(), whole.mutable_division_by_zero());
    keep_first(check.unwaited_copy(), whole.mutable_unwaited_copy());
    for (const std::string& note : check.notes())
      whole.add_notes(AboutStep(plan, step, note));
    whole.set_checked_items(whole.checked_items() + check.checked_items());
    whole.set_too_long(whole.too_long() || check.too_long());
    whole.set_assumes_group(whole.assumes_group() || check.assumes_group());
    all_ended = all_ended && check.has_active_fraction();
    active +=
        check.active_fraction() *
        static_cast<double>(ShapeVolume(StepOf(plan, step++).global_shape()));
  }
  // A launch with named buffers and no steps has this check alone.
  if (plan.steps().empty() && checks.front().has_coverage()) {
    whole.set_coverage(checks.front().coverage());
    *whole.mutable_warnings() = checks.front().warnings();
  }
  if (all_ended)
    whole.set_active_fraction(active / static_cast<double>(WorkItemsOf(plan)));
  return whole;
}

}  // namespace clharvest

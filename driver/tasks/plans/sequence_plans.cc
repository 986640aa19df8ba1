#include "driver/tasks/plans/sequence_plans.h"

#include <algorithm>
#include <set>

#include "driver/planner/planner.h"
#include "driver/tasks/plans/sequence_state.h"
#include "driver/tasks/plans/task_dialects.h"
#include "model/launch/buffer_content.h"
#include "model/launch/image_format.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/scalar_type.h"
#include "model/launch/sequence_spec.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// No two buffers of a sequence should have the same random content. A kernel
// has fewer arguments than this.
constexpr int kStreamsOfAStep = 1 << 12;
constexpr int kFirstNamedStream = 1 << 30;

class SequencePlanner {
 public:
  SequencePlanner(const std::vector<ProgramTask>& programs,
                  const worker::PlanRequest& request, CheckerClient& checker,
                  const std::stop_token& stop)
      : programs_(programs),
        request_(request),
        spec_(request.launch()),
        checker_(checker),
        stop_(stop) {}

  // With `given`, nothing is chosen, and that plan is checked. Call it once.
  StatusOr<worker::Planned> Run(const std::optional<worker::Planned>& given) {
    planned_.set_planner_version(given ? given->planner_version()
                                       : kPlannerVersion);
    if (given) {
      plan_ = given->plan();
    } else {
      StartPlan();
    }
    for (int step = 0; step < StepCount(spec_); ++step) {
      const int program = request_.steps(step).program();
      CheckerClient other = checker_.For(
          ProgramToSimulate(programs_.at(static_cast<size_t>(program))));
      CheckerClient& checker =
          program == request_.steps(0).program() ? checker_ : other;
      if (!given) RETURN_IF_ERROR(Choose(step, checker));
      if (!planned_.misfit().empty()) return planned_;
      // After an invalid access, the state of the buffers is anyone's guess.
      if (checks_.empty() || checks_.back().invalid_access().empty())
        RETURN_IF_ERROR(Check(step, checker));
    }
    *plan_.mutable_check() = CombineChecks(plan_, checks_);
    if (auto expected = state_.Expected())
      *planned_.mutable_expected() = *std::move(expected);
    *planned_.mutable_plan() = std::move(plan_);
    return planned_;
  }

 private:
  void StartPlan() {
    plan_.set_seed(request_.seed());
    std::vector<v1::Signature> signatures;
    for (const worker::PlanRequest& step : request_.steps())
      signatures.push_back(step.signature());
    for (int place = 0; place < spec_.buffers_size(); ++place) {
      v1::ArgumentPlan& buffer = *plan_.add_buffers();
      v1::Argument& type = *buffer.mutable_argument() =
          TypeOfBuffer(spec_, place, signatures);
      if (type.kind() == v1::Argument::IMAGE)
        SetPixelType(spec_.buffers(place), v1::SCALAR_TYPE_FLOAT, type);
      buffer.set_random_stream(kFirstNamedStream + place);
      ImposeArgument(spec_.buffers(place), buffer);
    }
  }

  // Returns the request for a step, with no word of its views.
  worker::PlanRequest RequestFor(int step) const {
    worker::PlanRequest alone = request_.steps(step);
    v1::LaunchSpec& launch = *alone.mutable_launch() = StepOf(spec_, step);
    launch.clear_buffers();
    *alone.mutable_size() =
        FixesSize(launch) ? SizeOfSpec(launch).value() : request_.size();
    for (int i = 0; step > 0 && i < launch.arguments_size(); ++i) {
      if (!launch.arguments(i).has_random_stream() && !spec_.captured())
        launch.mutable_arguments(i)->set_random_stream(step * kStreamsOfAStep +
                                                       i);
    }
    return alone;
  }

  Status Choose(int step, CheckerClient& checker) {
    worker::PlanRequest alone = RequestFor(step);
    v1::LaunchPlan chosen;
    if (request_.inputs() == v1::INPUTS_CAPTURED) {
      chosen = PlanAsGiven(alone.launch(), alone.signature());
    } else {
      for (int i = 0; i < alone.launch().arguments_size(); ++i)
        StandInForView(i, alone);
      ASSIGN_OR_RETURN(const worker::Planned found,
                       checker.Plan(alone, std::nullopt, stop_));
      planned_.set_too_large(planned_.too_large() || found.too_large());
      planned_.set_misfit(AboutStep(spec_, step, found.misfit()));
      chosen = found.plan();
      for (int i = 0; i < chosen.arguments_size(); ++i)
        AdoptView(StepOf(spec_, step).arguments(i),
                  *chosen.mutable_arguments(i));
    }
    warnings_[step] = chosen.check().warnings();
    chosen.clear_check();
    chosen.clear_seed();
    if (spec_.steps().empty()) {
      plan_.MergeFrom(chosen);
    } else {
      chosen.set_kernel_name(alone.kernel_name());
      *chosen.mutable_dialect() = alone.dialect();
      *plan_.add_steps() = std::move(chosen);
    }
    return OkStatus();
  }

  // If the argument is a view, gives it what is settled of its buffer instead.
  void StandInForView(int position, worker::PlanRequest& alone) const {
    v1::ArgumentSpec& argument =
        *alone.mutable_launch()->mutable_arguments(position);
    if (!argument.has_view()) return;
    const int place = PlaceOfBuffer(plan_, argument.view().buffer());
    const int64_t start = argument.view().offset();
    const v1::ArgumentPlan& buffer = plan_.buffers(place);
    const v1::ArgumentSpec& given = spec_.buffers(place);
    const v1::Argument& parameter = alone.signature().arguments(position);
    argument.clear_view();
    argument.set_random_stream(buffer.random_stream());
    state_.Describe(place, start, position, alone);
    if (parameter.kind() == v1::Argument::IMAGE) {
      *argument.mutable_image_shape() = buffer.image_shape();
      if (given.has_image_format())
        *argument.mutable_image_format() = given.image_format();
      argument.set_channel_type(buffer.fills().empty()
                                    ? given.channel_type()
                                    : buffer.argument().scalar_type());
    }
    const bool is_fixed = given.has_elements() || !buffer.image_shape().empty();
    if (is_fixed && !argument.has_elements())
      argument.set_elements(
          parameter.kind() == v1::Argument::IMAGE
              ? buffer.elements()
              : std::max<int64_t>(
                    (BufferBytes(buffer) - start) / ElementBytes(parameter),
                    1));
    const bool is_whole =
        start == 0 && (!is_fixed || argument.elements() == buffer.elements());
    if (is_whole && HaveOneType(parameter, buffer.argument())) {
      *argument.mutable_fills() = buffer.fills();
      *argument.mutable_other_fills() = buffer.other_fills();
      argument.set_lane_type(buffer.lane_type());
    } else if (PointsToBytes(parameter)) {
      // The numbers behind a part of a buffer do not give the whole its type.
      argument.set_lane_type(parameter.scalar_type());
    }
  }

  // If the argument is a view, moves what was chosen for it to its buffer.
  void AdoptView(const v1::ArgumentSpec& given, v1::ArgumentPlan& chosen) {
    if (!given.has_view()) return;
    const int place = PlaceOfBuffer(plan_, given.view().buffer());
    v1::ArgumentPlan& buffer = *plan_.mutable_buffers(place);
    if (adopted_.insert(place).second) {
      *buffer.mutable_fills() = chosen.fills();
      *buffer.mutable_other_fills() = chosen.other_fills();
      *buffer.mutable_image_shape() = chosen.image_shape();
      if (chosen.lane_type() != chosen.argument().scalar_type())
        buffer.set_lane_type(chosen.lane_type());
      buffer.mutable_argument()->set_scalar_type(
          chosen.argument().scalar_type());
      buffer.mutable_argument()->set_lanes(chosen.argument().lanes());
      ImposeArgument(spec_.buffers(place), buffer);
    }
    const int64_t unit = ElementBytes(ContentType(buffer));
    const int64_t units =
        (given.view().offset() + BufferBytes(chosen) + unit - 1) / unit;
    if (!spec_.buffers(place).has_elements())
      buffer.set_elements(std::max(
          buffer.elements(), units * unit / ElementBytes(buffer.argument())));
    v1::ArgumentPlan view;
    *view.mutable_argument() = chosen.argument();
    ImposeArgument(given, view);
    chosen = std::move(view);
  }

  Status Check(int step, CheckerClient& checker) {
    worker::PlanRequest request = RequestFor(step);
    const v1::LaunchPlan alone = StepAlone(plan_, step);
    for (int i = 0; i < alone.arguments_size(); ++i) {
      const v1::ArgumentPlan& argument = alone.arguments(i);
      // The checker must not grow an image.
      *request.mutable_launch()->mutable_arguments(i)->mutable_image_shape() =
          argument.image_shape();
      if (argument.has_view())
        state_.Describe(PlaceOfBuffer(plan_, argument.view().buffer()), 0, i,
                        request);
    }
    ASSIGN_OR_RETURN(const worker::Planned checked,
                     checker.CheckStep(request, alone, stop_));
    state_.Learn(plan_, step, checked);
    checks_.push_back(checked.plan().check());
    *checks_.back().mutable_warnings() = warnings_[step];
    *MutableStep(plan_, step).mutable_check() = checks_.back();
    return OkStatus();
  }

  const std::vector<ProgramTask>& programs_;
  const worker::PlanRequest& request_;
  const v1::LaunchSpec& spec_;
  CheckerClient& checker_;
  const std::stop_token& stop_;
  worker::Planned planned_;
  v1::LaunchPlan plan_;
  // The places of the named buffers whose content has been chosen.
  std::set<int> adopted_;
  SequenceState state_;
  std::vector<v1::LaunchCheck> checks_;
  // By step, from the choice of its arguments.
  std::map<int, google::protobuf::RepeatedPtrField<std::string>> warnings_;
};

}  // namespace

StatusOr<worker::Planned> PlanSequence(
    const std::vector<ProgramTask>& programs,
    const worker::PlanRequest& request,
    const std::optional<worker::Planned>& unchecked, CheckerClient& checker,
    const std::stop_token& stop) {
  ASSIGN_OR_RETURN(
      worker::Planned planned,
      SequencePlanner(programs, request, checker, stop).Run(unchecked));
  if (!unchecked || planned.plan().check().invalid_access().empty())
    return planned;
  return SequencePlanner(programs, request, checker, stop).Run(std::nullopt);
}

}  // namespace clharvest

#include "driver/tasks/checks/examples.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/strings.h"
#include "driver/tasks/plans/task_plans.h"
#include "model/launch/argument_binding.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_spec.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// NumPy computes in doubles and 64-bit integers unless it is told otherwise.
Status Convert(v1::ScalarType to, v1::Fill::Data& array) {
  const v1::ScalarType from = array.array_type();
  if (from == v1::SCALAR_TYPE_UNSPECIFIED ||
      to == v1::SCALAR_TYPE_UNSPECIFIED || from == to)
    return OkStatus();
  const auto from_bytes = static_cast<size_t>(ScalarBytes(from));
  const auto to_bytes = static_cast<size_t>(ScalarBytes(to));
  const size_t count = array.content().size() / from_bytes;
  std::string converted(count * to_bytes, '\0');
  for (size_t i = 0; i < count; ++i) {
    const char* given = &array.content()[i * from_bytes];
    const long double number = LaneValue(from, given);
    char* lane = &converted[i * to_bytes];
    if (IsFloat(to)) {
      WriteLane(to, static_cast<double>(number), lane);
      continue;
    }
    const uint64_t size = std::abs(number) < 0x1p64L
                              ? static_cast<uint64_t>(std::abs(number))
                              : 0;
    const uint64_t bits = number < 0 ? -size : size;
    std::memcpy(lane, &bits, to_bytes);
    if (LaneValue(to, lane) != number)
      return InvalidArgument("its number {} is {}, which a {} cannot hold", i,
                             LaneText(from, given), ScalarName(to));
  }
  array.set_content(std::move(converted));
  array.set_array_type(to == v1::SCALAR_TYPE_BOOL ? v1::SCALAR_TYPE_UCHAR : to);
  return OkStatus();
}

// Returns the array's bytes as the buffer should hold them, and gives the
// buffer their length unless it `has_length`.
StatusOr<std::string> BindArray(v1::Fill::Data array, bool has_length,
                                v1::ArgumentPlan& buffer) {
  v1::Argument type = ContentType(buffer);
  RETURN_IF_ERROR(Convert(type.scalar_type(), array));
  v1::ArgumentSpec spec;
  *spec.add_fills()->mutable_data() = std::move(array);
  // An image's pixels are checked as a buffer of them would be.
  type.set_kind(v1::Argument::GLOBAL);
  RETURN_IF_ERROR(BindArgument(type, false, spec));
  std::string& content =
      *spec.mutable_fills(0)->mutable_data()->mutable_content();
  const int64_t elements =
      std::ssize(content) / ElementBytes(buffer.argument());
  if (has_length && elements != buffer.elements())
    return InvalidArgument("it has {}, and the launch gives the buffer {}",
                           Count(elements, "element"), buffer.elements());
  buffer.set_elements(elements);
  return std::move(content);
}

// Returns, by place, whether the launch gives each buffer its length.
std::vector<bool> GivenLengthsOf(const v1::LaunchPlan& plan,
                                 const v1::LaunchSpec& bound) {
  std::vector<bool> given;
  for (const v1::ArgumentSpec& named : bound.buffers())
    given.push_back(named.has_elements());
  for (int step = 0; step < StepCount(plan); ++step) {
    for (const int position : BufferPositions(StepOf(plan, step)))
      given.push_back(
          StepOf(bound, step).arguments(position).has_elements() ||
          !StepOf(plan, step).arguments(position).image_shape().empty());
  }
  return given;
}

class ExampleBinder {
 public:
  ExampleBinder(const TaskContext& context, const worker::Judging& terms,
                TrialRunner& runner, TrialSimulator& simulator)
      : in_(context), terms_(terms), runner_(runner), simulator_(simulator) {}

  Status Add(const v1::Example& example, Standard& standard) {
    v1::DriveSettings settings = in_.settings;
    *settings.mutable_launch() = example.launch();
    ASSIGN_OR_RETURN(
        const worker::PlanRequest request,
        PlanRequestFor(in_.programs, runner_.steps(), settings, in_.limits));
    const v1::LaunchSpec& bound = request.launch();
    ASSIGN_OR_RETURN(const v1::DynamicParams size,
                     FixesSize(bound) ? SizeOfSpec(bound) : terms_.size());
    ASSIGN_OR_RETURN(const worker::Planned planned,
                     runner_.Plan(settings, size));
    if (planned.plan().arguments().empty() && planned.plan().steps().empty())
      return InvalidArgument("it has no launch: {}", planned.misfit());
    const bool is_first = standard.trials.empty();
    if (is_first) {
      ASSIGN_OR_RETURN(traits_, simulator_.Describe(planned.plan()));
    }
    CheckTrial trial{
        .plan = WithAccessTypes(planned.plan(), traits_,
                                InputsOf(planned.plan(), traits_, bound)),
        .scrutiny = is_first ? CheckTrial::Scrutiny::kThorough
                             : CheckTrial::Scrutiny::kBrief,
        .family = example.family()};
    ASSIGN_OR_RETURN(const std::vector<int> places,
                     BindArrays(example, bound, trial));
    if (is_first) {
      const worker::Workload workload = WorkloadOf(trial.plan);
      Written expected;
      for (const int place : places) {
        standard.compared.push_back({place});
        CountWritten(workload.buffers(place), {},
                     trial.expected->at(static_cast<size_t>(place)), expected);
      }
      if (expected.finite == 0)
        return InvalidArgument(
            "the expected arrays hold no finite number, so a match would mean "
            "nothing");
      standard.inputs = InputsOf(trial.plan, traits_, bound);
      standard.fresh.is_all = false;
    } else if (!std::ranges::equal(places, standard.compared, {}, {},
                                   &ComparedBuffer::place)) {
      return InvalidArgument("the examples have arrays for different buffers");
    }
    standard.trials.push_back(std::move(trial));
    return OkStatus();
  }

 private:
  // Returns the places of the arrays' buffers, in order.
  StatusOr<std::vector<int>> BindArrays(const v1::Example& example,
                                        const v1::LaunchSpec& bound,
                                        CheckTrial& trial) const {
    const std::vector<v1::ArgumentPlan*> buffers = BuffersOf(trial.plan);
    const std::vector<bool> has_length = GivenLengthsOf(trial.plan, bound);
    LaunchOutput expected(buffers.size());
    std::vector<int> places;
    for (const v1::Example::Array& array : example.arrays()) {
      const auto blame = [&](const Status& status) {
        return InvalidArgument("the expected array '{}' does not suit it: {}",
                               array.name(), MessageOf(status));
      };
      const StatusOr<int> found = FindBuffer(trial.plan, array.name());
      if (!found.ok()) return blame(found.status());
      const auto place = static_cast<size_t>(places.emplace_back(*found));
      if (!expected[place].empty())
        return blame(InvalidArgument("its buffer has another array too"));
      v1::Fill::Data data = array.data();
      if (data.content().empty() && data.bytes() > 0) {
        ASSIGN_OR_RETURN(
            DataFiles files,
            ReadDataFiles({{data.sha256(), data.bytes()}}, in_.read_data));
        data.set_content(std::move(files.begin()->second));
      }
      StatusOr<std::string> content =
          BindArray(std::move(data), has_length[place], *buffers[place]);
      if (!content.ok()) return blame(content.status());
      expected[place] = *std::move(content);
    }
    trial.expected = std::make_shared<const LaunchOutput>(std::move(expected));
    std::ranges::sort(places);
    return places;
  }

  const TaskContext& in_;
  const worker::Judging& terms_;
  TrialRunner& runner_;
  TrialSimulator& simulator_;
  StepTraits traits_;
};

}  // namespace

StatusOr<Standard> StandardOfExamples(const TaskContext& context,
                                      const worker::Judging& terms,
                                      TrialRunner& runner,
                                      TrialSimulator& simulator) {
  Standard standard;
  ExampleBinder binder(context, terms, runner, simulator);
  for (const v1::Example& example : terms.examples())
    RETURN_IF_ERROR(binder.Add(example, standard));
  return standard;
}

}  // namespace clharvest

#include "driver/planner/recipe.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "driver/planner/arguments/strides.h"
#include "driver/planner/guards.h"
#include "model/launch/buffer_content.h"
#include "model/launch/hints.h"
#include "model/launch/launch_spec.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// A double holds every integer up to this, with room to add one.
constexpr double kLargestExact = 0x1p52;

// A float's value in the other inputs. It keeps a number from 0 to 1 in that
// range, and changes every one but 0.25.
double OtherFloat(double value) { return value * 0.75 + 0.0625; }

// An integer's value in the other inputs. Each of a kernel's values takes a
// step of its own, so that their differences change too.
double OtherInteger(double value, v1::ScalarType type, size_t rank) {
  constexpr std::array<double, 5> kSteps = {1, 2, 5, 9, 16};
  const double step = kSteps[rank % kSteps.size()];
  return value + step <= HighestOf(type)
             ? value + step
             : std::max(value - step, LowestOf(type));
}

double BaseValue(const Amount& amount, const Shape& shape) {
  switch (amount.base) {
    case Amount::kOne:
      return 1;
    case Amount::kItems:
      return static_cast<double>(Volume(shape.global));
    case Amount::kGroupSize:
      return static_cast<double>(Volume(shape.local));
    case Amount::kGroups:
      return static_cast<double>(Volume(shape.Groups()));
    case Amount::kSide: {
      double side = 1;
      while (std::pow(side, amount.root) <
             static_cast<double>(Volume(shape.global)))
        side *= 2;
      return side;
    }
    default:
      return static_cast<double>(
          shape.global.at(amount.base - Amount::kExtent0));
  }
}

double ValueOf(const Amount& amount, const Shape& shape) {
  return amount.scale * BaseValue(amount, shape) + amount.shift;
}

// The nearest number that `type` can hold.
double Held(v1::ScalarType type, double value) {
  return std::clamp(IsFloat(type) ? value : std::floor(value), LowestOf(type),
                    std::min(HighestOf(type), kLargestExact));
}

std::string Spelled(v1::ScalarType type, double value) {
  return IsFloat(type) ? fmt::format("{}", Held(type, value))
                       : fmt::format("{:.0f}", Held(type, value));
}

v1::Fill FillOf(const Choice& choice, const v1::Field& field,
                v1::ScalarType type, const Shape& shape) {
  const double first = ValueOf(choice.first, shape);
  const double second = Held(type, ValueOf(choice.second, shape));
  v1::Fill fill;
  fill.set_field(field.name());
  if (choice.kind == Choice::kUniform) {
    fill.mutable_uniform()->set_low(std::min(Held(type, first), second));
    fill.mutable_uniform()->set_high(second);
  } else if (choice.kind == Choice::kRamp) {
    fill.mutable_ramp()->set_start(Held(type, first));
    fill.mutable_ramp()->set_step(second);
  } else if (choice.kind == Choice::kPermutation) {
    fill.set_permutation(
        static_cast<int64_t>(Held(type, std::max(first, 1.0) - 1)) + 1);
  } else {
    fill.mutable_values()->add_numbers(Spelled(type, first));
  }
  return fill;
}

// The least and greatest of a slot's lanes in these elements.
Interval Scan(const v1::LaunchPlan& plan, const Slot& slot, InputSet inputs,
              int64_t elements, const DataFiles* data = nullptr) {
  const BufferContent content(plan, slot.argument, inputs, data);
  std::string bytes(static_cast<size_t>(elements * content.element_bytes()), 0);
  content.Write(0, bytes);
  const v1::ScalarType type = slot.field.scalar_type();
  Interval range = {HighestOf(type), LowestOf(type)};
  const int64_t end = slot.in_memory ? slot.field.lanes() : slot.lane + 1;
  for (int64_t at = slot.field.offset(); at < std::ssize(bytes);
       at += content.element_bytes()) {
    for (int64_t lane = slot.lane; lane < end; ++lane) {
      const double value =
          ReadLane(type, bytes.data() + at + lane * ScalarBytes(type));
      range = {std::min(range.low, value), std::max(range.high, value)};
    }
  }
  return range;
}

// What a slot holds at these byte offsets.
Interval RangeOf(const KernelFacts& facts, const v1::LaunchPlan& plan,
                 const Slot& slot, InputSet inputs, Interval offsets) {
  if (!slot.in_memory) return Scan(plan, slot, inputs, 1);
  const v1::ArgumentPlan& argument = plan.arguments(slot.argument);
  const v1::Fill* fill = FillFor(argument.other_fills(), slot.field.name());
  if (fill == nullptr || inputs == InputSet::kMain) {
    fill = FillFor(argument.fills(), slot.field.name());
  }
  if (fill == nullptr || fill->like_rand() ||
      argument.lane_type() != v1::SCALAR_TYPE_UNSPECIFIED)
    return {};
  if (fill->has_one_of()) {
    Interval range = {HUGE_VAL, -HUGE_VAL};
    for (const std::string& number : fill->one_of().numbers()) {
      const double value = ParseReal(number).value_or(0);
      range = {std::min(range.low, value), std::max(range.high, value)};
    }
    return range;
  }
  if (fill->has_uniform()) {
    return {fill->uniform().low(), fill->uniform().high()};
  }
  if (fill->has_permutation()) {
    return {0, static_cast<double>(fill->permutation() - 1)};
  }
  if (!fill->has_ramp()) {
    // A field's fill may lie on top of a file.
    for (const Fills* fills : {&argument.fills(), &argument.other_fills()}) {
      for (const v1::Fill& any : *fills) {
        if (any.has_data() && DataContent(any.data(), facts.data).empty())
          return {};
      }
    }
    return Scan(
        plan, slot, inputs,
        fill->has_data() ? argument.elements() : fill->values().numbers_size(),
        facts.data);
  }
  if (fill->ramp().step() <= 0) return {};
  const auto at = [&](double offset, double lane) {
    const auto bytes = static_cast<double>(ElementBytes(argument.argument()));
    const auto lanes = static_cast<double>(slot.field.lanes());
    return fill->ramp().start() +
           fill->ramp().step() * (std::floor(offset / bytes) * lanes + lane);
  };
  return {at(std::max(offsets.low, 0.0), 0),
          at(offsets.high, static_cast<double>(slot.field.lanes() - 1))};
}

std::optional<Shape> ShapeFor(const PlanTarget& problem,
                              const ShapeRule& rule) {
  const v1::LaunchSpec& launch = problem.request.launch();
  const v1::DynamicParams& size = problem.size;
  const auto& group = launch.local_shape().empty()
                          ? problem.facts.signature.required_group_shape()
                          : launch.local_shape();
  if (problem.ShapeIsGiven()) {
    const bool flat = size.global_shape().empty();
    return Shape{
        problem.Dimensions(),
        flat ? Point{size.global_size(), 1, 1} : ExtentsOf(size.global_shape()),
        !group.empty() ? ExtentsOf(group)
        : flat         ? Point{size.local_size(), 1, 1}
                       : ExtentsOf(size.local_shape()),
        OffsetOf(launch.global_offset())};
  }
  ShapeDemand demand{size.global_size(), size.local_size(),
                     problem.Dimensions()};
  if (!group.empty()) demand.group = ExtentsOf(group);
  return ApplyRule(rule, demand);
}

// Matrices are taken to be square, and a kernel's images to have one size.
bool IsAsLongAs(Meaning meaning, const Use& bound) {
  return meaning == Meaning::kDepth ||
         (meaning == Meaning::kWidth && bound.bounds_ids == 1) ||
         (meaning == Meaning::kHeight && bound.bounds_ids == 2);
}

class Drafter {
 public:
  Drafter(const PlanTarget& problem, const Recipe& recipe, const Shape& shape)
      : problem_(problem),
        facts_(problem.facts),
        recipe_(recipe),
        shape_(shape) {}

  v1::LaunchPlan Run() {
    plan_.set_seed(problem_.request.seed());
    SetShape(shape_, plan_);
    for (const v1::Argument& argument : facts_.signature.arguments()) {
      AddArgument(argument);
    }
    // Given values bear on the fitted ones.
    ImposeSpec(problem_.request.launch(), plan_);
    const std::vector<double> values = Values();
    for (size_t i = 0; i < facts_.slots.size(); ++i) {
      if (facts_.slots[i].in_memory) {
        AddContent(i);
      } else if (facts_.slots[i].lane == 0) {
        AddValue(i, values);
      }
    }
    ImposeSpec(problem_.request.launch(), plan_);
    return std::move(plan_);
  }

 private:
  void AddArgument(const v1::Argument& argument) {
    v1::ArgumentPlan& planned = *plan_.add_arguments();
    *planned.mutable_argument() = argument;
    if (argument.kind() == v1::Argument::SAMPLER) planned.mutable_sampler();
    const int dimensions = argument.image_dimensions();
    if (dimensions == 0) return;
    // A kernel with fewer dimensions than its image splits its ids itself.
    const Point extents =
        shape_.dimensions >= dimensions || shape_.dimensions > 1
            ? shape_.global
            : ApplyRule({}, {Volume(shape_.global), 1, dimensions})
                  .value_or(shape_)
                  .global;
    planned.mutable_image_shape()->Assign(extents.begin(),
                                          extents.begin() + dimensions);
    // OpenCL 1.2 has no 3D image one pixel deep.
    if (dimensions == 3 && extents[2] == 1) planned.set_image_shape(2, 2);
    // A buffer's pixels are an array, which all work-items share out.
    if (argument.image_form() == v1::Argument::BUFFER)
      planned.set_image_shape(0, Volume(shape_.global));
    planned.set_elements(Volume(ExtentsOf(planned.image_shape())));
  }

  std::vector<double> Values() const {
    std::vector<double> values(facts_.slots.size());
    std::set<size_t> fitted;
    for (size_t i = 0; i < values.size(); ++i) {
      if (facts_.slots[i].in_memory) continue;
      if (problem_.Given(i) != nullptr) {
        values[i] = Scan(plan_, facts_.slots[i], InputSet::kMain, 1).low;
        continue;
      }
      if (const v1::Hint* hint = problem_.Hinted(i)) {
        values[i] = Held(facts_.slots[i].field.scalar_type(),
                         HintValue(*hint, shape_.global, shape_.local));
        continue;
      }
      values[i] = ValueOf(recipe_.choices[i].first, shape_);
      if (recipe_.choices[i].kind == Choice::kFitted) fitted.insert(i);
    }
    const std::set<size_t> bounds = FitToGuards(facts_, shape_, fitted, values);
    for (const size_t i : fitted) {
      for (const size_t bound : bounds) {
        if (IsAsLongAs(facts_.uses[i].meaning, facts_.uses[bound]))
          values[i] = std::max(values[i], values[bound]);
      }
    }
    std::erase_if(fitted, [&](size_t i) { return bounds.contains(i); });
    FitStrides(facts_, shape_, fitted, values);
    // A guard may hold a stride.
    FitToGuards(facts_, shape_, bounds, values);
    return values;
  }

  // For all lanes of the field that slot `first` starts.
  void AddValue(size_t first, const std::vector<double>& values) {
    const Slot& slot = facts_.slots[first];
    const v1::ScalarType type = slot.field.scalar_type();
    v1::Fill fill;
    fill.set_field(slot.field.name());
    v1::Fill other = fill;
    bool differs = false;
    for (size_t i = first;
         i == first || (i < values.size() && facts_.slots[i].lane != 0); ++i) {
      const Use& use = facts_.uses[i];
      const double step = recipe_.choices[i].other_step;
      const bool vary =
          use.read && (IsFloat(type) ? problem_.IsFree(i) ||
                                           recipe_.vary_given || !use.steers()
                                     : !use.steers() || step != 0);
      const double changed =
          IsFloat(type) ? OtherFloat(values[i])
          : step != 0   ? values[i] + step
                        : OtherInteger(values[i], type, RankOfValue(facts_, i));
      fill.mutable_values()->add_numbers(Spelled(type, values[i]));
      other.mutable_values()->add_numbers(
          Spelled(type, vary && std::isfinite(changed) ? changed : values[i]));
      differs = differs || vary;
    }
    v1::ArgumentPlan& planned = *plan_.mutable_arguments(slot.argument);
    if (problem_.Given(first) == nullptr) *planned.add_fills() = fill;
    if (differs) *planned.add_other_fills() = other;
  }

  void AddContent(size_t i) {
    const Slot& slot = facts_.slots[i];
    v1::ArgumentPlan& planned = *plan_.mutable_arguments(slot.argument);
    if (problem_.NumberType(i) != slot.field.scalar_type())
      planned.set_lane_type(problem_.NumberType(i));
    v1::Fill fill =
        FillOf(recipe_.choices[i], slot.field, problem_.NumberType(i), shape_);
    const v1::Fill* given = problem_.Given(i);
    if (const v1::Hint* hint = problem_.Hinted(i)) {
      given = &hint->fill();
      (*planned.add_fills() = *given).set_field(slot.field.name());
    } else if (given == nullptr) {
      *planned.add_fills() = fill;
      if (const auto other = recipe_.choices[i].other_content)
        *planned.add_other_fills() =
            FillOf({Choice::kValue, {*other}}, slot.field,
                   problem_.NumberType(i), shape_);
      return;
    }
    // Given content that is not random needs a stand-in for the other inputs.
    if (IsRandom(*given)) return;
    if (!facts_.analysed || facts_.uses[i].steers()) {
      const Interval range = RangeOf(facts_, plan_, slot, InputSet::kMain, {});
      const v1::ScalarType type = slot.field.scalar_type();
      if (!recipe_.vary_given || !std::isfinite(range.high - range.low)) return;
      if (!IsFloat(type) && !facts_.analysed) return;
      if (!IsFloat(type) || range.low < range.high) {
        fill.mutable_uniform()->set_low(Held(type, range.low));
        fill.mutable_uniform()->set_high(Held(type, range.high));
      }
    }
    *planned.add_other_fills() = fill;
  }

  const PlanTarget& problem_;
  const KernelFacts& facts_;
  const Recipe& recipe_;
  const Shape& shape_;
  v1::LaunchPlan plan_;
};

}  // namespace

const v1::Fill* PlanTarget::Given(size_t slot) const {
  const Slot& which = facts.slots[slot];
  return FillFor(request.launch().arguments(which.argument).fills(),
                 which.field.name());
}

const v1::Hint* PlanTarget::Hinted(size_t slot) const {
  const auto hint = facts.hints.find(slot);
  return hint == facts.hints.end() || Given(slot) != nullptr ? nullptr
                                                             : &hint->second;
}

v1::ScalarType PlanTarget::NumberType(size_t slot) const {
  const int argument = facts.slots[slot].argument;
  const v1::ArgumentSpec& given = request.launch().arguments(argument);
  if (given.lane_type() != v1::SCALAR_TYPE_UNSPECIFIED)
    return given.lane_type();
  const auto accessed = facts.accessed_as.find(argument);
  const bool is_free = IsFree(slot) && given.other_fills().empty() &&
                       !given.has_view() && !given.is_null();
  return accessed != facts.accessed_as.end() && is_free &&
                 given.elements() % ScalarBytes(accessed->second) == 0
             ? accessed->second
             : facts.slots[slot].field.scalar_type();
}

bool PlanTarget::ShapeIsGiven() const {
  return !request.launch().global_shape().empty() ||
         !size.global_shape().empty();
}

int PlanTarget::Dimensions() const {
  if (!request.launch().global_shape().empty()) {
    return request.launch().global_shape_size();
  }
  if (!size.global_shape().empty()) return size.global_shape_size();
  return std::clamp(facts.signature.dimensions(), 1, 3);
}

std::optional<v1::LaunchPlan> Draft(const PlanTarget& problem,
                                    const Recipe& recipe) {
  const std::optional<Shape> shape = ShapeFor(problem, recipe.shape);
  if (!shape) return std::nullopt;
  return Drafter(problem, recipe, *shape).Run();
}

Bindings BindingsOf(const KernelFacts& facts, const v1::LaunchPlan& plan) {
  // Listed content is long to scan, and is the same at all offsets.
  auto known = std::make_shared<std::vector<std::optional<Interval>>>(
      facts.slots.size());
  return {ShapeOf(plan), std::nullopt,
          [&facts, &plan, known](size_t i, Interval offsets) {
            if (const std::optional<Interval> range = (*known)[i])
              return *range;
            const Slot& slot = facts.slots[i];
            const Interval a =
                RangeOf(facts, plan, slot, InputSet::kMain, offsets);
            const Interval b =
                RangeOf(facts, plan, slot, InputSet::kOther, offsets);
            const Interval both = {std::min(a.low, b.low),
                                   std::max(a.high, b.high)};
            const v1::Fill* fill = FillFor(
                plan.arguments(slot.argument).fills(), slot.field.name());
            if (fill == nullptr || !fill->has_ramp()) (*known)[i] = both;
            return both;
          }};
}

}  // namespace clharvest

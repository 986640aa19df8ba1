#include "driver/judging/trials/kernel_inputs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "driver/judging/output_comparison.h"
#include "model/launch/buffer_content.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

using Role = v1::FieldRole;

v1::ArgumentPlan& MutableArgument(v1::LaunchPlan& plan,
                                  const KernelInput& input) {
  return input.step < 0
             ? *plan.mutable_buffers(input.position)
             : *MutableStep(plan, input.step).mutable_arguments(input.position);
}

std::string BytesOfValue(const v1::LaunchPlan& plan, const KernelInput& input) {
  v1::ArgumentPlan value = ArgumentOf(plan, input);
  value.set_random_stream(StreamOf(plan, input));
  return ArgumentBytes(value, plan.seed(), InputSet::kMain);
}

char* LaneIn(std::string& bytes, const v1::Field& field, int64_t lane) {
  return bytes.data() + field.offset() +
         lane * ScalarBytes(field.scalar_type());
}

// Returns the slots that a plan's roles tell of. A role does not say which lane
// of a vector has it, so a value with several lanes is left out.
worker::KernelTraits TraitsFromRoles(const v1::LaunchPlan& step) {
  const bool has_roles =
      std::any_of(step.arguments().begin(), step.arguments().end(),
                  [](const v1::ArgumentPlan& argument) {
                    return !argument.field_roles().empty();
                  });
  worker::KernelTraits traits;
  for (int i = 0; i < step.arguments_size(); ++i) {
    const v1::Argument& type = step.arguments(i).argument();
    for (const v1::Field& field : FieldsOf(type)) {
      if (type.kind() == v1::Argument::LOCAL ||
          (type.kind() == v1::Argument::VALUE && field.lanes() > 1))
        continue;
      const auto add = [&](Role::Role role) {
        worker::SlotTraits& slot = *traits.add_slots();
        slot.set_argument(i);
        slot.set_field(field.name());
        slot.set_role(role);
        slot.set_ends_loop(role == Role::LOOP_BOUND);
        slot.set_picks_address(role != Role::DATA && role != Role::BRANCH &&
                               role != Role::BOUND && role != Role::LOOP_BOUND);
        if (role == Role::BOUND)
          slot.set_bounded_dimensions((1U << step.global_shape_size()) - 1);
      };
      for (const Role& entry : step.arguments(i).field_roles()) {
        if (entry.field() == field.name()) add(entry.role());
      }
      // Nothing is known, so an integer may be an index.
      if (!has_roles)
        add(IsFloat(field.scalar_type()) ? Role::DATA : Role::ROLE_UNSPECIFIED);
    }
  }
  return traits;
}

bool IsGiven(const v1::LaunchPlan& plan, const v1::LaunchSpec& bound,
             const KernelInput& input) {
  if (bound.captured()) return input.is_value;
  const v1::ArgumentPlan& argument = ArgumentOf(plan, input);
  const v1::Fill* fill = FillFor(argument.fills(), input.field.name());
  const auto& specs = input.step < 0 ? bound.buffers()
                      : input.step < StepCount(bound)
                          ? StepOf(bound, input.step).arguments()
                          : bound.arguments();
  return fill == nullptr || fill->has_data() ||
         (input.position < specs.size() &&
          FillFor(specs[input.position].fills(), input.field.name()) !=
              nullptr) ||
         std::any_of(argument.field_roles().begin(),
                     argument.field_roles().end(), [&](const Role& entry) {
                       return entry.field() == input.field.name() &&
                              entry.role() == Role::GIVEN;
                     });
}

void MergeUse(const worker::SlotTraits& other, worker::SlotTraits& use) {
  const bool is_plain =
      other.role() == Role::DATA || other.role() == Role::BRANCH;
  const Role::Role role = is_plain ? use.role() : other.role();
  use.MergeFrom(other);
  use.set_role(role);
}

// Adds the inputs that one slot of a step reads. A view of another type than
// its buffer's may read any field.
void AddInputsOfSlot(const v1::LaunchPlan& plan, int step,
                     const worker::SlotTraits& slot,
                     std::vector<KernelInput>& inputs) {
  const v1::ArgumentPlan& passed =
      StepOf(plan, step).arguments(slot.argument());
  if (passed.is_null()) return;
  KernelInput input{
      .step = passed.has_view() ? -1 : step,
      .position = passed.has_view()
                      ? PlaceOfBuffer(plan, passed.view().buffer())
                      : slot.argument(),
      .is_value = passed.argument().kind() == v1::Argument::VALUE,
      .use = slot};
  const v1::Argument type = ContentType(ArgumentOf(plan, input));
  const std::vector<v1::Field> fields = FieldsOf(type);
  const bool is_named =
      std::ranges::count(fields, slot.field(), &v1::Field::name) > 0;
  for (const v1::Field& field : fields) {
    if (is_named && field.name() != slot.field()) continue;
    input.field = field;
    input.name =
        (type.name().empty() ? std::to_string(input.position) : type.name()) +
        (input.is_value         ? LaneName(field, slot.lane())
         : field.name().empty() ? ""
                                : "." + field.name());
    const auto known =
        std::ranges::find_if(inputs, [&](const KernelInput& other) {
          return other.step == input.step && other.position == input.position &&
                 other.name == input.name;
        });
    if (known == inputs.end()) {
      inputs.push_back(input);
    } else {
      MergeUse(slot, known->use);
    }
  }
}

}  // namespace

bool KernelInput::is_float() const { return IsFloat(field.scalar_type()); }

bool KernelInput::steers() const {
  return use.picks_address() || use.ends_loop() ||
         (!is_float() && use.role() != Role::DATA &&
          use.role() != Role::BRANCH);
}

std::vector<KernelInput> InputsOf(const v1::LaunchPlan& plan,
                                  const StepTraits& traits,
                                  const v1::LaunchSpec& bound) {
  std::vector<KernelInput> inputs;
  for (int step = 0; step < StepCount(plan); ++step) {
    const worker::KernelTraits& known = traits.at(static_cast<size_t>(step));
    const worker::KernelTraits taken =
        known.arguments().empty() ? TraitsFromRoles(StepOf(plan, step)) : known;
    for (const worker::SlotTraits& slot : taken.slots())
      AddInputsOfSlot(plan, step, slot, inputs);
  }
  for (KernelInput& input : inputs)
    input.is_given = IsGiven(plan, bound, input);
  return inputs;
}

const v1::ArgumentPlan& ArgumentOf(const v1::LaunchPlan& plan,
                                   const KernelInput& input) {
  return input.step < 0 ? plan.buffers(input.position)
                        : StepOf(plan, input.step).arguments(input.position);
}

int StreamOf(const v1::LaunchPlan& plan, const KernelInput& input) {
  return input.step < 0 ? ArgumentOf(plan, input).random_stream()
                        : StreamOf(StepOf(plan, input.step), input.position);
}

double ValueOf(const v1::LaunchPlan& plan, const KernelInput& input) {
  std::string bytes = BytesOfValue(plan, input);
  return ReadLane(input.field.scalar_type(),
                  LaneIn(bytes, input.field, input.use.lane()));
}

void SetValue(const KernelInput& input, double number, v1::LaunchPlan& plan) {
  const v1::ScalarType type = input.field.scalar_type();
  std::string bytes = BytesOfValue(plan, input);
  WriteLane(type, HeldBy(type, number),
            LaneIn(bytes, input.field, input.use.lane()));
  v1::Fill fill;
  for (int64_t lane = 0; lane < input.field.lanes(); ++lane)
    fill.mutable_values()->add_numbers(
        LaneText(type, LaneIn(bytes, input.field, lane)));
  SetFill(input, std::move(fill), plan);
}

void SetFill(const KernelInput& input, v1::Fill fill, v1::LaunchPlan& plan) {
  fill.set_field(input.field.name());
  Fills& fills = *MutableArgument(plan, input).mutable_fills();
  const auto own = std::find_if(
      fills.begin(), fills.end(),
      [&](const v1::Fill& old) { return old.field() == fill.field(); });
  *(own == fills.end() ? fills.Add() : &*own) = std::move(fill);
}

double HeldBy(v1::ScalarType type, double number) {
  constexpr double kLargestExact = 0x1p52;
  number = std::clamp(number, LowestOf(type), HighestOf(type));
  if (!IsFloat(type))
    return std::clamp(std::floor(number), -kLargestExact, kLargestExact);
  std::array<char, sizeof(double)> lane{};
  WriteLane(type, number, lane.data());
  return ReadLane(type, lane.data());
}

void FillPlainly(v1::ArgumentPlan& buffer) {
  buffer.clear_fills();
  buffer.clear_other_fills();
  for (const v1::Field& field : FieldsOf(ContentType(buffer))) {
    // These are the planner's ranges.
    const bool is_float = IsFloat(field.scalar_type());
    v1::Fill& fill = *buffer.add_fills();
    fill.set_field(field.name());
    fill.mutable_uniform()->set_low(is_float ? 0.125 : 1);
    fill.mutable_uniform()->set_high(
        HeldBy(field.scalar_type(), is_float ? 1 : 100));
  }
}

std::vector<const KernelInput*> ChangedValues(
    const std::vector<KernelInput>& inputs, const v1::LaunchPlan& before,
    const v1::LaunchPlan& after) {
  std::vector<const KernelInput*> changed;
  for (const KernelInput& input : inputs) {
    if (!input.is_value ||
        std::ranges::count(changed, input.name, &KernelInput::name) > 0)
      continue;
    if (std::islessgreater(ValueOf(before, input), ValueOf(after, input)))
      changed.push_back(&input);
  }
  return changed;
}

std::string DescribeValues(const std::vector<const KernelInput*>& values,
                           const v1::LaunchPlan& plan) {
  std::vector<std::string> parts;
  for (const KernelInput* input : values) {
    std::string bytes = BytesOfValue(plan, *input);
    parts.push_back(input->name + " = " +
                    LaneText(input->field.scalar_type(),
                             LaneIn(bytes, input->field, input->use.lane())));
  }
  return Join(parts, ", ");
}

}  // namespace clharvest

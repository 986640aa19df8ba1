#include "driver/planner/kernel_facts.h"

#include "model/launch/hints.h"
#include "model/launch/image_format.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"

namespace clharvest {

std::vector<Slot> SlotsOf(const v1::Signature& signature) {
  constexpr int64_t kMaxLanes = 16;
  std::vector<Slot> slots;
  for (int i = 0; i < signature.arguments_size(); ++i) {
    const v1::Argument& argument = signature.arguments(i);
    const bool in_memory = IsTransferred(argument);
    if (!in_memory && argument.kind() != v1::Argument::VALUE) continue;
    for (const v1::Field& field : FieldsOf(argument)) {
      const int64_t lanes =
          in_memory || field.lanes() > kMaxLanes ? 1 : field.lanes();
      for (int64_t lane = 0; lane < lanes; ++lane) {
        slots.push_back({i, field, lane, in_memory});
      }
    }
  }
  return slots;
}

KernelFacts FactsOfSignature(const worker::PlanRequest& request,
                             const std::vector<v1::ScalarType>& channel_types) {
  v1::Signature signature = request.signature();
  for (int i = 0; i < signature.arguments_size(); ++i) {
    v1::Argument& argument = *signature.mutable_arguments(i);
    if (argument.kind() != v1::Argument::IMAGE) continue;
    const v1::ScalarType used = i < std::ssize(channel_types)
                                    ? channel_types[static_cast<size_t>(i)]
                                    : v1::SCALAR_TYPE_UNSPECIFIED;
    SetPixelType(
        request.launch().arguments(i),
        used == v1::SCALAR_TYPE_UNSPECIFIED ? v1::SCALAR_TYPE_FLOAT : used,
        argument);
  }
  KernelFacts facts;
  facts.slots = SlotsOf(signature);
  facts.uses.resize(facts.slots.size());
  for (size_t i = 0; i < facts.slots.size(); ++i) {
    const Slot& slot = facts.slots[i];
    if (const std::optional<int> hint = FindHint(
            request.hints(), signature.arguments(slot.argument), slot.field))
      facts.hints[i] = request.hints(*hint);
  }
  facts.signature = std::move(signature);
  return facts;
}

bool SubGroupsMayDiffer(const KernelFacts& facts, const Shape& shape) {
  return facts.uses_sub_groups && (!facts.requires_sub_group_size ||
                                   shape.local[0] % facts.sub_group_size != 0);
}

size_t RankOfValue(const KernelFacts& facts, size_t slot) {
  const bool is_float = IsFloat(facts.slots[slot].field.scalar_type());
  size_t rank = 0;
  for (size_t i = 0; i < slot; ++i) {
    const Slot& earlier = facts.slots[i];
    if (!earlier.in_memory &&
        IsFloat(earlier.field.scalar_type()) == is_float &&
        (is_float || (facts.uses[i].read && !facts.uses[i].steers())))
      ++rank;
  }
  return rank;
}

}  // namespace clharvest

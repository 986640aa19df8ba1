#include "driver/planner/trials/traits.h"

#include "driver/planner/choices.h"
#include "driver/planner/guards.h"

namespace clharvest {

worker::KernelTraits TraitsOf(const KernelFacts& facts, const Shape& shape) {
  worker::KernelTraits traits;
  traits.set_keeps_state(facts.keeps_state);
  for (int i = 0; i < facts.signature.arguments_size(); ++i)
    traits.add_arguments();
  for (const auto& [argument, type] : facts.accessed_as)
    traits.mutable_arguments(argument)->set_accessed_as(type);
  for (const Site& site : facts.sites) {
    for (const int argument : site.arguments) {
      if (site.writes) traits.mutable_arguments(argument)->set_is_written(true);
    }
  }
  const std::vector<unsigned> bounded = BoundedDimensions(facts, shape);
  for (size_t i = 0; i < facts.slots.size(); ++i) {
    const Slot& slot = facts.slots[i];
    const Use& use = facts.uses[i];
    if (!use.read) continue;
    worker::SlotTraits& entry = *traits.add_slots();
    entry.set_argument(slot.argument);
    entry.set_field(slot.field.name());
    entry.set_lane(slot.lane);
    entry.set_role(RoleOf(use, slot.in_memory, bounded[i] != 0));
    entry.set_bounded_dimensions(bounded[i]);
    entry.set_strided_dimensions(use.strides_ids);
    entry.set_ends_loop(use.loop_bound);
    entry.set_picks_address(use.address);
    entry.set_decides_branch(use.branch);
    entry.mutable_thresholds()->Add(use.thresholds.begin(),
                                    use.thresholds.end());
  }
  return traits;
}

}  // namespace clharvest

#include "driver/checker/sub_groups.h"

#include <fmt/core.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "driver/analysis/ir.h"

namespace clharvest {
namespace {

using oclgrind::TypedValue;
using oclgrind::WorkItem;

bool IsCollective(const llvm::Instruction& instruction) {
  const std::string_view name = CalleeName(instruction);
  return name.starts_with("sub_group_") || name.starts_with("intel_sub_group_");
}

// One call of a function, by those of a sub-group that make it.
class Collective {
 public:
  Collective(const llvm::Instruction& call,
             const std::vector<WorkItem*>& members, int64_t full_size)
      : call_(llvm::cast<llvm::CallInst>(call)),
        name_(CalleeName(call)),
        members_(members),
        full_size_(full_size) {}

  // `result` is zero at first. Returns false if it is undefined.
  bool Compute(size_t place, TypedValue& result) const {
    if (Has("shuffle") || Has("broadcast")) return Copy(place, result);
    if (Has("reduce")) {
      Combine(members_.size(), result);
    } else if (Has("scan")) {
      Combine(Has("inclusive") ? place + 1 : place, result);
    } else if (Has("elect")) {
      result.setSInt(place == First() ? 1 : 0);
    } else if (!Has("barrier")) {
      Vote(result);
    }
    return true;
  }

 private:
  bool Has(std::string_view word) const {
    return name_.find(word) != std::string_view::npos;
  }

  TypedValue Operand(size_t place, unsigned index) const {
    return members_[place]->getOperand(call_.getArgOperand(index));
  }

  size_t First() const {
    size_t place = 0;
    while (members_[place] == nullptr) ++place;
    return place;
  }

  bool Copy(size_t place, TypedValue& result) const {
    auto from = static_cast<int64_t>(First());
    if (!Has("first"))
      from = static_cast<int64_t>(
          Operand(place, call_.arg_size() - 1).getUInt() & INT32_MAX);
    const auto own = static_cast<int64_t>(place);
    if (Has("xor")) from ^= own;
    if (Has("down")) from += own;
    if (name_.ends_with("_up")) from = own - from;
    unsigned operand = 0;
    // Intel's shuffles go along two values that lie end to end.
    if (call_.arg_size() == 3) {
      if (name_.ends_with("_up")) from += full_size_;
      operand = from < full_size_ ? 0 : 1;
      from -= operand * full_size_;
    }
    const auto source = static_cast<size_t>(from);
    if (source >= members_.size() || members_[source] == nullptr) return false;
    std::memcpy(result.data, Operand(source, operand).data,
                size_t{result.size} * result.num);
    return true;
  }

  void Vote(TypedValue& result) const {
    constexpr unsigned kBits = 32;
    bool all = true;
    bool any = false;
    for (unsigned place = 0; place < members_.size(); ++place) {
      if (members_[place] == nullptr) continue;
      const bool holds = Operand(place, 0).getUInt() != 0;
      all = all && holds;
      any = any || holds;
      if (Has("ballot") && holds && place / kBits < result.num)
        result.setUInt(result.getUInt(place / kBits) | 1U << place % kBits,
                       place / kBits);
    }
    if (!Has("ballot")) result.setSInt((Has("all") ? all : any) ? 1 : 0);
  }

  template <typename Number>
  Number Fold(size_t end, Number least, Number most,
              Number (TypedValue::*read)(unsigned) const) const {
    Number total = Has("min") ? most : Has("max") ? least : 0;
    for (size_t place = 0; place < end; ++place) {
      if (members_[place] == nullptr) continue;
      const Number value = (Operand(place, 0).*read)(0);
      total = Has("min")   ? std::min(total, value)
              : Has("max") ? std::max(total, value)
                           : total + value;
    }
    return total;
  }

  // Of the members before `end`.
  void Combine(size_t end, TypedValue& result) const {
    if (call_.getType()->isFloatingPointTy())
      return result.setFloat(
          Fold(end, -HUGE_VAL, HUGE_VAL, &TypedValue::getFloat));
    const uint64_t ones = ~uint64_t{0} >> (64 - 8 * result.size);
    // These letters are the mangled names of the signed types.
    const bool is_signed = llvm::StringRef("casil").contains(
        call_.getCalledFunction()->getName().back());
    if (!is_signed || Has("add"))
      return result.setUInt(Fold(end, uint64_t{0}, ones, &TypedValue::getUInt));
    const auto most = static_cast<int64_t>(ones >> 1);
    result.setSInt(Fold(end, -most - 1, most, &TypedValue::getSInt));
  }

  const llvm::CallInst& call_;
  const std::string_view name_;
  const std::vector<WorkItem*>& members_;
  const int64_t full_size_;
};

}  // namespace

std::vector<std::string> SubGroups::Names() {
  std::vector<std::string> names = {
      "get_sub_group_size",     "get_max_sub_group_size",
      "get_num_sub_groups",     "get_enqueued_num_sub_groups",
      "get_sub_group_local_id", "get_sub_group_id",
      "sub_group_barrier",      "sub_group_broadcast_first",
      "sub_group_elect",        "sub_group_ballot"};
  for (const char* way : {"", "_xor", "_up", "_down"}) {
    for (const char* vendor : {"", "intel_"})
      names.push_back(fmt::format("{}sub_group_shuffle{}", vendor, way));
  }
  for (const std::string start : {"sub_group_", "sub_group_non_uniform_"}) {
    for (const char* name : {"all", "any", "broadcast"})
      names.push_back(start + name);
    for (const char* span : {"reduce", "scan_inclusive", "scan_exclusive"}) {
      for (const char* operation : {"add", "min", "max"})
        names.push_back(fmt::format("{}{}_{}", start, span, operation));
    }
  }
  return names;
}

SubGroups::Outcome SubGroups::Call(oclgrind::KernelInvocation& invocation,
                                   WorkItem& item, TypedValue& result) {
  const llvm::Instruction& call = *item.getCurrentInstruction();
  const std::string_view name = CalleeName(call);
  const int64_t id = LinearId(item);
  if (!IsCollective(call)) {
    result.setSInt(Answer(name, id));
    return {};
  }
  if (const auto waiting = results_.extract(&item)) {
    std::ranges::copy(waiting.mapped(), result.data);
    return {};
  }
  Outcome outcome;
  const Members members = Gather(invocation, item, outcome.diverged);
  const Collective collective(call, members, size_);
  for (size_t place = 0; place < members.size(); ++place) {
    if (members[place] == nullptr) continue;
    TypedValue own = result;
    if (members[place] != &item) {
      std::string& bytes = results_[members[place]];
      bytes.resize(size_t{result.size} * result.num);
      own.data = reinterpret_cast<unsigned char*>(bytes.data());
    }
    if (!collective.Compute(place, own)) outcome.is_undefined = true;
  }
  if (name == "sub_group_barrier")
    outcome.fences = item.getOperand(call.getOperand(0)).getUInt();
  for (WorkItem* member : members) {
    if (member == nullptr || member == &item) continue;
    invocation.switchWorkItem(member->getGlobalID());
    member->step();
  }
  invocation.switchWorkItem(item.getGlobalID());
  const bool needs_all = name.find("non_uniform") == std::string_view::npos &&
                         name.find("shuffle") == std::string_view::npos &&
                         !name.ends_with("elect") &&
                         !name.ends_with("ballot") && !name.ends_with("first");
  if (needs_all && std::ranges::count(members, nullptr) > 0)
    outcome.diverged = true;
  return outcome;
}

int64_t SubGroups::LinearId(const WorkItem& item) const {
  const oclgrind::Size3 id = item.getLocalID();
  return static_cast<int64_t>(id.x) +
         group_[0] * (static_cast<int64_t>(id.y) +
                      group_[1] * static_cast<int64_t>(id.z));
}

int64_t SubGroups::Answer(std::string_view query, int64_t id) const {
  if (query == "get_sub_group_id") return id / size_;
  if (query == "get_sub_group_local_id") return id % size_;
  if (query == "get_max_sub_group_size") return size_;
  if (query == "get_sub_group_size")
    return std::min(size_, Volume(group_) - id / size_ * size_);
  return (Volume(group_) + size_ - 1) / size_;
}

// A stray waits at another function, and which call comes first is not known.
SubGroups::Members SubGroups::Gather(oclgrind::KernelInvocation& invocation,
                                     WorkItem& first, bool& has_strays) {
  const int64_t start = LinearId(first) / size_ * size_;
  Members members;
  for (int64_t id = start; id < std::min(start + size_, Volume(group_)); ++id) {
    const Point at = PointAt(id, group_);
    WorkItem* item = first.getWorkGroup()->getWorkItem(
        {static_cast<size_t>(at[0]), static_cast<size_t>(at[1]),
         static_cast<size_t>(at[2])});
    // Oclgrind reports every access as one of its present work-item.
    invocation.switchWorkItem(item->getGlobalID());
    while (item->getState() == WorkItem::READY &&
           !IsCollective(*item->getCurrentInstruction()))
      item->step();
    const bool waits = item->getState() == WorkItem::READY;
    const bool is_here =
        waits && item->getCurrentInstruction() == first.getCurrentInstruction();
    has_strays = has_strays || (waits && !is_here);
    members.push_back(is_here ? item : nullptr);
  }
  return members;
}

}  // namespace clharvest

#include "driver/checker/observer.h"

#include <fmt/format.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "driver/checker/output_summary.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

using oclgrind::Memory;
using oclgrind::WorkGroup;
using oclgrind::WorkItem;

// Work and memory that are not instructions count as this many.
constexpr int64_t kChunkCost = 100;
constexpr int64_t kShadowPageCost = 30;
constexpr int64_t kItemCost = 8;
constexpr size_t kBytesClearedPerInstruction = 512;

oclgrind::Size3 AsSize3(const Point& point) {
  return {static_cast<size_t>(point[0]), static_cast<size_t>(point[1]),
          static_cast<size_t>(point[2])};
}

bool DividesByZero(const WorkItem& item, const llvm::Instruction& division) {
  const oclgrind::TypedValue divisor = item.getOperand(division.getOperand(1));
  for (unsigned lane = 0; lane < divisor.num; ++lane) {
    if (divisor.getUInt(lane) == 0) return true;
  }
  return false;
}

// Oclgrind objects to every index on the way to an address. C allows the one
// just past an array's end, if the address is then stepped back. `complaint` is
// like "Index (4) exceeds static array size (4)".
bool StepsBackFromEnd(const WorkItem& item, std::string_view complaint) {
  const std::string_view size = complaint.substr(complaint.rfind('('));
  if (!complaint.starts_with(fmt::format("Index {}", size))) return false;
  const llvm::Value* address =
      llvm::getLoadStorePointerOperand(item.getCurrentInstruction());
  while (const auto* step = address == nullptr
                                ? nullptr
                                : llvm::dyn_cast<llvm::GetElementPtrInst>(
                                      address->stripPointerCasts())) {
    if (item.getOperand(step->getOperand(1)).getSInt() < 0) return true;
    address = step->getPointerOperand();
  }
  return false;
}

// Where a vector of three lanes is stored, a device may store a fourth, whose
// value is undefined. Oclgrind stores the three one by one.
bool StoresThirdOfThreeLanes(const llvm::Instruction* instruction) {
  const auto* store = llvm::dyn_cast_or_null<llvm::StoreInst>(instruction);
  const auto* lane =
      store == nullptr
          ? nullptr
          : llvm::dyn_cast<llvm::GetElementPtrInst>(store->getPointerOperand());
  if (lane == nullptr || lane->getNumIndices() != 2) return false;
  const auto* index = llvm::dyn_cast<llvm::ConstantInt>(lane->getOperand(2));
  const auto* widened =
      llvm::dyn_cast<llvm::BitCastInst>(lane->getPointerOperand());
  if (index == nullptr || !index->equalsInt(2) || widened == nullptr)
    return false;
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(
      widened->getSrcTy()->getPointerElementType());
  return vector != nullptr && vector->getNumElements() == 3;
}

}  // namespace

Observer::Observer(const Analysis& analysis, const SourceLines& lines,
                   const CompilerFreedom& freedom, const Trial& trial,
                   oclgrind::Kernel& kernel)
    : Plugin(kernel.getProgram()->getContext()),
      analysis_(analysis),
      lines_(lines),
      trial_(trial),
      kernel_(kernel),
      shape_(ShapeOf(trial.plan)),
      unit_shape_(analysis.facts.cooperative || trial.units.empty()
                      ? shape_.local
                      : Point{1, 1, 1}),
      unit_items_(static_cast<size_t>(Volume(unit_shape_))),
      memory_(trial, analysis.facts, kernel),
      sub_groups_(trial.sub_group_size != 0 ? trial.sub_group_size
                                            : analysis.facts.sub_group_size,
                  shape_.local),
      trace_(EmptyTrace(analysis.facts)),
      rounding_(trial, freedom, trace_) {
  for (Shadow* shadow : {&global_shadow_, &local_shadow_})
    shadow->SetSubGroups(static_cast<uint32_t>(sub_groups_.size()));
}

Trace Observer::Run(oclgrind::Context& context) {
  Point row = unit_shape_;
  row[0] *=
      trial_.units.empty() ? Volume(shape_.Groups()) : std::ssize(trial_.units);
  context.registerPlugin(this);
  oclgrind::KernelInvocation::run(
      &context, &kernel_, static_cast<unsigned>(shape_.dimensions), {0, 0, 0},
      AsSize3(row), AsSize3(unit_shape_));
  context.unregisterPlugin(this);
  SumUpOutput(memory_, global_shadow_, trace_);
  return std::move(trace_);
}

Point Observer::GlobalId(const WorkItem& item) const {
  const oclgrind::Size3 place = item.getLocalID();
  return {origin_[0] + static_cast<int64_t>(place.x),
          origin_[1] + static_cast<int64_t>(place.y),
          origin_[2] + static_cast<int64_t>(place.z)};
}

bool Observer::CheckPixel(const WorkItem& item, const oclgrind::Image& image,
                          const Point& pixel, bool writes) {
  const size_t argument =
      memory_.Locate(oclgrind::AddrSpaceGlobal, image.address).region->argument;
  const v1::ArgumentPlan& plan =
      trial_.plan.arguments(static_cast<int>(argument));
  const Point shape = ExtentsOf(plan.image_shape());
  bool inside = true;
  for (size_t d = 0; d < 3; ++d) {
    inside = inside && pixel[d] >= 0 && pixel[d] < shape[d];
    trace_.image_extents[argument][d] =
        std::max(trace_.image_extents[argument][d], pixel[d] + 1);
  }
  if (inside) return true;
  const std::string what = fmt::format(
      "{} pixel ({}) of argument '{}', which is {}",
      writes ? "writes" : "reads",
      fmt::join(pixel.begin(), pixel.begin() + plan.image_shape_size(), ", "),
      Declaration(plan.argument()), fmt::join(plan.image_shape(), "x"));
  if (std::ranges::min(pixel) < 0) {
    Fail(Fault::kStray, &item, writes, what);
  } else if (!trace_.image_overrun) {
    trace_.image_overrun = FaultOf(Fault::kOverrun, &item, writes, what);
  }
  if (const auto site = SiteOf(&item, writes)) Visit(item, *site);
  return false;
}

void Observer::CallSubGroupFunction(WorkItem& item,
                                    oclgrind::TypedValue& result) {
  // Oclgrind's own debugger changes the invocation that it is shown too.
  auto& invocation = const_cast<oclgrind::KernelInvocation&>(*invocation_);
  const SubGroups::Outcome outcome = sub_groups_.Call(invocation, item, result);
  const auto number =
      static_cast<uint32_t>(unit_ * unit_items_ + PlaceInUnit(&item));
  if ((outcome.fences & CLK_GLOBAL_MEM_FENCE) != 0)
    global_shadow_.SubGroupBarrier(number);
  if ((outcome.fences & CLK_LOCAL_MEM_FENCE) != 0)
    local_shadow_.SubGroupBarrier(number);
  if (outcome.is_undefined) trace_.met_undefined = true;
  if (outcome.diverged && trace_.divergent_barrier.empty())
    trace_.divergent_barrier =
        "only some work-items of a sub-group reach one of its functions" +
        lines_.Quote(item.getCurrentInstruction());
}

void Observer::GiveUp(const std::string& reason) {
  if (!stopping_) trace_.unsupported = ToValidUtf8(reason);
  stopping_ = true;
}

void Observer::kernelBegin(const oclgrind::KernelInvocation* invocation) {
  invocation_ = invocation;
}

void Observer::workGroupBegin(const WorkGroup* group) {
  unit_ = group->getGroupID().x;
  if (unit_ >= trial_.required && unit_ > 0 &&
      trace_.instructions > trial_.budget) {
    stopping_ = true;
  }
  begun_ = trace_.instructions;
  deadline_ = std::min(trace_.instructions + trial_.unit_budget, trial_.limit);
  StopIfDone();
  trace_.instructions += kItemCost * static_cast<int64_t>(unit_items_);
  origin_ = OriginOf(unit_);
  memory_.BeginGroup(*group);
  const auto first_item = static_cast<uint32_t>(unit_ * unit_items_);
  global_shadow_.BeginGroup(first_item);
  local_shadow_.BeginGroup(first_item);
  local_shadow_.Clear();
  copies_.Clear();
  wrote_.assign(unit_items_, false);
  visited_.assign(unit_items_ * trace_.visitors.size(), false);
}

void Observer::workGroupBarrier(const WorkGroup* /*group*/, uint32_t flags) {
  if ((flags & CLK_GLOBAL_MEM_FENCE) != 0) global_shadow_.Barrier();
  if ((flags & CLK_LOCAL_MEM_FENCE) != 0) local_shadow_.Barrier();
}

void Observer::workGroupComplete(const WorkGroup* /*group*/) {
  if (stopping_) return;
  if (copies_.Any() != nullptr && trace_.unwaited_copy.empty())
    trace_.unwaited_copy =
        "nothing waits for an asynchronous copy" + lines_.Quote(copies_.Any());
  trace_.longest_unit =
      std::max(trace_.longest_unit, trace_.instructions - begun_);
  trace_.items += static_cast<int64_t>(unit_items_);
  trace_.writers.push_back(std::count(wrote_.begin(), wrote_.end(), true));
}

void Observer::instructionExecuted(const WorkItem* item,
                                   const llvm::Instruction* instruction,
                                   const oclgrind::TypedValue& result) {
  ++trace_.instructions;
  if (instruction->isTerminator()) {
    const auto block = analysis_.blocks.find(instruction);
    if (block != analysis_.blocks.end()) ++trace_.block_runs[block->second];
  }
  if (std::exchange(read_refused_, false)) {
    std::fill_n(result.data, size_t{result.size} * result.num, 0);
  }
  if (trial_.rounding != Rounding::kUsual &&
      !analysis_.unused.contains(instruction))
    rounding_.Apply(*item, *instruction, result);
  if (llvm::isa<llvm::AllocaInst>(instruction))
    unset_.Allocate(*item->getPrivateMemory(), result.getPointer(),
                    trial_.filler);
  if (instruction->isIntDivRem() && trace_.division_by_zero.empty() &&
      DividesByZero(*item, *instruction) &&
      !analysis_.unused.contains(instruction)) {
    trace_.division_by_zero = Name(GlobalId(*item)) +
                              " divides an integer by zero" +
                              lines_.Quote(instruction);
  }
  if (analysis_.facts.cooperative && llvm::isa<llvm::CallInst>(instruction) &&
      CalleeName(*instruction).starts_with("async_")) {
    last_copy_ = instruction;
    copies_.Begin(*item, *instruction);
    for (const bool writes : {false, true}) {
      if (const auto site = SiteOf(item, writes)) Visit(*item, *site);
    }
  }
  StopIfDone();
}

void Observer::log(oclgrind::MessageType type, const char* message) {
  if (type != oclgrind::ERROR || stopping_) return;
  const std::vector<std::string_view> lines = Split(message, '\n');
  const std::string_view first = lines.front();
  const WorkItem* item = invocation_->getCurrentWorkItem();
  if (first.starts_with("OCLGRIND FATAL ERROR")) {
    GiveUp(std::string(lines.size() > 1 ? lines[1] : first));
  } else if (first.starts_with("Work-group divergence")) {
    if (!trace_.divergent_barrier.empty()) return;
    trace_.divergent_barrier =
        "only some work-items of a group reach a barrier or a copy" +
        lines_.Quote(invocation_->getCurrentWorkGroup()->getCurrentBarrier());
  } else if (first.starts_with("Index (")) {
    if (item != nullptr && StepsBackFromEnd(*item, first)) return;
    const bool writes = llvm::isa<llvm::StoreInst>(InstructionOf(item));
    Fail(first.starts_with("Index (-") ? Fault::kStray : Fault::kOverrun, item,
         writes, "leaves an array: " + Lowercase(first));
    if (trace_.fault) trace_.fault->in_array = true;
  } else if (first.find("aligned") != std::string_view::npos) {
    Fail(Fault::kStray, item, true,
         "uses an address that is not aligned for its type");
  }
  // Oclgrind's other errors are about accesses that Observe() judges.
}

void Observer::memoryAllocated(const Memory* memory, size_t address,
                               size_t size, cl_mem_flags /*flags*/,
                               const uint8_t* /*data*/) {
  if (trial_.filler != 0 &&
      memory->getAddressSpace() == oclgrind::AddrSpaceLocal)
    FillVariable(*memory, address, size, trial_.filler);
  trace_.instructions +=
      static_cast<int64_t>(size / kBytesClearedPerInstruction);
}

void Observer::memoryLoad(const Memory* memory, const WorkItem* item,
                          size_t address, size_t size) {
  Observe({*memory, item, Action::kRead, address, size});
}

void Observer::memoryLoad(const Memory* memory, const WorkGroup* /*group*/,
                          size_t address, size_t size) {
  ++trace_.instructions;
  Observe({*memory, nullptr, Action::kRead, address, size});
  StopIfDone();
}

void Observer::memoryStore(const Memory* memory, const WorkItem* item,
                           size_t address, size_t size, const uint8_t* data) {
  Observe({*memory, item, Action::kWrite, address, size, data});
}

void Observer::memoryStore(const Memory* memory, const WorkGroup* /*group*/,
                           size_t address, size_t size, const uint8_t* data) {
  Observe({*memory, nullptr, Action::kWrite, address, size, data});
}

// Every atomic operation begins with this.
void Observer::memoryAtomicLoad(const Memory* memory, const WorkItem* item,
                                oclgrind::AtomicOp /*op*/, size_t address,
                                size_t size) {
  Observe({*memory, item, Action::kAtomic, address, size});
}

void Observer::Observe(const Event& event) {
  if (stopping_) return;
  const unsigned space = event.memory.getAddressSpace();
  const bool valid = event.memory.isAddressValid(event.address, event.bytes);
  if (valid && space == oclgrind::AddrSpacePrivate)
    return ObservePrivate(event);
  if (event.item != nullptr) {
    const auto site = SiteOf(event.item, event.action != Action::kRead);
    if (site) Visit(*event.item, *site);
  }
  const Location location = memory_.Locate(space, event.address);
  if (!valid) return RefuseAccess(event, location);
  if (space == oclgrind::AddrSpaceLocal) WatchCopies(event, location);
  if (Region* region = location.region) {
    const auto bytes = static_cast<int64_t>(event.bytes);
    int64_t& extent = trace_.extents[region->argument];
    const bool is_padded = StoresThirdOfThreeLanes(InstructionOf(event.item));
    extent = std::max(extent, location.offset + (is_padded ? 2 : 1) * bytes);
    if (is_padded && trial_.plan.arguments(static_cast<int>(region->argument))
                             .argument()
                             .lanes() != 3)
      trace_.met_undefined = true;
    if (region->content != nullptr) {
      trace_.instructions +=
          kChunkCost *
          region->content->Touch(region->start + location.offset, bytes);
    }
  }
  if (space == oclgrind::AddrSpaceLocal || event.action != Action::kRead ||
      (location.region != nullptr &&
       (location.region->is_aliased ||
        analysis_.written[location.region->argument]))) {
    Record(event, location);
  }
}

void Observer::Record(const Event& event, const Location& location) {
  const bool is_local =
      event.memory.getAddressSpace() == oclgrind::AddrSpaceLocal;
  const bool reads = event.action == Action::kRead;
  Shadow& shadow = is_local ? local_shadow_ : global_shadow_;
  const size_t place = PlaceInUnit(event.item);
  const Shadow::Access access{
      is_local || location.region == nullptr
          ? event.address
          : location.region->shadow + static_cast<uint64_t>(location.offset),
      static_cast<int64_t>(event.bytes),
      static_cast<uint32_t>(unit_ * unit_items_ + place)};
  const auto* before =
      static_cast<const char*>(event.memory.getPointer(event.address));
  const int64_t pages = shadow.pages();
  if (is_local && event.action != Action::kWrite && trace_.unset_read.empty() &&
      !shadow.AllWritten(access))
    NoteUnsetRead(event, location);
  if (reads && analysis_.swap_guesses.contains(InstructionOf(event.item)))
    return;
  std::optional<Shadow::Conflict> conflict;
  if (event.item != nullptr) {
    conflict = reads ? shadow.Read(access)
                     : shadow.Write(access, before,
                                    reinterpret_cast<const char*>(event.data));
    if (!reads && !is_local) wrote_[place] = true;
  } else if (!reads) {
    shadow.Copy(access, before);
    if (!is_local) wrote_.assign(unit_items_, true);
  }
  trace_.instructions += kShadowPageCost * (shadow.pages() - pages);
  if (!conflict || !trace_.race.empty()) return;
  trace_.racers = {IdOf(conflict->item), IdOf(access.item)};
  trace_.race = fmt::format(
      "{} {} offset {} of {}, which {} {}{}", Name(trace_.racers[1]),
      reads ? "reads" : "writes", location.offset, ObjectName(event, location),
      conflict->item == access.item ? "another" : Name(trace_.racers[0]),
      conflict->wrote ? "writes" : "reads",
      lines_.Quote(InstructionOf(event.item)));
}

void Observer::WatchCopies(const Event& event, const Location& location) {
  if (event.item == nullptr) return copies_.Finish(event.address);
  const bool writes = event.action != Action::kRead;
  const llvm::Instruction* instruction = InstructionOf(event.item);
  if (!trace_.unwaited_copy.empty() ||
      copies_.Conflict(event.address, event.bytes, writes) == nullptr ||
      analysis_.unused.contains(instruction))
    return;
  trace_.unwaited_copy = fmt::format(
      "{} {} offset {} of {} before its group has waited for an asynchronous "
      "copy{}",
      Name(GlobalId(*event.item)), writes ? "writes" : "reads", location.offset,
      ObjectName(event, location), lines_.Quote(instruction));
}

void Observer::ObservePrivate(const Event& event) {
  if (!trace_.unset_read.empty()) return;
  if (event.action == Action::kWrite) {
    unset_.Write(event.memory, event.address, event.bytes);
  } else if (!unset_.IsSet(event.memory, event.address, event.bytes)) {
    NoteUnsetRead(event,
                  memory_.Locate(oclgrind::AddrSpacePrivate, event.address));
  }
}

void Observer::NoteUnsetRead(const Event& event, const Location& location) {
  const llvm::Instruction* instruction = InstructionOf(event.item);
  if (analysis_.unused.contains(instruction)) return;
  trace_.unset_read = fmt::format(
      "{} reads offset {} of {}, which nothing has written{}",
      Name(event.item == nullptr ? origin_ : GlobalId(*event.item)),
      location.offset, ObjectName(event, location), lines_.Quote(instruction));
}

void Observer::RefuseAccess(const Event& event, const Location& location) {
  const bool writes = event.action != Action::kRead;
  const std::string act =
      fmt::format("{} {}", writes ? "writes" : "reads",
                  Count(static_cast<int64_t>(event.bytes), "byte"));
  if (!event.memory.isAddressValid(location.base, 0)) {
    return Fail(Fault::kStray, event.item, writes,
                act + " through a pointer that is null or points to no object");
  }
  const std::string what =
      fmt::format("{} at offset {} of {}", act, location.offset,
                  ObjectName(event, location));
  const auto size =
      static_cast<int64_t>(event.memory.getBuffer(location.base)->size);
  if (location.offset < 0) {
    Fail(Fault::kStray, event.item, writes, what + ", before its start");
    if (trace_.fault && location.region == nullptr)
      trace_.fault->in_array = true;
  } else if (location.region != nullptr && location.region->open_ended) {
    Fail(Fault::kTooLarge, event.item, writes,
         what + ", which may have at most " + ReadableBytes(size));
  } else {
    Fail(Fault::kOverrun, event.item, writes,
         what + ", which has " + Count(size, "byte"));
  }
}

void Observer::Fail(Fault::Kind kind, const WorkItem* item, bool writes,
                    const std::string& what) {
  if (analysis_.unused.contains(InstructionOf(item))) {
    if (trace_.unused_read.empty()) {
      trace_.unused_read = FaultOf(kind, item, writes, what).description;
    }
    read_refused_ = true;
    return;
  }
  if (!stopping_) trace_.fault = FaultOf(kind, item, writes, what);
  stopping_ = true;
}

Fault Observer::FaultOf(Fault::Kind kind, const WorkItem* item, bool writes,
                        const std::string& what) const {
  const Point id = item == nullptr ? origin_ : GlobalId(*item);
  return {kind, Name(id) + " " + what + lines_.Quote(InstructionOf(item)), id,
          SiteOf(item, writes)};
}

void Observer::Visit(const WorkItem& item, size_t site) {
  auto visited = visited_[site * unit_items_ + PlaceInUnit(&item)];
  if (!visited) ++trace_.visitors[site];
  visited = true;
}

// Oclgrind has no other way to end a launch early. It must hold no lock.
void Observer::StopIfDone() {
  if (!stopping_ && trace_.instructions > deadline_) {
    trace_.over_budget = true;
    stopping_ = true;
  }
  if (stopping_) throw oclgrind::FatalError("the trial is over", "", 0);
}

const llvm::Instruction* Observer::InstructionOf(const WorkItem* item) const {
  return item == nullptr ? last_copy_ : item->getCurrentInstruction();
}

std::optional<size_t> Observer::SiteOf(const WorkItem* item,
                                       bool writes) const {
  const auto sites = analysis_.sites.find(InstructionOf(item));
  if (sites == analysis_.sites.end()) return std::nullopt;
  return writes ? sites->second.write : sites->second.read;
}

size_t Observer::PlaceInUnit(const WorkItem* item) const {
  if (item == nullptr) return 0;
  const oclgrind::Size3 place = item->getLocalID();
  const oclgrind::Size3 unit = AsSize3(unit_shape_);
  return place.x + unit.x * (place.y + unit.y * place.z);
}

Point Observer::OriginOf(size_t unit) const {
  if (!trial_.units.empty()) return trial_.units[unit];
  Point origin = PointAt(static_cast<int64_t>(unit), shape_.Groups());
  for (size_t d = 0; d < 3; ++d) origin[d] *= shape_.local[d];
  return origin;
}

Point Observer::IdOf(uint32_t number) const {
  Point id = OriginOf(number / unit_items_);
  const Point place =
      PointAt(static_cast<int64_t>(number % unit_items_), unit_shape_);
  for (size_t d = 0; d < 3; ++d) id[d] += place[d];
  return id;
}

std::string Observer::Name(Point id) const {
  for (size_t d = 0; d < 3; ++d) id[d] += shape_.offset[d];
  if (shape_.dimensions == 1) return fmt::format("work-item {}", id[0]);
  return fmt::format(
      "work-item ({})",
      fmt::join(id.begin(), id.begin() + shape_.dimensions, ", "));
}

std::string Observer::ObjectName(const Event& event,
                                 const Location& location) const {
  if (location.region != nullptr) {
    const auto index = static_cast<int>(location.region->argument);
    return "argument '" + Declaration(trial_.plan.arguments(index).argument()) +
           "'";
  }
  const unsigned space = event.memory.getAddressSpace();
  return space == oclgrind::AddrSpacePrivate ? "a private variable"
         : space == oclgrind::AddrSpaceLocal ? "a local variable"
                                             : "a constant variable";
}

}  // namespace clharvest

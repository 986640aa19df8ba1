#include "driver/analysis/analysis.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include <bit>

#include "driver/analysis/blocks.h"
#include "driver/analysis/data_flow.h"
#include "driver/analysis/data_traits.h"
#include "driver/analysis/loops.h"
#include "driver/analysis/swap_loops.h"
#include "driver/analysis/terms.h"
#include "driver/planner/arguments/meanings.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// Every candidate launch solves each guard again, and unrolled code has
// thousands.
constexpr size_t kMaxGuards = 128;
// Each costs another simulation of a launch that reads unset memory.
constexpr size_t kMaxMagicWords = 8;

// Every candidate launch also fits each stride to this many products and
// accesses at most.
constexpr size_t kMaxStrided = 48;

bool Matches(const llvm::Argument& compiled, const v1::Argument& argument) {
  llvm::Type* type = compiled.getType();
  const bool is_pointer = type->isPointerTy() && !compiled.hasByValAttr();
  if (type->isPointerTy()) type = type->getPointerElementType();
  if (argument.kind() == v1::Argument::IMAGE ||
      argument.kind() == v1::Argument::SAMPLER) {
    return !type->isSized();
  }
  const unsigned space =
      is_pointer ? compiled.getType()->getPointerAddressSpace() : kPrivate;
  const llvm::DataLayout& layout =
      compiled.getParent()->getParent()->getDataLayout();
  return type->isSized() &&
         space == (argument.kind() == v1::Argument::GLOBAL     ? kGlobal
                   : argument.kind() == v1::Argument::CONSTANT ? kConstant
                   : argument.kind() == v1::Argument::LOCAL    ? kLocal
                                                               : kPrivate) &&
         static_cast<int64_t>(layout.getTypeAllocSize(type).getFixedSize()) ==
             ElementBytes(argument);
}

// The facts that say what the slots are.
KernelFacts Outline(const llvm::Function& kernel,
                    const worker::PlanRequest& request) {
  std::vector<v1::ScalarType> channel_types(kernel.arg_size());
  int dimensions = 1;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const std::string_view name = CalleeName(instruction);
    if (IsIdFunction(name) && !instruction.use_empty()) {
      dimensions =
          std::max(dimensions, DimensionOf(instruction).value_or(0) + 1);
    }
    if (!name.starts_with("read_image") && !name.starts_with("write_image")) {
      continue;
    }
    for (const llvm::Value* root :
         RootsOf(*instruction.getOperand(0), kernel)) {
      if (const auto* image = llvm::dyn_cast<llvm::Argument>(root)) {
        channel_types[image->getArgNo()] =
            name.ends_with("ui")  ? v1::SCALAR_TYPE_UINT
            : name.ends_with('i') ? v1::SCALAR_TYPE_INT
                                  : v1::SCALAR_TYPE_FLOAT;
      }
    }
  }
  KernelFacts facts = FactsOfSignature(request, channel_types);
  facts.signature.set_dimensions(dimensions);
  if (const llvm::MDNode* size =
          kernel.getMetadata("intel_reqd_sub_group_size")) {
    facts.requires_sub_group_size = true;
    facts.sub_group_size = std::max<int64_t>(
        llvm::mdconst::extract<llvm::ConstantInt>(size->getOperand(0))
            ->getSExtValue(),
        1);
  }
  return facts;
}

std::unordered_set<const llvm::Instruction*> Unused(
    const llvm::Function& kernel) {
  std::unordered_set<const llvm::Instruction*> unused;
  std::vector<const llvm::Instruction*> needed;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (instruction.isTerminator() || instruction.mayWriteToMemory()) {
      needed.push_back(&instruction);
    } else {
      unused.insert(&instruction);
    }
  }
  while (!needed.empty()) {
    const llvm::Instruction* user = needed.back();
    needed.pop_back();
    for (const llvm::Value* operand : user->operands()) {
      const auto* source = llvm::dyn_cast<llvm::Instruction>(operand);
      if (unused.erase(source) != 0) needed.push_back(source);
    }
  }
  return unused;
}

// Whether it stores a pointer outside private memory, or takes one for a number
// other than to find the distance between two.
bool RevealsAddress(const llvm::Instruction& instruction) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    if (store->getValueOperand()->getType()->isPointerTy() &&
        store->getPointerAddressSpace() != kPrivate)
      return true;
  }
  const auto is_address = [](const llvm::Value* value) {
    return llvm::isa<llvm::PtrToIntOperator>(value);
  };
  const auto count = std::count_if(instruction.value_op_begin(),
                                   instruction.value_op_end(), is_address);
  return count > 0 &&
         (count != 2 || instruction.getOpcode() != llvm::Instruction::Sub);
}

class Analyser {
 public:
  Analyser(llvm::Function& kernel, Analysis& analysis)
      : kernel_(kernel),
        analysis_(analysis),
        facts_(analysis.facts),
        blocks_(InOrder(kernel)),
        dominators_(kernel),
        post_dominators_(kernel),
        loops_(dominators_),
        flow_(kernel, blocks_, facts_.slots),
        terms_({kernel, dominators_, loops_, flow_, facts_.slots,
                facts_.formulas, facts_.sub_group_size}) {}

  void Run() {
    for (const llvm::Loop* loop : loops_.getLoopsInPreorder()) NoteLoop(*loop);
    for (const llvm::BasicBlock* block : blocks_) {
      NoteControl(*block);
      for (const llvm::Instruction& instruction : *block) {
        NoteUses(instruction);
        NoteGuards(instruction);
        NoteSites(instruction);
      }
      const Sources& deciding = flow_.Of(block->getTerminator());
      deciders_.insert(deciding.slots.begin(), deciding.slots.end());
    }
    NoteDataTraits(kernel_, flow_, facts_);
    NoteBlocks(blocks_, terms_, analysis_);
    NoteMeanings(facts_);
    analysis_.swap_guesses = GuessesOfSwaps(kernel_, flow_);
    facts_.analysed = true;
  }

 private:
  static std::vector<const llvm::BasicBlock*> InOrder(
      const llvm::Function& kernel) {
    const llvm::ReversePostOrderTraversal<const llvm::Function*> order(&kernel);
    return {order.begin(), order.end()};
  }

  void Mark(const llvm::Value* value, bool Use::*role) {
    for (const size_t slot : flow_.Of(value).slots) {
      facts_.uses[slot].*role = true;
    }
  }

  void NoteLoop(const llvm::Loop& loop) {
    std::vector<const llvm::Value*> tests = ExitTests(loop);
    for (const llvm::PHINode& variable : loop.getHeader()->phis()) {
      const std::optional<Counter> counter = AsCounter(variable, loop);
      if (!counter) continue;
      if (counter->test == nullptr) {
        // An index that moves by a value each turn is strided by it.
        if (flow_.Of(counter->step).turns) continue;
        Mark(counter->step, &Use::strides_loop);
        const std::optional<TermId> turns = terms_.TurnsOf(loop);
        for (const size_t slot : flow_.Of(counter->step).slots) {
          if (turns) NoteStrided(slot, *turns);
        }
        continue;
      }
      Mark(counter->falls ? counter->limit : counter->start, &Use::loop_start);
      Mark(counter->falls ? counter->start : counter->limit, &Use::loop_bound);
      Mark(counter->step, &Use::loop_step);
      std::erase(tests, counter->test);
      const TermId term = terms_.Of(&variable);
      if (facts_.formulas[term].op == Op::kCounter &&
          facts_.loops.size() < kMaxGuards)
        facts_.loops.push_back(
            {term, terms_.Of(counter->step), WritesOutput(loop)});
    }
    for (const llvm::Value* test : tests) Mark(test, &Use::loop_bound);
  }

  void NoteStrided(size_t slot, TermId index) {
    std::vector<TermId>& strided = facts_.uses[slot].strided;
    if (strided.size() < kMaxStrided) strided.push_back(index);
  }

  void NoteProduct(const llvm::Value* factor, const llvm::Value* other) {
    const Sources& scaled = flow_.Of(other);
    for (const size_t slot : flow_.Of(factor).slots) {
      facts_.uses[slot].strides_ids |= scaled.varies;
      facts_.uses[slot].strides_loop |= scaled.turns;
      if (scaled.varies != 0 || scaled.turns)
        NoteStrided(slot, terms_.Of(other));
    }
  }

  void NoteMagicWord(const llvm::Instruction& instruction) {
    const auto* compare = llvm::dyn_cast<llvm::CmpInst>(&instruction);
    if (compare == nullptr || !compare->isEquality()) return;
    for (const llvm::Value* operand : compare->operand_values()) {
      llvm::APInt bits;
      if (const auto* whole = llvm::dyn_cast<llvm::ConstantInt>(operand))
        bits = whole->getValue();
      if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(operand))
        bits = real->getValueAPF().bitcastToAPInt();
      if (!bits.isZero() && facts_.magic_words.size() < kMaxMagicWords)
        facts_.magic_words.insert(
            static_cast<uint32_t>(bits.getLimitedValue()));
    }
  }

  void NoteUses(const llvm::Instruction& instruction) {
    const std::string_view name = CalleeName(instruction);
    const auto operand = [&](unsigned i) { return instruction.getOperand(i); };
    Mark(&instruction, &Use::read);
    if (instruction.isTerminator()) Mark(&instruction, &Use::branch);
    if (instruction.isShift()) Mark(operand(1), &Use::shift);
    if (instruction.isIntDivRem()) {
      Mark(operand(1), &Use::divisor);
      const auto* product = llvm::dyn_cast<llvm::MulOperator>(operand(0));
      if (product != nullptr && !flow_.Of(operand(1)).slots.empty())
        Mark(product, &Use::scales);
      if (flow_.Of(operand(0)).ids != 0) Mark(operand(1), &Use::splits_id);
    }
    if (instruction.getOpcode() == llvm::Instruction::Mul || name == "mul24" ||
        name == "mad24") {
      NoteProduct(operand(0), operand(1));
      NoteProduct(operand(1), operand(0));
    }
    NoteMagicWord(instruction);
    if (RevealsAddress(instruction)) facts_.has_own_state = true;
    if (name.starts_with("atom")) {
      facts_.has_atomics = true;
      facts_.order_matters = facts_.order_matters || !instruction.use_empty() ||
                             name.ends_with("xchg");
    }
    if (name.find("sub_group") != std::string_view::npos) {
      facts_.uses_sub_groups = facts_.cooperative = true;
      if (name.ends_with("_add") && instruction.getType()->isFloatingPointTy())
        facts_.order_matters = true;
    }
    facts_.cooperative = facts_.cooperative || name.ends_with("barrier") ||
                         name == "wait_group_events";
  }

  void AddGuard(Guard guard) {
    const Term& term = facts_.formulas[guard.excess];
    if (term.varies != 0 && term.op != Op::kUnknown &&
        facts_.guards.size() < kMaxGuards) {
      facts_.guards.push_back(std::move(guard));
    }
  }

  void NoteGuards(const llvm::Instruction& instruction) {
    if (flow_.Of(&instruction).ids == 0 ||
        !instruction.getType()->isIntegerTy()) {
      return;
    }
    const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
    if (compare != nullptr && !compare->isEquality()) {
      Guard guard{terms_.ExcessOf(*compare), IdlesIf(*compare)};
      for (const unsigned side : {0U, 1U}) {
        if (flow_.Of(compare->getOperand(1 - side)).ids == 0)
          guard.beside_id = flow_.Of(compare->getOperand(side)).slots;
      }
      AddGuard(std::move(guard));
    }
    const std::string_view name = CalleeName(instruction);
    if (name != "min" && name != "clamp") return;
    TermId value = terms_.Of(instruction.getOperand(0));
    TermId most = terms_.Of(instruction.getOperand(name == "min" ? 1 : 2));
    Formulas& formulas = facts_.formulas;
    if (formulas[value].varies == 0) std::swap(value, most);
    AddGuard({formulas.Make(
        Op::kSubtract,
        {value, formulas.Make(Op::kAdd, {most, formulas.Constant(1)})})});
  }

  // Whether the work-items that pass a test need not include those at the
  // edges.
  bool IsIrregular(const llvm::Value* test) {
    const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(test);
    const auto* zero =
        compare == nullptr || !compare->isEquality()
            ? nullptr
            : llvm::dyn_cast<llvm::Constant>(compare->getOperand(1));
    const Term& term = facts_.formulas[terms_.Of(
        zero != nullptr && zero->isNullValue() ? compare->getOperand(0)
                                               : test)];
    return term.irregular || term.strided || std::popcount(term.varies) > 1;
  }

  void NoteControl(const llvm::BasicBlock& block) {
    const llvm::Loop* loop = loops_.getLoopFor(&block);
    if (loop != nullptr && loop->getHeader() == &block) {
      for (const llvm::BasicBlock* inner : loop->blocks()) {
        const Sources& deciding = flow_.Of(inner->getTerminator());
        deciders_.insert(deciding.slots.begin(), deciding.slots.end());
      }
    }
    const auto* above = dominators_.getNode(&block)->getIDom();
    if (above == nullptr) return;
    bool irregular = irregular_.contains(above->getBlock());
    if (!post_dominators_.dominates(&block, above->getBlock())) {
      for (const llvm::BasicBlock* before : llvm::predecessors(&block)) {
        const llvm::Instruction* fork = before->getTerminator();
        irregular =
            irregular || irregular_.contains(before) ||
            (fork->getNumSuccessors() > 1 && IsIrregular(fork->getOperand(0)));
      }
    }
    if (irregular) irregular_.insert(&block);
  }

  void NoteSites(const llvm::Instruction& instruction) {
    for (const MemoryAccess& access : AccessesOf(instruction)) {
      Mark(access.pointer, &Use::address);
      Mark(access.index, &Use::address);
      facts_.cooperative = facts_.cooperative || access.space == kLocal;
      Site site{.is_private = access.space == kPrivate,
                .is_local = access.space == kLocal,
                .writes = access.writes,
                .bytes = access.bytes,
                .suspects = flow_.OfAddress(access).slots};
      site.suspects.insert(deciders_.begin(), deciders_.end());
      const std::vector<const llvm::Value*> roots =
          RootsOf(*access.pointer, kernel_);
      if (roots.size() == 1 && !flow_.OfAddress(access).slots.empty())
        site.object_bytes = VariableBytes(*roots.front(), kernel_);
      for (const llvm::Value* root : roots) {
        if (access.writes && access.space == kGlobal &&
            llvm::isa<llvm::GlobalVariable>(root))
          facts_.has_own_state = facts_.keeps_state = true;
        const auto* argument = llvm::dyn_cast<llvm::Argument>(root);
        if (argument == nullptr || site.is_private) continue;
        site.arguments.push_back(static_cast<int>(argument->getArgNo()));
        if (access.writes) analysis_.written[argument->getArgNo()] = true;
      }
      site.end = site.arguments.empty() && site.object_bytes == 0
                     ? facts_.formulas.Unknown(0)
                     : terms_.EndOf(access);
      site.irregular = facts_.formulas[site.end].irregular ||
                       irregular_.contains(instruction.getParent());
      const size_t index = facts_.sites.size();
      for (const size_t slot : flow_.OfAddress(access).slots) {
        Use& use = facts_.uses[slot];
        if (!site.arguments.empty() && site.bytes != 0 &&
            !use.strided.empty() && use.strided_sites.size() < kMaxStrided)
          use.strided_sites.push_back(index);
      }
      analysis_.sites.try_emplace(&instruction, Analysis::Sites{index})
          .first->second.write = index;
      facts_.sites.push_back(std::move(site));
    }
  }

  const llvm::Function& kernel_;
  Analysis& analysis_;
  KernelFacts& facts_;
  std::vector<const llvm::BasicBlock*> blocks_;
  llvm::DominatorTree dominators_;
  llvm::PostDominatorTree post_dominators_;
  llvm::LoopInfo loops_;
  DataFlow flow_;
  Terms terms_;
  // The slots of every branch that may run before the present block.
  std::set<size_t> deciders_;
  // The blocks that an irregular test leads to.
  std::set<const llvm::BasicBlock*> irregular_;
};

}  // namespace

StatusOr<Analysis> Analyse(const llvm::Function& kernel,
                           const worker::PlanRequest& request, bool optimised) {
  const auto& arguments = request.signature().arguments();
  if (!std::equal(kernel.arg_begin(), kernel.arg_end(), arguments.begin(),
                  arguments.end(), Matches)) {
    return Unavailable("as Oclgrind builds it, the kernel has other arguments");
  }
  Analysis analysis{.facts = Outline(kernel, request),
                    .written = std::vector<bool>(kernel.arg_size())};
  if (optimised) analysis.unused = Unused(kernel);
  // LLVM's analyses change nothing, but do not say so.
  Analyser(const_cast<llvm::Function&>(kernel), analysis).Run();
  return analysis;
}

}  // namespace clharvest

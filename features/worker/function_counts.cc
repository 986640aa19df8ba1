#include "features/worker/function_counts.h"

// GCC 12 sees a null `this` in code inlined from Clang's headers.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnonnull"
#include <clang/AST/RecursiveASTVisitor.h>
#pragma GCC diagnostic pop

namespace clharvest {
namespace {

using clang::LangAS;

enum Feature { kCompute, kRational, kGlobal, kLocal, kCoalesced, kAtomic };

constexpr int64_t kMathCallWeight = 15;

bool PointsTo(const clang::ValueDecl& variable, LangAS space) {
  const clang::QualType type = variable.getType();
  return type->isPointerType() &&
         type->getPointeeType().getAddressSpace() == space;
}

bool IsInLocalMemory(const clang::ValueDecl& variable) {
  return variable.getType().getAddressSpace() == LangAS::opencl_local;
}

bool IsCoalescedIndex(const clang::Expr& index) {
  if (llvm::isa<clang::CallExpr>(index)) return false;
  const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&index);
  if (binary == nullptr) return true;
  if (!binary->isAdditiveOp() && !binary->isMultiplicativeOp()) return false;
  const auto* left = llvm::dyn_cast<clang::IntegerLiteral>(binary->getLHS());
  const auto* right = llvm::dyn_cast<clang::IntegerLiteral>(binary->getRHS());
  const auto is_zero_or_one = [](const clang::IntegerLiteral* literal) {
    return literal != nullptr && literal->getValue().ule(1);
  };
  return (left != nullptr && right != nullptr) || is_zero_or_one(left) ||
         is_zero_or_one(right);
}

class Counter : public clang::RecursiveASTVisitor<Counter> {
 public:
  explicit Counter(const FunctionCounts::ByFunction& earlier)
      : earlier_(earlier) {}

  const FunctionCounts::Counts& counts() const { return counts_; }

  // Each Visit function returns false if the counts cannot be known.

  bool VisitBinaryOperator(const clang::BinaryOperator* binary) {
    if (binary->isComparisonOp()) return Add(kRational);
    const bool computes = binary->isAdditiveOp() ||
                          binary->isMultiplicativeOp() || binary->isShiftOp() ||
                          binary->isBitwiseOp() || binary->isShiftAssignOp();
    return !computes || Add(kCompute);
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* mention) {
    const clang::ValueDecl& variable = *mention->getDecl();
    const bool counts = llvm::isa<clang::ParmVarDecl>(variable)
                            ? PointsTo(variable, LangAS::opencl_global) ||
                                  PointsTo(variable, LangAS::opencl_local)
                            : IsInLocalMemory(variable);
    return !counts || Add(kGlobal);
  }

  bool VisitArraySubscriptExpr(const clang::ArraySubscriptExpr* subscript) {
    const auto* base = llvm::dyn_cast<clang::DeclRefExpr>(
        subscript->getBase()->IgnoreImpCasts());
    if (base == nullptr) return true;
    const clang::ValueDecl& variable = *base->getDecl();
    if (IsInLocalMemory(variable) || PointsTo(variable, LangAS::opencl_local)) {
      return Add(kLocal);
    }
    return !PointsTo(variable, LangAS::opencl_global) ||
           !IsCoalescedIndex(*subscript->getIdx()) || Add(kCoalesced);
  }

  bool VisitCallExpr(const clang::CallExpr* call) {
    const clang::FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr) return true;
    const std::string name = callee->getNameAsString();
    if ((name == "exp" || name == "log" || name == "sqrt") &&
        !Add(kCompute, kMathCallWeight)) {
      return false;
    }
    if (!callee->isDefined()) {
      const bool built_in = callee->getFirstDecl()->isImplicit();
      return !built_in || !name.starts_with("atomic_") || Add(kAtomic);
    }
    const auto found = earlier_.find(callee->getDefinition());
    if (found == earlier_.end()) return true;
    const std::optional<FunctionCounts::Counts>& called = found->second;
    if (!called) return false;
    for (size_t feature = 0; feature < counts_.size(); ++feature) {
      if (!Add(feature, called->at(feature))) return false;
    }
    return true;
  }

 private:
  bool Add(size_t feature, int64_t amount = 1) {
    int64_t& count = counts_.at(feature);
    return !__builtin_add_overflow(count, amount, &count);
  }

  const FunctionCounts::ByFunction& earlier_;
  FunctionCounts::Counts counts_{};
};

}  // namespace

std::optional<v1::GreweCounts> FunctionCounts::Add(
    clang::FunctionDecl& definition, bool parses) {
  Counter counter(earlier_);
  if (!parses || !counter.TraverseStmt(definition.getBody())) {
    earlier_[&definition] = std::nullopt;
    return std::nullopt;
  }
  const Counts& counts = counter.counts();
  earlier_[&definition] = counts;
  v1::GreweCounts grewe;
  grewe.set_compute_operation_count(counts[kCompute]);
  grewe.set_rational_operation_count(counts[kRational]);
  grewe.set_global_memory_access_count(counts[kGlobal]);
  grewe.set_local_memory_access_count(counts[kLocal]);
  grewe.set_coalesced_memory_access_count(counts[kCoalesced]);
  grewe.set_atomic_operation_count(counts[kAtomic]);
  return grewe;
}

}  // namespace clharvest

// A kernel's integer expressions, in terms of the launch. They are evaluated
// over intervals, so one evaluator serves for one work-item and for all.
// Overflow is ignored: a formula guides the planner and proves nothing.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <optional>
#include <set>
#include <vector>

#include "driver/planner/shape.h"

namespace clharvest {

struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  static Interval Of(double value) { return {value, value}; }
  bool is_point() const { return low == high; }
};

using TermId = size_t;

enum class Op {
  kUnknown,
  kConstant,
  // `number` is the slot's. kLoaded has the byte offset for an operand.
  kSlot,
  kLoaded,
  // `number` is the dimension.
  kGlobalId,
  kLocalId,
  kGroupId,
  kGlobalSize,
  kLocalSize,
  kGroupCount,
  kGlobalOffset,
  // A loop's counter: its first value, and its last or kUnknown.
  kCounter,
  // The rest are functions of their operands alone.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kAnd,
  kOr,
  kXor,
  kMin,
  kMax,
  kLess,
  kEqual,
  kSelect,
};

struct Term {
  Op op = Op::kUnknown;
  double number = 0;
  std::vector<TermId> operands;
  // Bit d is set if the value differs between work-items along dimension d.
  unsigned varies = 0;
  // Its extremes need not lie at the edges of the range or of a group.
  bool irregular = false;
  // It divides something that varies.
  bool stepped = false;
  // It holds a loop's counter that varies.
  bool strided = false;
  // It is made of constants alone.
  bool is_fixed = false;
  // Nodes, with shared ones counted each time.
  int size = 1;
};

// What formulas are evaluated with.
struct Bindings {
  Shape shape;
  // If unset, every work-item and every turn of each loop. If set, this item
  // in each loop's first turn.
  std::optional<Point> item;
  // A slot's value; for one in memory, its values at these byte offsets.
  std::function<Interval(size_t slot, Interval offsets)> slot;
  // Where `item` is unset, this stands in place of every work-item.
  std::optional<Box> box;
  // A counter whose last value is not known stays at its first.
  bool stops_open_loops = false;
  // Terms that are taken to have these values.
  std::vector<std::pair<TermId, double>> pins;
};

class Formulas {
 public:
  // A term that is too large to evaluate quickly becomes unknown.
  TermId Make(Op op, std::vector<TermId> operands, double number = 0);
  TermId Constant(double value) { return Make(Op::kConstant, {}, value); }
  TermId Unknown(unsigned varies);

  const Term& operator[](TermId id) const { return terms_[id]; }

  Interval Evaluate(TermId id, const Bindings& bindings) const;

  // Adds the slots passed by value that the term's first turn depends on.
  void CollectSlots(TermId id, std::set<size_t>& slots) const;

  // Returns whether any term would change with the size of the groups.
  bool DependOnGroup() const;

 private:
  std::vector<Term> terms_;
};

}  // namespace clharvest

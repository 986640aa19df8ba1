#include "driver/planner/formula.h"

#include <algorithm>
#include <cmath>

namespace clharvest {
namespace {

// Terms share operands, so a short kernel can make one that takes exponential
// time to evaluate. Beyond this many nodes, a term counts as unknown.
constexpr int kMaxTermSize = 400;
constexpr Interval kTruth = {0, 1};

Interval Hull(std::initializer_list<double> values) {
  if (std::ranges::any_of(values, [](double x) { return std::isnan(x); })) {
    return {};
  }
  return {std::min(values), std::max(values)};
}

Interval Multiply(Interval a, Interval b) {
  const auto times = [](double x, double y) {
    return x == 0 || y == 0 ? 0 : x * y;
  };
  return Hull({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low),
               times(a.high, b.high)});
}

Interval Divide(Interval a, Interval b) {
  if (b.low <= 0 && b.high >= 0) return {};
  return Hull({std::trunc(a.low / b.low), std::trunc(a.low / b.high),
               std::trunc(a.high / b.low), std::trunc(a.high / b.high)});
}

Interval Remainder(Interval a, Interval b) {
  if (b.low <= 0) return {};
  if (a.is_point() && b.is_point()) return Hull({std::fmod(a.low, b.low)});
  return {0, a.low >= 0 ? std::min(a.high, b.high - 1) : b.high - 1};
}

Interval PowerOfTwo(Interval exponent) {
  if (exponent.low < 0 || exponent.high > 62) return {};
  return {std::exp2(exponent.low), std::exp2(exponent.high)};
}

Interval Bitwise(Op op, Interval a, Interval b) {
  constexpr double kExact = 0x1p53;
  if (a.is_point() && b.is_point() && std::abs(a.low) < kExact &&
      std::abs(b.low) < kExact) {
    const auto x = static_cast<int64_t>(a.low);
    const auto y = static_cast<int64_t>(b.low);
    return Interval::Of(static_cast<double>(op == Op::kAnd  ? x & y
                                            : op == Op::kOr ? x | y
                                                            : x ^ y));
  }
  if (a.low < 0) std::swap(a, b);
  if (a.low < 0) return {};
  if (op == Op::kAnd) return {0, b.low < 0 ? a.high : std::min(a.high, b.high)};
  if (b.low < 0) return {};
  const double all_ones =
      std::exp2(std::ceil(std::log2(std::max(a.high, b.high) + 1))) - 1;
  return {0, std::min(all_ones, a.high + b.high)};
}

Interval Apply(Op op, Interval a, Interval b) {
  switch (op) {
    case Op::kAdd:
      return Hull({a.low + b.low, a.high + b.high});
    case Op::kSubtract:
      return Hull({a.low - b.high, a.high - b.low});
    case Op::kMultiply:
      return Multiply(a, b);
    case Op::kDivide:
      return Divide(a, b);
    case Op::kRemainder:
      return Remainder(a, b);
    case Op::kShiftLeft:
      return Multiply(a, PowerOfTwo(b));
    case Op::kShiftRight:
      return Divide(a, PowerOfTwo(b));
    case Op::kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::kLess:
      return a.high < b.low    ? Interval::Of(1)
             : a.low >= b.high ? Interval::Of(0)
                               : kTruth;
    case Op::kEqual:
      return a.is_point() && b.is_point() ? Interval::Of(a.low == b.low ? 1 : 0)
                                          : kTruth;
    default:
      return Bitwise(op, a, b);
  }
}

Interval OfLaunch(Op op, size_t d, const Bindings& bindings) {
  const int64_t global = bindings.shape.global.at(d);
  const int64_t local = bindings.shape.local.at(d);
  const auto at = [&](int64_t id) {
    const int64_t offset = bindings.shape.offset.at(d);
    return static_cast<double>(op == Op::kGlobalId       ? id + offset
                               : op == Op::kGlobalOffset ? offset
                               : op == Op::kLocalId      ? id % local
                               : op == Op::kGroupId      ? id / local
                               : op == Op::kGlobalSize   ? global
                               : op == Op::kLocalSize    ? local
                                                         : global / local);
  };
  if (bindings.item) return Interval::Of(at(bindings.item->at(d)));
  if (bindings.box) {
    const int64_t first = bindings.box->first.at(d);
    const int64_t last = bindings.box->last.at(d);
    if (op != Op::kLocalId || first / local == last / local)
      return {at(first), at(last)};
  }
  return {at(0), at(global - 1)};
}

bool IsId(Op op) {
  return op == Op::kGlobalId || op == Op::kLocalId || op == Op::kGroupId;
}

}  // namespace

TermId Formulas::Make(Op op, std::vector<TermId> operands, double number) {
  Term term{.op = op, .number = number, .operands = std::move(operands)};
  if (IsId(op)) term.varies = 1U << static_cast<int>(number);
  term.is_fixed = op == Op::kConstant || op >= Op::kAdd;
  for (const TermId id : term.operands) {
    const Term& operand = terms_[id];
    term.varies |= operand.varies;
    term.irregular |= operand.irregular;
    term.stepped |= operand.stepped;
    term.strided |= operand.strided;
    term.is_fixed &= operand.is_fixed;
    term.size += operand.size;
  }
  if (term.size > kMaxTermSize) return Unknown(term.varies);
  if (term.varies != 0) {
    term.stepped |= op == Op::kDivide || op == Op::kShiftRight;
    term.strided |= op == Op::kCounter;
    // x - x / n * n is a remainder too.
    term.irregular |= op == Op::kLoaded || op == Op::kRemainder ||
                      op == Op::kAnd || op == Op::kOr || op == Op::kXor ||
                      op == Op::kEqual || op == Op::kSelect ||
                      (op == Op::kSubtract && terms_[term.operands[1]].stepped);
  }
  terms_.push_back(std::move(term));
  return terms_.size() - 1;
}

TermId Formulas::Unknown(unsigned varies) {
  terms_.push_back({.varies = varies, .irregular = varies != 0});
  return terms_.size() - 1;
}

Interval Formulas::Evaluate(TermId id, const Bindings& bindings) const {
  for (const auto& [pinned, value] : bindings.pins) {
    if (pinned == id) return Interval::Of(value);
  }
  const Term& term = terms_[id];
  std::array<Interval, 3> operands;
  for (size_t i = 0; i < term.operands.size(); ++i) {
    operands.at(i) = Evaluate(term.operands[i], bindings);
  }
  const auto& [a, b, c] = operands;
  switch (term.op) {
    case Op::kUnknown:
      return {};
    case Op::kConstant:
      return Interval::Of(term.number);
    case Op::kSlot:
    case Op::kLoaded:
      return bindings.slot(static_cast<size_t>(term.number), a);
    case Op::kCounter:
      if (bindings.item || (bindings.stops_open_loops && std::isinf(b.high)))
        return a;
      return Hull({a.low, a.high, b.low, b.high});
    case Op::kSelect:
      if (a.is_point()) return a.low != 0 ? b : c;
      return Hull({b.low, b.high, c.low, c.high});
    default:
      return term.operands.empty()
                 ? OfLaunch(term.op, static_cast<size_t>(term.number), bindings)
                 : Apply(term.op, a, b);
  }
}

bool Formulas::DependOnGroup() const {
  return std::ranges::any_of(terms_, [](const Term& term) {
    return term.op == Op::kLocalId || term.op == Op::kGroupId ||
           term.op == Op::kLocalSize || term.op == Op::kGroupCount;
  });
}

void Formulas::CollectSlots(TermId id, std::set<size_t>& slots) const {
  const Term& term = terms_[id];
  if (term.op == Op::kSlot) slots.insert(static_cast<size_t>(term.number));
  for (const TermId operand : term.operands) {
    CollectSlots(operand, slots);
    if (term.op == Op::kCounter) break;
  }
}

}  // namespace clharvest

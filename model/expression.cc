#include "model/expression.h"

#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/io/text_encoding.h"
#include "base/strings.h"

namespace clharvest {
namespace {

constexpr size_t kLongestExpression = 1000;

// muparser's own functions and constants would hide arguments of their names.
void DefineFunctions(mu::Parser& parser) {
  parser.ClearFun();
  parser.ClearConst();
  parser.DefineFun(
      "ceil", +[](double x) { return std::ceil(x); });
  parser.DefineFun(
      "floor", +[](double x) { return std::floor(x); });
  parser.DefineFun(
      "sqrt", +[](double x) { return std::sqrt(x); });
  parser.DefineFun(
      "log2", +[](double x) { return std::log2(x); });
  parser.DefineFun(
      "min", +[](double a, double b) { return std::min(a, b); });
  parser.DefineFun(
      "max", +[](double a, double b) { return std::max(a, b); });
  parser.DefineOprt(
      "%", +[](double a, double b) { return std::fmod(a, b); }, mu::prMUL_DIV);
}

}  // namespace

StatusOr<double> EvaluateExpression(const std::string& text,
                                    const Variables& variables) {
  if (text.size() > kLongestExpression)
    return InvalidArgument("an expression has at most {} characters",
                           kLongestExpression);
  std::vector<std::string> names;
  for (const auto& [name, value] : variables) names.push_back(name);
  try {
    mu::Parser parser;
    DefineFunctions(parser);
    for (const auto& [name, value] : variables) {
      // As a constant, it cannot be assigned to.
      if (text.find(name) != std::string::npos) parser.DefineConst(name, value);
    }
    parser.SetExpr(text);
    const double value = parser.Eval();
    if (parser.GetNumResults() == 1) return value;
    return InvalidArgument("'{}' holds a comma outside a function", text);
  } catch (const mu::ParserError& error) {
    std::string cause(Trim(ToValidUtf8(error.GetMsg())));
    if (cause.ends_with('.')) cause.pop_back();
    return InvalidArgument("'{}' cannot be evaluated: {}; its names may be {}",
                           text, cause, Join(names, ", "));
  }
}

StatusOr<int64_t> EvaluateSize(const std::string& text,
                               const Variables& variables) {
  ASSIGN_OR_RETURN(const double value, EvaluateExpression(text, variables));
  // n / 3 * 3 may be a rounding away from n.
  const double whole = std::round(value);
  if (std::abs(value - whole) > 1e-14 * std::abs(value))
    return InvalidArgument("'{}' is {}; round it with ceil() or floor()", text,
                           value);
  if (whole >= 1 && whole <= 0x1p40) return static_cast<int64_t>(whole);
  return InvalidArgument("'{}' is {}, and must be from 1 to 2^40", text, value);
}

}  // namespace clharvest

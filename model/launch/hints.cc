#include "model/launch/hints.h"

#include <fnmatch.h>

#include <cmath>

#include "base/digest.h"
#include "base/strings.h"
#include "model/expression.h"
#include "model/launch/argument_binding.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

constexpr size_t kLongestPattern = 256;

Variables VariablesOf(const std::array<int64_t, 3>& global,
                      const std::array<int64_t, 3>& local) {
  Variables variables = {{"gsize", 1}, {"wgsize", 1}};
  for (size_t d = 0; d < 3; ++d) {
    variables["gsize"] *= variables[std::string("global_") + "xyz"[d]] =
        static_cast<double>(global[d]);
    variables["wgsize"] *= variables[std::string("local_") + "xyz"[d]] =
        static_cast<double>(local[d]);
  }
  return variables;
}

// Whether the hint's numbers can be those of such an argument.
Status CheckSuits(const v1::Hint& hint, v1::ScalarType type) {
  v1::Argument argument;
  argument.set_kind(hint.has_fill() ? v1::Argument::GLOBAL
                                    : v1::Argument::VALUE);
  argument.set_scalar_type(type);
  argument.set_lanes(1);
  v1::ArgumentSpec spec;
  if (hint.has_fill()) {
    *spec.add_fills() = hint.fill();
  } else if (const std::optional<double> number = ParseReal(hint.value())) {
    spec.add_value()->mutable_values()->add_numbers(fmt::format("{}", *number));
  }
  return BindArgument(argument, false, spec);
}

Status CheckHint(const v1::Hint& hint) {
  if (hint.name().empty() && hint.type().empty())
    return InvalidArgument("it needs a name or a type");
  if (std::max(hint.name().size(), hint.type().size()) > kLongestPattern)
    return InvalidArgument("a name or a type has at most {} characters",
                           kLongestPattern);
  if (hint.has_value())
    return EvaluateExpression(hint.value(), VariablesOf({1, 1, 1}, {1, 1, 1}))
        .status();
  if (!hint.has_fill()) return InvalidArgument("it needs a value or a fill");
  if (hint.fill().has_data() || !hint.fill().field().empty())
    return InvalidArgument("its fill must be one pattern, and no file");
  return CheckSuits(hint, v1::SCALAR_TYPE_DOUBLE);
}

bool HasName(const v1::Hint& hint, const std::string& name) {
  return fnmatch(hint.name().c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

bool HasType(const v1::Hint& hint, const v1::Argument& argument,
             const v1::Field& field) {
  // The hint's value or fill says already whether it is for a pointer.
  const std::string type(Trim(ReplaceAll(hint.type(), "*", "")));
  const std::optional<VectorType> built_in = ParseVectorType(type);
  return type.empty() || type == argument.type_name() ||
         built_in ==
             VectorType{field.scalar_type(), static_cast<int>(field.lanes())};
}

}  // namespace

Status CheckHints(const Hints& hints, const Limits& limits) {
  if (hints.size() > limits.hints)
    return OverLimit(limits, &Limits::hints,
                     "a list of " + Count(hints.size(), "hint"));
  for (int i = 0; i < hints.size(); ++i) {
    if (const Status sound = CheckHint(hints[i]); !sound.ok())
      return Annotate(sound, "the hints' " + HintName(hints, i));
  }
  return OkStatus();
}

std::string HintName(const Hints& hints, int place) {
  const std::string words = hints[place].type() + " " + hints[place].name();
  return fmt::format("rule {} ({:.80})", place + 1, Trim(words));
}

std::optional<int> FindHint(const Hints& hints, const v1::Argument& argument,
                            const v1::Field& field) {
  for (int i = 0; i < hints.size(); ++i) {
    const v1::Hint& hint = hints[i];
    const bool is_named =
        hint.name().empty() ||
        HasName(hint, field.name().empty() ? argument.name() : field.name()) ||
        (!field.name().empty() &&
         HasName(hint, argument.name() + "." + field.name()));
    const bool is_of_kind = hint.has_fill()
                                ? IsTransferred(argument)
                                : argument.kind() == v1::Argument::VALUE;
    if (is_named && is_of_kind && HasType(hint, argument, field) &&
        CheckSuits(hint, field.scalar_type()).ok())
      return i;
  }
  return std::nullopt;
}

double HintValue(const v1::Hint& hint, const std::array<int64_t, 3>& global,
                 const std::array<int64_t, 3>& local) {
  const double value =
      EvaluateExpression(hint.value(), VariablesOf(global, local)).value_or(0);
  return std::isfinite(value) ? value : 0;
}

std::string HintsDigest(const Hints& hints) {
  if (hints.empty()) return "";
  Digest digest;
  for (const v1::Hint& hint : hints) digest.AddField("hint", ToJson(hint));
  return digest.FinishShort();
}

}  // namespace clharvest

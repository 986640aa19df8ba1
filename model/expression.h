// Arithmetic that users write in place of a number, such as "ceil(n / 16) *
// 16".
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/status.h"

namespace clharvest {

using Variables = std::map<std::string, double>;

// Evaluates an expression of at most 1,000 characters. It has C's arithmetic,
// comparisons and ?:, with ^ for powers, and the functions ceil, floor, min,
// max, sqrt and log2. Division does not round. A failure quotes the expression.
StatusOr<double> EvaluateExpression(const std::string& text,
                                    const Variables& variables);

// Does the same, and fails unless the value is a whole number from 1 to 2^40.
StatusOr<int64_t> EvaluateSize(const std::string& text,
                               const Variables& variables);

}  // namespace clharvest

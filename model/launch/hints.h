// Hints are rules for the arguments of a whole corpus, such as "radius is 3".
// These pure functions validate them and match them to kernels.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/launch.pb.h"

namespace clharvest {

using Hints = google::protobuf::RepeatedPtrField<v1::Hint>;

// Checks what does not depend on the kernel. A refusal names the rule.
Status CheckHints(const Hints& hints, const Limits& limits);

// Returns text such as "rule 2 (int *_offset)". `place` counts from 0.
std::string HintName(const Hints& hints, int place);

// Returns the place of the first hint that names this field of the argument,
// and whose value or fill suits it.
std::optional<int> FindHint(const Hints& hints, const v1::Argument& argument,
                            const v1::Field& field);

// Returns a checked hint's value in a launch of these shapes, or 0 where its
// expression has no finite value.
double HintValue(const v1::Hint& hint, const std::array<int64_t, 3>& global,
                 const std::array<int64_t, 3>& local);

// Returns the digest that identifies the hints. It is empty if there are none.
std::string HintsDigest(const Hints& hints);

}  // namespace clharvest

// The variants that a tuning tries. `--param TILE=8,16 --groups 8x8,TILExTILE`
// spans four points, of which two are one variant. Pure functions.
#pragma once

#include <string>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/service.pb.h"

namespace clharvest {

using GroupShape = std::vector<int64_t>;

struct Variant {
  // Each parameter's name and value, in the request's order.
  std::vector<std::pair<std::string, std::string>> values;
  // Empty for the group that any candidate would get.
  GroupShape group;

  bool operator==(const Variant&) const = default;
};

// Splits at the commas that are outside parentheses, and trims the parts.
std::vector<std::string> SplitExpressions(std::string_view list);

// Returns the variants that the restrictions allow, with the first parameter
// varying most slowly and the group most quickly. Under a budget, they are the
// first and a sample by the settings' seed. It fails if there is none.
StatusOr<std::vector<Variant>> ChooseVariants(const v1::TuneRequest& request,
                                              const Limits& limits);

// Returns groups such as "16x8" that are worth trying for a range of 1 to 3
// dimensions. Where an extent of `range` is not 0, no group is wider.
std::vector<std::string> UsualGroups(const GroupShape& range);

}  // namespace clharvest

#pragma once

#include <optional>
#include <set>
#include <string>

namespace clharvest {

// Returns the declared name that `name` is likely a misspelling of: one letter
// is added, dropped or changed, or two are swapped. Names under four characters
// are all near one another, and so are series such as TILE_X and TILE_Y or
// real2 and real4, so those do not count.
std::optional<std::string> NameMeant(const std::string& name,
                                     const std::set<std::string>& declared);

}  // namespace clharvest

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clharvest {

struct Include {
  std::string name;
  // True for "name" and false for <name>. If it is true, the including file's
  // folder is searched first.
  bool quoted = true;

  bool operator==(const Include&) const = default;
};

struct IncludeScan {
  std::vector<Include> includes;
  // Whether there is an `#include MACRO`, which could name any of
  // `macro_values`.
  bool has_computed_include = false;
  // The values of macros, and the arguments of computed includes, that could be
  // a file's name.
  std::vector<Include> macro_values;
};

// Finds what decoded source may include. Conditions are not evaluated: each
// device defines its own macros, so every branch counts.
IncludeScan ScanIncludes(std::string_view source);

// Returns the first string or character constant, outside comments, that holds
// `part`. Empty if there is none.
std::string FindLiteralWith(std::string_view source, std::string_view part);

// Returns the source with each continued line joined to the next, and a line
// end after the last. Empty lines follow a joined one, so that later lines keep
// their numbers.
std::string WithLinesJoined(std::string_view source);

// Returns the source with continued lines joined, and each comment as one
// space.
std::string WithoutComments(std::string_view source);

}  // namespace clharvest

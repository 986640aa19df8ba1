// Makes the program and the launch of one variant of a tuning. Pure functions.
#pragma once

#include <string>

#include "model/tuning/search_space.h"

namespace clharvest {

// What ProgramOfVariant() adds to the name of a macro that gives way.
inline constexpr std::string_view kUntunedSuffix = "_UNTUNED";

// Whether the canonical program's code, or an expression of the request, uses
// the name. To define it is no use.
bool UsesParameter(const v1::TuneRequest& request, const v1::Program& program,
                   const std::string& name);

// Returns the canonical program with the variant's values as -D options.
// Libraries write their choices into the source, as in "#define WGS 64", which
// would win over an option and make all variants alike. So such a definition is
// given another name, unless it stands under "#ifndef".
v1::Program ProgramOfVariant(v1::Program program, const Variant& variant);

// Returns `launch` with the variant's group, and with its values in place of
// the parameters' names. A group that is then a constant is given as numbers.
v1::LaunchSpec LaunchOfVariant(v1::LaunchSpec launch, const Variant& variant);

// Returns the values as a JSON object, in which numbers have no quotes.
std::string ParametersJson(const Variant& variant);

}  // namespace clharvest

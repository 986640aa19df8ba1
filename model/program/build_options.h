// Options for clBuildProgram, as a list and as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace clharvest {

// Splits at white space outside quotes, and removes quotes and backslashes as a
// shell would. "-D X", "-U X" and "-I X" each become one option, such as "-DX".
StatusOr<std::vector<std::string>> SplitBuildOptions(std::string_view text);

// The inverse of SplitBuildOptions, quoting only where it must.
std::string JoinBuildOptions(const std::vector<std::string>& options);

// Appends `more` to `options`. Both must be as JoinBuildOptions() writes them.
void AppendBuildOptions(const std::string& more, std::string& options);

// Returns the #define line that has the effect of "-DNAME" or "-DNAME=VALUE".
std::string AsDefineDirective(std::string_view option);

// Fails unless each option is one that the OpenCL specification gives for
// clBuildProgram, or is among `allowed`. Others can name files or load code.
Status CheckBuildOptions(std::string_view text,
                         const std::vector<std::string>& allowed);

// Returns whether `option` can stand in an option string as it is.
bool IsPlainOption(std::string_view option);

}  // namespace clharvest

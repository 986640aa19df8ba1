#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// A program in the form that an OpenCL compiler takes.
struct BuildInput {
  std::string source;
  std::string options;
  std::string header_folder;  // Relative. Empty if there are no headers.
};

// Writes the program's headers below the working folder, in place of the last
// program's. Only workers call this, on a program from ConfineIncludes().
// Failures are thrown.
BuildInput PrepareBuild(const v1::Program& program);

// Returns the options under which to ask the device's compiler about the
// program: all but its own macros and -Werror.
std::vector<std::string> CompilerOptionsOf(const v1::Program& program);

// Returns a compiler's text, with the headers' paths as the stored program has
// them.
std::string WithStoredPaths(const std::string& text,
                            const std::string& header_folder);

// Returns source that compiles only if `type` has this size.
std::string SizeAssertion(const std::string& type, int64_t bytes);

}  // namespace clharvest

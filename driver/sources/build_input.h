#pragma once

#include <string>

#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// A program in the form that an OpenCL compiler takes.
struct BuildInput {
  std::string source;
  std::string options;
  std::string header_folder;  // Relative. Empty if there are no headers.
};

// For workers: writes the headers of a program that ConfineIncludes gave below
// the working folder, in place of the last program's. Failures are thrown.
BuildInput PrepareBuild(const v1::Program& program);

// A compiler's text, with the headers' paths as the stored program has them.
std::string WithStoredPaths(const std::string& text,
                            const std::string& header_folder);

// Source that compiles only if `type` has this size.
std::string SizeAssertion(const std::string& type, int64_t bytes);

}  // namespace clharvest

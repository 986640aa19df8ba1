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

// For workers: writes the headers of a canonical program below the working
// folder, in place of the last program's. Failures are thrown.
BuildInput PrepareBuild(const v1::Program& given);

// Source that compiles only if `type` has this size.
std::string SizeAssertion(const std::string& type, int64_t bytes);

}  // namespace clharvest

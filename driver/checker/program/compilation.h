// From a program's source to LLVM bitcode, through Oclgrind's compiler.
#pragma once

#include <string>

#include "base/status.h"
#include "driver/sources/build_input.h"

namespace clharvest {

// The function whose calls IsolateKernel replaces with local memory, for the
// work-group functions of OpenCL C 2.0 to exchange their numbers in.
inline constexpr const char* kScratchFunction = "clharvest_scratch";
// It holds one 64-bit number for each work-item of the largest group.
inline constexpr unsigned kScratchNumbers = 4096;

// The bitcode is unoptimised: every access in the source stays, and the
// optimiser's intrinsics, of which Oclgrind knows few, never appear. A failure
// is a gap in the checker, and its message is the reason to give.
//
// It takes OpenCL C 1.2, 2.0 and 3.0, whichever the options name. A program
// means the same in each version in which it builds, once its dialect has fixed
// the macros, so the simplest is tried first.
StatusOr<std::string> CompileToBitcode(const BuildInput& input);

}  // namespace clharvest

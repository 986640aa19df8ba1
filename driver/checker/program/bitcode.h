// From a program's LLVM bitcode to bitcode that holds one kernel. A failure is
// a gap in the checker, and its message is the reason to give.
#pragma once

#include <string>

#include "base/status.h"

namespace clharvest {

// The kernel as the module's only function, with its calls inlined and its
// variables in registers. That form is simple to analyse and quick to simulate.
StatusOr<std::string> IsolateKernel(const std::string& bitcode,
                                    const std::string& name);

}  // namespace clharvest

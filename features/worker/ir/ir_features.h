#pragma once

#include "clharvest/worker/front_end.pb.h"

namespace clharvest {

// Compiles a canonical program to LLVM IR, and gives the counts, or the text,
// of a module that holds one kernel and what it still calls.
worker::Features ExtractIrFeatures(const v1::Program& program,
                                   const worker::IrRequest& request);

}  // namespace clharvest

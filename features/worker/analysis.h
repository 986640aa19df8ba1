#pragma once

#include "clharvest/worker/front_end.pb.h"

namespace clharvest {

// Parses a canonical program.
//
// Clang drops what it cannot parse, so counts near an error would be too low.
// An error in a function's body leaves that function and its callers without
// counts; an error anywhere else leaves the program without kernels.
worker::Analysis Analyze(const worker::AnalysisRequest& request);

}  // namespace clharvest

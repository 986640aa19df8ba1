#pragma once

#include "clharvest/worker/front_end.pb.h"

namespace clharvest {

// Runs only the preprocessor, and gives the analysis its `inclusions`.
worker::Analysis ListInclusions(const v1::Program& program);

}  // namespace clharvest

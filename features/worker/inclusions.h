#pragma once

#include "clharvest/worker/front_end.pb.h"

namespace clharvest {

// Runs only the preprocessor, and returns an analysis with its `inclusions`
// set.
worker::Analysis ListInclusions(const v1::Program& program);

}  // namespace clharvest

#pragma once

#include "clharvest/worker/front_end.pb.h"

namespace clharvest {

// Returns the inferred_options that define the names which a canonical program
// lacks, with their guessed_numbers. They are empty if it parses as it is, or
// if none are found that make it parse. Then there may be refused_guesses.
worker::Analysis InferMacros(const v1::Program& program);

}  // namespace clharvest

#pragma once

#include "clharvest/v1/kernel.pb.h"
#include "clharvest/worker/front_end.pb.h"

namespace clang {
class ASTContext;
}

namespace clharvest {

// Adds to `analysis` the declarations of a parsed program that not every device
// can build, such as a kernel that calls a function that computes with `half`.
void AddNeeds(const clang::ASTContext& context, const v1::Program& program,
              worker::Analysis& analysis);

}  // namespace clharvest

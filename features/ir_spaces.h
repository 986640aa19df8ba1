#pragma once

#include <vector>

#include "clharvest/v1/research.pb.h"
#include "clharvest/worker/front_end.pb.h"

namespace clharvest {

// A feature space that is taken from a kernel's LLVM IR.
struct IrSpace {
  v1::FeatureSpace space;
  worker::IrRequest request;  // Without the kernel's name.
};

// InstCount and Autophase have the names and order of CompilerGym's.
std::vector<IrSpace> IrSpaces();

}  // namespace clharvest

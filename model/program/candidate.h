#pragma once

#include "clharvest/v1/service.pb.h"

namespace clharvest {

// Returns what a check keeps of a candidate, which lacks only the ids that its
// kernels will get. The launch is moved out of `program`, since it is for this
// check alone and must not be stored with them.
inline v1::StoredCandidate TakeCandidate(v1::Program& program) {
  v1::StoredCandidate candidate;
  candidate.set_path(program.path());
  if (!program.labels().fields().empty())
    *candidate.mutable_labels() = program.labels();
  if (program.launch().ByteSizeLong() != 0)
    *candidate.mutable_launch() = program.launch();
  program.clear_launch();
  return candidate;
}

}  // namespace clharvest

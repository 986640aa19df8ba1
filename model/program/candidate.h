#pragma once

#include "clharvest/v1/service.pb.h"

namespace clharvest {

// Returns what a check keeps of a candidate, except for the ids that its
// kernels will get. It moves the launch spec out of `program`, since the spec
// is for this check alone and must not be stored with the kernels.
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

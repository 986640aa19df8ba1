// The simulator's second opinion on a device's output.
//
// Simulating a launch gives the output that it should have. A device may differ
// from that within limits: built-in functions are a few units in the last place
// off, multiplications fuse with additions, tiny numbers become zero, and a
// comparison may then go the other way. No fixed tolerance fits, since a kernel
// can magnify all this without bound. So the launch is simulated again with
// such errors put in, and a difference is allowed only where the output proves
// as sensitive as that.
#pragma once

#include <optional>

#include "driver/planner/assessment.h"

namespace clharvest {

// Returns what a device should write, unless the launch is invalid, or its
// output is not decided by its inputs: after a race, an unset read or a stored
// address.
std::optional<worker::ExpectedOutput> ExpectedOf(const KernelFacts& facts,
                                                 const Assessment& assessment);

// Says whether rounding explains the differences from `planned`'s expected
// output. The match is unspecified if that cannot be told, as when the kernel
// does something undefined, or may race outside the sample.
worker::SecondOpinion JudgeDifferences(const KernelFacts& facts,
                                       const worker::Planned& planned,
                                       const worker::Differences& differences,
                                       Simulator& simulator);

}  // namespace clharvest

// Times a candidate in turn with its reference, and watches what it computes.
//
// Each turn allocates anew, so that neither side keeps a lucky place in memory,
// and the two take turns to go first. A turn warms up on the checked inputs,
// and then times one run on inputs that nothing has run on before. Outputs are
// read and compared outside the timed span. Failures are thrown.
#pragma once

#include "driver/worker/launch.h"
#include "driver/worker/timing/instruments.h"

namespace clharvest {

// Fills both timings of `reply`. After a dispute, `kept` has the candidate's
// output.
void Alternate(Instruments& instruments, const Holdings& held,
               const worker::AlternateRequest& request, HostMemory& kept,
               worker::DriverReply& reply);

}  // namespace clharvest

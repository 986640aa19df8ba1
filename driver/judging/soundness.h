// Checks on what comes from workers and other machines, before anything relies
// on its form. Whether it is true cannot be told. Pure functions.
#pragma once

#include "clharvest/worker/driver.pb.h"

namespace clharvest {

// Its shapes agree and are not empty, and its buffers can be laid out.
bool IsSoundPlan(const v1::LaunchPlan& plan);

bool IsSoundReply(const worker::DriverRequest& request,
                  const worker::DriverReply& reply);

}  // namespace clharvest

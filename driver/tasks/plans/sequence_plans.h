// Plans a composite launch, which has steps or named buffers.
//
// The checker knows one kernel at a time. So the steps go in order, and each is
// first planned as a launch of its own, on what the earlier ones have left. A
// named buffer takes its content from the first step that views it, and grows
// to what any step needs. The step is then checked as it will run, with its
// views.
#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "driver/checker_client.h"
#include "driver/task.h"

namespace clharvest {

// Does for such a request what CheckerClient::Plan() does for one kernel.
// `checker` is for the first step's program.
StatusOr<worker::Planned> PlanSequence(
    const std::vector<ProgramTask>& programs,
    const worker::PlanRequest& request,
    const std::optional<worker::Planned>& unchecked, CheckerClient& checker,
    const std::stop_token& stop);

}  // namespace clharvest

// Arrays as the reference of a check. No kernel says how they came about, so
// each candidate is planned on the examples' launches as any kernel is.
#pragma once

#include "driver/tasks/checks/standard.h"
#include "driver/tasks/checks/trial_runner.h"
#include "driver/tasks/checks/trial_simulator.h"

namespace clharvest {

// Returns a standard with a trial for each example, for the admitted candidate
// that `runner` and `simulator` are for. INVALID_ARGUMENT means that the
// launches or the arrays do not suit it.
StatusOr<Standard> StandardOfExamples(const TaskContext& context,
                                      const worker::Judging& terms,
                                      TrialRunner& runner,
                                      TrialSimulator& simulator);

}  // namespace clharvest

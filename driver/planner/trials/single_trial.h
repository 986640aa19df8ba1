// Simulates a launch that a check has made, with no search and on its main
// inputs alone. A check makes dozens of these, so each has a budget.
#pragma once

#include "clharvest/worker/checker.pb.h"
#include "driver/planner/kernel_facts.h"
#include "driver/planner/simulator.h"

namespace clharvest {

// `request` says which kernel it is, and what earlier steps have left.
worker::TrialReport SimulateTrial(const KernelFacts& facts,
                                  const worker::PlanRequest& request,
                                  const worker::TrialRequest& trial,
                                  Simulator& simulator);

// Returns the report of a trial that cannot be simulated. Its lengths stay, and
// local memory without one gets a guess.
worker::TrialReport SkipTrial(const KernelFacts& facts,
                              const worker::TrialRequest& trial,
                              const std::string& reason);

}  // namespace clharvest

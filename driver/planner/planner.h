// Finds arguments with which a kernel runs validly at a given size, and keeps
// its work-items busy.
//
// The planner guesses each argument from what the kernel does with it
// (choices.h), and simulates that launch with buffers that grow as they are
// accessed (assessment.h). If the launch is invalid or idle, it changes one
// thing at a time (search.h). The search runs at a small size, and its answer
// is a recipe in terms of the size (recipe.h), which larger sizes scale and
// check again.
//
// The plan depends on the request alone: not on the device, the clock, or what
// was planned before.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "clharvest/worker/checker.pb.h"
#include "driver/planner/kernel_facts.h"
#include "driver/planner/search.h"
#include "driver/planner/simulator.h"

namespace clharvest {

// Raise this whenever some kernel and request would get another plan.
inline constexpr int64_t kPlannerVersion = 5;

// For one kernel, and requests that differ only in size.
class Planner {
 public:
  // Both must outlive it.
  Planner(const KernelFacts& facts, Simulator& simulator)
      : facts_(facts), simulator_(simulator) {}

  worker::Planned Plan(const worker::PlanRequest& request);

  // Checks a plan for the request that nothing has checked on this kernel. If
  // it proves invalid, a new plan takes its place, with a note that says why.
  worker::Planned CheckStored(const worker::PlanRequest& request,
                              const worker::Planned& stored);

  // Checks one step of a sequence as it is. It is left unchecked if something
  // that the request calls unknown steers the kernel.
  worker::Planned CheckStep(const worker::PlanRequest& request,
                            v1::LaunchPlan step);

 private:
  // The best recipe for a small size, which larger ones start from.
  struct Model {
    std::optional<Candidate> candidate;
    int64_t candidates = 0;
    int64_t instructions = 0;
    // The first guess was over the limit on bytes, so the search had to shrink
    // it.
    bool shrunk = false;
  };

  const Model& ModelAt(const PlanTarget& problem);
  worker::Planned Scale(const PlanTarget& problem, const Model& model);
  std::string Misfit(const PlanTarget& problem, const Assessment& invalid);

  const KernelFacts& facts_;
  Simulator& simulator_;
  std::map<std::string, Model> models_;
};

// Returns `plan` without its check, and with `reason` for a note.
worker::Planned LeftUnchecked(v1::LaunchPlan plan, const std::string& reason);

// A first guess that nothing has checked, with `reason` for a note.
worker::Planned PlanUnchecked(const KernelFacts& facts,
                              const worker::PlanRequest& request,
                              const std::string& reason);

}  // namespace clharvest

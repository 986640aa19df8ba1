// Static analysis of an isolated kernel.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/status.h"
#include "clharvest/worker/checker.pb.h"
#include "driver/analysis/ir.h"
#include "driver/planner/kernel_facts.h"

namespace clharvest {

struct Analysis {
  // The sites of one instruction. They differ only for a copy.
  struct Sites {
    size_t read = 0;
    size_t write = 0;
  };

  KernelFacts facts;
  std::unordered_map<const llvm::Instruction*, Sites> sites;
  // For each argument, whether anything may write to it.
  std::vector<bool> written;
  // Those that nothing with an effect depends on, and a compiler would drop.
  std::unordered_set<const llvm::Instruction*> unused;
};

// Fails if the kernel's arguments are not those of the request's signature, as
// happens when the source depends on which compiler reads it.
StatusOr<Analysis> Analyse(const llvm::Function& kernel,
                           const worker::PlanRequest& request, bool optimised);

}  // namespace clharvest

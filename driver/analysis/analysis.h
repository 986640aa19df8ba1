// Works out what a kernel does with its arguments, so that the planner's first
// guess is usually valid. The kernel's calls have been inlined, and its
// variables are in registers. One pass over its blocks follows each argument to
// its uses:
//
//   %id = call i64 @_Z13get_global_idj(i32 0)
//   %inside = icmp slt i64 %id, %n      ; a guard, id - n < 0, which n bounds
//   %row = mul i64 %id, %pitch          ; pitch strides the ids of dimension 0
//   %at = getelementptr float, float addrspace(1)* %a, i64 %row
//   store float 0.0, float addrspace(1)* %at   ; a site that ends at 4 * row +
//   4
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
  // The place of each of the facts' blocks, by its last instruction.
  std::unordered_map<const llvm::Instruction*, size_t> blocks;
  // For each argument, whether anything may write to it.
  std::vector<bool> written;
  // Those that nothing with an effect depends on, and a compiler would drop.
  std::unordered_set<const llvm::Instruction*> unused;
  // See swap_loops.h.
  std::unordered_set<const llvm::Instruction*> swap_guesses;
};

// Fails if the kernel's arguments are not those of the request's signature, as
// happens when the source depends on which compiler reads it.
StatusOr<Analysis> Analyse(const llvm::Function& kernel,
                           const worker::PlanRequest& request, bool optimised);

}  // namespace clharvest

// Gives one kernel or sequence (the borrower) the inputs that were planned for
// another (the lender), as a check does for its candidates. These are pure
// functions.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// The kernel of one of the borrower's steps.
struct BorrowingKernel {
  std::string name;
  v1::Signature signature;
};

struct Loan {
  // Local buffers whose length nobody gave have none yet.
  v1::LaunchPlan plan;
  // For each buffer of the lender's workload, its place in this plan's, or -1.
  std::vector<int> places;
  // The names of the lender's values that the borrower is not given.
  std::set<std::string> withheld;
  // It takes the lender's range, which its group does not divide.
  bool is_indivisible = false;
};

// Returns the borrower's plan. `own` is its launch, with its formulas resolved.
//
// Step for step, arguments are matched in their order, and local buffers may
// differ in number and position. If the two sides differ in their steps,
// arguments are matched by name. The shapes come from `own`, else from the
// kernel's required group, else from the lender. Along the dimensions in the
// mask `bounded`, the lender's range is rounded up to whole groups.
//
// A failure says how the signatures differ.
StatusOr<Loan> BorrowLaunch(const v1::LaunchPlan& lender,
                            const std::vector<BorrowingKernel>& kernels,
                            const v1::LaunchSpec& own, unsigned bounded);

// Returns whether `plan` has the arguments and the work-group size that
// `signature` demands.
bool SuitsSignature(const v1::LaunchPlan& plan, const v1::Signature& signature);

}  // namespace clharvest

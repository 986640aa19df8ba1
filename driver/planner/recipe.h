// A recipe is a launch in terms of its size, so that one search serves a sweep
// and the rows of a sweep measure the same computation.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clharvest/worker/checker.pb.h"
#include "driver/planner/kernel_facts.h"
#include "driver/planner/shape.h"

namespace clharvest {

// scale * base + shift.
struct Amount {
  enum Base {
    kOne,
    kItems,
    kGroupSize,
    kGroups,
    // The power of two that is nearest above the `root` of kItems.
    kSide,
    kExtent0,
    kExtent1,
    kExtent2,
  };
  double scale = 0;
  Base base = kOne;
  double shift = 0;
  int root = 2;

  static Amount Extent(int dimension, double shift = 0) {
    return {1, static_cast<Base>(kExtent0 + dimension), shift};
  }
};

// What one slot is given.
struct Choice {
  enum Kind {
    kValue,
    // `first`, or what it takes for the guards to admit every work-item.
    kFitted,
    // From `first` to `second`.
    kUniform,
    // From `first` in steps of `second`.
    kRamp,
    // Of the numbers below `first`.
    kPermutation,
  };
  Kind kind = kValue;
  Amount first;
  Amount second;
  // An integer value that steers accesses is the same in the other inputs,
  // unless this is what to add to it there.
  double other_step = 0;
  // Content is drawn anew in the other inputs, unless this is to fill it there.
  std::optional<double> other_content;
};

struct Recipe {
  ShapeRule shape;
  std::vector<Choice> choices;  // One for each slot.
  // Whether the other inputs replace given content that steers accesses.
  bool vary_given = true;
};

// What is to be planned.
struct PlanTarget {
  const KernelFacts& facts;
  const worker::PlanRequest& request;
  v1::DynamicParams size;  // In place of the request's.

  // What the client fixed for the slot, or null.
  const v1::Fill* Given(size_t slot) const;
  // The hint that holds for a slot which the client did not fix, or null.
  const v1::Hint* Hinted(size_t slot) const;
  // Whether the slot is the planner's to choose.
  bool IsFree(size_t slot) const {
    return Given(slot) == nullptr && Hinted(slot) == nullptr;
  }
  // The type of the slot's numbers. Behind a pointer to bytes, that is the type
  // that the kernel accesses them as, unless the client has said otherwise.
  v1::ScalarType NumberType(size_t slot) const;
  bool ShapeIsGiven() const;
  int Dimensions() const;
};

// The launch that a recipe stands for, with its buffers open-ended. Nothing if
// the recipe cannot shape this size.
std::optional<v1::LaunchPlan> Draft(const PlanTarget& problem,
                                    const Recipe& recipe);

// For formulas, over all work-items and both sets of inputs. The arguments must
// outlive the result.
Bindings BindingsOf(const KernelFacts& facts, const v1::LaunchPlan& plan);

}  // namespace clharvest

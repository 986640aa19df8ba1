// What a check holds its candidates to, on one device at one size.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/threads/shared_cache.h"
#include "driver/judging/output_comparison.h"
#include "driver/judging/trials/buffer_roles.h"
#include "driver/judging/trials/fresh_inputs.h"
#include "driver/judging/trials/other_shapes.h"
#include "driver/task.h"

namespace clharvest {

// One launch of the reference, on whose inputs a candidate must agree with it.
struct CheckTrial {
  // How much of a candidate's launch is simulated before the device runs it.
  enum class Scrutiny {
    kThorough,
    kBrief,
    // Only if the candidate's accesses depend on its data. An earlier trial has
    // this shape.
    kIfSteered,
    kNone,
  };

  v1::LaunchPlan plan;
  Scrutiny scrutiny = Scrutiny::kThorough;
  // These are empty for the planned inputs and the given size.
  std::string family;
  std::string shape;
  // The values that differ from the first trial's, such as "n = 13".
  std::vector<std::string> changed_values;
  std::string described_values;
  // If the reference is arrays: those, by their buffers' places.
  std::shared_ptr<const LaunchOutput> expected;
};

struct ComparedBuffer {
  // In the workload of a trial's plan.
  int place = 0;
  // The reference only reads it, so a candidate need not take it.
  bool is_input = false;
};

// How the reference behaves on its planned inputs. No trial may be worse.
struct Baseline {
  v1::LaunchCheck check;
  bool meets_undefined = false;
  double share_not_finite = 0;
  bool agrees_with_simulator = false;
  // The random streams of the buffers that pass from step to step, if the
  // output does not follow what they held at first.
  std::vector<int32_t> scratch_streams;
};

struct Standard {
  // The first has the planned inputs at the given size, and is the one to time.
  std::vector<CheckTrial> trials;
  std::vector<KernelInput> inputs;
  std::vector<ComparedBuffer> compared;
  FreshInputs fresh;
  bool keeps_state = false;

  // The rest are for making more trials.
  Baseline baseline;
  Latitude latitude = Latitude::kBlind;
  // The launch to try other inputs on: a small one, unless only the given size
  // may be used.
  v1::LaunchPlan host;
  // The reference's plans, as the planner made them.
  std::vector<worker::MadePlan> plans;
};

// What a machine knows of the references that it has met, from one task and
// call to the next. Each key holds the device and the programs. Thread-safe.
struct ReferenceCache {
  // The costs are bytes.
  SharedCache<Standard> standards{int64_t{64} << 20};
  // A launch with its lengths, or nothing if the reference is invalid on it.
  SharedCache<std::optional<v1::LaunchPlan>> admissions{int64_t{32} << 20};
  SharedCache<LaunchOutput> outputs{int64_t{512} << 20};
  SharedCache<std::vector<LaneErrors>> errors{int64_t{256} << 20};
};

}  // namespace clharvest

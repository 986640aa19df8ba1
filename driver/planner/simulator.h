// What the planner needs of a simulator.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clharvest/v1/launch.pb.h"
#include "driver/planner/kernel_facts.h"
#include "driver/planner/output/written_bytes.h"
#include "driver/planner/shape.h"
#include "model/launch/buffer_content.h"

namespace clharvest {

// How a trial departs from exact arithmetic, as the OpenCL specification lets a
// device. It goes several times as far as a device may.
enum class Rounding {
  kUsual,
  // The usual results, but the trace says what was met on the way.
  kWatched,
  // Numbers too small to be normal become zero.
  kFlushed,
  // Every result that may be inexact is too high; too low; one or the other.
  kUp,
  kDown,
  kRandom,
};

// One simulation. Its units are groups if the kernel is cooperative or `units`
// is empty, and otherwise single work-items.
struct Trial {
  // A buffer of no elements is open-ended: it has as many as are accessed.
  const v1::LaunchPlan& plan;
  InputSet inputs = InputSet::kMain;
  // The first work-item of each unit, in order. Empty, the whole launch.
  std::vector<Point> units;
  // Past this many instructions, only the required units are begun.
  int64_t budget = 0;
  size_t required = 0;
  // A unit that needs more instructions ends the trial.
  int64_t unit_budget = 0;
  // So does this many in all, even if required units are left.
  int64_t limit = INT64_MAX;
  // The most that an open-ended buffer may grow to.
  int64_t max_buffer_bytes = 0;
  // What each word of local and private memory holds until it is written.
  uint32_t filler = 0;
  Rounding rounding = Rounding::kUsual;
  uint64_t rounding_seed = 0;
  // Sums get the errors that they would have in any other order.
  bool reorders = false;
  // If not 0, it takes the place of the facts' size.
  int64_t sub_group_size = 0;
};

struct Fault {
  enum Kind {
    // Before a buffer, misaligned, or in no object at all.
    kStray,
    // Past the end of something whose size is fixed.
    kOverrun,
    // Past what an open-ended buffer may grow to.
    kTooLarge,
  };
  Kind kind = kStray;
  std::string description;
  Point item{};
  std::optional<size_t> site;
  // An index left an array whose length the source fixes.
  bool in_array = false;
};

struct Trace {
  // At most one of these three is set.
  std::optional<Fault> fault;
  bool over_budget = false;
  std::string unsupported;  // Why the simulator gave up.

  int64_t instructions = 0;
  int64_t longest_unit = 0;  // In instructions.
  // In units that were finished.
  int64_t items = 0;
  // For each of those units, the work-items that wrote output.
  std::vector<int64_t> writers;
  // For each site, the work-items that reached it.
  std::vector<int64_t> visitors;
  // For each block, how often it ran to its end.
  std::vector<int64_t> block_runs;
  // For each argument, the bytes up to the last one accessed.
  std::vector<int64_t> extents;
  // For each image, the shape that would hold all that was asked of it.
  std::vector<Point> image_extents;
  // An access that an image is too small for. It was skipped.
  std::optional<Fault> image_overrun;

  WrittenList output;
  // Of all of that.
  uint64_t output_hash = 0;
  bool changed_output = false;
  int64_t floats_written = 0;
  int64_t finite_floats_written = 0;

  // Each describes the first of its kind, if there was one.
  std::string race;
  std::string divergent_barrier;
  std::string division_by_zero;
  std::string unwaited_copy;
  // Of local or private memory. The assessor clears it, and sets the flag below
  // in its place, if the output does not follow what was read.
  std::string unset_read;
  bool idle_unset_read = false;
  std::string unused_read;  // That would have been a fault.
  // A fault that only sub-groups of another size meet.
  std::string sub_group_fault;
  std::vector<Point> racers;

  // The rest are known only if the rounding was not the usual one.
  bool could_round = false;
  // Some result was undefined, as that of a signed overflow is.
  bool met_undefined = false;
  // A sum, product or quotient of floats overflowed or underflowed.
  bool left_range = false;
};

inline Trace EmptyTrace(const KernelFacts& facts) {
  const auto arguments = static_cast<size_t>(facts.signature.arguments_size());
  Trace trace;
  trace.visitors.resize(facts.sites.size());
  trace.block_runs.resize(facts.blocks.size());
  trace.extents.resize(arguments);
  trace.image_extents.resize(arguments);
  return trace;
}

class Simulator {
 public:
  virtual ~Simulator() = default;

  // The same trial always gives the same trace.
  virtual Trace Run(const Trial& trial) = 0;
};

}  // namespace clharvest

// What static analysis tells the planner about a kernel. Facts are hints: only
// simulation decides whether a launch is valid.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "clharvest/v1/kernel.pb.h"
#include "clharvest/worker/checker.pb.h"
#include "clharvest/worker/output.pb.h"
#include "driver/planner/formula.h"
#include "model/launch/launch_data.h"

namespace clharvest {

// One thing for the planner to choose: a lane of a value, or the content of one
// field of a buffer or image.
struct Slot {
  int argument = 0;
  v1::Field field;
  // In a value. A long array has one slot for all its lanes.
  int64_t lane = 0;
  bool in_memory = false;
};

// In the order of arguments, fields and lanes. Images must have channel types.
std::vector<Slot> SlotsOf(const v1::Signature& signature);

// What an integer counts. Where its uses disagree, the later one here holds.
enum class Meaning {
  kUnknown,
  // The elements that each work-item goes through alone.
  kRowLength,
  // The elements that the work-items of a group share out: a row, or one side
  // of a tile.
  kElementsOfGroup,
  kTileSide,
  // The numbers in one pixel.
  kChannels,
  // The dimension that a product of matrices sums over.
  kDepth,
  // The elements that all work-items share out, in a grid-stride loop.
  kElementsOfAll,
  // The same, where they only read the elements and then reduce them.
  kTermsOfAll,
  // The extents of data that no guard ties to the range.
  kWidth,
  kHeight,
  // Those from here on never bound the work-items, whatever guards hold them.
  kOffset,
  // The distance between a window's taps, or between two work-items' places.
  kSpacing,
  // The launch's own numbers, which a loop steps by.
  kItemCount,
  kGroupCount,
  // The share of a longer array that each work-item takes, or each group.
  kShareOfItem,
  kShareOfGroup,
  // The width of a sliding window, and how far one reaches to each side.
  kTaps,
  kRadius,
};

inline bool MayBound(Meaning meaning) { return meaning < Meaning::kOffset; }

// Where a slot's numbers end up.
struct Use {
  bool read = false;
  bool address = false;
  bool branch = false;
  bool loop_start = false;
  bool loop_bound = false;
  bool loop_step = false;
  bool divisor = false;
  // It divides a work-item's id, as a width does.
  bool splits_id = false;
  // It is in the dividend of a ratio of arguments, as in `x * from / to`.
  bool scales = false;
  bool shift = false;
  // Bit d is set if it multiplies an id of dimension d.
  unsigned strides_ids = 0;
  bool strides_loop = false;
  // Bit d is set if it may bound the ids of dimension d.
  unsigned bounds_ids = 0;
  // The first few of the terms that it multiplies so, and of the accesses to
  // arguments whose addresses it is part of.
  std::vector<TermId> strided;
  std::vector<size_t> strided_sites;
  Meaning meaning = Meaning::kUnknown;
  // Constants that it is compared with or clamped to.
  std::set<double> thresholds;

  // Whether it can change what is accessed.
  bool steers() const { return address || branch; }
};

// A comparison that differs between work-items: true where `excess` < 0.
struct Guard {
  TermId excess = 0;
  // If set, a work-item for which it has this value writes nothing more.
  std::optional<bool> idles_if;
  // The slots on that side of the comparison which varies.
  std::set<size_t> beside_id;
};

// A loop that ends when its counter passes a limit.
struct Loop {
  // An Op::kCounter.
  TermId counter = 0;
  TermId step = 0;
  // It writes to a buffer or an image.
  bool writes = false;
};

// An instruction that accesses memory.
struct Site {
  // Private memory, unlike the rest, says nothing about the work done.
  bool is_private = false;
  bool is_local = false;
  bool writes = false;
  // The arguments that it may access.
  std::vector<int> arguments;
  // The offset of the byte after the access.
  TermId end = 0;
  // 0 if the access has no fixed length.
  int64_t bytes = 0;
  // If it accesses one variable and no argument, the size of that.
  int64_t object_bytes = 0;
  // The work-items at the edges need not be those that reach furthest.
  bool irregular = false;
  // The slots that decide its address, and whether it runs.
  std::set<size_t> suspects;
};

// A basic block that counts towards coverage.
struct Block {
  int64_t instructions = 0;
  // Those that access a buffer or an image.
  int64_t accesses = 0;
  // The slots of the nearest branch that decides whether it runs.
  std::set<size_t> deciders;
  // The slots that end the loops around it.
  std::set<size_t> loop_ends;
};

struct KernelFacts {
  // False if the kernel could not be analysed, and only the next three are set.
  bool analysed = false;
  // The kernel's, with the channel types of images filled in.
  v1::Signature signature;
  std::vector<Slot> slots;
  std::vector<Use> uses;  // One for each slot.
  // It uses barriers or local memory, so its groups must be simulated whole.
  bool cooperative = false;
  bool uses_sub_groups = false;
  // The size that the kernel requires of them, or else that of many GPUs.
  int64_t sub_group_size = 32;
  bool requires_sub_group_size = false;
  // Its output may hold what differs between devices or runs: an address, or a
  // program-scope variable that an earlier launch has changed.
  bool has_own_state = false;
  // It writes such a variable.
  bool keeps_state = false;
  bool has_atomics = false;
  // Some atomic operation or sum of a sub-group's floats gives another result
  // if work-items come in another order.
  bool order_matters = false;
  // Constants that the kernel tests some integer or float for equality with.
  std::set<uint32_t> magic_words;
  Formulas formulas;
  std::vector<Guard> guards;
  std::vector<Loop> loops;
  std::vector<Site> sites;
  std::vector<Block> blocks;
  // By argument, for a pointer to bytes: the one wider type of its accesses.
  std::map<int, v1::ScalarType> accessed_as;
  // The launch's large data files, where they are at hand.
  const DataFiles* data = nullptr;
  // By slot: the request's hint for it, if it has one.
  std::map<size_t, v1::Hint> hints;
  // As PlanRequest.earlier.
  std::vector<worker::WrittenBytes> earlier;

  // Whether what it accesses may change with the size of its groups.
  bool uses_group() const { return cooperative || formulas.DependOnGroup(); }
};

// The facts that need no analysis. Images get the channel type that the request
// gives, else that of `channel_types`, by argument, else float.
KernelFacts FactsOfSignature(
    const worker::PlanRequest& request,
    const std::vector<v1::ScalarType>& channel_types = {});

// Whether a device may make other sub-groups of this launch than the simulator
// does. Runtimes differ where a row of the group holds no whole number of them.
bool SubGroupsMayDiffer(const KernelFacts& facts, const Shape& shape);

// Returns how many slots before this one are values of its kind. The kinds are
// floats, and integers that are read but steer nothing.
size_t RankOfValue(const KernelFacts& facts, size_t slot);

}  // namespace clharvest

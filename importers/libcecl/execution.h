// One execution of an application under libcecl, however it was recorded.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/digest.h"
#include "importers/libcecl/log_layout.h"
#include "importers/reader.h"

namespace clharvest {

// Collects launches in bounded memory, and makes the execution's record.
//
// A log may hold further executions, as after `2>> app.log`. One begins where,
// between two launches, the application makes a queue and buffers, and builds a
// program if it did so before. Each gets its own totals within the one record.
class Execution {
 public:
  // The sums over the whole execution, which each of its launches is given.
  struct Totals {
    // Absent if the log shows no buffer.
    std::optional<int64_t> transferred_bytes;
    // Absent if it shows no transfer either. Buffers that copy the host's
    // memory when they are made need none.
    std::optional<int64_t> transfer_time_ns;

    // Fails if a sum would be out of range.
    Status Add(const Totals& more);

    // NOLINTNEXTLINE(modernize-use-nullptr): the compiler wrote that 0.
    auto operator<=>(const Totals&) const = default;
  };

  // What is known of an execution from outside its log.
  struct Setting {
    Benchmark benchmark;
    std::string hostname;
    // Tells the execution from others that logged the same. If it is empty,
    // each file of one import is an execution of its own.
    std::string run;
  };

  // A protocol buffer's log is known to be of one execution.
  enum class Extent { kOne, kPerhapsSeveral };

  Execution(const Limits& limits, Extent extent)
      : limits_(limits), extent_(extent) {}

  // Returns the group of launches with this kernel and these sizes. They have
  // their `own` totals if a record states them.
  StatusOr<size_t> Group(std::string_view kernel, int64_t global_size,
                         int64_t local_size,
                         std::optional<Totals> own = std::nullopt);
  void AddLaunch(size_t group, int64_t time_ns);

  // Notes that the application made a command queue, which may start a new
  // execution. The next launch must call Group() again.
  void AddQueue();
  void AddBuild() { Opening().has_build = true; }

  // These fail if a total would be out of range.
  Status AddBuffer(int64_t bytes);
  Status AddTransfer(int64_t time_ns);

  // A source that cannot be used is a problem, but leaves the execution
  // complete.
  Status AddSource(std::string_view text, std::string_view build_options,
                   int64_t line);

  // Marks the execution as incomplete.
  void AddProblem(int64_t line, const Status& what, std::string_view text = {});
  void AddFailure(int64_t line, std::string_view message);

  // Copies the failures and the device from the same execution's log, and its
  // sources if this has none.
  void LearnFrom(const Execution& log);

  LoggedDevice& device() { return device_; }
  bool has_launches() const { return !groups_.empty(); }

  // Gives the record to the context's sink. Do not use this object afterwards.
  Status Emit(const Setting& setting, const ImportFile& file,
              ImportContext& context);

 private:
  struct LaunchGroup {
    std::string kernel;
    int64_t global_size = 0;
    int64_t local_size = 0;
    std::optional<Totals> own;
    size_t sources_before = 0;
    size_t execution = 0;  // Among parts_.
    std::vector<LaunchSet> sets;
    LaunchSet open;  // Its times are in `tail`.
    std::string tail;
  };

  // What some lines of a log set up.
  struct Part {
    Totals totals;
    bool has_queue = false;
    bool has_build = false;
  };

  Part& Opening() {
    if (!opening_) opening_ = Part();
    return *opening_;
  }
  // Starts a new execution with `opening_`, or else adds it to the current one.
  void SettleOpening();
  Status Hold(size_t bytes);
  void CloseSets();
  Status CheckSameApplication(const ImportFile& file,
                              ImportContext& context) const;
  KernelRecord KernelOf(const LaunchGroup& group, const Setting& setting,
                        const ImportFile& file,
                        const std::string& origin) const;

  const Limits& limits_;
  Extent extent_;
  LoggedDevice device_;
  // One for each execution.
  std::vector<Part> parts_;
  // What the log has set up since the last launch, from its first queue, buffer
  // or build.
  std::optional<Part> opening_;
  // The totals of the whole log, so that no sum of its parts can be out of
  // range.
  Totals all_;
  std::vector<std::shared_ptr<Source>> sources_;
  std::vector<LaunchGroup> groups_;
  // Indices into groups_, for the groups since the last new source.
  std::map<std::tuple<std::string, int64_t, int64_t, std::optional<Totals>>,
           size_t>
      group_of_;
  std::vector<size_t> open_groups_;
  int64_t open_runs_ = 0;
  int64_t held_bytes_ = 0;
  int64_t events_ = 0;  // Launches, buffers, transfers and failures.
  Digest content_;
  Record record_;
};

}  // namespace clharvest

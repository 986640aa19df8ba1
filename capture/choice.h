// Which launches have their data kept.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace clharvest::capture {

// What the `capture` command's flags ask for.
struct Choice {
  std::string origin;
  // Patterns of kernels' names. With none, every kernel is chosen.
  std::vector<std::string> kernels;
  // The launches of each kernel, counted from 1. With none, it is the first
  // launch of each of its first `shapes` shapes.
  std::set<int64_t> launches;
  size_t shapes = 0;
  // If not 0, only the first chosen launch is kept, with those that follow it
  // up to this many.
  int64_t sequence = 0;
  // The most that the data files may take. With 0, no launch is chosen.
  int64_t bytes = 0;
};

const Choice& TheChoice();

// Decides for the launches of one kernel. Thread-safe.
class LaunchChooser {
 public:
  explicit LaunchChooser(const std::string& kernel_name);

  // Takes the kernel's next launch. If it is chosen, returns its step in the
  // sequence, or 0 if there is no sequence.
  std::optional<int64_t> Choose(const std::vector<size_t>& shape);

  // Takes back a launch that the runtime has refused. `step` is what Choose()
  // gave for it.
  void Withdraw(const std::vector<size_t>& shape, std::optional<int64_t> step);

 private:
  bool is_wanted_;
  std::mutex mutex_;
  int64_t launches_ = 0;
  std::set<std::vector<size_t>> shapes_;
};

}  // namespace clharvest::capture

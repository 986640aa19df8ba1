#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace clharvest {

// Changes to our environment for a child. An entry without a value removes the
// variable.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

struct Command {
  // The first is the program's path.
  std::vector<std::string> arguments;
  EnvironmentChanges environment;
  // The child's working folder. If it is empty, the child inherits ours.
  std::filesystem::path folder;
  // The child's descriptor i is a copy of descriptors[i], or /dev/null where
  // that is negative. It inherits no others.
  std::vector<int> descriptors;
};

// A program that runs in its own process group, so that Ctrl-C at our terminal
// does not look like its crash. The destructor kills the group. Not
// thread-safe.
class ChildProcess {
 public:
  static StatusOr<ChildProcess> Start(const Command& command);

  ChildProcess(ChildProcess&& other) noexcept;
  ChildProcess& operator=(ChildProcess&&) = delete;
  ~ChildProcess();

  pid_t pid() const { return pid_; }

  void ContinueIfStopped() const;

  // Gives the child `grace` to end, kills what is left of its group, and
  // returns the child's status as waitpid() gave it. Later calls return the
  // same. A child that is stuck in a device's driver cannot be killed, so after
  // some seconds it is left behind, and counts as killed.
  int Finish(std::chrono::milliseconds grace);

 private:
  explicit ChildProcess(pid_t pid) : pid_(pid) {}

  pid_t pid_;
  std::optional<int> wait_status_;
};

// Returns text such as "was killed by SIGSEGV (Segmentation fault)" or "exited
// with status 1".
std::string DescribeEnd(int wait_status);

}  // namespace clharvest

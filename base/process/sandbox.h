// Confines a worker process, whatever code comes to run in it. See
// "Confinement" in docs/service.md.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/process/child_process.h"
#include "base/status.h"

namespace clharvest {

struct Sandbox {
  bool enabled = true;
  // Paths that the worker may use, besides the system's files and its own
  // folder.
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  // The device nodes that it may use. They may hold wildcards.
  std::vector<std::string> devices;
  // The limit on its heap, or 0 for none.
  int64_t data_bytes = 0;
  // How many processes and threads it may add to those that run at its start.
  int64_t processes = 0;

  // These convert to and from a worker's command-line arguments.
  std::vector<std::string> Words() const;
  static Sandbox FromWords(const std::vector<std::string>& words);
};

std::map<std::string, std::string> OurEnvironment();

// Returns the changes that remove every environment variable but those that any
// program needs, and those that `allowed` names.
EnvironmentChanges ScrubbedEnvironment(const Allowances& allowed);

// Returns the paths that match a pattern of the shell's.
std::vector<std::string> MatchingPaths(const std::string& pattern);

bool IsReadableByWorkers(const std::string& file, const Allowances& allowed);

// Returns those of "Landlock" and "seccomp" that the running Linux kernel
// lacks.
std::vector<std::string> MissingMechanisms();

// Confines this process for good, by each mechanism that Linux offers here. The
// process must have only one thread.
Status EnterSandbox(const Sandbox& sandbox, const std::string& own_folder);

}  // namespace clharvest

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
  // Whether it may use the device nodes of GPUs and other accelerators.
  bool with_devices = false;
  // The limit on its heap, or 0 for none.
  int64_t data_bytes = 0;
  // How many processes and threads it may add to those that run at its start.
  int64_t processes = 0;

  // These convert to and from a worker's command-line arguments.
  std::vector<std::string> Words() const;
  static Sandbox FromWords(const std::vector<std::string>& words);
};

// Returns the changes that remove every environment variable a worker does not
// need.
EnvironmentChanges ScrubbedEnvironment(const Allowances& allowed);

// Returns the environment variables that workers get for OpenCL runtimes. One
// whose name suggests a secret is never among them.
std::map<std::string, std::string> RuntimeVariables(const Allowances& allowed);

bool IsReadableByWorkers(const std::string& file, const Allowances& allowed);

// Returns those of "Landlock" and "seccomp" that the running Linux kernel
// lacks.
std::vector<std::string> MissingMechanisms();

// Confines this process for good, by each mechanism that Linux offers here. The
// process must have only one thread.
Status EnterSandbox(const Sandbox& sandbox, const std::string& own_folder);

}  // namespace clharvest

// What a worker may do, whatever code comes to run in it: docs/service.md.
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
  // Beside the system's files, and the worker's own folder.
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  // The device nodes of GPUs and the like.
  bool with_devices = false;
  // Of the heap. 0 is no bound.
  int64_t data_bytes = 0;
  // The processes and threads that it may add to those that run at its start.
  int64_t processes = 0;

  // As a worker's arguments, and back.
  std::vector<std::string> Words() const;
  static Sandbox FromWords(const std::vector<std::string>& words);
};

// Changes that take from our environment all that a worker has no need of.
EnvironmentChanges ScrubbedEnvironment(const Allowances& allowed);

// Of the variables that a worker gets, those that are meant for a runtime, with
// their values. One whose name suggests a secret is never among them.
std::map<std::string, std::string> RuntimeVariables(const Allowances& allowed);

bool IsReadableByWorkers(const std::string& file, const Allowances& allowed);

// Those of "Landlock" and "seccomp" that this kernel lacks.
std::vector<std::string> MissingMechanisms();

// Confines this process for good, by each mechanism that the kernel has. It
// must have only one thread.
Status EnterSandbox(const Sandbox& sandbox, const std::string& own_folder);

}  // namespace clharvest

// The first half of every command that takes paths: it stores the sources, and
// says which kernels they hold.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/commands/commands.h"

namespace clharvest {

struct AddSummary {
  // The counts, as a sentence.
  std::string text;
  ExitCode exit_code = kDone;
  std::vector<int64_t> kernel_ids;

  // Adds the kernels to `selection`. Returns false if there are none, and then
  // the selection must not be sent, since an empty one means every stored
  // kernel.
  bool Select(v1::KernelSelection& selection) const {
    selection.mutable_kernel_ids()->Add(kernel_ids.begin(), kernel_ids.end());
    return !kernel_ids.empty();
  }
};

// Either function may be left empty.
struct AddHooks {
  // Called before each program is sent, and may change it. `place` names the
  // program in messages.
  std::function<void(v1::Program&, const std::string& place)> sending;
  // Called for each program that was stored. Its index counts the calls of
  // `sending`.
  std::function<void(const v1::AddedProgram&)> stored;
  // Whether to print the server's warnings, which are about labels.
  bool warns = true;
};

// Reads the sources and has the server store them. It names rejected sources on
// stderr, and fails if the paths hold no source.
StatusOr<AddSummary> AddSources(const Invocation& call,
                                const SourceOptions& sources,
                                const AddHooks& hooks = {});

// Fails if a --device matches no device, so that a misspelt one does not cost
// the time of adding a corpus.
Status CheckDevices(const Invocation& call);

// Returns the request that the flags and the launch file make. Where both give
// a setting, the flag wins. The launch's large data files are sent at once.
StatusOr<v1::DriveRequest> DriveRequestOf(const Invocation& call);

}  // namespace clharvest

// The flags that `check` and `tune` share.
#pragma once

#include <string>

#include "cli/flags/flag_set.h"
#include "cli/options.h"

namespace clharvest {

struct JudgingOptions {
  // It has no programs, and no settings.
  v1::CheckRequest terms;
  // The path of --reference.
  std::string reference;
};

// Declares the reference, the launch and how candidates are held to them.
void JudgingFlags(const Flags& flags, Options& options, JudgingOptions& own);

// Reads the one program at `path`, with the options of the command's sources.
StatusOr<v1::Program> ReadReference(const Options& options,
                                    const std::string& path);

}  // namespace clharvest

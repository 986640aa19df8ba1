// The groups of flags that several commands share. They write to
// `options`, which must outlive the parsing.
#pragma once

#include "cli/flags/flag_set.h"
#include "cli/options.h"

namespace clharvest {

// These are defined in drive_flags.cc.
void DeviceFlag(const Flags& flags, Options& options);
void DetachFlag(const Flags& flags, Options& options);
void WorkersFlag(const Flags& flags, Options& options);
Flag PathFlags(const Flags& flags, Options& options);
// Declares -D, --prelude and --infer-macros.
void ProgramFlags(const Flags& flags, Options& options);
// Returns the paths' flag.
Flag SourceFlags(const Flags& flags, Options& options);
void KernelFlag(const Flags& flags, Options& options);
void KernelFlags(const Flags& flags, Options& options);
void SelectionFlags(const Flags& flags, Options& options);
void LaunchFlags(const Flags& flags, Options& options);
void DriveFlags(const Flags& flags, Options& options);
void ToleranceFlags(const Flags& flags, v1::Tolerance& tolerance);

// These are defined in process_flags.cc.
void ConnectionFlags(const Flags& flags, Options& options);
void AllowanceFlags(const Flags& flags, Options& options);

}  // namespace clharvest

// The flags of each command, and the groups that commands share. They write to
// `options`, which must outlive the parsing.
#pragma once

#include <string>
#include <vector>

#include "cli/flags/flag_set.h"
#include "cli/options.h"

namespace clharvest {

// drive_flags.cc
void DeviceFlag(const Flags& flags, Options& options);
void DetachFlag(const Flags& flags, Options& options);
void WorkersFlag(const Flags& flags, Options& options);
Flag PathFlags(const Flags& flags, Options& options);
// All but --build-options.
void ProgramFlags(const Flags& flags, Options& options);
void SourceFlags(const Flags& flags, Options& options);
void KernelFlags(const Flags& flags, Options& options);
void SelectionFlags(const Flags& flags, Options& options);
void LaunchFlags(const Flags& flags, Options& options);
void DriveFlags(const Flags& flags, Options& options);
void JobsFlags(const Flags& flags, Options& options);

// data_flags.cc
void ImportFlags(const Flags& flags, Options& options);
void AliasFlags(const Flags& flags, Options& options);
// After the flag that sets the query's table.
void QueryFlags(const Flags& flags, Options& options);
void ShowFlags(const Flags& flags, Options& options);
void ReproFlags(const Flags& flags, Options& options);
void RemoveFlags(const Flags& flags, Options& options);

// service_flags.cc
void ConnectionFlags(const Flags& flags, Options& options);
void AllowanceFlags(const Flags& flags, Options& options);
void ServeFlags(const Flags& flags, Options& options);
void FleetWorkerFlags(const Flags& flags, Options& options);

// research_flags.cc
void CreateDatasetFlags(const Flags& flags, Options& options);
void ExportDatasetFlags(const Flags& flags, Options& options);
void CompareFlags(const Flags& flags, Options& options);
void ReportFlags(const Flags& flags, Options& options);
void CheckFlags(const Flags& flags, Options& options);
void CldriveFlags(const Flags& flags, Options& options);

// Spells the words after `cldrive`, which follow the rules of gflags, as ours.
std::vector<std::string> FromGflags(const std::vector<std::string>& words);

}  // namespace clharvest

// Builds several programs, the members, as one, since most of a small build's
// time goes on the runtime's own header. These are pure functions.
#pragma once

#include <set>
#include <vector>

#include "clharvest/worker/driver.pb.h"
#include "driver/task.h"

namespace clharvest {

// Returns whether merged builds are known to behave as single ones on this
// device.
bool TakesMergedBuilds(const v1::Device& device);

// Returns whether the program is of a kind that gains from merging.
bool IsWorthMerging(const v1::Program& program);

// Returns the sizes that the front end found for types which a device may
// define otherwise.
std::map<std::string, int64_t> TypeSizesOf(const ProgramTask& task);

// Returns one program that holds all the members, which must have `own_names`
// and the same build options. It builds only if none of those names means
// anything to the runtime, and the types have the front end's sizes.
v1::Program MergePrograms(const std::vector<const ProgramTask*>& members);

// Returns one member's part of a merged build's report, with the member's
// original names.
worker::BuildReport ReportOfMember(const worker::BuildReport& merged,
                                   size_t member);

// Returns the members in which the log of a failed build shows errors.
std::set<size_t> MembersAtFault(const std::string& log, size_t members);

}  // namespace clharvest

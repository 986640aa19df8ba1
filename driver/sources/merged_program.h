// Several programs as one, since most of a small build's time goes on the
// runtime's own header. Pure functions.
#pragma once

#include <set>
#include <vector>

#include "clharvest/worker/driver.pb.h"
#include "driver/task.h"

namespace clharvest {

// Whether merged builds are known to behave as single ones on this device.
bool TakesMergedBuilds(const v1::Device& device);

// Whether the program is of a kind that gains from merging.
bool IsWorthMerging(const v1::Program& program);

// The sizes that the front end found for types which a device may define
// otherwise.
std::map<std::string, int64_t> TypeSizesOf(const ProgramTask& task);

// The members have their own names, and the same build options. It builds only
// if none of those names means anything to the runtime, and the types have the
// front end's sizes.
v1::Program MergePrograms(const std::vector<const ProgramTask*>& members);

// What the report of a merged build says of one member, in the member's names.
worker::BuildReport ReportOfMember(const worker::BuildReport& merged,
                                   size_t member);

// The members in which the log of a failed build shows errors.
std::set<size_t> MembersAtFault(const std::string& log, size_t members);

}  // namespace clharvest

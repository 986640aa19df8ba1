#pragma once

#include "db/imports/records.h"

namespace clharvest {

// Chooses each kernel's source by its KernelRecord::Rule. The possible sources
// must have been analysed. A source is given to a kernel only where it plainly
// is that kernel's; a doubtful one is kept as a draft, or left out with a
// problem.
void SettleKernels(Record& record);

}  // namespace clharvest

// Makes one record of one captured process. Its launches become pooled rows
// with driver CAPTURE, and its snapshots become launches of its kernels' own.
#pragma once

#include "importers/capture/capture_files.h"

namespace clharvest {

Status ReadCapturedProcess(const CaptureFiles& files,
                           const CaptureFiles::HeldJournal& held,
                           ImportContext& context);

}  // namespace clharvest

// Writes a repro: the files that repeat a launch without the database.
#pragma once

#include <functional>

#include "base/status.h"
#include "clharvest/v1/service.pb.h"

namespace clharvest {

using ReproSink = std::function<Status(const v1::ReproPiece&)>;

// `result` must have a plan, with the content of its data files.
Status WriteRepro(const v1::Result& result, const v1::Program& program,
                  const ReproSink& sink);

}  // namespace clharvest

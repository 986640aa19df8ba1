// Writes a repro: the files that repeat a launch without the database.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/service.pb.h"
#include "driver/task.h"
#include "model/launch/launch_data.h"

namespace clharvest {

using ReproSink = std::function<Status(const v1::ReproPiece&)>;

// Gives `sink` a file, or more of one, in pieces.
Status SendFile(const std::string& path, std::string_view content,
                const ReproSink& sink);

// `result` must have a plan, with the content of its small data files.
// `programs` has the program of each step.
Status WriteRepro(const v1::Result& result,
                  const std::vector<v1::Program>& programs,
                  const PieceReader& read_data, const ReproSink& sink);

// Writes a candidate's launch in a verdict, and below `reference` that of its
// reference, if the verdict has it. The plans must have the content of their
// small data files. Each side has all its steps in one program.
Status WriteVerdictRepro(const v1::CandidateVerdict& verdict,
                         const PlannedKernel& candidate,
                         const std::optional<PlannedKernel>& reference,
                         const ReproSink& sink);

}  // namespace clharvest

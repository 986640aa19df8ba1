// Writes a tuning job in T4, the JSON format for results that Kernel Tuner and
// KTT share (version 1.0.0). A variant becomes:
//
//   {"configuration": {"TILE": 16, "group_x": 16, "group_y": 16},
//    "invalidity": "correct", "correctness": 1, "objectives": ["time"],
//    "measurements": [{"name": "time", "value": 1.25, "unit": "ms"}],
//    "times": {"runtimes": [1.24, 1.25, 1.31]}, "kernel": "gemm", ...}
#pragma once

#include <functional>

#include "clharvest/v1/service.pb.h"
#include "db/connection.h"

namespace clharvest {

// Sends the file in pieces. It fails with NOT_FOUND if the job has no variant.
Status WriteT4File(Connection& connection, int64_t job_id,
                   const std::function<Status(const v1::ReportPiece&)>& send);

}  // namespace clharvest

// The rows of static_features: one for each kernel of a program and origin.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clharvest/v1/service.pb.h"
#include "clharvest/worker/front_end.pb.h"
#include "db/connection.h"

namespace clharvest {

// Gives the id of the job that is adding rows, starting it if need be. A call
// that adds nothing never asks, and so leaves no trace.
using JobId = std::function<int64_t()>;

// What adding the canonical `program` gave before, if it was added under its
// origin and there is no point in parsing it again.
std::optional<v1::AddedProgram> FindAddedProgram(Connection& connection,
                                                 const v1::Program& program);

// Stores a canonical program and its kernels under its origin X. Kernel k takes
// the place of a row without source whose origin is X or X:k, if there is one,
// and counts that were imported with that row stay.
v1::AddedProgram AddProgram(Connection& connection, const v1::Program& program,
                            const worker::Analysis& analysis, const JobId& job);

// A device has built the program of kernel `id` and found `names` in it. Gives
// a row under the same origin to each that has none; a nameless row becomes the
// first. Returns the ids of the rows that the front end did not make.
std::vector<int64_t> AddDeviceKernels(Connection& connection, int64_t id,
                                      const std::vector<std::string>& names,
                                      int64_t job_id);

std::optional<v1::Kernel> LoadKernel(Connection& connection, int64_t id);

// The kernel with its program, but without results.
StatusOr<v1::GetKernelResponse> LoadKernelDetails(Connection& connection,
                                                  int64_t id);

}  // namespace clharvest

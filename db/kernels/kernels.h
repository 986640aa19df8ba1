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

// Returns the id of the job that is adding rows, and starts that job if need
// be. It is not called if nothing is added, so such a request leaves no trace.
using JobId = std::function<int64_t()>;

// Returns what AddProgram() gave for the canonical `program`, if it was added
// under its origin before and need not be parsed again.
std::optional<v1::AddedProgram> FindAddedProgram(Connection& connection,
                                                 const v1::Program& program);

// Stores a canonical program and its kernels under its origin X. Kernel k takes
// the place of a row without source whose origin is X or X:k, if there is one,
// and counts that were imported with that row stay.
v1::AddedProgram AddProgram(Connection& connection, const v1::Program& program,
                            const worker::Analysis& analysis, const JobId& job);

// Records that a device built the program of kernel `id` and found the kernels
// `names` in it. Each that has no row gets one under the same origin; a
// nameless row becomes the first. Returns the ids of the rows that the front
// end did not make.
std::vector<int64_t> AddDeviceKernels(Connection& connection, int64_t id,
                                      const std::vector<std::string>& names,
                                      int64_t job_id);

std::optional<v1::Kernel> LoadKernel(Connection& connection, int64_t id);

// Returns the kernel with its program, but without results.
StatusOr<v1::GetKernelResponse> LoadKernelDetails(Connection& connection,
                                                  int64_t id);

}  // namespace clharvest

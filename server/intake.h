#pragma once

#include <optional>
#include <stop_token>

#include "clharvest/v1/service.pb.h"
#include "server/resources.h"

namespace clharvest {

// Runs one job that adds programs, in as many requests as the client sends. Not
// thread-safe.
class Intake {
 public:
  Intake(Resources& resources, Store& store)
      : resources_(resources), store_(store) {}

  // Parses the programs in parallel and commits them together. A bad program is
  // rejected in its entry, and the rest go on.
  StatusOr<v1::AddProgramsResponse> Add(
      const google::protobuf::RepeatedPtrField<v1::Program>& programs,
      const std::stop_token& stop);

  // Adds one program, and fails if it is rejected.
  StatusOr<v1::AddedProgram> AddOne(const v1::Program& program,
                                    const std::stop_token& stop);

  // Records how the job ended, and returns that or a failure to record it.
  Status Finish(Status status);

 private:
  Resources& resources_;
  Store& store_;
  std::optional<int64_t> job_id_;
};

}  // namespace clharvest

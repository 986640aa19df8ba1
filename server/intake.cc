#include "server/intake.h"

#include <vector>

#include "base/parallel_for.h"
#include "base/program.h"
#include "db/jobs.h"
#include "db/kernels.h"

namespace clharvest {
namespace {

struct Entry {
  v1::Program program;
  // Set once there is nothing left to do for it.
  std::optional<v1::AddedProgram> added;
  worker::Analysis analysis;
};

}  // namespace

StatusOr<v1::AddProgramsResponse> Intake::Add(
    const google::protobuf::RepeatedPtrField<v1::Program>& programs,
    const std::stop_token& stop) {
  std::vector<Entry> entries(static_cast<size_t>(programs.size()));
  const auto prepare = [&](size_t i) -> Status {
    Entry& entry = entries[i];
    StatusOr<v1::Program> canonical =
        CanonicalProgram(programs[static_cast<int>(i)], resources_.limits());
    if (!canonical.ok()) {
      entry.added.emplace().set_rejection(MessageOf(canonical.status()));
      return OkStatus();
    }
    entry.program = *std::move(canonical);
    RETURN_IF_ERROR(store_.Read([&](Connection& connection) {
      entry.added = FindAddedProgram(connection, entry.program);
      return OkStatus();
    }));
    if (entry.added) return OkStatus();
    ASSIGN_OR_RETURN(const auto pass, resources_.parsing().Enter(stop));
    ASSIGN_OR_RETURN(entry.analysis,
                     resources_.front_end().Analyze(entry.program, stop));
    return OkStatus();
  };
  RETURN_IF_ERROR(ParallelFor(entries.size(), resources_.workers(), prepare));

  v1::AddProgramsResponse response;
  std::optional<int64_t> job_id = job_id_;  // Kept only if this commits.
  RETURN_IF_ERROR(store_.Write([&](Connection& connection) {
    const JobId job = [&] {
      if (!job_id) job_id = StartAddJob(connection);
      return *job_id;
    };
    for (const Entry& entry : entries) {
      const int index = response.programs_size();
      v1::AddedProgram& added = *response.add_programs();
      added = entry.added
                  ? *entry.added
                  : AddProgram(connection, entry.program, entry.analysis, job);
      added.set_index(index);
      added.set_path(programs[index].path());
    }
    return OkStatus();
  }));
  job_id_ = job_id;
  return response;
}

Status Intake::Finish(Status status) {
  return job_id_ ? FinishJob(store_, *job_id_, std::move(status)) : status;
}

}  // namespace clharvest

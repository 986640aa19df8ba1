#include "server/intake.h"

#include <vector>

#include "base/threads/parallel_for.h"
#include "db/jobs/jobs.h"
#include "db/kernels/kernel_notes.h"
#include "db/kernels/kernels.h"
#include "db/results/data_files.h"
#include "model/launch/launch_spec.h"
#include "model/launch/sequence_spec.h"
#include "model/program/build_options.h"
#include "model/program/program.h"
#include "server/driving/work_survey.h"
#include "server/macro_values.h"

namespace clharvest {
namespace {

struct Entry {
  v1::Program program;
  // Set unless it is yet to be stored.
  std::optional<v1::AddedProgram> added;
  worker::Analysis analysis;
  std::string inferred_options;
};

Status FindOrAnalyze(Resources& resources, Store& store, Entry& entry,
                     const std::stop_token& stop) {
  RETURN_IF_ERROR(store.Read([&](Connection& connection) {
    entry.added = FindAddedProgram(connection, entry.program);
    return OkStatus();
  }));
  const bool infers = entry.program.infer_macros();
  if (entry.added && !infers) return OkStatus();
  entry.added.reset();
  ASSIGN_OR_RETURN(const auto pass, resources.parsing().Enter(stop));
  ASSIGN_OR_RETURN(entry.analysis,
                   resources.front_end().Analyze(entry.program, stop));
  if (!infers || (entry.analysis.status() != v1::PARSE_ERROR &&
                  !entry.analysis.on_vendor_path()))
    return OkStatus();
  ASSIGN_OR_RETURN(const worker::Analysis guessed,
                   resources.front_end().InferMacros(entry.program, stop));
  *entry.analysis.mutable_refused_guesses() = guessed.refused_guesses();
  if (guessed.status() != v1::PARSED) return OkStatus();
  ASSIGN_OR_RETURN(entry.analysis, WithNumbersThatPass(resources, entry.program,
                                                       guessed, stop));
  entry.inferred_options = entry.analysis.inferred_options();
  AppendBuildOptions(entry.inferred_options,
                     *entry.program.mutable_build_options());
  return OkStatus();
}

StatusOr<v1::Program> WithCanonicalLaunch(v1::Program program,
                                          const Limits& limits) {
  if (!program.has_launch()) return program;
  v1::LaunchSpec& launch = *program.mutable_launch();
  ASSIGN_OR_RETURN(launch, CanonicalSpec(std::move(launch), limits));
  return program;
}

Status CheckSuitsKernels(const Entry& entry) {
  const v1::LaunchSpec& launch = entry.program.launch();
  const auto& kernels =
      entry.added ? entry.added->kernels() : entry.analysis.kernels();
  bool found = kernels.empty();
  for (const v1::Kernel& kernel : kernels) {
    if (!IsForKernel(launch, kernel)) continue;
    found = true;
    if (!kernel.has_signature()) continue;
    std::vector signatures = {kernel.signature()};
    for (int i = 1; i < launch.steps_size(); ++i) {
      const std::string& name = launch.steps(i).kernel_name();
      const auto step = std::find_if(
          kernels.begin(), kernels.end(),
          [&](const v1::Kernel& other) { return other.kernel_name() == name; });
      if (step == kernels.end())
        return NotFound(
            "step {} of its launch is for '{}', and it has no kernel of that "
            "name",
            i, name);
      signatures.push_back(step->signature());
    }
    RETURN_IF_ERROR(
        BindSteps(launch, kernel.kernel_name(), signatures).status());
  }
  return found
             ? OkStatus()
             : NotFound(
                   "its launch is for '{}', and it has no kernel of that name",
                   launch.kernel_name());
}

void AddNotes(Connection& connection, const Entry& entry,
              v1::AddedProgram& added) {
  const v1::Program& program = entry.program;
  for (v1::Kernel& kernel : *added.mutable_kernels()) {
    v1::Kernel notes;
    notes.set_inferred_options(entry.inferred_options);
    if (IsForKernel(program.launch(), kernel)) {
      if (program.has_labels()) *notes.mutable_labels() = program.labels();
      if (!SpecDigest(program.launch()).empty())
        *notes.add_own_launches() = program.launch();
    }
    // It may have been removed since it was looked up.
    if (!HasNewNotes(kernel, notes) || !LoadKernel(connection, kernel.id()))
      continue;
    for (const std::string& label :
         AddKernelNotes(connection, kernel.id(), notes)) {
      added.add_warnings(
          fmt::format("it is a copy of kernel {}, whose label '{}' it "
                      "replaces; give it another origin to keep both",
                      kernel.id(), label));
    }
    kernel = LoadKernel(connection, kernel.id()).value();
  }
}

}  // namespace

StatusOr<v1::AddProgramsResponse> Intake::Add(
    const google::protobuf::RepeatedPtrField<v1::Program>& programs,
    const std::stop_token& stop) {
  std::vector<Entry> entries(static_cast<size_t>(programs.size()));
  const auto prepare = [&](size_t i) -> Status {
    Entry& entry = entries[i];
    StatusOr<v1::Program> canonical =
        CanonicalProgram(programs[static_cast<int>(i)], resources_.limits());
    if (canonical.ok())
      canonical =
          WithCanonicalLaunch(*std::move(canonical), resources_.limits());
    Status rejection = canonical.status();
    if (rejection.ok())
      rejection = CheckBuildOptions(canonical->build_options(),
                                    resources_.limits().allowed.build_options);
    if (rejection.ok() && canonical->has_launch()) {
      rejection = AdmitData(store_, DataOf(*canonical->mutable_launch()));
      if (!absl::IsNotFound(rejection)) RETURN_IF_ERROR(rejection);
    }
    if (rejection.ok()) {
      entry.program = *std::move(canonical);
      RETURN_IF_ERROR(FindOrAnalyze(resources_, store_, entry, stop));
      if (entry.program.has_launch()) rejection = CheckSuitsKernels(entry);
    }
    if (!rejection.ok())
      entry.added.emplace().set_rejection(MessageOf(rejection));
    return OkStatus();
  };
  RETURN_IF_ERROR(ParallelFor(entries.size(), resources_.workers(), prepare));

  v1::AddProgramsResponse response;
  std::optional<int64_t> job_id = job_id_;  // Kept only if this commits.
  RETURN_IF_ERROR(store_.Write([&](Connection& connection) {
    const JobId job = [&] {
      if (!job_id) job_id = StartJob(connection, "ADD");
      return *job_id;
    };
    for (const Entry& entry : entries) {
      const int index = response.programs_size();
      v1::AddedProgram& added = *response.add_programs();
      added = entry.added
                  ? *entry.added
                  : AddProgram(connection, entry.program, entry.analysis, job);
      AddNotes(connection, entry, added);
      added.mutable_warnings()->MergeFrom(entry.analysis.refused_guesses());
      added.set_index(index);
      added.set_path(programs[index].path());
    }
    return OkStatus();
  }));
  job_id_ = job_id;
  return response;
}

StatusOr<v1::AddedProgram> Intake::AddOne(const v1::Program& program,
                                          const std::stop_token& stop) {
  google::protobuf::RepeatedPtrField<v1::Program> programs;
  *programs.Add() = program;
  ASSIGN_OR_RETURN(const v1::AddProgramsResponse response, Add(programs, stop));
  const v1::AddedProgram& added = response.programs(0);
  if (added.rejection().empty()) return added;
  return InvalidArgument("{}", added.rejection());
}

Status Intake::Finish(Status status) {
  return job_id_ ? FinishJob(store_, *job_id_, std::move(status)) : status;
}

}  // namespace clharvest

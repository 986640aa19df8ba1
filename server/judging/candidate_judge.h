// Judging candidates against one reference, on one device at one size.
#pragma once

#include <vector>

#include "server/judging/single_launch.h"

namespace clharvest {

struct CandidateKernel {
  StoredKernel stored;
  v1::LaunchSpec own_launch;
  // If not empty, why none of its program's kernels could be chosen.
  std::string ambiguity;
};

// Judge() is thread-safe.
class CandidateJudge {
 public:
  // `request` has complete settings and its seeds. All must outlive this.
  CandidateJudge(const Launcher& launcher, const v1::CheckRequest& request,
                 const StoredKernel& reference)
      : launcher_(launcher), request_(request), reference_(reference) {}

  // Runs the reference with every seed. Fails unless it is fit to be one.
  StatusOr<v1::ReferenceRun> Prepare(const v1::DynamicParams& size,
                                     const Limits& limits);

  // All of the verdict that does not come from the request or the database.
  StatusOr<v1::JudgedCandidate> Judge(const CandidateKernel& candidate) const;

 private:
  // Repeats the reference's run on wider inputs, and takes that in its place
  // unless they are outside the kernel's domain.
  Status Widen(LaunchRun& run) const;
  Status ChooseOutputs(const v1::LaunchPlan& plan);
  void Compare(const LaunchRun& reference, const LaunchRun& run,
               v1::CandidateVerdict& verdict) const;
  Status Time(const CandidateKernel& candidate,
              v1::CandidateVerdict& verdict) const;
  google::protobuf::RepeatedPtrField<v1::OutputBuffer> Buffers(
      const LaunchRun& run) const;

  const Launcher& launcher_;
  const v1::CheckRequest& request_;
  const StoredKernel& reference_;
  // One for each seed.
  std::vector<LaunchRun> runs_;
  // The positions of the reference's arguments that are compared.
  std::vector<int> compared_;
};

}  // namespace clharvest

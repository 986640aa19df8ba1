#include "server/jobs/unfinished_task.h"

#include <algorithm>

#include "model/launch/launch_size.h"

namespace clharvest {

void UnfinishedTask::Note(const Committed& rows) {
  for (const auto& [row, launches] : rows.results) {
    if (row.result.step() > 0) continue;
    for (ProgramTask& program : task_.programs) {
      const auto kernel = std::ranges::find(
          program.kernels, row.result.static_features_id(), &KernelTask::id);
      if (kernel == program.kernels.end()) continue;
      Note(row.result, *kernel);
      if (kernel->sizes.empty()) program.kernels.erase(kernel);
    }
  }
  auto& candidates = *task_.judging.mutable_candidates();
  for (const v1::JudgedCandidate& judged : rows.verdicts) {
    const auto found = std::find_if(
        candidates.begin(), candidates.end(), [&](const auto& one) {
          return one.verdict().candidate_index() == judged.index();
        });
    if (found == candidates.end()) continue;
    // The candidates are the last programs.
    task_.programs.erase(task_.programs.end() - (candidates.end() - found));
    candidates.erase(found);
  }
}

void UnfinishedTask::Note(const v1::Result& result, KernelTask& kernel) {
  std::erase_if(kernel.sizes, [&](const v1::DynamicParams& size) {
    return !result.has_gsize() || SizeName(size) == result.requested_size();
  });
  const bool skips_larger = task_.settings.skip_after_timeout() &&
                            result.outcome() == v1::DRIVER_TIMEOUT;
  skipped_ += static_cast<int64_t>(
      std::erase_if(kernel.sizes, [&](const v1::DynamicParams& size) {
        return result.broke_device() ||
               (skips_larger && size.global_size() > result.gsize());
      }));
}

}  // namespace clharvest

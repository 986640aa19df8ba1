// Sums up a capture's folder for the user.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/status.h"

namespace clharvest {

struct KernelRanking {
  // The processes that loaded the layer.
  int64_t processes = 0;
  int64_t launches = 0;
  // The launches whose data was kept.
  int64_t snapshots = 0;
  // The kernels by their total time, as lines for a terminal.
  std::string table;
  // See CaptureJournal::Omissions().
  std::vector<std::string> omissions;
};

StatusOr<KernelRanking> RankKernels(const std::filesystem::path& folder,
                                    const Limits& limits);

}  // namespace clharvest

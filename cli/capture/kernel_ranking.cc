#include "cli/capture/kernel_ranking.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/strings.h"
#include "importers/capture/journal.h"
#include "model/device_name.h"

namespace clharvest {
namespace {

constexpr size_t kMostRankedKernels = 30;

struct RankedKernel {
  std::string name;
  std::string device;
  int64_t total_ns = 0;
  int64_t launches = 0;
  int64_t snapshots = 0;
};

// By a kernel's program, its name and the device.
using RankedKernels =
    std::map<std::tuple<std::string, std::string, std::string>, RankedKernel>;

void AddToRanking(const CaptureJournal& journal, RankedKernels& kernels) {
  const auto row_of = [&](int kernel_id, int device_id) -> RankedKernel& {
    const CaptureJournal::Kernel& kernel = journal.kernels.at(kernel_id);
    const std::string device =
        ShortDeviceName(journal.devices.at(device_id).name);
    const std::string program = journal.programs.at(kernel.program)
                                    .value("units", nlohmann::json())
                                    .dump();
    return kernels
        .try_emplace({program, kernel.name, device},
                     RankedKernel{kernel.name, device})
        .first->second;
  };
  std::set<int> counted;
  for (const CaptureJournal::Group& group : journal.groups) {
    RankedKernel& row = row_of(group.kernel, group.device);
    row.total_ns += group.total_ns;
    row.launches += group.launches;
    if (counted.insert(group.kernel).second)
      row.snapshots += journal.kernels.at(group.kernel).snapshots;
  }
}

std::string RankingTable(const RankedKernels& kernels) {
  std::vector<RankedKernel> rows;
  double all_ns = 0;
  size_t width = 0;
  for (const auto& [key, row] : kernels) {
    rows.push_back(row);
    all_ns += static_cast<double>(row.total_ns);
    width = std::max(width, row.name.size());
  }
  std::ranges::stable_sort(rows, std::greater(), &RankedKernel::total_ns);
  const auto line = [&](const auto&... cells) {
    return fmt::format("{0:<{6}}  {1:>10}  {2:>6}  {3:>9}  {4:>9}  {5}",
                       cells..., std::max<size_t>(width, 6));
  };
  std::vector lines = {
      line("kernel", "time", "share", "launches", "with data", "device")};
  for (size_t i = 0; i < std::min(rows.size(), kMostRankedKernels); ++i) {
    const RankedKernel& row = rows[i];
    const auto time = static_cast<double>(row.total_ns);
    lines.push_back(
        line(row.name, time == 0 ? "-" : ReadableDuration(time),
             time == 0 ? "-" : fmt::format("{:.1f}%", 100 * time / all_ns),
             row.launches, row.snapshots, row.device));
  }
  if (rows.size() > kMostRankedKernels)
    lines.push_back(
        fmt::format("and {} more", rows.size() - kMostRankedKernels));
  return Join(lines, "\n");
}

}  // namespace

StatusOr<KernelRanking> RankKernels(const std::filesystem::path& folder,
                                    const Limits& limits) {
  KernelRanking ranking;
  RankedKernels kernels;
  for (const std::filesystem::path& path :
       std::filesystem::directory_iterator(folder)) {
    if (path.extension() != ".jsonl") continue;
    ASSIGN_OR_RETURN(ByteStream text, ByteStream::OpenFile(path));
    ASSIGN_OR_RETURN(const CaptureJournal journal,
                     ReadCaptureJournal(text, path, limits));
    ++ranking.processes;
    ranking.snapshots += std::ssize(journal.snapshots);
    for (const CaptureJournal::Group& group : journal.groups)
      ranking.launches += group.launches;
    AddToRanking(journal, kernels);
    for (std::string& line : journal.Omissions())
      ranking.omissions.push_back(std::move(line));
    if (journal.id.empty())
      ranking.omissions.push_back(path.filename().string() +
                                  " is empty; the disk may be full");
  }
  ranking.table = RankingTable(kernels);
  return ranking;
}

}  // namespace clharvest

#include "server/jobs/automatic_sizes.h"

#include <algorithm>
#include <set>

#include "driver/judging/size_search.h"
#include "model/launch/launch_size.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// Enough for a median that is within the search's margin.
constexpr int64_t kRunsInASearch = 9;
// A launch also makes output runs and warms up, and `auto` takes at least 10.
constexpr int64_t kOtherRuns = 10;

bool IsPlanFor(const v1::DynamicParams& size,
               const std::pair<const std::string, worker::Planned>& entry) {
  return entry.first == PlanKey(SizeName(size), entry.second.plan().dialect());
}

// Returns 0 if the kernel has no plan for it.
int64_t StoredSize(const KernelTask& kernel, const v1::DynamicParams& size) {
  for (const auto& entry : kernel.plans) {
    if (IsPlanFor(size, entry))
      return ShapeVolume(entry.second.plan().global_shape());
  }
  return 0;
}

// The searches of all of a task's kernels for one automatic size. They go in
// step, so that each round is one task for each device.
class Searches {
 public:
  Searches(Job& job, Task& task, const v1::DynamicParams& asked)
      : job_(job), task_(task), asked_(asked) {}

  Status Run() {
    const v1::DriveSettings& settings = task_.settings;
    const SizeSearch start(
        asked_.local_size(),
        1e9 * settings.timeout_seconds() / 2 /
            static_cast<double>(settings.runs() + kOtherRuns));
    ForEachOpenSize([&](const KernelTask& kernel, v1::DynamicParams& size) {
      size.set_global_size(StoredSize(kernel, size));
      if (size.global_size() == 0) searches_.emplace(kernel.id, start);
    });
    // A kernel that is to borrow its plan can do nothing without one.
    while (!settings.has_plans_of_build_options()) {
      const Task round = NextRound();
      if (round.programs.empty()) break;
      RETURN_IF_ERROR(RunRound(round));
    }
    ForEachOpenSize([&](const KernelTask& kernel, v1::DynamicParams& size) {
      size.set_global_size(searches_.at(kernel.id).size());
    });
    for (ProgramTask& program : task_.programs) {
      std::erase_if(program.kernels, [&](const KernelTask& kernel) {
        return given_up_.contains(kernel.id);
      });
    }
    return OkStatus();
  }

 private:
  template <typename Visit>
  void ForEachOpenSize(Visit visit) {
    for (ProgramTask& program : task_.programs) {
      for (KernelTask& kernel : program.kernels) {
        for (v1::DynamicParams& size : kernel.sizes) {
          if (size.global_size() == 0 && SizeName(size) == SizeName(asked_))
            visit(kernel, size);
        }
      }
    }
  }

  Task NextRound() const {
    Task round{{}, task_.settings, worker::MEASURE};
    round.settings.clear_auto_runs();
    round.settings.set_runs(kRunsInASearch);
    // A reference need not be sensitive to its input.
    if (task_.purpose == worker::JUDGE) round.settings.set_time_all(true);
    for (ProgramTask program : task_.programs) {
      std::erase_if(program.kernels, [&](const KernelTask& kernel) {
        return !searches_.contains(kernel.id) ||
               given_up_.contains(kernel.id) ||
               searches_.at(kernel.id).is_over();
      });
      for (KernelTask& kernel : program.kernels) {
        kernel.sizes = {asked_};
        kernel.sizes[0].set_global_size(searches_.at(kernel.id).size());
        kernel.attempts.try_emplace(SizeName(asked_), 1);
      }
      if (!program.kernels.empty())
        round.programs.push_back(std::move(program));
    }
    return round;
  }

  Status RunRound(const Task& round) {
    const std::vector<SelectedDevice>& devices = job_.setup().devices;
    std::map<int64_t, std::vector<std::optional<worker::Measured>>> seen;
    for (const ProgramTask& program : round.programs) {
      for (const KernelTask& kernel : program.kernels)
        seen[kernel.id].resize(devices.size());
    }
    const auto note_breakers = [&](const Committed& rows) {
      for (const auto& [row, launches] : rows.results)
        given_up_.insert(row.result.static_features_id());
    };
    for (size_t i = 0; i < devices.size(); ++i) {
      ASSIGN_OR_RETURN(const std::optional<TaskReport> report,
                       job_.Execute(devices[i], round, note_breakers));
      for (const worker::Measured& measured :
           (report ? *report : TaskReport::default_instance()).measured()) {
        if (seen.contains(measured.kernel_id()))
          seen[measured.kernel_id()][i] = measured;
      }
      // A launch that was never made says nothing of its size, which would be
      // stored for good.
      for (const auto& [id, by_device] : seen) {
        if (!by_device[i] && (!report || !report->left_pending().empty()))
          given_up_.insert(id);
      }
    }
    for (const auto& [id, by_device] : seen) searches_.at(id).Learn(by_device);
    return OkStatus();
  }

  Job& job_;
  Task& task_;
  const v1::DynamicParams& asked_;
  // Both are by the kernel's id.
  std::map<int64_t, SizeSearch> searches_;
  std::set<int64_t> given_up_;
};

}  // namespace

Status ResolveAutomaticSizes(Job& job, Task& task) {
  for (const v1::DynamicParams& asked : task.settings.dynamic_params()) {
    if (!asked.automatic()) continue;
    if (IsComposite(task.settings.launch()))
      return InvalidArgument(
          "a launch with steps or named buffers takes no automatic size");
    RETURN_IF_ERROR(Searches(job, task, asked).Run());
  }
  for (ProgramTask& program : task.programs)
    std::ranges::for_each(program.kernels, DropPlansOfOtherSizes);
  return OkStatus();
}

void DropPlansOfOtherSizes(KernelTask& kernel) {
  for (const v1::DynamicParams& size : kernel.sizes) {
    std::erase_if(kernel.plans, [&](const auto& entry) {
      return size.automatic() && IsPlanFor(size, entry) &&
             ShapeVolume(entry.second.plan().global_shape()) !=
                 size.global_size();
    });
  }
}

}  // namespace clharvest

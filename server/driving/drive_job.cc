#include "server/driving/drive_job.h"

#include <algorithm>

#include "db/kernels/kernel_selection.h"
#include "db/kernels/kernels.h"
#include "db/results/stored_plans.h"
#include "driver/planner/planner.h"
#include "model/launch/hints.h"
#include "model/launch/scalar_type.h"
#include "server/driving/batch_run.h"
#include "server/driving/work_survey.h"

namespace clharvest {
namespace {

// Enough to share the cost of a build. More slow PoCL's code generation.
constexpr int64_t kLargestBatch = 24;

std::set<int> UnmatchedHints(Connection& connection, const KernelSet& kernels,
                             const Hints& hints) {
  std::set<int> unmatched;
  for (int place = 0; place < hints.size(); ++place) unmatched.insert(place);
  for (std::optional<int64_t> id = kernels.After(0); id && !unmatched.empty();
       id = kernels.After(*id)) {
    const v1::Kernel kernel =
        LoadKernel(connection, *id).value_or(v1::Kernel());
    for (const v1::Argument& argument : kernel.signature().arguments()) {
      for (const v1::Field& field : FieldsOf(argument))
        unmatched.erase(FindHint(hints, argument, field).value_or(-1));
    }
  }
  return unmatched;
}

// How far some devices have come through the job's kernels.
struct Cursor {
  std::span<const DeviceWork> devices;
  int64_t unvisited = 0;
  int64_t last_visited = 0;
};

class DriveJob : public Job {
 public:
  DriveJob(Resources& resources, Store& store, JobSetup job_setup,
           v1::DriveRequest request)
      : Job(resources, store, std::move(job_setup)),
        request_(std::move(request)) {
    *request_.mutable_settings() = setup().settings;
  }

 private:
  JobRequest Request() const override { return request_; }

  StatusOr<int64_t> FindWork(Connection& connection, int64_t resumed,
                             v1::JobStarted& started) override {
    v1::DriveSettings settings = setup().settings;
    ASSIGN_OR_RETURN(
        KernelSet selected,
        SelectKernels(connection, request_.selection(), settings.seed()));
    if (settings.has_launch()) {
      ASSIGN_OR_RETURN(selected, KernelsForLaunch(connection, selected,
                                                  *settings.mutable_launch()));
    }
    for (const SelectedDevice& device : setup().devices)
      devices_.emplace_back(device, settings, resources().limits(), resumed);
    const auto survey = SurveyWork(connection, selected, devices_);
    if (survey.all_launches == 0 && !RunsWithoutOwnLaunch(settings))
      return NotFound(
          "no selected kernel has a captured launch; see `clharvest capture`");
    started.set_kernels(selected.size());
    for (const int place :
         UnmatchedHints(connection, selected, settings.hints()))
      started.add_warnings(fmt::format(
          "the hints' {} matches no argument of the selected kernels",
          HintName(settings.hints(), place)));
    if (request_.dry_run())
      started.set_older_plans(
          CountOlderPlans(connection, selected, kPlannerVersion));
    started.set_pending_launches(survey.pending_launches);
    started.set_stored_launches(survey.all_launches - survey.pending_launches -
                                survey.skipped_launches);
    tally().AddSkipped(survey.skipped_launches);
    to_visit_ = IncludesStored() ? selected : survey.kernels;
    return survey.kernels.size();
  }

  Status Work() override {
    std::vector<Cursor> cursors;
    // An automatic size is found once, so the devices must take a kernel in
    // turn.
    const auto& sizes = setup().settings.dynamic_params();
    if (resources().fleet() == nullptr ||
        std::any_of(sizes.begin(), sizes.end(),
                    std::mem_fn(&v1::DynamicParams::automatic))) {
      cursors.push_back({devices_, to_visit_.size()});
    } else {
      for (const DeviceWork& work : devices_)
        cursors.push_back({{&work, 1}, to_visit_.size()});
    }
    std::vector<Batches> sources;
    sources.reserve(cursors.size());
    for (Cursor& cursor : cursors) {
      sources.push_back(
          {&cursor.devices.front().selected(), [&] { return IsOver(cursor); },
           [&](int64_t workers) { return NextBatch(cursor, workers); }});
    }
    return RunBatches(sources);
  }

  bool IncludesStored() const {
    return request_.include_stored() && !request_.detach();
  }

  bool IsOver(const Cursor& cursor) const {
    return cursor.unvisited == 0 ||
           std::ranges::all_of(cursor.devices, [&](const DeviceWork& work) {
             return IsUnhealthy(work.device());
           });
  }

  StatusOr<Step> NextBatch(Cursor& cursor, int64_t workers) {
    // Batches shrink at the end so that the workers finish together, and in a
    // sweep so that other jobs get their turn.
    const int64_t most =
        std::min((cursor.unvisited + workers - 1) / workers,
                 setup().settings.dynamic_params_size() > 4 ? kLargestBatch / 4
                                                            : kLargestBatch);
    Batch batch;
    RETURN_IF_ERROR(store().Read([&](Connection& connection) {
      while (const std::optional<int64_t> kernel =
                 to_visit_.After(cursor.last_visited)) {
        if (const std::optional<int64_t> program =
                ProgramOf(connection, *kernel)) {
          if (std::ssize(batch) >= most && !batch.contains(*program)) break;
          batch[*program].insert(*kernel);
        }
        cursor.last_visited = *kernel;
        --cursor.unvisited;
      }
      return OkStatus();
    }));
    return Step([this, devices = cursor.devices, batch] {
      return RunBatch(*this, devices, batch,
                      {IncludesStored(), request_.include_activity()});
    });
  }

  v1::DriveRequest request_;
  std::vector<DeviceWork> devices_;
  KernelSet to_visit_;
};

}  // namespace

std::shared_ptr<Job> MakeDriveJob(Resources& resources, Store& store,
                                  JobSetup setup, v1::DriveRequest request) {
  return std::make_shared<DriveJob>(resources, store, std::move(setup),
                                    std::move(request));
}

}  // namespace clharvest

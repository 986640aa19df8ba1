#include "server/tuning/tune_job.h"

#include <algorithm>
#include <set>

#include "model/tuning/ranking.h"
#include "server/judging/check_round.h"

namespace clharvest {
namespace {

// The fewest pairs of runs that give a speed-up an interval.
constexpr int64_t kScreeningRuns = 8;

class TuneJob : public Job {
 public:
  TuneJob(Resources& resources, Store& store, JobSetup job_setup,
          worker::Tunings tunings)
      : Job(resources, store, std::move(job_setup)),
        tunings_(std::move(tunings)) {
    *tunings_.mutable_settings() = setup().settings;
  }

 private:
  JobRequest Request() const override { return tunings_; }

  StatusOr<int64_t> FindWork(Connection& connection, int64_t resumed,
                             v1::JobStarted& started) override {
    CheckRound::Numbering numbering;
    for (const v1::CheckRequest& check : tunings_.checks()) {
      for (const SelectedDevice& device : setup().devices) {
        for (const v1::DynamicParams& size :
             check.settings().dynamic_params()) {
          CheckRound& round =
              rounds_.emplace_back(*this, check, device, size, numbering);
          round.Survey(connection, resumed, started);
          if (round.has_had_final()) {
            started.set_stored_launches(started.stored_launches() + 1);
          } else {
            started.set_pending_launches(started.pending_launches() + 1);
          }
        }
      }
      ++numbering.tuning;
      numbering.first_index += 2 * check.stored_candidates_size();
      numbering.first_variant += check.stored_candidates_size();
    }
    started.set_kernels(tunings_.checks_size());
    return numbering.first_variant;
  }

  Status Work() override {
    for (CheckRound& round : rounds_) {
      RETURN_IF_ERROR(round.SendStored());
      if (!round.has_had_final()) RETURN_IF_ERROR(Tune(round));
      round.End();
    }
    return OkStatus();
  }

  Status Tune(CheckRound& round) {
    const Status begun = round.Begin();
    // One kernel that cannot be run must not hold up a whole origin.
    if (tunings_.checks_size() > 1 && absl::IsFailedPrecondition(begun))
      return round.StoreRefusal(begun);
    RETURN_IF_ERROR(begun);
    RETURN_IF_ERROR(
        round.JudgePending(std::min(kScreeningRuns, setup().settings.runs())));
    ASSIGN_OR_RETURN(const auto screened, round.LoadVerdicts());
    std::map<int, MedianEstimate> speedups;
    // A race is excused if the reference has it too, but may be why a variant
    // is fast.
    const bool has_clean = std::ranges::any_of(screened, [](const auto& entry) {
      return entry.second.verdict() == v1::MATCH && !entry.second.has_race();
    });
    // The reference's own group may be among the usual ones too.
    std::set<std::pair<std::string, std::string>> distinct;
    for (const auto& [place, verdict] : screened) {
      if (verdict.verdict() != v1::MATCH || (has_clean && verdict.has_race()) ||
          !distinct.emplace(verdict.parameters(), verdict.group_shape()).second)
        continue;
      speedups[place] =
          verdict.has_speedup_low()
              ? MedianEstimate{verdict.speedup(), verdict.speedup_low(),
                               verdict.speedup_high()}
              : MedianEstimate{verdict.speedup()};
    }
    const std::vector<int> finalists = ChooseFinalists(speedups);
    if (finalists.empty()) return OkStatus();
    // The final was counted as one verdict.
    RETURN_IF_ERROR(store().Write([&](Connection& connection) {
      AddProgress(connection, id(), 0, std::ssize(finalists) - 1);
      return OkStatus();
    }));
    return round.JudgeFinalists(finalists);
  }

  worker::Tunings tunings_;
  std::vector<CheckRound> rounds_;
};

}  // namespace

std::shared_ptr<Job> MakeTuneJob(Resources& resources, Store& store,
                                 JobSetup setup, worker::Tunings tunings) {
  return std::make_shared<TuneJob>(resources, store, std::move(setup),
                                   std::move(tunings));
}

}  // namespace clharvest

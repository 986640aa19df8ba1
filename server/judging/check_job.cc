#include "server/judging/check_job.h"

#include "db/kernels/kernels.h"
#include "server/judging/check_round.h"

namespace clharvest {
namespace {

class CheckJob : public Job {
 public:
  CheckJob(Resources& resources, Store& store, JobSetup job_setup,
           v1::CheckRequest request)
      : Job(resources, store, std::move(job_setup)),
        request_(std::move(request)) {
    *request_.mutable_settings() = setup().settings;
  }

 private:
  JobRequest Request() const override { return request_; }

  StatusOr<int64_t> FindWork(Connection& connection, int64_t resumed,
                             v1::JobStarted& started) override {
    for (int i = 0; i < request_.stored_candidates_size(); ++i) {
      const auto& ids = request_.stored_candidates(i).kernel_ids();
      if (!ids.empty()) started.set_kernels(started.kernels() + 1);
      // A job that is carried on passes over those that have been removed.
      for (const int64_t id : ids) {
        if (resumed == 0 && !LoadKernel(connection, id))
          return NotFound("candidate {} names kernel {}, which is not stored",
                          i, id);
      }
    }
    for (const SelectedDevice& device : setup().devices) {
      for (const v1::DynamicParams& size : setup().settings.dynamic_params()) {
        rounds_
            .emplace_back(*this, request_, device, size,
                          CheckRound::Numbering())
            .Survey(connection, resumed, started);
      }
    }
    return started.kernels();
  }

  Status Work() override {
    for (CheckRound& round : rounds_) {
      if (is_detached() && !round.has_pending()) continue;
      RETURN_IF_ERROR(round.Begin());
      RETURN_IF_ERROR(round.SendStored());
      RETURN_IF_ERROR(round.JudgePending(setup().settings.runs()));
      round.End();
    }
    return OkStatus();
  }

  v1::CheckRequest request_;
  std::vector<CheckRound> rounds_;
};

}  // namespace

std::shared_ptr<Job> MakeCheckJob(Resources& resources, Store& store,
                                  JobSetup setup, v1::CheckRequest request) {
  return std::make_shared<CheckJob>(resources, store, std::move(setup),
                                    std::move(request));
}

}  // namespace clharvest

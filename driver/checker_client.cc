#include "driver/checker_client.h"

#include <algorithm>
#include <cstdlib>

#include "driver/judging/soundness.h"
#include "driver/planner/planner.h"
#include "driver/planner/trials/single_trial.h"

namespace clharvest {
namespace {

constexpr const char* kChecker = "clharvest-checker";
// Bounds what Oclgrind's leaks can grow to.
constexpr int kUsesPerChecker = 2000;

// Empty if it may be tried.
std::string WhyAbsent() {
  const char* chosen = std::getenv("CLHARVEST_OCLGRIND");
  if (chosen != nullptr && *chosen == '\0') {
    return "Oclgrind is left out, since $CLHARVEST_OCLGRIND is empty";
  }
  std::error_code ignored;
  return std::filesystem::exists(WorkerPath(kChecker), ignored)
             ? ""
             : fmt::format("{} is not installed", kChecker);
}

EnvironmentChanges CheckerEnvironment() {
  EnvironmentChanges environment = {{"OCLGRIND_MAX_ERRORS", "0"}};
  // What a user has set for Oclgrind must not change a plan.
  for (const std::string name :
       {"BUILD_OPTIONS", "DATA_RACES", "DUMP_SPIR", "INST_COUNTS",
        "INTERACTIVE", "LOG", "NUM_THREADS", "PLUGINS", "QUICK",
        "UNINITIALIZED"}) {
    environment["OCLGRIND_" + name] = std::nullopt;
  }
  return environment;
}

worker::Planned Guess(const worker::PlanRequest& request,
                      const std::string& reason) {
  return PlanUnchecked(FactsOfSignature(request), request, reason);
}

}  // namespace

bool HasChecker() { return WhyAbsent().empty(); }

CheckerClient::~CheckerClient() {
  if (worker_ != nullptr && worker_->process->alive() &&
      worker_->uses < kUsesPerChecker) {
    idle_.Return(std::move(worker_));
  }
}

void CheckerClient::Prepare() {
  // The first request tries again, and reports a failure.
  if (HasChecker()) EnsureWorker().IgnoreError();
}

StatusOr<worker::Planned> CheckerClient::Plan(
    const worker::PlanRequest& request,
    const std::optional<worker::Planned>& unchecked,
    const std::stop_token& stop) {
  const auto without_checker = [&](const std::string& reason) {
    return unchecked ? *unchecked : Guess(request, reason);
  };
  if (const std::string why = WhyAbsent(); !why.empty())
    return without_checker(why);
  worker::CheckerRequest message;
  *message.mutable_plan() = request;
  if (unchecked) *message.mutable_unchecked() = *unchecked;
  worker::CheckerReply reply;
  ASSIGN_OR_RETURN(const std::string failure, Ask(message, reply, stop));
  if (!failure.empty()) return without_checker(failure);
  const worker::Planned& planned = reply.planned();
  const bool sound =
      !planned.misfit().empty() ||
      (IsSoundPlan(planned.plan()) &&
       planned.plan().arguments_size() == request.signature().arguments_size());
  return sound ? planned : without_checker("the checker sent a malformed plan");
}

StatusOr<worker::Planned> CheckerClient::CheckStep(
    const worker::PlanRequest& request, const v1::LaunchPlan& step,
    const std::stop_token& stop) {
  if (const std::string why = WhyAbsent(); !why.empty())
    return LeftUnchecked(step, why);
  worker::CheckerRequest message;
  *message.mutable_plan() = request;
  *message.mutable_given() = step;
  worker::CheckerReply reply;
  ASSIGN_OR_RETURN(const std::string failure, Ask(message, reply, stop));
  return failure.empty() ? reply.planned() : LeftUnchecked(step, failure);
}

StatusOr<worker::KernelTraits> CheckerClient::Describe(
    const worker::PlanRequest& request, const v1::LaunchPlan& step,
    const std::stop_token& stop) {
  if (!HasChecker()) return worker::KernelTraits();
  worker::CheckerRequest message;
  *message.mutable_plan() = request;
  *message.mutable_describe() = step;
  worker::CheckerReply reply;
  ASSIGN_OR_RETURN(const std::string failure, Ask(message, reply, stop));
  return failure.empty() && AreSoundTraits(reply.traits(), step)
             ? reply.traits()
             : worker::KernelTraits();
}

StatusOr<worker::TrialReport> CheckerClient::Try(
    const worker::PlanRequest& request, const worker::TrialRequest& trial,
    const std::stop_token& stop) {
  if (const std::string why = WhyAbsent(); !why.empty())
    return SkipTrial({}, trial, why);
  worker::CheckerRequest message;
  *message.mutable_plan() = request;
  *message.mutable_trial() = trial;
  worker::CheckerReply reply;
  ASSIGN_OR_RETURN(const std::string failure, Ask(message, reply, stop));
  if (!failure.empty()) return SkipTrial({}, trial, failure);
  const v1::LaunchPlan& plan = reply.trial().plan();
  if (!IsSoundPlan(plan) ||
      plan.arguments_size() != trial.plan().arguments_size())
    return SkipTrial({}, trial, "the checker sent a malformed plan");
  return std::move(*reply.mutable_trial());
}

StatusOr<worker::SecondOpinion> CheckerClient::Judge(
    const worker::PlanRequest& request, const worker::Planned& planned,
    const worker::Differences& differences, const std::stop_token& stop) {
  const auto is_sound = [&](const worker::DifferingLane& lane) {
    return IsSoundLane(lane, planned.plan());
  };
  if (!HasChecker() || !std::all_of(differences.lanes().begin(),
                                    differences.lanes().end(), is_sound))
    return worker::SecondOpinion();
  worker::CheckerRequest message;
  *message.mutable_plan() = request;
  *message.mutable_disputed() = planned;
  *message.mutable_differences() = differences;
  worker::CheckerReply reply;
  ASSIGN_OR_RETURN(const std::string failure, Ask(message, reply, stop));
  const worker::SecondOpinion& opinion = reply.opinion();
  const bool sound =
      opinion.match() == v1::WITHIN_TOLERANCE ||
      (opinion.match() == v1::DIFFERENT && is_sound(opinion.first()));
  return failure.empty() && sound ? opinion : worker::SecondOpinion();
}

StatusOr<worker::Features> CheckerClient::Count(const std::string& kernel_name,
                                                const v1::LaunchPlan& plan,
                                                const std::stop_token& stop) {
  if (const std::string why = WhyAbsent(); !why.empty()) {
    return FailedPrecondition("launches cannot be counted: {}", why);
  }
  worker::CheckerRequest message;
  *message.mutable_count() = plan;
  worker::PlanRequest& kernel = *message.mutable_plan();
  kernel.set_kernel_name(kernel_name);
  for (const v1::ArgumentPlan& argument : plan.arguments()) {
    *kernel.mutable_signature()->add_arguments() = argument.argument();
    kernel.mutable_launch()->add_arguments()->set_channel_type(
        argument.argument().scalar_type());
  }
  worker::CheckerReply reply;
  ASSIGN_OR_RETURN(const std::string failure, Ask(message, reply, stop));
  if (!failure.empty()) reply.mutable_features()->set_error(failure);
  return reply.features();
}

StatusOr<std::string> CheckerClient::Ask(worker::CheckerRequest message,
                                         worker::CheckerReply& reply,
                                         const std::stop_token& stop) {
  // A plan is for a size, however that was chosen.
  message.mutable_plan()->mutable_size()->clear_automatic();
  while (hung_on_ != message.plan().kernel_name()) {
    RETURN_IF_ERROR(EnsureWorker());
    RETURN_IF_ERROR(SupplyData(message, stop));
    if (!has_program_) *message.mutable_program() = program_;
    has_program_ = true;
    const bool fresh = worker_->uses++ == 0;
    ASSIGN_OR_RETURN(const Fate fate,
                     worker_->process->Call(
                         message, reply, Seconds(limits_.check_seconds), stop));
    if (fate.kind == Fate::kAnswered) return "";
    worker_.reset();
    if (fate.kind == Fate::kTimedOut) {
      hung_on_ = message.plan().kernel_name();
    } else if (fresh) {
      // A used worker may have died of something other than this kernel.
      return "the checker failed: " + fate.detail;
    }
  }
  return MessageOf(
      OverLimit(limits_, &Limits::check_seconds, "checking this launch"));
}

Status CheckerClient::SupplyData(const worker::CheckerRequest& message,
                                 const std::stop_token& stop) {
  // A plan's files are those of the spec that it was made for.
  DataLengths needed = LargeFilesOf(message.plan().launch());
  needed.merge(LargeFilesOf(message.count()));
  needed.merge(LargeFilesOf(message.given()));
  needed.merge(LargeFilesOf(message.trial().plan()));
  return worker_->data.Provide(
      needed, read_data_, [&](worker::DataPiece piece) -> Status {
        worker::CheckerRequest request;
        *request.mutable_data_piece() = std::move(piece);
        worker::CheckerReply reply;
        ASSIGN_OR_RETURN(
            const Fate fate,
            worker_->process->Call(request, reply,
                                   Seconds(limits_.check_seconds), stop));
        return fate.kind == Fate::kAnswered
                   ? OkStatus()
                   : ResourceExhausted(
                         "the checker cannot take the launch's data: {}",
                         fate.detail);
      });
}

Status CheckerClient::EnsureWorker() {
  if (worker_ != nullptr) return OkStatus();
  has_program_ = false;
  worker_ = idle_.Take();
  if (worker_ != nullptr) return OkStatus();
  ASSIGN_OR_RETURN(ScratchFolder scratch, ScratchFolder::Create());
  // Its heap has no bound, since it maps buffers far beyond what it touches.
  ASSIGN_OR_RETURN(auto process, WorkerProcess::Start(
                                     WorkerPath(kChecker), std::move(scratch),
                                     CheckerEnvironment(), {}, limits_));
  worker_ =
      std::make_unique<CheckerProcess>(CheckerProcess{std::move(process)});
  return OkStatus();
}

}  // namespace clharvest

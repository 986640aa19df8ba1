#include "driver/checker_client.h"

#include <cstdlib>

#include "driver/planner/planner.h"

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
  return PlanUnchecked(
      FactsOfSignature(request.signature(), request.launch(), {}), request,
      reason);
}

}  // namespace

CheckerClient::~CheckerClient() {
  if (worker_ != nullptr && worker_->process->alive() &&
      worker_->uses < kUsesPerChecker) {
    idle_.Return(std::move(worker_));
  }
}

StatusOr<worker::Planned> CheckerClient::Plan(
    const worker::PlanRequest& request, const std::stop_token& stop) {
  if (const std::string why = WhyAbsent(); !why.empty())
    return Guess(request, why);
  while (hung_on_ != request.kernel_name()) {
    RETURN_IF_ERROR(EnsureWorker());
    worker::CheckerRequest message;
    if (!has_program_) *message.mutable_program() = program_;
    has_program_ = true;
    *message.mutable_plan() = request;
    const bool fresh = worker_->uses++ == 0;
    worker::Planned planned;
    ASSIGN_OR_RETURN(
        const Fate fate,
        worker_->process->Call(message, planned, Seconds(limits_.check_seconds),
                               stop));
    if (fate.kind == Fate::kAnswered) return planned;
    worker_.reset();
    if (fate.kind == Fate::kTimedOut) {
      hung_on_ = request.kernel_name();
    } else if (fresh) {
      // A used worker may have died of something other than this kernel.
      return Guess(request, "the checker failed: " + fate.detail);
    }
  }
  return Guess(request, MessageOf(OverLimit(limits_, &Limits::check_seconds,
                                            "checking this launch")));
}

Status CheckerClient::EnsureWorker() {
  if (worker_ != nullptr) return OkStatus();
  has_program_ = false;
  worker_ = idle_.Take();
  if (worker_ != nullptr) return OkStatus();
  ASSIGN_OR_RETURN(ScratchFolder scratch, ScratchFolder::Create());
  ASSIGN_OR_RETURN(auto process, WorkerProcess::Start(
                                     WorkerPath(kChecker), std::move(scratch),
                                     CheckerEnvironment(), limits_.log_bytes));
  worker_ =
      std::make_unique<CheckerProcess>(CheckerProcess{std::move(process)});
  return OkStatus();
}

}  // namespace clharvest

#include "driver/tasks/card_launcher.h"

#include "base/threads/pause.h"
#include "model/statistics.h"

namespace clharvest {
namespace {

constexpr int kMostFalseStarts = 3;
constexpr std::chrono::milliseconds kFirstWaitForMemory(100);
constexpr std::chrono::milliseconds kLongestWaitForMemory(2000);

worker::LaunchRequest* TimedLaunchOf(worker::DriverRequest& request) {
  if (request.has_time()) return request.mutable_time();
  return request.has_alternate()
             ? request.mutable_alternate()->mutable_candidate()
             : nullptr;
}

}  // namespace

StatusOr<LaunchAnswer> CardLauncher::Launch(worker::DriverRequest request,
                                            Seconds timeout, bool may_wait) {
  if (worker::LaunchRequest* timed = TimedLaunchOf(request)) {
    timed->mutable_method()->set_timing(in_.settings.timing());
    timed->mutable_method()->set_pinned(in_.settings.pinned());
  }
  // A neighbour that outlasted one launch will likely outlast the next.
  Seconds patience(may_wait && !has_waited_in_vain_ ? in_.limits.device_seconds
                                                    : 0);
  for (auto wait = kFirstWaitForMemory;;
       wait = std::min(2 * wait, kLongestWaitForMemory)) {
    ASSIGN_OR_RETURN(LaunchAnswer answer, TryOnce(request, timeout));
    if (!answer.is_out_of_memory()) return answer;
    if (patience.count() < 0) {
      if (may_wait) has_waited_in_vain_ = true;
      return answer;
    }
    in_.card.EndIdleWorkers();
    if (!Pause(wait, in_.stop)) return Cancelled("the work was cancelled");
    patience -= wait;
  }
}

StatusOr<LaunchAnswer> CardLauncher::TryOnce(
    const worker::DriverRequest& request, Seconds timeout) {
  DeviceWorker& worker = builds_.worker();
  const Seconds for_own_kernels(in_.limits.device_seconds);
  worker::DriverRequest own;
  own.set_prove_device(true);
  ASSIGN_OR_RETURN(Answer before, worker.Ask(own, for_own_kernels, in_.stop));
  std::optional<int64_t> floor = 0;
  if (!before.failure && (request.has_time() || request.has_alternate())) {
    *own.mutable_time_floor() =
        (request.has_time() ? request.time() : request.alternate().candidate())
            .method();
    const std::string key =
        fmt::format("{} {}", int{worker.clock_kind()}, own.SerializeAsString());
    floor = in_.card.Floor(key);
    if (!floor) {
      ASSIGN_OR_RETURN(before, worker.Ask(own, for_own_kernels, in_.stop));
      // The card has just passed its proof, so this is no fault of the user's
      // kernel.
      if (before.failure &&
          before.reply.cause() != worker::DriverReply::OUT_OF_MEMORY)
        return Unavailable("{} cannot time an empty kernel: {}",
                           in_.device.name(), before.failure->detail);
    }
    if (!floor && !before.failure) {
      std::vector<int64_t> times;
      for (const v1::Sample& sample : before.reply.timings().samples())
        times.push_back(sample.kernel_time_ns());
      in_.card.NoteFloor(key, floor.emplace(Summarize(times).median));
    }
  }
  if (before.failure)
    return LaunchAnswer{std::move(before), request.has_time()
                                               ? Reach::kBetweenRuns
                                               : Reach::kNothing};
  false_starts_ = 0;
  RETURN_IF_ERROR(
      worker.SupplyData(request, in_.read_data, for_own_kernels, in_.stop));
  ASSIGN_OR_RETURN(Answer answer, worker.Ask(request, timeout, in_.stop));
  return LaunchAnswer{std::move(answer), Reach::kKernel, floor.value_or(0)};
}

StatusOr<Blame> CardLauncher::Apportion(size_t program, Reach reach,
                                        int own_uses, Ending& failure) {
  const bool reached_kernel = reach == Reach::kKernel;
  if (reach == Reach::kNothing && ++false_starts_ > kMostFalseStarts) {
    return Unavailable("{} keeps failing on a known-good kernel: {}",
                       in_.device.name(), failure.detail);
  }
  bool is_proven =
      reached_kernel && !builds_.worker().MayHaveInherited(failure, own_uses);
  if (reach == Reach::kBetweenRuns && builds_.worker().uses() <= own_uses) {
    is_proven = true;
    failure.detail =
        "after this kernel had run in a fresh worker, a known-good one failed "
        "there: " +
        failure.detail;
  }
  builds_.worker().Retire();
  const Status confirmed = reached_kernel
                               ? builds_.ConfirmBlame(program, failure)
                               : builds_.EnsureWorker();
  // Left pending, this launch would break the card again at each resume. A card
  // that is dying may well give a wrong output, but that breaks no card.
  if (absl::IsUnavailable(confirmed) && reached_kernel &&
      failure.outcome != v1::WRONG_OUTPUT) {
    failure.detail +=
        "\nThe device worked just before this launch, and not after it.";
    return Blame::kBrokeDevice;
  }
  RETURN_IF_ERROR(confirmed);
  return is_proven ? Blame::kKernel : Blame::kUnproven;
}

}  // namespace clharvest

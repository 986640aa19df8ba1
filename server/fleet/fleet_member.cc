#include "server/fleet/fleet_member.h"

#include <algorithm>
#include <thread>

#include "base/threads/background.h"
#include "base/threads/pause.h"
#include "base/threads/turnstile.h"
#include "model/launch/check_data.h"
#include "model/launch/launch_data.h"
#include "server/fleet/fleet_data.h"
#include "server/fleet/fleet_messages.h"
#include "server/fleet/fleet_version.h"
#include "server/jobs/task_steps.h"

namespace clharvest {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kPresenceInterval(1000);
constexpr milliseconds kMemberRetryPause(500);
// A device that fails rests for twice this, and twice as long after each
// further failure, so that healthy machines get the tasks.
constexpr milliseconds kPauseAfterFailure(1000);
constexpr int kMostDoublings = 5;
// Then a task that fails is given up, and its job is told why.
constexpr uint64_t kMostFailures = 3;
// A task that takes down every machine that gets it is given up unseen.
constexpr uint64_t kMostDeliveries = 20;

class FleetMember {
 public:
  explicit FleetMember(const MemberOptions& options)
      : options_(options),
        broker_(options.broker),
        waits_([this](const std::string& notice) { Log(notice); }),
        machine_(options.limits, waits_.Poster()),
        front_end_(options.limits, machine_),
        driver_(options.limits, machine_,
                std::bind_front(&FrontEnd::Inclusions, &front_end_),
                std::bind_front(&FrontEnd::AnalyzeForDevice, &front_end_)),
        places_(options.workers) {}

  Status Run(const std::stop_token& stop) {
    ASSIGN_OR_RETURN(const DeviceCatalog catalog, driver_.Devices(stop));
    for (const std::string& warning : catalog.warnings)
      Log("warning: " + warning);
    ASSIGN_OR_RETURN(const std::vector<SelectedDevice> selected,
                     SelectDevices(catalog.devices, options_.devices));
    for (const SelectedDevice& entry : selected) {
      Target& target = targets_.emplace_back(catalog.TargetOf(entry));
      if (!options_.hostname.empty())
        target.device.set_hostname(options_.hostname);
    }
    const Status first = Announce(stop);
    if (absl::IsInvalidArgument(first)) return first;

    Background takers;
    for (const Target& target : targets_) {
      Log(fmt::format("Offering {} as {}", target.device.name(),
                      target.device.hostname()));
      for (int i = 0; i < 2 * options_.workers; ++i) {
        takers.Start([&, queue = TaskQueue({target.device, i % 2 == 1})](
                         const std::stop_token& abandon) {
          do {
            Take(queue, target, stop, abandon).IgnoreError();
          } while (Pause(kMemberRetryPause, stop));
        });
      }
    }
    Status last;
    do {
      const Status announced = Announce(stop);
      if (announced != std::exchange(last, announced) &&
          !stop.stop_requested()) {
        Log(announced.ok()
                ? "The broker is reached."
                : "warning: " + MessageOf(announced) + "; trying on");
      }
    } while (Pause(kPresenceInterval, stop));
    takers.WaitUntil(std::chrono::system_clock::now() +
                     std::chrono::seconds(std::min<int64_t>(
                         options_.limits.drain_seconds, INT32_MAX)));
    return OkStatus();
  }

 private:
  struct Health {
    std::string problem;
    int failures = 0;
    std::chrono::steady_clock::time_point rests_until;
  };

  void NoteHealth(const Target& target, const Status& status) {
    const std::scoped_lock lock(mutex_);
    Health& health = health_[target.device.name()];
    const int failures = std::min(health.failures + 1, kMostDoublings);
    health = status.ok() ? Health()
                         : Health{MessageOf(status), failures,
                                  std::chrono::steady_clock::now() +
                                      kPauseAfterFailure * (1 << failures)};
  }

  bool IsResting(const Target& target) {
    const std::scoped_lock lock(mutex_);
    return std::chrono::steady_clock::now() <
           health_[target.device.name()].rests_until;
  }

  void Log(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    options_.log(line);
  }

  Status Announce(const std::stop_token& stop) {
    worker::Presence presence;
    presence.set_capacity(options_.workers);
    presence.set_has_checker(HasChecker());
    presence.set_clharvest_version(FleetVersion());
    {
      const std::scoped_lock lock(mutex_);
      for (const Target& target : targets_) {
        v1::Device& device = *presence.add_devices() = target.device;
        device.set_problem(health_[device.name()].problem);
      }
    }
    return stop.stop_requested()
               ? OkStatus()
               : broker_.Announce(kPresenceSubject,
                                  presence.SerializeAsString());
  }

  // The queue is there once the server has heard of the device.
  Status Take(const Queue& queue, const Target& target,
              const std::stop_token& stop, const std::stop_token& abandon) {
    ASSIGN_OR_RETURN(Subscription subscription, broker_.Bind(queue));
    while (!stop.stop_requested()) {
      if (IsResting(target)) {
        Pause(kMemberRetryPause, stop);
        continue;
      }
      // A machine that is busy leaves the next task to others.
      RETURN_IF_ERROR(places_.Enter(stop).status());
      ASSIGN_OR_RETURN(const std::optional<Delivery> delivery,
                       subscription.Next());
      if (!delivery || Handle(*delivery, target, abandon)) continue;
      // By then the other fetches of this machine have ended.
      delivery->GiveBack(kPauseAfterFailure);
    }
    return OkStatus();
  }

  // Returns whether the task is done with.
  bool Handle(const Delivery& delivery, const Target& target,
              const std::stop_token& abandon) {
    worker::FleetTask message;
    if (!message.ParseFromString(std::string(delivery.data()))) {
      // Without its stamp it cannot be answered. The server sends it again.
      Log("warning: dropped a message that is no task");
      delivery.Acknowledge();
      return true;
    }
    const milliseconds lease(
        1000 * std::clamp<int64_t>(message.lease_seconds(), 1, 86400));
    std::jthread keeper([&](const std::stop_token& done) {
      while (Pause(lease / 5, done)) delivery.ExtendLease();
    });
    const StatusOr<TaskReport> report =
        delivery.times_delivered() > kMostDeliveries
            ? Unavailable("no machine has finished the task in {} tries",
                          kMostDeliveries)
            : Do(message, target, abandon);
    if (absl::IsCancelled(report.status())) return false;
    // A plan says nothing of the device.
    if (message.purpose() != worker::PLAN) NoteHealth(target, report.status());
    worker::FleetAnswer answer;
    worker::FleetAnswer::End& end = *answer.mutable_end();
    if (report.ok()) {
      *end.mutable_report() = *report;
    } else {
      Log("warning: a task failed: " + MessageOf(report.status()));
      if (delivery.times_delivered() < kMostFailures) return false;
      end.set_failure(target.device.hostname() + ": " +
                      MessageOf(report.status()));
    }
    Status sent = Send(answer, message.stamp(), abandon);
    if (absl::IsResourceExhausted(sent)) {
      // The buffers that were asked for do not fit in a message.
      *end.mutable_report() = Refusal(sent);
      sent = Send(answer, message.stamp(), abandon);
    }
    if (!sent.ok()) return false;
    keeper = {};
    delivery.Acknowledge();
    return true;
  }

  StatusOr<TaskReport> Do(const worker::FleetTask& message,
                          const Target& target,
                          const std::stop_token& abandon) {
    ASSIGN_OR_RETURN(Task task, FromMessage(message, options_.limits));
    task.read_data = PiecesFromServer(broker_, abandon);
    ASSIGN_OR_RETURN(const auto place, places_.Enter(abandon));
    const auto publish = [&](Findings findings) {
      if (findings.activity) return OkStatus();
      worker::FleetAnswer answer;
      for (Finding& finding : findings.results)
        *answer.add_findings() = ToMessage(std::move(finding));
      for (v1::JudgedCandidate& judged : findings.verdicts) {
        DropDataContent(*judged.mutable_verdict());
        *answer.add_verdicts() = std::move(judged);
      }
      return Send(std::move(answer), message.stamp(), abandon);
    };
    return RunTaskHere(front_end_, driver_, target, std::move(task), publish,
                       abandon);
  }

  // Until the broker has stored it.
  Status Send(worker::FleetAnswer answer, const worker::TaskStamp& stamp,
              const std::stop_token& abandon) {
    *answer.mutable_stamp() = stamp;
    answer.set_clharvest_version(FleetVersion());
    answer.set_hostname(targets_.front().device.hostname());
    Status sent;
    while (absl::IsUnavailable(
        sent = broker_.Enqueue(AnswerQueue(), answer.SerializeAsString())
                   .status())) {
      if (!Pause(kMemberRetryPause, abandon))
        return Cancelled("the worker is stopping");
    }
    if (sent.ok() || answer.findings_size() < 2) return sent;
    for (const worker::FleetAnswer::Finding& finding : answer.findings()) {
      worker::FleetAnswer single;
      *single.add_findings() = finding;
      RETURN_IF_ERROR(Send(std::move(single), stamp, abandon));
    }
    return OkStatus();
  }

  const MemberOptions& options_;
  Broker broker_;
  NoticeBoard waits_;
  Machine machine_;
  FrontEnd front_end_;
  Driver driver_;
  Turnstile places_;
  std::vector<Target> targets_;
  std::mutex mutex_;  // Guards the log, and the member below.
  std::map<std::string, Health> health_;
};

}  // namespace

Status RunFleetMember(const MemberOptions& options,
                      const std::stop_token& stop) {
  return FleetMember(options).Run(stop);
}

}  // namespace clharvest

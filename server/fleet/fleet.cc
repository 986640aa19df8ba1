#include "server/fleet/fleet.h"

#include <algorithm>
#include <random>
#include <set>

#include "base/threads/pause.h"
#include "db/jobs/resumable_jobs.h"
#include "server/fleet/fleet_data.h"
#include "server/fleet/fleet_messages.h"

namespace clharvest {
namespace {

constexpr std::chrono::milliseconds kRetryPause(500);

constexpr int kMostRounds = 5;

std::string NewTaskId() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}", source(), source(), source());
}

// Returns two tasks that do the work of one, unless it cannot be split.
std::optional<std::pair<Task, Task>> Halves(const Task& task) {
  // Both halves need the reference.
  const int shared = task.purpose == worker::JUDGE ? 1 : 0;
  const int count = static_cast<int>(task.programs.size()) - shared;
  if (count < 2 || HasSequence(task)) return std::nullopt;
  const auto without = [&](int from, int to) {
    Task half = task;
    half.programs.erase(half.programs.begin() + shared + from,
                        half.programs.begin() + shared + to);
    if (shared == 1)
      half.judging.mutable_candidates()->DeleteSubrange(from, to - from);
    return half;
  };
  return std::pair(without(count / 2, count), without(0, count / 2));
}

StatusOr<TaskReport> ReportOf(const worker::FleetAnswer::End& end) {
  if (!end.failure().empty()) return Unavailable("{}", end.failure());
  return end.report();
}

}  // namespace

StatusOr<std::unique_ptr<Fleet>> Fleet::Start(const BrokerOptions& options,
                                              const Limits& limits,
                                              Store& store) {
  std::unique_ptr<Fleet> fleet(new Fleet(options, limits, store));
  const Status prepared = fleet->Prepare();
  if (absl::IsInvalidArgument(prepared)) return prepared;
  fleet->problem_ = MessageOf(prepared);
  for (const auto session :
       {&Fleet::HearMachines, &Fleet::Collect, &Fleet::ServeData}) {
    fleet->threads_.emplace_back(
        [self = fleet.get(), session](const std::stop_token& stop) {
          self->Persist(stop, session);
        });
  }
  return fleet;
}

Fleet::Fleet(const BrokerOptions& options, const Limits& limits, Store& store)
    : broker_(options),
      lease_(std::clamp<int64_t>(limits.lease_seconds, 1, 86400)),
      allowed_build_options_(limits.allowed.build_options),
      store_(store),
      roster_(store) {}

StatusOr<DeviceCatalog> Fleet::Devices() {
  DeviceCatalog catalog;
  ASSIGN_OR_RETURN(catalog.devices, roster_.Devices());
  const Status reached = broker_.MaxPayloadBytes().status();
  const std::scoped_lock lock(mutex_);
  if (!reached.ok() || !problem_.empty())
    catalog.warnings.push_back(reached.ok() ? problem_ : MessageOf(reached));
  return catalog;
}

void Fleet::Leave::operator()(Fleet* fleet) const {
  const std::scoped_lock lock(fleet->mutex_);
  --fleet->in_flight_[queue];
  fleet->room_.notify_all();
}

Fleet::Place Fleet::Admit(const SelectedDevice& device,
                          const std::function<bool()>& give_up) {
  const std::string queue = TaskQueue(device).name;
  while (!give_up()) {
    const int64_t capacity = roster_.Capacity(device);
    std::unique_lock lock(mutex_);
    // A few more than the capacity, so that no machine waits for the server.
    if (in_flight_[queue] <= capacity + capacity / 4) {
      ++in_flight_[queue];
      return Place(this, Leave{queue});
    }
    room_.wait_for(lock, kRetryPause);
  }
  return nullptr;
}

StatusOr<TaskReport> Fleet::Run(const SelectedDevice& device, const Task& task,
                                int64_t job_id, const CommittedSink& sink,
                                const std::stop_token& stop) {
  worker::FleetTask message = ToMessage(task);
  message.set_lease_seconds(lease_.count());
  message.mutable_allowed_build_options()->Add(allowed_build_options_.begin(),
                                               allowed_build_options_.end());
  worker::TaskStamp& stamp = *message.mutable_stamp();
  stamp.set_task_id(NewTaskId());
  stamp.set_job_id(job_id);
  stamp.set_for_one_host(device.on_this_host);
  RETURN_IF_ERROR(store_.Read([&](Connection& connection) {
    stamp.set_job_uid(JobUid(connection, job_id));
    return OkStatus();
  }));
  std::unique_lock lock(mutex_);
  Inbox& inbox = inboxes_[stamp.task_id()];
  lock.unlock();
  StatusOr<TaskReport> report =
      Await(TaskQueue(device), message.SerializeAsString(), inbox, sink, stop);
  // One broken machine must not end the job for those that work.
  for (int round = 1;
       round < kMostRounds && absl::IsUnavailable(report.status()) &&
       roster_.Capacity(device, true) > 0;
       ++round) {
    report = Await(TaskQueue(device), message.SerializeAsString(), inbox, sink,
                   stop);
  }
  lock.lock();
  inboxes_.erase(stamp.task_id());
  lock.unlock();
  if (absl::IsResourceExhausted(report.status()) && Halves(task))
    return RunInHalves(device, task, job_id, sink, stop);
  while (report.ok() && report->kernel_names_size() < std::ssize(task.programs))
    report->add_kernel_names();
  return report;
}

StatusOr<TaskReport> Fleet::RunInHalves(const SelectedDevice& device,
                                        const Task& task, int64_t job_id,
                                        const CommittedSink& sink,
                                        const std::stop_token& stop) {
  const auto [first, second] = Halves(task).value();
  ASSIGN_OR_RETURN(TaskReport report, Run(device, first, job_id, sink, stop));
  ASSIGN_OR_RETURN(const TaskReport rest,
                   Run(device, second, job_id, sink, stop));
  const int64_t skipped = report.skipped() + rest.skipped();
  report.MergeFrom(rest);
  report.set_skipped(skipped);
  return report;
}

StatusOr<TaskReport> Fleet::Await(const Queue& queue, const std::string& data,
                                  Inbox& inbox, const CommittedSink& sink,
                                  const std::stop_token& stop) {
  // In the stream, which counts from 1.
  uint64_t number = 0;
  bool missed = false;
  auto looked = std::chrono::steady_clock::now();
  while (!stop.stop_requested()) {
    if (number == 0) {
      const StatusOr<uint64_t> published = Publish(queue, data);
      if (!published.ok() && !absl::IsUnavailable(published.status()))
        return published.status();
      if (published.ok()) number = *published;
    }
    std::unique_lock lock(mutex_);
    inbox.filled.wait_for(lock, stop, kRetryPause,
                          [&] { return inbox.end || !inbox.rows.empty(); });
    const std::vector<Committed> rows = std::exchange(inbox.rows, {});
    const std::optional<StatusOr<TaskReport>> end =
        std::exchange(inbox.end, {});
    lock.unlock();
    if (rows.empty()) sink({});
    for (const Committed& part : rows) sink(part);
    if (end) return *end;
    if (std::chrono::steady_clock::now() - looked < lease_) continue;
    looked = std::chrono::steady_clock::now();
    // A broker can lose its files. One look is not enough, since the task's end
    // may be on its way.
    const bool gone =
        number != 0 && !broker_.Holds(queue, number).value_or(true);
    if (gone && missed) number = 0;
    missed = gone && !missed;
  }
  if (number != 0) broker_.Withdraw(queue, number);
  return Cancelled("the job was cancelled");
}

StatusOr<uint64_t> Fleet::Publish(const Queue& queue, const std::string& data) {
  {
    const std::scoped_lock lock(prepare_mutex_);
    if (!purged_) return Unavailable("the broker has yet to be reached");
  }
  return broker_.Enqueue(queue, data);
}

Status Fleet::Prepare() {
  const std::scoped_lock lock(prepare_mutex_);
  if (!purged_) RETURN_IF_ERROR(broker_.Purge(kTaskStream));
  purged_ = true;
  // A server that was killed has its last answer sent again after this long.
  return broker_.Declare(AnswerQueue(),
                         std::min(lease_, std::chrono::seconds(10)));
}

void Fleet::Persist(const std::stop_token& stop,
                    Status (Fleet::*session)(const std::stop_token&)) {
  do {
    Status status = Prepare();
    if (status.ok()) status = (this->*session)(stop);
    const std::scoped_lock lock(mutex_);
    problem_ = MessageOf(status);
  } while (Pause(kRetryPause, stop));
}

Status Fleet::HearMachines(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Subscription subscription, broker_.Listen(kPresenceSubject));
  std::set<std::string> declared;
  // From time to time all is declared again, for a broker that has lost it.
  const auto end = std::chrono::steady_clock::now() +
                   std::max(lease_, std::chrono::seconds(10));
  while (!stop.stop_requested() && std::chrono::steady_clock::now() < end) {
    ASSIGN_OR_RETURN(const std::optional<Delivery> delivery,
                     subscription.Next());
    worker::Presence presence;
    if (!delivery || !presence.ParseFromString(std::string(delivery->data())))
      continue;
    for (const v1::Device& device : presence.devices()) {
      for (const bool on_this_host : {false, true}) {
        const Queue queue = TaskQueue({device, on_this_host});
        if (declared.insert(queue.name).second)
          RETURN_IF_ERROR(broker_.Declare(queue, lease_));
      }
    }
    RETURN_IF_ERROR(roster_.Note(presence));
  }
  return OkStatus();
}

Status Fleet::Collect(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Subscription subscription, broker_.Bind(AnswerQueue()));
  std::unique_lock lock(mutex_);
  problem_.clear();
  lock.unlock();
  while (!stop.stop_requested()) {
    ASSIGN_OR_RETURN(const std::optional<Delivery> delivery,
                     subscription.Next());
    if (!delivery) continue;
    StatusOr<Receipt> receipt = ReceiveAnswer(store_, delivery->data());
    if (receipt.ok()) delivery->Acknowledge();
    Deliver(std::move(receipt));
  }
  return OkStatus();
}

Status Fleet::ServeData(const std::stop_token& stop) {
  return ServePieces(broker_, store_, stop);
}

void Fleet::Deliver(StatusOr<Receipt> receipt) {
  const std::scoped_lock lock(mutex_);
  // The answers of all tasks wait behind one that is not acknowledged, and one
  // that has no stamp may be any task's.
  if (!receipt.ok() || !receipt->answer.has_stamp()) {
    for (auto& [id, inbox] : inboxes_) {
      inbox.end = absl::AbortedError(
          receipt.ok() ? receipt->refusal : MessageOf(receipt.status()));
      inbox.filled.notify_all();
    }
    return;
  }
  const auto found = inboxes_.find(receipt->answer.stamp().task_id());
  if (found == inboxes_.end()) return;
  Inbox& inbox = found->second;
  inbox.rows.push_back(std::move(receipt->rows));
  if (inbox.refusal.empty()) inbox.refusal = receipt->refusal;
  if (receipt->answer.has_end() && !inbox.end) {
    inbox.end = inbox.refusal.empty()
                    ? ReportOf(receipt->answer.end())
                    : Unavailable("{}", std::exchange(inbox.refusal, ""));
  }
  inbox.filled.notify_all();
}

}  // namespace clharvest

// Shares a machine's cards among tasks, and keeps their workers warm.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "driver/devices/device_worker.h"

namespace clharvest {

// Thread-safe. It must outlive its seats.
class CardPool {
  struct Card;

 public:
  // One task's seat on a card. One thread at a time may use it.
  class Seat {
   public:
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

    const DeviceAddress& address() const { return address_; }
    // It is null until the task starts one, unless a warm one was idle.
    std::unique_ptr<DeviceWorker>& worker() { return worker_; }

    // Replaces the worker with a new one. UNAVAILABLE means that the card does
    // not work. ABORTED means that it has no room beside our other workers, as
    // in exclusive-process mode; from then on the card gets fewer.
    Status StartWorker(const v1::Device& device, const Limits& limits,
                       Machine& machine, const std::stop_token& stop);
    bool has_yielded() const { return has_yielded_; }

    // Frees the device memory of the card's idle workers.
    void EndIdleWorkers();

    // The card's launch floor by the method that `key` names, if it was
    // measured lately.
    std::optional<int64_t> Floor(const std::string& key) const;
    void NoteFloor(const std::string& key, int64_t floor_ns);

    // An empty problem says that the card works.
    void NoteProblem(const std::string& problem);

   private:
    friend class CardPool;
    Seat(CardPool& pool, Card& card, DeviceAddress address);

    // `starts_before` is the card's count from before our last worker ended.
    bool YieldToOtherWorkers(int64_t starts_before);

    CardPool& pool_;
    Card& card_;
    DeviceAddress address_;
    std::unique_ptr<DeviceWorker> worker_;
    int64_t number_;
    bool began_alone_;
    bool has_had_worker_ = false;
    bool has_yielded_ = false;
  };

  // Waits for a seat on the least busy of the target's cards. One that has a
  // problem is taken only if all have, or now and then to see if it is over.
  StatusOr<std::unique_ptr<Seat>> Take(const Target& target,
                                       const std::stop_token& stop);

  // Returns why the card's last task failed, or an empty string.
  std::string ProblemOf(const DeviceAddress& address);
  bool HasHealthyCard(const Target& target);

 private:
  using Clock = std::chrono::steady_clock;

  struct Card {
    // The most tasks at once, each with one worker.
    int64_t seats = INT64_MAX;
    int64_t busy = 0;
    // The workers that have started on it.
    std::atomic<int64_t> starts = 0;
    // The number of its latest seat, among those of all cards.
    int64_t last_seat = 0;
    std::vector<std::unique_ptr<DeviceWorker>> idle;
    std::string problem;
    Clock::time_point failed_at;
    std::map<std::string, std::pair<int64_t, Clock::time_point>> floors;
  };

  // These need the mutex held.
  Card& CardAt(const DeviceAddress& address);
  const DeviceAddress* Choose(const Target& target);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::pair<std::string, int>, Card> cards_;
  int64_t seats_taken_ = 0;
};

}  // namespace clharvest

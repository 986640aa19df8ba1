#include "driver/devices/card_pool.h"

#include <algorithm>

#include "base/threads/pause.h"

namespace clharvest {
namespace {

// Bounds what a runtime's leaks and caches can grow to.
constexpr int kUsesPerWorker = 500;

// A card runs one launch at a time, so its workers' buffers never add up. Their
// contexts do: each takes up to this much, and together they may take what
// launches leave.
constexpr int64_t kContextBytes = int64_t{512} << 20;

// Another process may have the card to itself for a while.
constexpr std::chrono::milliseconds kPauseBeforeOpening(500);

constexpr std::chrono::minutes kRestAfterProblem(5);
constexpr std::chrono::minutes kFloorLife(1);

}  // namespace

CardPool::Seat::Seat(CardPool& pool, Card& card, DeviceAddress address)
    : pool_(pool),
      card_(card),
      address_(std::move(address)),
      number_(card.last_seat = ++pool.seats_taken_),
      began_alone_(card.busy++ == 0) {
  if (card.idle.empty()) return;
  worker_ = std::move(card.idle.back());
  card.idle.pop_back();
  has_had_worker_ = true;
}

CardPool::Seat::~Seat() {
  // A worker ends before its seat is free, since the card may take only one.
  if (worker_ != nullptr &&
      (!worker_->healthy() || worker_->wear() >= kUsesPerWorker))
    worker_.reset();
  const std::scoped_lock lock(pool_.mutex_);
  if (worker_ != nullptr) card_.idle.push_back(std::move(worker_));
  --card_.busy;
  pool_.changed_.notify_all();
}

Status CardPool::Seat::StartWorker(const v1::Device& device,
                                   const Limits& limits, Machine& machine,
                                   const std::stop_token& stop) {
  const int64_t starts_before = card_.starts;
  if (worker_ != nullptr) {
    ASSIGN_OR_RETURN(const auto pass, machine.Share(stop, address_.lock));
    worker_.reset();
  }
  for (Seconds waited{};; waited += kPauseBeforeOpening) {
    auto started = DeviceWorker::Start(device, address_, limits, machine, stop);
    if (!absl::IsAlreadyExists(started.status())) {
      ASSIGN_OR_RETURN(worker_, std::move(started));
      ++card_.starts;
      has_had_worker_ = true;
      return OkStatus();
    }
    if (YieldToOtherWorkers(starts_before))
      return absl::AbortedError(started.status().message());
    if (waited >= Seconds(limits.device_seconds))
      return Unavailable("{}", MessageOf(started.status()));
    if (!Pause(kPauseBeforeOpening, stop))
      return Cancelled("the work was cancelled");
  }
}

bool CardPool::Seat::YieldToOtherWorkers(int64_t starts_before) {
  const std::scoped_lock lock(pool_.mutex_);
  // A card that had room for our last worker has room for the next, unless
  // another has slipped in.
  has_yielded_ = has_had_worker_ ? card_.starts != starts_before
                                 : !began_alone_ || card_.last_seat != number_;
  if (has_yielded_) {
    card_.seats = std::max<int64_t>(std::min(card_.seats, card_.busy) - 1, 1);
  }
  return has_yielded_;
}

void CardPool::Seat::EndIdleWorkers() {
  std::vector<std::unique_ptr<DeviceWorker>> ending;
  const std::scoped_lock lock(pool_.mutex_);
  ending.swap(card_.idle);
}

std::optional<int64_t> CardPool::Seat::Floor(const std::string& key) const {
  const std::scoped_lock lock(pool_.mutex_);
  const auto found = card_.floors.find(key);
  if (found == card_.floors.end() ||
      Clock::now() - found->second.second > kFloorLife)
    return std::nullopt;
  return found->second.first;
}

void CardPool::Seat::NoteFloor(const std::string& key, int64_t floor_ns) {
  const std::scoped_lock lock(pool_.mutex_);
  card_.floors[key] = {floor_ns, Clock::now()};
}

void CardPool::Seat::NoteProblem(const std::string& problem) {
  // They would only find out for themselves, each after a timeout.
  if (!problem.empty()) EndIdleWorkers();
  const std::scoped_lock lock(pool_.mutex_);
  card_.problem = problem;
  card_.failed_at = Clock::now();
}

StatusOr<std::unique_ptr<CardPool::Seat>> CardPool::Take(
    const Target& target, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const int64_t room =
      target.device.global_memory_bytes() - LaunchBudget(target.device);
  for (const DeviceAddress& address : target.cards) {
    int64_t& seats = CardAt(address).seats;
    if (!address.lock.empty())
      seats = std::clamp<int64_t>(room / kContextBytes, 1, seats);
  }
  const DeviceAddress* chosen = nullptr;
  const auto is_free = [&] { return (chosen = Choose(target)) != nullptr; };
  if (!changed_.wait(lock, stop, is_free))
    return Cancelled("the work was cancelled");
  return std::unique_ptr<Seat>(new Seat(*this, CardAt(*chosen), *chosen));
}

std::string CardPool::ProblemOf(const DeviceAddress& address) {
  const std::scoped_lock lock(mutex_);
  return CardAt(address).problem;
}

bool CardPool::HasHealthyCard(const Target& target) {
  return std::ranges::any_of(target.cards, [&](const DeviceAddress& address) {
    return ProblemOf(address).empty();
  });
}

CardPool::Card& CardPool::CardAt(const DeviceAddress& address) {
  return cards_[{address.library, address.position}];
}

const DeviceAddress* CardPool::Choose(const Target& target) {
  const bool all_failed =
      std::ranges::none_of(target.cards, [&](const DeviceAddress& address) {
        return CardAt(address).problem.empty();
      });
  const auto rank = [&](const DeviceAddress& address) {
    return std::pair(CardAt(address).busy, CardAt(address).last_seat);
  };
  const DeviceAddress* best = nullptr;
  for (const DeviceAddress& address : target.cards) {
    const Card& card = CardAt(address);
    const bool has_rested =
        card.busy == 0 && Clock::now() - card.failed_at > kRestAfterProblem;
    if (card.busy < card.seats &&
        (card.problem.empty() || all_failed || has_rested) &&
        (best == nullptr || rank(address) < rank(*best)))
      best = &address;
  }
  return best;
}

}  // namespace clharvest

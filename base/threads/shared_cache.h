#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace clharvest {

// Keeps immutable values up to a total cost, and drops the least recently used.
// A value lives on for as long as a caller holds it. Thread-safe.
template <typename Value>
class SharedCache {
 public:
  explicit SharedCache(int64_t capacity) : room_(capacity) {}

  // Returns null if there is none.
  std::shared_ptr<const Value> Find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  // Returns the value. If the key is taken, the cache keeps the older one.
  std::shared_ptr<const Value> Add(const std::string& key, Value value,
                                   int64_t cost) {
    auto shared = std::make_shared<const Value>(std::move(value));
    const std::scoped_lock lock(mutex_);
    if (places_.contains(key)) return shared;
    places_[key] = entries_.insert(entries_.begin(), {key, shared, cost});
    for (room_ -= cost; room_ < 0; entries_.pop_back()) {
      room_ += entries_.back().cost;
      places_.erase(entries_.back().key);
    }
    return shared;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const Value> value;
    int64_t cost;
  };

  std::mutex mutex_;
  int64_t room_;
  // The most recently used is first.
  std::list<Entry> entries_;
  std::map<std::string, typename std::list<Entry>::iterator> places_;
};

}  // namespace clharvest

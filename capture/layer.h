// What all parts of the capture layer share.
//
// The layer's hooks run on the application's threads, and in its runtime's
// callbacks. So no lock is held during a call to the runtime, and no exception
// leaves a hook.
#pragma once

#include <CL/cl_icd.h>
#include <pthread.h>

#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

namespace clharvest::capture {

// The functions of the next layer, or of the runtime.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): set once.
inline cl_icd_dispatch next{};

// Returns this process's one object of a type. It is never destroyed, since
// other threads may call OpenCL during the exit. A forked child starts afresh.
template <typename State>
State& PerProcess() {
  static State* state = nullptr;
  [[maybe_unused]] static const bool is_made = [] {
    state = new State;
    return pthread_atfork(nullptr, nullptr, [] { state = new State; }) == 0;
  }();
  return *state;
}

// Says in the journal that something could not be recorded.
void NoteLoss(const char* why) noexcept;

// Does a part of the layer's own work, which must not fail the application's
// call.
template <typename Work>
void Quietly(const Work& work) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    NoteLoss(error.what());
  }
}

// Returns a property of an object, or 0 if the runtime does not give it.
template <typename Value, typename Query, typename Handle>
Value InfoOf(Query query, Handle handle, cl_uint name) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  return query(handle, name, sizeof value, &value, nullptr) == CL_SUCCESS
             ? value
             : Value{};
}

// Does the same for a property that is a std::vector or a std::string.
template <typename List, typename Query, typename Handle>
List ListOf(Query query, Handle handle, cl_uint name) {
  size_t bytes = 0;
  if (query(handle, name, 0, nullptr, &bytes) != CL_SUCCESS) return {};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  List list(bytes / sizeof(typename List::value_type), {});
  return query(handle, name, bytes, list.data(), nullptr) == CL_SUCCESS
             ? list
             : List{};
}

template <typename Query, typename Handle>
std::string TextOf(Query query, Handle handle, cl_uint name) {
  const auto text = ListOf<std::string>(query, handle, name);
  return text.substr(0, text.find('\0'));
}

// What the layer knows of each object of one kind that the application holds.
// Thread-safe.
template <typename Handle, typename Known>
class HandleTable {
 public:
  // For a handle that has just been made, or is null.
  void Add(Handle handle, std::shared_ptr<Known> known) {
    const std::scoped_lock lock(mutex_);
    if (handle != nullptr) entries_[handle] = {std::move(known), 1};
  }

  // Returns null for any other handle, or any other bits.
  std::shared_ptr<Known> Find(Handle handle) {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.find(handle);
    return entry == entries_.end() ? nullptr : entry->second.known;
  }

  // Follows a call that retains or releases a handle.
  void Count(Handle handle, int change) {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.find(handle);
    if (entry == entries_.end()) return;
    entry->second.references += change;
    if (entry->second.references == 0) entries_.erase(entry);
  }

 private:
  struct Entry {
    std::shared_ptr<Known> known;
    int64_t references = 0;
  };

  std::mutex mutex_;
  std::unordered_map<Handle, Entry> entries_;
};

// The hook for a function that retains (1) or releases (-1) the handles of a
// table.
template <typename Table, auto kFunction, int kChange, typename Handle>
cl_int CountReference(Handle handle) {
  PerProcess<Table>().Count(handle, kChange);
  return (next.*kFunction)(handle);
}

// Each of these puts its hooks in the layer's table.
void HookKernels(cl_icd_dispatch& hooks);
void HookLaunches(cl_icd_dispatch& hooks);
void HookMemoryObjects(cl_icd_dispatch& hooks);
void HookPrograms(cl_icd_dispatch& hooks);
void HookQueues(cl_icd_dispatch& hooks);

}  // namespace clharvest::capture

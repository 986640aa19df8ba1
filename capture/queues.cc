#include "capture/queues.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <vector>

#include "capture/folder.h"

namespace clharvest::capture {
namespace {

using QueueProperties = std::vector<cl_queue_properties>;

struct KnownQueue {
  // The end of the journal's lines for its commands.
  std::string device;
  bool is_out_of_order = false;
  bool hides_profiling = false;
  // If it does, the list that the application gave.
  QueueProperties given;
  // Under Outstanding's mutex.
  std::list<PendingCommand> pending;
};

using Queues = HandleTable<cl_command_queue, KnownQueue>;

struct Outstanding {
  std::mutex mutex;
  // The queues that have pending commands.
  std::vector<std::shared_ptr<KnownQueue>> queues;
  // Nodes for their lists, which saves an allocation for each command.
  std::list<PendingCommand> spare;
  bool has_followed = false;
};

struct DeviceNumbers {
  std::mutex mutex;
  std::map<cl_device_id, int> by_handle;
};

// An application that never waits has its commands collected each time that a
// queue has this many more.
constexpr size_t kCommandsBetweenLooks = 128;
// A much longer text would make malloc() sort through all its free blocks.
constexpr size_t kBytesInAWrite = 512;
// In a queue that runs out of order, one look passes over this many that wait.
constexpr int kMostPassedOver = 16;
// A clock that starts below this gives constants, as that of Mesa 22's rusticl
// does.
constexpr cl_ulong kLeastTimestamp = 1000;

std::shared_ptr<KnownQueue> AddQueue(cl_command_queue queue) {
  auto known = std::make_shared<KnownQueue>();
  const auto query = next.clGetCommandQueueInfo;
  known->device =
      R"(,"device":)" + std::to_string(NumberOfDevice(InfoOf<cl_device_id>(
                            query, queue, CL_QUEUE_DEVICE)));
  known->is_out_of_order =
      (InfoOf<cl_command_queue_properties>(query, queue, CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  PerProcess<Queues>().Add(queue, known);
  return known;
}

// `make` makes a queue with these bits added to its properties.
template <typename Make>
cl_command_queue MakeWithProfiling(cl_command_queue_properties asked,
                                   const QueueProperties& given,
                                   const Make& make) {
  cl_command_queue profiled =
      (asked & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0
          ? make(CL_QUEUE_PROFILING_ENABLE)
          : nullptr;
  cl_command_queue queue = profiled == nullptr ? make(0) : profiled;
  if (queue == nullptr) return queue;
  Quietly([&] {
    const auto known = AddQueue(queue);
    known->hides_profiling = profiled != nullptr;
    known->given = given;
  });
  return queue;
}

cl_command_queue CreateQueue(cl_context context, cl_device_id device,
                             cl_command_queue_properties asked, cl_int* error) {
  return MakeWithProfiling(asked, {}, [&](cl_command_queue_properties added) {
    return next.clCreateCommandQueue(context, device, asked | added, error);
  });
}

cl_command_queue CreateQueueWithProperties(cl_context context,
                                           cl_device_id device,
                                           const cl_queue_properties* list,
                                           cl_int* error) {
  QueueProperties given;
  QueueProperties changed = {CL_QUEUE_PROPERTIES, 0};
  for (const cl_queue_properties* pair = list; pair != nullptr && *pair != 0;
       pair += 2) {
    given.insert(given.end(), pair, pair + 2);
    if (*pair == CL_QUEUE_PROPERTIES) {
      changed[1] = pair[1];
    } else {
      changed.insert(changed.end(), pair, pair + 2);
    }
  }
  if (list != nullptr) given.push_back(0);
  changed.push_back(0);
  return MakeWithProfiling(
      changed[1], given, [&](cl_command_queue_properties added) {
        changed[1] |= added;
        return next.clCreateCommandQueueWithProperties(
            context, device, added == 0 ? list : changed.data(), error);
      });
}

cl_int GetQueueInfo(cl_command_queue queue, cl_command_queue_info name,
                    size_t room, void* value, size_t* size) {
  const auto known = PerProcess<Queues>().Find(queue);
  const bool hides = known != nullptr && known->hides_profiling;
  if (hides && name == CL_QUEUE_PROPERTIES_ARRAY) {
    const size_t bytes = known->given.size() * sizeof(cl_queue_properties);
    if (value != nullptr && room < bytes) return CL_INVALID_VALUE;
    if (value != nullptr)
      std::ranges::copy(known->given, static_cast<cl_queue_properties*>(value));
    if (size != nullptr) *size = bytes;
    return CL_SUCCESS;
  }
  const cl_int error =
      next.clGetCommandQueueInfo(queue, name, room, value, size);
  if (hides && name == CL_QUEUE_PROPERTIES && error == CL_SUCCESS &&
      value != nullptr)
    *static_cast<cl_command_queue_properties*>(value) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  return error;
}

cl_int GetProfilingInfo(cl_event event, cl_profiling_info name, size_t room,
                        void* value, size_t* size) {
  const auto known = PerProcess<Queues>().Find(InfoOf<cl_command_queue>(
      next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
  return known != nullptr && known->hides_profiling
             ? CL_PROFILING_INFO_NOT_AVAILABLE
             : next.clGetEventProfilingInfo(event, name, room, value, size);
}

// Returns false if the command has yet to end.
bool AppendIfEnded(const KnownQueue& queue, PendingCommand& command,
                   std::string& lines) {
  if (command.snapshot != nullptr && !command.snapshot->HasEnded())
    return false;
  if (command.event == nullptr) return true;
  const auto status = InfoOf<cl_int>(next.clGetEventInfo, command.event,
                                     CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (status > CL_COMPLETE) return false;
  const auto start = InfoOf<cl_ulong>(
      next.clGetEventProfilingInfo, command.event, CL_PROFILING_COMMAND_START);
  const auto end = InfoOf<cl_ulong>(next.clGetEventProfilingInfo, command.event,
                                    CL_PROFILING_COMMAND_END);
  next.clReleaseEvent(command.event);
  Quietly([&] {
    command.AppendTo(lines);
    lines += queue.device;
    if (status < 0) {
      lines += R"(,"failed":true)";
    } else if (start >= kLeastTimestamp && end >= start) {
      AppendNumber(end - start, lines += R"(,"ns":)");
    }
    lines += "}\n";
    if (command.snapshot == nullptr && lines.size() < kBytesInAWrite) return;
    Journal(lines);
    lines.clear();
    if (command.snapshot != nullptr) command.snapshot->Write(status);
  });
  return true;
}

// Moves what has ended from `commands` to `ended`. What is passed over goes to
// the back.
void CollectFrom(const KnownQueue& queue, std::list<PendingCommand>& commands,
                 std::list<PendingCommand>& ended) {
  std::string lines;
  int passed_over = 0;
  for (size_t left = commands.size(); left > 0 && passed_over < kMostPassedOver;
       --left) {
    if (AppendIfEnded(queue, commands.front(), lines)) {
      commands.front().snapshot.reset();
      ended.splice(ended.end(), commands, commands.begin());
    } else if (queue.is_out_of_order) {
      commands.splice(commands.end(), commands, commands.begin());
      ++passed_over;
    } else {
      break;
    }
  }
  if (!lines.empty()) Quietly([&] { Journal(lines); });
}

void CollectAtExit() {
  CollectEnded();
  auto& outstanding = PerProcess<Outstanding>();
  const std::scoped_lock lock(outstanding.mutex);
  size_t left = 0;
  for (const auto& queue : outstanding.queues) left += queue->pending.size();
  // A forked child that has made no call of its own has no journal.
  if (outstanding.has_followed)
    Quietly([&] { JournalEntry({{"type", "end"}, {"unfinished", left}}); });
}

// The hook for a call after which commands have likely ended.
template <auto kFunction, typename... Given>
cl_int ThenCollect(Given... given) {
  const cl_int error = (next.*kFunction)(given...);
  CollectEnded();
  return error;
}

// An application may wait by asking again and again.
cl_int GetEventInfo(cl_event event, cl_event_info name, size_t room,
                    void* value, size_t* size) {
  const cl_int error = next.clGetEventInfo(event, name, room, value, size);
  if (error == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS &&
      value != nullptr && *static_cast<cl_int*>(value) <= CL_COMPLETE)
    CollectEnded();
  return error;
}

}  // namespace

int NumberOfDevice(cl_device_id device) {
  auto& numbers = PerProcess<DeviceNumbers>();
  {
    const std::scoped_lock lock(numbers.mutex);
    if (numbers.by_handle.contains(device)) return numbers.by_handle.at(device);
  }
  const auto query = next.clGetDeviceInfo;
  auto* const platform =
      InfoOf<cl_platform_id>(query, device, CL_DEVICE_PLATFORM);
  Json entry = {
      {"type", "device"},
      {"id", 0},
      {"device_type", InfoOf<cl_device_type>(query, device, CL_DEVICE_TYPE)},
      {"platform", TextOf(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME)},
      {"platform_version",
       TextOf(next.clGetPlatformInfo, platform, CL_PLATFORM_VERSION)},
      {"name", TextOf(query, device, CL_DEVICE_NAME)},
      {"board", TextOf(query, device, CL_DEVICE_BOARD_NAME_AMD)},
      {"driver_version", TextOf(query, device, CL_DRIVER_VERSION)}};
  const std::scoped_lock lock(numbers.mutex);
  const auto [number, is_new] =
      numbers.by_handle.try_emplace(device, numbers.by_handle.size());
  entry["id"] = number->second;
  if (is_new) JournalEntry(entry);
  return number->second;
}

void Follow(cl_command_queue queue, PendingCommand command) {
  // The runtime has started by now, so this runs before it shuts down.
  [[maybe_unused]] static const int at_exit = std::atexit(CollectAtExit);
  std::shared_ptr<KnownQueue> known = PerProcess<Queues>().Find(queue);
  if (known == nullptr) known = AddQueue(queue);
  auto& outstanding = PerProcess<Outstanding>();
  std::unique_lock lock(outstanding.mutex);
  outstanding.has_followed = true;
  if (outstanding.spare.empty()) outstanding.spare.emplace_back();
  outstanding.spare.front() = std::move(command);
  known->pending.splice(known->pending.end(), outstanding.spare,
                        outstanding.spare.begin());
  if (std::ranges::count(outstanding.queues, known) == 0)
    outstanding.queues.push_back(known);
  if (known->pending.size() % kCommandsBetweenLooks != 0) return;
  lock.unlock();
  CollectEnded();
}

void CollectEnded() {
  Quietly([] {
    auto& outstanding = PerProcess<Outstanding>();
    std::unique_lock lock(outstanding.mutex);
    for (const std::shared_ptr<KnownQueue>& queue :
         std::exchange(outstanding.queues, {})) {
      std::list<PendingCommand> commands;
      commands.swap(queue->pending);
      lock.unlock();
      std::list<PendingCommand> ended;
      CollectFrom(*queue, commands, ended);
      lock.lock();
      if (outstanding.spare.size() < kCommandsBetweenLooks)
        outstanding.spare.splice(outstanding.spare.begin(), ended);
      queue->pending.splice(queue->pending.begin(), commands);
      if (!queue->pending.empty() &&
          std::ranges::count(outstanding.queues, queue) == 0)
        outstanding.queues.push_back(queue);
    }
  });
}

void HookQueues(cl_icd_dispatch& hooks) {
  using Table = cl_icd_dispatch;
  hooks.clCreateCommandQueue = CreateQueue;
  hooks.clCreateCommandQueueWithProperties = CreateQueueWithProperties;
  hooks.clGetCommandQueueInfo = GetQueueInfo;
  hooks.clGetEventProfilingInfo = GetProfilingInfo;
  hooks.clGetEventInfo = GetEventInfo;
  hooks.clRetainCommandQueue =
      CountReference<Queues, &Table::clRetainCommandQueue, 1>;
  hooks.clReleaseCommandQueue =
      CountReference<Queues, &Table::clReleaseCommandQueue, -1>;
  hooks.clFinish = ThenCollect<&Table::clFinish>;
  hooks.clWaitForEvents = ThenCollect<&Table::clWaitForEvents>;
  hooks.clReleaseContext = ThenCollect<&Table::clReleaseContext>;
}

}  // namespace clharvest::capture

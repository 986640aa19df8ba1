// The hooks for the commands that are timed: launches and transfers.
#include <algorithm>
#include <atomic>
#include <set>
#include <span>
#include <tuple>

#include "capture/kernels.h"
#include "capture/layer.h"
#include "capture/queues.h"
#include "capture/snapshot.h"

namespace clharvest::capture {
namespace {

// The user events that the application has yet to complete.
struct OpenUserEvents {
  std::mutex mutex;
  std::set<cl_event> events;
};

// The callbacks that the application has set, and that have yet to return.
struct OpenCallbacks {
  std::atomic<int64_t> count = 0;
};

// A launch may depend on what the application has yet to do, and a callback may
// hold the runtime's only thread, or wait for a lock that this thread holds.
bool MayWait() {
  auto& open = PerProcess<OpenUserEvents>();
  const std::scoped_lock lock(open.mutex);
  return open.events.empty() && PerProcess<OpenCallbacks>().count == 0;
}

cl_event CreateUserEvent(cl_context context, cl_int* error) {
  cl_event event = next.clCreateUserEvent(context, error);
  Quietly([&] {
    auto& open = PerProcess<OpenUserEvents>();
    const std::scoped_lock lock(open.mutex);
    if (event != nullptr) open.events.insert(event);
  });
  return event;
}

cl_int SetUserEventStatus(cl_event event, cl_int status) {
  const cl_int error = next.clSetUserEventStatus(event, status);
  auto& open = PerProcess<OpenUserEvents>();
  const std::scoped_lock lock(open.mutex);
  if (error == CL_SUCCESS) open.events.erase(event);
  return error;
}

using EventCallback = void (*)(cl_event, cl_int, void*);

cl_int SetEventCallback(cl_event event, cl_int stage, EventCallback callback,
                        void* data) {
  using Call = std::pair<EventCallback, void*>;
  Call* call =
      callback == nullptr ? nullptr : new (std::nothrow) Call(callback, data);
  if (call == nullptr)
    return next.clSetEventCallback(event, stage, callback, data);
  ++PerProcess<OpenCallbacks>().count;
  const cl_int error = next.clSetEventCallback(
      event, stage,
      [](cl_event ended, cl_int status, void* own) {
        const std::unique_ptr<Call> theirs(static_cast<Call*>(own));
        theirs->first(ended, status, theirs->second);
        --PerProcess<OpenCallbacks>().count;
      },
      call);
  if (error == CL_SUCCESS) return error;
  --PerProcess<OpenCallbacks>().count;
  delete call;
  return error;
}

// Gives the command a snapshot if its launch is chosen and can have one.
void ConsiderSnapshot(KnownKernel& kernel, cl_command_queue queue,
                      std::optional<int64_t> step, PendingCommand& command) {
  // The journal says once for each program that it has no source.
  if (!step || (!kernel.function.has_source && TheChoice().sequence == 0))
    return;
  std::string line;
  command.AppendTo(line);
  Json entry = Json::parse(line + "}");
  entry["type"] = "snapshot";
  if (TheChoice().sequence > 0) entry["step"] = *step;
  try {
    if (!kernel.function.has_source)
      throw std::domain_error("its program has no source");
    command.snapshot = std::make_unique<Snapshot>(
        kernel, queue, std::move(entry), TheChoice().sequence > 0);
  } catch (const std::exception& why) {
    NoteSkipped(kernel.function, why.what());
  }
}

// Gives the application the command's event if it wants it.
void ShareEvent(cl_event own, cl_event* wanted) {
  if (wanted == nullptr) return;
  next.clRetainEvent(own);
  *wanted = own;
}

cl_int EnqueueKernel(cl_command_queue queue, cl_kernel kernel,
                     cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local,
                     cl_uint wait_count, const cl_event* wait_for,
                     cl_event* event) {
  const bool is_launch = queue != nullptr && kernel != nullptr &&
                         dimensions >= 1 && dimensions <= 3 &&
                         global != nullptr &&
                         std::count(global, global + dimensions, 0) == 0 &&
                         (wait_count == 0) == (wait_for == nullptr);
  if (!is_launch)
    return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset,
                                       global, local, wait_count, wait_for,
                                       event);
  PendingCommand command;
  cl_event last_read = nullptr;
  std::vector<size_t> shape;
  std::optional<int64_t> step;
  Quietly([&] {
    const std::shared_ptr<KnownKernel> known = KernelOf(kernel);
    // Some runtimes take a group of 0 for none.
    const size_t* group =
        local != nullptr && std::count(local, local + dimensions, 0) == 0
            ? local
            : nullptr;
    command.kernel = known->function.id;
    command.global = {global, dimensions};
    command.local = {group, dimensions};
    command.offset = {offset, dimensions};
    if (TheChoice().bytes == 0) return;
    shape.assign(global, global + dimensions);
    if (group != nullptr) shape.insert(shape.end(), group, group + dimensions);
    shape.push_back(dimensions);
    step = known->function.chooser.Choose(shape);
    ConsiderSnapshot(*known, queue, step, command);
    if (command.snapshot != nullptr)
      last_read = command.snapshot->ReadBefore({wait_for, wait_count});
  });
  if (last_read != nullptr) {
    wait_count = 1;
    wait_for = &last_read;
  }
  cl_event own = nullptr;
  const cl_int error =
      next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                  local, wait_count, wait_for, &own);
  if (error == CL_SUCCESS) ShareEvent(command.event = own, event);
  Quietly([&] {
    if (error != CL_SUCCESS && !shape.empty())
      KernelOf(kernel)->function.chooser.Withdraw(shape, step);
    const bool waits = command.snapshot != nullptr && MayWait();
    if (command.snapshot != nullptr && command.event != nullptr)
      command.snapshot->ReadAfter(command.event);
    // Then no later command of another queue can change the buffers first.
    if (waits) command.snapshot->Await();
    if (command.kernel >= 0 &&
        (command.event != nullptr || command.snapshot != nullptr))
      Follow(queue, std::move(command));
    if (waits) CollectEnded();
  });
  return error;
}

cl_int EnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                   const cl_event* wait_for, cl_event* event) {
  const size_t one = 1;
  return EnqueueKernel(queue, kernel, 1, nullptr, &one, &one, wait_count,
                       wait_for, event);
}

// Each of these functions has one parameter for its event.
template <auto kFunction, typename Result, typename... Given>
Result EnqueueTransfer(cl_command_queue queue, cl_mem memory, cl_bool blocks,
                       Given... given) {
  std::tuple<Given...> passed(given...);
  cl_event own = nullptr;
  cl_event* wanted = std::exchange(std::get<cl_event*>(passed), &own);
  const Result result = std::apply(
      [&](Given... rest) {
        return (next.*kFunction)(queue, memory, blocks, rest...);
      },
      passed);
  if (own == nullptr) return result;
  ShareEvent(own, wanted);
  Quietly([&] { Follow(queue, {.event = own}); });
  if (blocks != CL_FALSE) CollectEnded();
  return result;
}

}  // namespace

void HookLaunches(cl_icd_dispatch& hooks) {
  using Table = cl_icd_dispatch;
  hooks.clCreateUserEvent = CreateUserEvent;
  hooks.clSetUserEventStatus = SetUserEventStatus;
  hooks.clSetEventCallback = SetEventCallback;
  hooks.clEnqueueNDRangeKernel = EnqueueKernel;
  hooks.clEnqueueTask = EnqueueTask;
  hooks.clEnqueueReadBuffer = EnqueueTransfer<&Table::clEnqueueReadBuffer>;
  hooks.clEnqueueWriteBuffer = EnqueueTransfer<&Table::clEnqueueWriteBuffer>;
  hooks.clEnqueueReadBufferRect =
      EnqueueTransfer<&Table::clEnqueueReadBufferRect>;
  hooks.clEnqueueWriteBufferRect =
      EnqueueTransfer<&Table::clEnqueueWriteBufferRect>;
  hooks.clEnqueueReadImage = EnqueueTransfer<&Table::clEnqueueReadImage>;
  hooks.clEnqueueWriteImage = EnqueueTransfer<&Table::clEnqueueWriteImage>;
  hooks.clEnqueueMapBuffer = EnqueueTransfer<&Table::clEnqueueMapBuffer>;
  hooks.clEnqueueMapImage = EnqueueTransfer<&Table::clEnqueueMapImage>;
}

}  // namespace clharvest::capture

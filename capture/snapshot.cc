#include "capture/snapshot.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>

#include "capture/memory_objects.h"

namespace clharvest::capture {
namespace {

constexpr const char* kOverBudget = "the data would pass the --budget";

// The host memory of the snapshots that are yet to be written.
struct HeldBytes {
  std::atomic<int64_t> count = 0;
};

template <typename Handle>
Handle HandleIn(const KernelArgument& argument) {
  Handle handle = nullptr;
  std::memcpy(&handle, argument.bytes.data(), sizeof(void*));
  return handle;
}

// For any argument but a buffer or an image.
Json DescribeArgument(const KernelArgument& argument) {
  if (argument.kind == KernelArgument::kValue)
    return {{"value", InHex(argument.bytes)}};
  if (argument.kind == KernelArgument::kOnlySize)
    return {{"size", argument.size}};
  if (argument.kind == KernelArgument::kSvmPointer)
    throw std::domain_error("it uses shared virtual memory");
  if (argument.kind == KernelArgument::kUnset)
    throw std::domain_error(
        "an argument is unset, or was set through an extension");
  auto* const sampler = HandleIn<cl_sampler>(argument);
  if (PerProcess<Samplers>().Find(sampler) == nullptr)
    throw std::domain_error("the application has released one of its samplers");
  const auto setting = [&](cl_sampler_info name) {
    return InfoOf<cl_uint>(next.clGetSamplerInfo, sampler, name);
  };
  return {{"sampler",
           {{"normalized", setting(CL_SAMPLER_NORMALIZED_COORDS) != 0},
            {"addressing", setting(CL_SAMPLER_ADDRESSING_MODE)},
            {"filter", setting(CL_SAMPLER_FILTER_MODE)}}}};
}

cl_int StatusOf(cl_event event) {
  return InfoOf<cl_int>(next.clGetEventInfo, event,
                        CL_EVENT_COMMAND_EXECUTION_STATUS);
}

}  // namespace

void NoteSkipped(const KernelFunction& function, const std::string& why) {
  JournalEntry({{"type", "skipped"}, {"kernel", function.id}, {"why", why}});
}

Snapshot::Part Snapshot::PartOf(cl_mem memory) {
  if (PerProcess<MemoryObjects>().Find(memory) == nullptr)
    throw std::domain_error("the application has released one of its buffers");
  const auto query = next.clGetMemObjectInfo;
  const auto type = InfoOf<cl_mem_object_type>(query, memory, CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_BUFFER) {
    auto* const parent =
        InfoOf<cl_mem>(query, memory, CL_MEM_ASSOCIATED_MEMOBJECT);
    const auto start = InfoOf<size_t>(query, memory, CL_MEM_OFFSET);
    return {parent == nullptr ? memory : parent, start,
            start + InfoOf<size_t>(query, memory, CL_MEM_SIZE)};
  }
  if (type == CL_MEM_OBJECT_PIPE) throw std::domain_error("it uses a pipe");
  if (type != CL_MEM_OBJECT_IMAGE2D && type != CL_MEM_OBJECT_IMAGE3D)
    throw std::domain_error("it uses a 1D image or an array of images");
  const auto size = [&](cl_image_info name) {
    return InfoOf<size_t>(next.clGetImageInfo, memory, name);
  };
  std::vector shape = {size(CL_IMAGE_WIDTH), size(CL_IMAGE_HEIGHT)};
  if (type == CL_MEM_OBJECT_IMAGE3D) shape.push_back(size(CL_IMAGE_DEPTH));
  size_t bytes = size(CL_IMAGE_ELEMENT_SIZE);
  for (const size_t extent : shape) bytes *= extent;
  const auto format =
      InfoOf<cl_image_format>(next.clGetImageInfo, memory, CL_IMAGE_FORMAT);
  return {memory,
          0,
          bytes,
          {{"shape", shape},
           {"order", format.image_channel_order},
           {"channel_type", format.image_channel_data_type}}};
}

Snapshot::Snapshot(const KnownKernel& kernel, cl_command_queue queue,
                   Json entry, bool is_step)
    : function_(kernel.function), queue_(queue), entry_(std::move(entry)) {
  if (kernel.reaches_svm)
    throw std::domain_error("it uses shared virtual memory");
  Json& arguments = entry_["arguments"] = Json::array();
  std::vector<std::pair<Part, size_t>> views;
  for (const KernelArgument& argument : kernel.arguments) {
    const bool is_memory = argument.kind == KernelArgument::kMemory;
    if (is_memory)
      views.emplace_back(PartOf(HandleIn<cl_mem>(argument)), arguments.size());
    arguments.push_back(is_memory ? Json() : DescribeArgument(argument));
  }
  // Views that overlap become one part.
  std::ranges::sort(views, {},
                    [](const auto& view) { return view.first.start; });
  for (const auto& [view, position] : views) {
    auto part =
        std::ranges::find_if(parts_, [&, &wanted = view](const Part& known) {
          return known.memory == wanted.memory && wanted.start < known.end;
        });
    if (part == parts_.end()) {
      part = parts_.insert(part, view);
      if (is_step && view.image.is_null())
        *part = {
            view.memory, 0,
            InfoOf<size_t>(next.clGetMemObjectInfo, view.memory, CL_MEM_SIZE)};
    }
    part->end = std::max(part->end, view.end);
    arguments[position] = {{"buffer", part - parts_.begin()},
                           {"offset", view.start - part->start},
                           {"bytes", view.end - view.start}};
  }
  for (const Part& part : parts_)
    bytes_ += static_cast<int64_t>(part.end - part.start);
  if (PerProcess<HeldBytes>().count + bytes_ > TheChoice().bytes)
    throw std::domain_error(kOverBudget);
  for (Part& part : parts_) {
    part.before.resize(part.end - part.start);
    part.after.resize(part.end - part.start);
  }
  reads_.reserve(2 * parts_.size());
  PerProcess<HeldBytes>().count += bytes_;
}

Snapshot::~Snapshot() {
  PerProcess<HeldBytes>().count -= bytes_;
  for (cl_event read : reads_) next.clReleaseEvent(read);
  if (barrier_ != nullptr) next.clReleaseEvent(barrier_);
}

void Snapshot::Read(const Part& part, std::string& into,
                    std::span<const cl_event> wait_for) {
  if (error_ != CL_SUCCESS) return;
  auto count = static_cast<cl_uint>(wait_for.size());
  const cl_event* list = wait_for.empty() ? nullptr : wait_for.data();
  const std::array<size_t, 3> origin{};
  std::array<size_t, 3> region = {1, 1, 1};
  if (!part.image.is_null())
    std::ranges::copy(part.image["shape"].get<std::vector<size_t>>(),
                      region.begin());
  const auto query = next.clGetMemObjectInfo;
  cl_event read = nullptr;
  if ((InfoOf<cl_mem_flags>(query, part.memory, CL_MEM_FLAGS) &
       (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0) {
    error_ = part.image.is_null()
                 ? next.clEnqueueReadBuffer(queue_, part.memory, CL_FALSE,
                                            part.start, into.size(),
                                            into.data(), count, list, &read)
                 : next.clEnqueueReadImage(queue_, part.memory, CL_FALSE,
                                           origin.data(), region.data(), 0, 0,
                                           into.data(), count, list, &read);
  } else if (cl_mem copy = next.clCreateBuffer(
                 InfoOf<cl_context>(query, part.memory, CL_MEM_CONTEXT),
                 CL_MEM_READ_WRITE, into.size(), nullptr, &error_)) {
    // The host may not read this memory, but it may read a copy.
    cl_event copied = nullptr;
    error_ =
        part.image.is_null()
            ? next.clEnqueueCopyBuffer(queue_, part.memory, copy, part.start, 0,
                                       into.size(), count, list, &copied)
            : next.clEnqueueCopyImageToBuffer(queue_, part.memory, copy,
                                              origin.data(), region.data(), 0,
                                              count, list, &copied);
    if (error_ == CL_SUCCESS) {
      error_ = next.clEnqueueReadBuffer(queue_, copy, CL_FALSE, 0, into.size(),
                                        into.data(), 1, &copied, &read);
      next.clReleaseEvent(copied);
    }
    next.clReleaseMemObject(copy);
  }
  if (error_ == CL_SUCCESS) reads_.push_back(read);
}

// Each read waits only for the one before it. PoCL 3 aborts if an error in a
// user event reaches a command in two ways.
void Snapshot::ReadAll(std::string Part::*into,
                       std::span<const cl_event> wait_for) {
  for (Part& part : parts_) {
    Read(part, part.*into, wait_for);
    if (error_ == CL_SUCCESS) wait_for = {&reads_.back(), 1};
  }
}

cl_event Snapshot::ReadBefore(std::span<const cl_event> wait_for) {
  ReadAll(&Part::before, wait_for);
  return reads_.empty() ? nullptr : reads_.back();
}

void Snapshot::ReadAfter(cl_event launch) {
  ReadAll(&Part::after, {&launch, 1});
  // Otherwise a later command could overtake the reads.
  if (!reads_.empty() &&
      (InfoOf<cl_command_queue_properties>(next.clGetCommandQueueInfo, queue_,
                                           CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    next.clEnqueueBarrierWithWaitList(queue_, 1, &reads_.back(), &barrier_);
}

void Snapshot::Await() const {
  if (!reads_.empty())
    next.clWaitForEvents(static_cast<cl_uint>(reads_.size()), reads_.data());
}

bool Snapshot::HasEnded() const {
  return std::ranges::all_of(
      reads_, [](cl_event read) { return StatusOf(read) <= CL_COMPLETE; });
}

void Snapshot::Write(cl_int status) {
  if (status != CL_COMPLETE)
    return NoteSkipped(function_,
                       "it ended with OpenCL error " + std::to_string(status));
  for (cl_event read : reads_) error_ = std::min(error_, StatusOf(read));
  if (error_ != CL_SUCCESS)
    return NoteSkipped(function_,
                       "its buffers could not be read: OpenCL error " +
                           std::to_string(error_));
  std::map<std::string, std::string_view> files;
  int64_t new_bytes = 0;
  const auto name = [&](std::string_view content) {
    std::string sha256 = DigestOf(content);
    if (!HasData(sha256) && files.emplace(sha256, content).second)
      new_bytes += std::ssize(content);
    return sha256;
  };
  Json& buffers = entry_["buffers"] = Json::array();
  for (const Part& part : parts_) {
    const std::string before = name(part.before);
    buffers.push_back(
        {{"object", reinterpret_cast<uintptr_t>(part.memory)},
         {"bytes", part.before.size()},
         {"before", before},
         {"after", part.after == part.before ? before : name(part.after)}});
    if (!part.image.is_null()) buffers.back()["image"] = part.image;
  }
  try {
    if (StoredBytes() + new_bytes > TheChoice().bytes)
      return NoteSkipped(function_, kOverBudget);
    for (const auto& [sha256, content] : files) StoreData(sha256, content);
  } catch (const std::system_error& error) {
    return NoteSkipped(function_, error.what());
  }
  JournalEntry(entry_);
}

}  // namespace clharvest::capture

#include "driver/checker/memory/trial_memory.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>

#include <algorithm>

#include "model/launch/image_format.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// An address is a buffer's number followed by this many bits of offset.
constexpr int kOffsetBits = 48;
constexpr int kPrivateOffsetBits = 32;

// Oclgrind allocates and clears local memory in full, for each group.
constexpr int64_t kOpenLocalBytes = 256 << 10;
constexpr int64_t kLargestLocalBytes = 64 << 20;
constexpr int64_t kLargestBufferBytes = int64_t{64} << 30;

void Enter(uint64_t address, Region& region, std::vector<Region*>& table) {
  const size_t number = address >> kOffsetBits;
  table.resize(std::max(table.size(), number + 1));
  table[number] = &region;
}

unsigned AddressingBits(v1::Sampler::Addressing addressing) {
  switch (addressing) {
    case v1::Sampler::CLAMP:
      return CLK_ADDRESS_CLAMP;
    case v1::Sampler::REPEAT:
      return CLK_ADDRESS_REPEAT;
    case v1::Sampler::MIRRORED_REPEAT:
      return CLK_ADDRESS_MIRRORED_REPEAT;
    case v1::Sampler::NONE:
      return CLK_ADDRESS_NONE;
    default:
      return CLK_ADDRESS_CLAMP_TO_EDGE;
  }
}

oclgrind::Image ImageAt(uint64_t address, const v1::ArgumentPlan& plan) {
  const ImageGeometry geometry = GeometryOf(plan);
  const PixelFormat format = PixelFormatOf(plan);
  oclgrind::Image image{address, {format.order, format.type}, {}};
  image.desc.image_type = geometry.type;
  image.desc.image_width = geometry.extents[0];
  image.desc.image_height = geometry.extents[1];
  image.desc.image_depth = geometry.extents[2];
  image.desc.image_array_size = geometry.layers;
  return image;
}

}  // namespace

TrialMemory::TrialMemory(const Trial& trial, const KernelFacts& facts,
                         oclgrind::Kernel& kernel)
    : trial_(trial),
      facts_(facts),
      kernel_(kernel),
      global_memory_(*kernel.getProgram()->getContext()->getGlobalMemory()) {
  for (int i = 0; i < trial.plan.arguments_size(); ++i) SetArgument(i);
}

TrialMemory::~TrialMemory() {
  for (size_t number = 0; number < global_.size(); ++number) {
    if (global_[number] != nullptr) {
      global_memory_.deallocateBuffer(number << kOffsetBits);
    }
  }
}

void TrialMemory::BeginGroup(const oclgrind::WorkGroup& group) {
  for (Region& region : regions_) {
    if (region.content != nullptr) continue;
    Enter(group.getLocalMemoryAddress(kernel_.getFunction()->getArg(
              static_cast<unsigned>(region.argument))),
          region, local_);
  }
}

Location TrialMemory::Locate(unsigned address_space, uint64_t address) const {
  const bool is_private = address_space == oclgrind::AddrSpacePrivate;
  const int bits = is_private ? kPrivateOffsetBits : kOffsetBits;
  const uint64_t number = (address + (uint64_t{1} << (bits - 1))) >> bits;
  const auto& table =
      address_space == oclgrind::AddrSpaceLocal ? local_ : global_;
  return {number << bits, static_cast<int64_t>(address - (number << bits)),
          !is_private && number < table.size() ? table[number] : nullptr};
}

void TrialMemory::SetArgument(int index) {
  const v1::ArgumentPlan& plan = trial_.plan.arguments(index);
  const v1::Argument::Kind kind = plan.argument().kind();
  const auto position = static_cast<unsigned>(index);
  if (kind == v1::Argument::VALUE) {
    const std::string value = ArgumentBytes(trial_.plan, index, trial_.inputs);
    return SetBytes(position, value.data(), value.size());
  }
  if (kind == v1::Argument::SAMPLER)
    return SetSampler(position, plan.sampler());
  uint64_t pointer = 0;
  if (plan.is_null()) return SetBytes(position, &pointer, sizeof pointer);
  Region& region = AddRegion(index);
  if (kind == v1::Argument::LOCAL)
    return SetBytes(position, nullptr, static_cast<size_t>(region.bytes));
  pointer = Allocate(index, region);
  if (kind == v1::Argument::IMAGE) {
    region.image = ImageAt(pointer, plan);
    pointer = reinterpret_cast<uint64_t>(&region.image);
  }
  SetBytes(position, &pointer, sizeof pointer);
}

uint64_t TrialMemory::Allocate(int index, Region& region) {
  const v1::LaunchPlan& plan = trial_.plan;
  const v1::ArgumentPlan& argument = plan.arguments(index);
  const v1::ArgumentPlan& buffer =
      argument.has_view()
          ? plan.buffers(PlaceOfBuffer(plan, argument.view().buffer()))
          : argument;
  const int64_t bytes =
      argument.has_view() ? BufferBytes(buffer) : region.bytes;
  Region& first =
      argument.has_view()
          ? *first_views_.try_emplace(argument.view().buffer(), &region)
                 .first->second
          : region;
  if (&first == &region) {
    first.content = std::make_shared<LazyBuffer>(
        argument.has_view()
            ? BufferContent(buffer, plan.seed(), trial_.inputs, facts_.data)
            : BufferContent(plan, index, trial_.inputs, facts_.data),
        bytes);
    first.fields = FieldsOf(buffer.argument());
    first.element_bytes = ElementBytes(buffer.argument());
    for (const worker::WrittenBytes& run : facts_.earlier) {
      const int64_t count =
          std::min(std::ssize(run.content()), bytes - run.offset());
      if (run.argument() != index || count <= 0) continue;
      first.content->Touch(run.offset(), count);
      std::copy_n(run.content().data(), count,
                  first.content->data() + run.offset());
    }
  } else {
    region.content = first.content;
    first.is_aliased = region.is_aliased = true;
  }
  region.start = argument.view().offset();
  region.bytes = std::min(region.bytes, bytes - region.start);
  // An application's buffer may end within its last element.
  if (buffer.fills_size() == 1 && buffer.fills(0).has_data())
    region.bytes = std::min(region.bytes,
                            DataBytes(buffer.fills(0).data()) - region.start);
  const uint64_t address = global_memory_.createHostBuffer(
      static_cast<size_t>(region.bytes), region.content->data() + region.start,
      CL_MEM_USE_HOST_PTR);
  Enter(address, region, global_);
  region.shadow =
      (&first == &region ? address
                         : first.shadow - static_cast<uint64_t>(first.start)) +
      static_cast<uint64_t>(region.start);
  return address;
}

void TrialMemory::SetSampler(unsigned index, const v1::Sampler& sampler) {
  const uint32_t bits =
      AddressingBits(sampler.addressing()) |
      (sampler.normalized() ? CLK_NORMALIZED_COORDS_TRUE : 0) |
      (sampler.linear() ? CLK_FILTER_LINEAR : CLK_FILTER_NEAREST);
  if (kernel_.getArgumentTypeName(index) == "sampler_t") {
    return SetBytes(index, &bits, sizeof bits);
  }
  // Oclgrind does not see through a typedef, so do what it would.
  const auto constant = reinterpret_cast<uint64_t>(llvm::ConstantInt::get(
      llvm::Type::getInt32Ty(kernel_.getFunction()->getContext()), bits));
  SetBytes(index, &constant, sizeof constant);
}

Region& TrialMemory::AddRegion(int index) {
  const v1::ArgumentPlan& plan = trial_.plan.arguments(index);
  const bool is_local = plan.argument().kind() == v1::Argument::LOCAL;
  Region& region = regions_.emplace_back();
  region.argument = static_cast<size_t>(index);
  region.open_ended = plan.elements() == 0;
  region.bytes = std::min(!region.open_ended ? BufferBytes(plan)
                          : is_local         ? kOpenLocalBytes
                                             : trial_.max_buffer_bytes,
                          is_local ? kLargestLocalBytes : kLargestBufferBytes);
  return region;
}

void TrialMemory::SetBytes(unsigned index, const void* data, size_t bytes) {
  // It copies the bytes.
  kernel_.setArgument(index,
                      {static_cast<unsigned>(bytes), 1,
                       static_cast<unsigned char*>(const_cast<void*>(data))});
}

}  // namespace clharvest

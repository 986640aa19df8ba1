#include "driver/checker/builtins.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iostream>
#include <sstream>

#include "base/strings.h"
#include "driver/checker/observer.h"
#include "driver/checker/program/half_floats.h"

namespace clharvest {
namespace {

using Function = decltype(oclgrind::BuiltinFunction::func);

struct Call {
  oclgrind::WorkItem& item;
  const llvm::CallInst& instruction;
  Observer& observer;
  oclgrind::TypedValue& result;

  oclgrind::TypedValue Operand(unsigned index) const {
    return item.getOperand(instruction.getArgOperand(index));
  }
  // Oclgrind keeps images and samplers as pointers into our own memory.
  template <typename Object>
  const Object* Handle(unsigned index) const {
    const Object* object = nullptr;
    std::memcpy(&object, Operand(index).data, sizeof(const void*));
    return object;
  }
};

// `kHandle` returns whether the original is to run too.
template <bool (*kHandle)(const Call&)>
void Replacement(oclgrind::WorkItem* item, const llvm::CallInst* instruction,
                 const std::string& name, const std::string& overload,
                 oclgrind::TypedValue& result, void* state) {
  const auto& [observer, original] = *static_cast<Builtins::Binding*>(state);
  if (result.size != 0)
    std::memset(result.data, 0, size_t{result.size} * result.num);
  if (kHandle({*item, *instruction, **observer, result})) {
    original.func(item, instruction, name, overload, result, original.op);
  }
}

bool Answer(const Call& call, const Point& by_dimension, int64_t beyond) {
  const uint64_t dimension = call.Operand(0).getUInt();
  call.result.setSInt(dimension < 3 ? by_dimension[dimension] : beyond);
  return false;
}

Point LocalIdOf(const Call& call) {
  Point id = call.observer.GlobalId(call.item);
  for (size_t d = 0; d < 3; ++d) id[d] %= call.observer.shape().local[d];
  return id;
}

bool GlobalId(const Call& call) {
  Point id = call.observer.GlobalId(call.item);
  for (size_t d = 0; d < 3; ++d) id[d] += call.observer.shape().offset[d];
  return Answer(call, id, 0);
}

bool GlobalOffset(const Call& call) {
  return Answer(call, call.observer.shape().offset, 0);
}

bool LocalId(const Call& call) { return Answer(call, LocalIdOf(call), 0); }

bool GroupId(const Call& call) {
  Point id = call.observer.GlobalId(call.item);
  for (size_t d = 0; d < 3; ++d) id[d] /= call.observer.shape().local[d];
  return Answer(call, id, 0);
}

bool GlobalSize(const Call& call) {
  return Answer(call, call.observer.shape().global, 1);
}

bool LocalSize(const Call& call) {
  return Answer(call, call.observer.shape().local, 1);
}

bool GroupCount(const Call& call) {
  return Answer(call, call.observer.shape().Groups(), 1);
}

bool AnswerLinear(const Call& call, const Point& id, const Point& extents) {
  call.result.setSInt(id[0] + extents[0] * (id[1] + extents[1] * id[2]));
  return false;
}

bool GlobalLinearId(const Call& call) {
  return AnswerLinear(call, call.observer.GlobalId(call.item),
                      call.observer.shape().global);
}

bool LocalLinearId(const Call& call) {
  return AnswerLinear(call, LocalIdOf(call), call.observer.shape().local);
}

bool Print(const Call& /*call*/) { return false; }

bool CheckCoordinates(const Call& call, unsigned operand, bool normalized,
                      bool writes) {
  const oclgrind::Image& image = *call.Handle<oclgrind::Image>(0);
  const std::array<size_t, 3> shape = {
      image.desc.image_width, image.desc.image_height, image.desc.image_depth};
  const oclgrind::TypedValue coordinates = call.Operand(operand);
  const bool is_float =
      call.instruction.getArgOperand(operand)->getType()->isFPOrFPVectorTy();
  Point pixel{};
  for (unsigned d = 0; d < std::min(coordinates.num, 3U); ++d) {
    double place = is_float ? coordinates.getFloat(d)
                            : static_cast<double>(coordinates.getSInt(d));
    // No size would hold a normalized coordinate of 1 or more.
    if (normalized)
      place = place < 1 ? place * static_cast<double>(shape[d]) : -1;
    pixel[d] =
        std::isnan(place)
            ? -1
            : static_cast<int64_t>(std::clamp(std::floor(place), -2e9, 2e9));
  }
  return call.observer.CheckPixel(call.item, image, pixel, writes);
}

bool ReadImage(const Call& call) {
  if (call.instruction.arg_size() == 2)
    return CheckCoordinates(call, 1, false, false);
  const auto* sampler = call.Handle<llvm::ConstantInt>(1);
  if (sampler == nullptr) {
    call.observer.GiveUp("a sampler has no value");
    return false;
  }
  const uint64_t bits = sampler->getZExtValue();
  return (bits & CLK_ADDRESS_MASK) != CLK_ADDRESS_NONE ||
         CheckCoordinates(call, 2, (bits & CLK_NORMALIZED_COORDS_TRUE) != 0,
                          false);
}

bool WriteImage(const Call& call) {
  return CheckCoordinates(call, 1, false, true);
}

bool SubGroupFunction(const Call& call) {
  call.observer.CallSubGroupFunction(call.item, call.result);
  return false;
}

bool Widen(const Call& call) {
  const oclgrind::TypedValue halves = call.Operand(0);
  for (unsigned lane = 0; lane < halves.num; ++lane)
    call.result.setFloat(
        ReadLane(v1::SCALAR_TYPE_HALF, reinterpret_cast<char*>(halves.data) +
                                           size_t{lane} * halves.size),
        lane);
  return false;
}

bool Narrow(const Call& call) {
  for (unsigned lane = 0; lane < call.result.num; ++lane)
    SetHalf(call.Operand(0).getFloat(lane), lane, call.result);
  return false;
}

constexpr std::array<std::pair<std::string_view, Function>, 20> kReplacements =
    {{
        {kWiden, Replacement<Widen>},
        {kWidenForCall, Replacement<Widen>},
        {kNarrow, Replacement<Narrow>},
        {"get_global_id", Replacement<GlobalId>},
        {"get_global_offset", Replacement<GlobalOffset>},
        {"get_local_id", Replacement<LocalId>},
        {"get_group_id", Replacement<GroupId>},
        {"get_global_size", Replacement<GlobalSize>},
        {"get_local_size", Replacement<LocalSize>},
        {"get_enqueued_local_size", Replacement<LocalSize>},
        {"get_num_groups", Replacement<GroupCount>},
        {"get_global_linear_id", Replacement<GlobalLinearId>},
        {"get_local_linear_id", Replacement<LocalLinearId>},
        {"printf", Replacement<Print>},
        {"read_imagef", Replacement<ReadImage>},
        {"read_imagei", Replacement<ReadImage>},
        {"read_imageui", Replacement<ReadImage>},
        {"write_imagef", Replacement<WriteImage>},
        {"write_imagei", Replacement<WriteImage>},
        {"write_imageui", Replacement<WriteImage>},
    }};

}  // namespace

StatusOr<std::unique_ptr<oclgrind::Kernel>> Builtins::CreateKernel(
    oclgrind::Program& program, const std::string& name) {
  // Oclgrind looks in its table only now, and says only on stderr why it fails.
  const oclgrind::BuiltinFunctionMap table = oclgrind::workItemBuiltins;
  const auto replace = [&](std::string_view builtin, Function replacement) {
    oclgrind::BuiltinFunction& entry =
        oclgrind::workItemBuiltins
            .try_emplace(std::string(builtin), nullptr, nullptr)
            .first->second;
    Binding& binding = bindings_[std::string(builtin)] = {&observer_, entry};
    entry = {replacement, &binding};
  };
  for (const auto& [builtin, replacement] : kReplacements)
    replace(builtin, replacement);
  for (const std::string& builtin : SubGroups::Names())
    replace(builtin, Replacement<SubGroupFunction>);
  const std::ostringstream complaint;
  std::streambuf* const usual = std::cerr.rdbuf(complaint.rdbuf());
  std::unique_ptr<oclgrind::Kernel> kernel(program.createKernel(name));
  std::cerr.rdbuf(usual);
  oclgrind::workItemBuiltins = table;
  if (kernel != nullptr) return kernel;
  const std::string text = complaint.str();
  const std::vector<std::string_view> lines = Split(text, '\n');
  return Unavailable("Oclgrind cannot simulate the kernel: {}",
                     lines.size() > 2 ? lines[2] : "it is not a kernel");
}

}  // namespace clharvest

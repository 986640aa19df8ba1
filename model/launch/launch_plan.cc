#include "model/launch/launch_plan.h"

#include <algorithm>

#include "base/strings.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

bool Contradicts(const v1::Argument& reported, const v1::Argument& parsed) {
  return reported.kind() != parsed.kind() ||
         (reported.lanes() != 0 && TypeOf(reported) != TypeOf(parsed));
}

bool IsSupported(const v1::Argument& argument, v1::Inputs inputs) {
  if (argument.kind() == v1::Argument::KIND_UNSPECIFIED) return false;
  if (argument.lanes() != 0) return true;
  return inputs != v1::INPUTS_CLDRIVE &&
         (!argument.fields().empty() || argument.image_dimensions() != 0 ||
          argument.kind() == v1::Argument::SAMPLER);
}

// What a C cast to `type` makes of a positive number.
std::string CastTo(v1::ScalarType type, int64_t number) {
  if (type == v1::SCALAR_TYPE_BOOL) return "1";
  if (type == v1::SCALAR_TYPE_HALF && number > 65504) {
    return number < 65520 ? "65504" : "inf";
  }
  if (IsFloat(type) || ScalarBytes(type) == 8) return std::to_string(number);
  const int64_t span = int64_t{1} << (8 * ScalarBytes(type));
  const int64_t low = number % span;
  return std::to_string(static_cast<double>(low) > HighestOf(type) ? low - span
                                                                   : low);
}

template <typename... Args>
Ending DoesNotFit(fmt::format_string<Args...> format, Args&&... args) {
  return {v1::INVALID_DYNAMIC_PARAMS,
          fmt::format(format, std::forward<Args>(args)...)};
}

std::optional<Ending> RefuseShape(const v1::LaunchPlan& plan,
                                  const worker::BuiltKernel& kernel,
                                  const v1::Device& device) {
  if (plan.runtime_picks_group()) return std::nullopt;
  const std::string group = ShapeName(plan.local_shape());
  int64_t group_size = 1;
  for (int i = 0; i < plan.local_shape_size(); ++i) {
    group_size *= plan.local_shape(i);
    if (plan.global_shape(i) % plan.local_shape(i) != 0) {
      return DoesNotFit("the group size {} does not divide the global size {}",
                        group, ShapeName(plan.global_shape()));
    }
  }
  if (group_size > device.max_group_size()) {
    return DoesNotFit("the device takes groups of at most {}, not {}",
                      device.max_group_size(), group);
  }
  for (int i = 0; i < plan.local_shape_size(); ++i) {
    if (i >= device.max_group_shape_size() ||
        plan.local_shape(i) > device.max_group_shape(i)) {
      return DoesNotFit("the device takes groups of at most {}, not {}",
                        ShapeName(device.max_group_shape()), group);
    }
  }
  for (int i = 0; i < kernel.required_group_shape_size(); ++i) {
    const int64_t extent =
        i < plan.local_shape_size() ? plan.local_shape(i) : 1;
    if (extent != kernel.required_group_shape(i)) {
      return DoesNotFit("the kernel requires groups of {}, not {}",
                        ShapeName(kernel.required_group_shape()), group);
    }
  }
  // CL_KERNEL_WORK_GROUP_SIZE is no limit: NVIDIA's runtime says 256, and runs
  // groups of 1,024. The runtime refuses what it cannot run.
  return std::nullopt;
}

// Returns the largest shape that an image of this type may have on the device.
google::protobuf::RepeatedField<int64_t> LargestImage(
    const v1::Argument& image, const v1::Device& device) {
  const int last = image.image_dimensions() - 1;
  const bool is_deep = last == 2 && image.image_form() != v1::Argument::ARRAY;
  auto most = is_deep ? device.max_image3d_shape() : device.max_image2d_shape();
  if (most.empty() || last < 0) return {};
  most.Resize(last + 1, 0);
  if (image.image_form() == v1::Argument::ARRAY)
    most[last] = device.max_image_layers();
  if (image.image_form() == v1::Argument::BUFFER)
    most[last] = device.max_image_buffer_pixels();
  return most;
}

std::optional<Ending> RefuseImages(const v1::LaunchPlan& plan,
                                   const v1::Device& device) {
  for (const v1::ArgumentPlan& argument : plan.arguments()) {
    const auto& shape = argument.image_shape();
    const auto most = LargestImage(argument.argument(), device);
    for (int i = 0; i < shape.size(); ++i) {
      if (i < most.size() && shape[i] <= most[i]) continue;
      return DoesNotFit("'{}' needs {} pixels, and the device allows {}",
                        Declaration(argument.argument()), ShapeName(shape),
                        most.empty() ? "no images" : ShapeName(most));
    }
  }
  return std::nullopt;
}

Ending TooLarge(const std::string& what, int64_t bytes, int64_t room) {
  return DoesNotFit("{} needs {}, and the device allows {}", what,
                    ReadableBytes(bytes), ReadableBytes(room));
}

std::optional<Ending> RefuseArguments(const v1::LaunchPlan& plan,
                                      const worker::BuiltKernel& kernel,
                                      const v1::Device& device) {
  int64_t local_bytes = kernel.local_memory_bytes();
  for (const v1::ArgumentPlan& argument : plan.arguments()) {
    const v1::Argument::Kind kind = argument.argument().kind();
    const int64_t bytes = BufferBytes(argument);
    const int64_t room = kind == v1::Argument::CONSTANT
                             ? device.max_constant_bytes()
                             : device.max_buffer_bytes();
    if (kind == v1::Argument::LOCAL) {
      local_bytes += bytes;
    } else if (bytes > room) {
      return TooLarge("'" + Declaration(argument.argument()) + "'", bytes,
                      room);
    }
  }
  if (local_bytes > device.local_memory_bytes()) {
    return TooLarge("local memory", local_bytes, device.local_memory_bytes());
  }
  return std::nullopt;
}

std::optional<Ending> RefuseBuffers(const v1::LaunchPlan& plan,
                                    const v1::Device& device,
                                    const Limits& limits) {
  for (const v1::ArgumentPlan& buffer : plan.buffers()) {
    if (BufferBytes(buffer) > device.max_buffer_bytes())
      return TooLarge("the buffer '" + buffer.argument().name() + "'",
                      BufferBytes(buffer), device.max_buffer_bytes());
  }
  const int64_t bytes = TransferredBytes(plan) / 2;
  if (bytes > limits.launch_bytes) {
    return DoesNotFit(
        "{}", MessageOf(OverLimit(limits, &Limits::launch_bytes,
                                  "a launch of " + ReadableBytes(bytes))));
  }
  if (bytes > device.global_memory_bytes()) {
    return TooLarge("the launch", bytes, device.global_memory_bytes());
  }
  return std::nullopt;
}

}  // namespace

std::optional<v1::Signature> ChooseSignature(
    const std::optional<v1::Signature>& parsed,
    const worker::BuiltKernel& built, const worker::BuildReport& report) {
  const auto& reported = built.signature().arguments();
  bool agrees = parsed && parsed->arguments_size() == built.argument_count();
  const auto& differing = report.differing_types();
  for (int i = 0; agrees && i < built.argument_count(); ++i) {
    const v1::Argument& argument = parsed->arguments(i);
    agrees = std::count(differing.begin(), differing.end(),
                        argument.type_name()) == 0 &&
             (i >= reported.size() || !Contradicts(reported[i], argument));
  }
  if (agrees) return parsed;
  if (built.has_signature()) return built.signature();
  return std::nullopt;
}

std::optional<Ending> RefuseSignature(const v1::Signature& signature,
                                      v1::Inputs inputs, bool alone) {
  for (const v1::Argument& argument : signature.arguments()) {
    if (!IsSupported(argument, inputs)) {
      return Ending{
          v1::UNSUPPORTED_ARGUMENTS,
          fmt::format("argument '{}' is not known to be {}",
                      Declaration(argument),
                      inputs == v1::INPUTS_CLDRIVE
                          ? "a scalar, a vector or a pointer to one"
                          : "made of numbers, or a pointer to such, a colour "
                            "image or a sampler")};
    }
  }
  // An application has shown that its launch is worth making.
  if (!alone || inputs == v1::INPUTS_CAPTURED) return std::nullopt;
  if (signature.arguments().empty())
    return Ending{v1::NO_ARGUMENTS, "the kernel has no arguments"};
  for (const v1::Argument& argument : signature.arguments()) {
    if ((argument.kind() == v1::Argument::GLOBAL ||
         argument.kind() == v1::Argument::IMAGE) &&
        !argument.is_const())
      return std::nullopt;
  }
  return Ending{v1::NO_MUTABLE_ARGUMENTS,
                "no argument points to global memory that can be written"};
}

v1::LaunchPlan PlanLikeCldrive(const v1::Signature& signature,
                               const v1::DynamicParams& size, int64_t seed) {
  v1::LaunchPlan plan;
  plan.set_seed(seed);
  *plan.mutable_global_shape() = size.global_shape();
  *plan.mutable_local_shape() = size.local_shape();
  if (size.global_shape().empty()) {
    plan.add_global_shape(size.global_size());
    plan.add_local_shape(size.local_size());
  }
  for (const v1::Argument& argument : signature.arguments()) {
    v1::ArgumentPlan& planned = *plan.add_arguments();
    *planned.mutable_argument() = argument;
    if (argument.kind() == v1::Argument::VALUE) {
      planned.add_fills()->mutable_values()->add_numbers(
          CastTo(argument.scalar_type(), size.global_size()));
    } else {
      planned.set_elements(size.global_size());
    }
    if (IsTransferred(argument)) {
      planned.add_fills()->set_like_rand(true);
      planned.add_other_fills()->mutable_values()->add_numbers("1");
    }
  }
  return plan;
}

std::optional<Ending> RefusePlan(
    const v1::LaunchPlan& plan, const std::vector<worker::BuiltKernel>& kernels,
    const v1::Device& device, const Limits& limits) {
  for (int i = 0; i < StepCount(plan); ++i) {
    const v1::LaunchPlan step = StepAlone(plan, i);
    const worker::BuiltKernel& kernel = kernels.at(static_cast<size_t>(i));
    std::optional<Ending> refusal = RefuseShape(step, kernel, device);
    if (!refusal) refusal = RefuseImages(step, device);
    if (!refusal) refusal = RefuseArguments(step, kernel, device);
    if (refusal)
      return Ending{refusal->outcome, AboutStep(plan, i, refusal->detail)};
  }
  return RefuseBuffers(plan, device, limits);
}

bool IsTransferred(const v1::Argument& argument) {
  return argument.kind() == v1::Argument::GLOBAL ||
         argument.kind() == v1::Argument::CONSTANT ||
         argument.kind() == v1::Argument::IMAGE;
}

int64_t BufferBytes(const v1::ArgumentPlan& argument) {
  // Beyond every limit, and small enough to be summed.
  constexpr double kHuge = 0x1p52;
  return static_cast<int64_t>(
      std::min(static_cast<double>(argument.elements()) *
                   static_cast<double>(ElementBytes(argument.argument())),
               kHuge));
}

int64_t TransferredBytes(const v1::LaunchPlan& plan) {
  int64_t bytes = 0;
  const auto add = [&](const auto& arguments) {
    for (const v1::ArgumentPlan& argument : arguments) {
      // The cap keeps the sum over many steps in range.
      if (HasOwnBuffer(argument))
        bytes = std::min(bytes + 2 * BufferBytes(argument), int64_t{1} << 60);
    }
  };
  add(plan.buffers());
  for (int step = 0; step < StepCount(plan); ++step)
    add(StepOf(plan, step).arguments());
  return bytes;
}

}  // namespace clharvest

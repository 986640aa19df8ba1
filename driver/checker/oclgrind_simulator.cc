#include "driver/checker/oclgrind_simulator.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <cmath>

#include "driver/checker/counter.h"
#include "driver/checker/observer.h"
#include "driver/checker/program/bitcode.h"
#include "driver/checker/program/program_variables.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

// Dynamic counts of a larger or longer launch are scaled up from a sample,
// which keeps them to some seconds.
constexpr int64_t kMostCountedItems = 16384;
constexpr int64_t kMostCountedInstructions = 20'000'000;

// Units in a shuffled order, so that any first few of them are a fair sample.
std::vector<Point> UnitsToCount(const Shape& shape, bool cooperative) {
  const Point unit = cooperative ? shape.local : Point{1, 1, 1};
  const Point extents = cooperative ? shape.Groups() : shape.global;
  const int64_t all = Volume(extents);
  const int64_t taken =
      std::clamp<int64_t>(kMostCountedItems / Volume(unit), 1, all);
  std::vector<Point> units;
  for (int64_t i = 0; i < taken; ++i) {
    // One from each stretch of the launch.
    const int64_t start = all * i / taken;
    const auto length = static_cast<uint64_t>(all * (i + 1) / taken - start);
    Point place =
        PointAt(start + static_cast<int64_t>(
                            RandomDraw(0, static_cast<uint64_t>(i)) % length),
                extents);
    for (size_t d = 0; d < 3; ++d) place[d] *= unit[d];
    units.push_back(place);
    std::swap(units.back(),
              units[RandomDraw(1, static_cast<uint64_t>(i)) % units.size()]);
  }
  return units;
}

}  // namespace

Status OclgrindSimulator::Load(const std::string& bitcode,
                               const SourceLines& lines,
                               const worker::PlanRequest& request,
                               const CompilerFreedom& freedom) {
  freedom_ = freedom;
  lines_ = &lines;
  ASSIGN_OR_RETURN(const std::string isolated,
                   IsolateKernel(bitcode, request.kernel_name()));
  program_.reset(oclgrind::Program::createFromBitcode(
      &context_, reinterpret_cast<const unsigned char*>(isolated.data()),
      isolated.size()));
  if (program_ == nullptr)
    return Unavailable("Oclgrind cannot load the kernel");
  StatusOr<std::unique_ptr<oclgrind::Kernel>> kernel =
      builtins_.CreateKernel(*program_, request.kernel_name());
  if (!kernel.ok()) {
    // Its facts still tell the planner how long the buffers must be.
    llvm::LLVMContext context;
    const auto module =
        llvm::cantFail(llvm::parseBitcodeFile({isolated, ""}, context));
    const StatusOr<Analysis> analysis =
        Analyse(*module->getFunction(request.kernel_name()), request,
                freedom.optimises);
    if (analysis.ok()) analysis_.facts = analysis->facts;
    analysis_.facts.data = &data_;
    return kernel.status();
  }
  kernel_ = *std::move(kernel);
  ASSIGN_OR_RETURN(
      analysis_, Analyse(*kernel_->getFunction(), request, freedom.optimises));
  analysis_.facts.data = &data_;
  analysis_.facts.earlier.assign(request.earlier().begin(),
                                 request.earlier().end());
  return InitialiseVariables(*kernel_);
}

Trace OclgrindSimulator::Run(const Trial& trial) {
  for (const v1::ArgumentPlan& argument : trial.plan.arguments()) {
    if (argument.image_shape().empty() ||
        BufferBytes(argument) <= trial.max_buffer_bytes) {
      continue;
    }
    Trace trace = EmptyTrace(analysis_.facts);
    trace.fault = {Fault::kTooLarge,
                   fmt::format("argument '{}' would have to be {}",
                               Declaration(argument.argument()),
                               ShapeName(argument.image_shape()))};
    return trace;
  }
  Observer observer(analysis_, *lines_, freedom_, trial, *kernel_);
  builtins_.set_observer(&observer);
  return observer.Run(context_);
}

worker::Features OclgrindSimulator::Count(const v1::LaunchPlan& plan) {
  const Shape shape = ShapeOf(plan);
  WorkCounter counter(context_);
  context_.registerPlugin(&counter);
  const Trace trace = Run({.plan = plan,
                           .units = UnitsToCount(shape, facts().cooperative),
                           .budget = kMostCountedInstructions,
                           .unit_budget = kMostCountedInstructions,
                           .max_buffer_bytes = INT64_MAX});
  context_.unregisterPlugin(&counter);
  worker::Features features;
  if (trace.fault) {
    features.set_error("the launch is invalid: " + trace.fault->description);
  } else if (!trace.unsupported.empty()) {
    features.set_error("Oclgrind cannot simulate the kernel: " +
                       trace.unsupported);
  } else if (trace.items == 0 || trace.over_budget) {
    features.set_error("the kernel runs too long to simulate");
  } else {
    auto& counts = *features.mutable_counts();
    counts["simulated_items"] = trace.items;
    const double scale = static_cast<double>(Volume(shape.global)) /
                         static_cast<double>(trace.items);
    for (size_t i = 0; i < kDynamicCountNames.size(); ++i) {
      counts[std::string(kDynamicCountNames[i])] = std::llround(
          scale * static_cast<double>(counter.After(trace.writers.size())[i]));
    }
  }
  return features;
}

}  // namespace clharvest

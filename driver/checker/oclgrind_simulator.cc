#include "driver/checker/oclgrind_simulator.h"

#include "base/launch_size.h"
#include "driver/checker/bitcode.h"
#include "driver/checker/observer.h"
#include "driver/launch_plan.h"

namespace clharvest {

Status OclgrindSimulator::Load(const std::string& bitcode,
                               const SourceLines& lines,
                               const worker::PlanRequest& request,
                               bool optimised) {
  lines_ = &lines;
  ASSIGN_OR_RETURN(const std::string isolated,
                   IsolateKernel(bitcode, request.kernel_name()));
  program_.reset(oclgrind::Program::createFromBitcode(
      &context_, reinterpret_cast<const unsigned char*>(isolated.data()),
      isolated.size()));
  if (program_ == nullptr)
    return Unavailable("Oclgrind cannot load the kernel");
  ASSIGN_OR_RETURN(kernel_,
                   builtins_.CreateKernel(*program_, request.kernel_name()));
  ASSIGN_OR_RETURN(analysis_,
                   Analyse(*kernel_->getFunction(), request, optimised));
  return OkStatus();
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
  Observer observer(analysis_, *lines_, trial, *kernel_);
  builtins_.set_observer(&observer);
  return observer.Run(context_);
}

}  // namespace clharvest

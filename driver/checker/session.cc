#include "driver/checker/session.h"

#include "driver/checker/bitcode.h"
#include "driver/checker/oclgrind_simulator.h"

namespace clharvest {

CheckerSession::CheckerSession() = default;
CheckerSession::~CheckerSession() = default;

worker::Planned CheckerSession::Handle(const worker::CheckerRequest& request) {
  if (request.has_program()) LoadProgram(request.program());
  const worker::PlanRequest& plan = request.plan();
  LoadKernel(plan);
  if (loaded_.ok()) return planner_->Plan(plan);
  return PlanUnchecked(FactsOfSignature(plan.signature(), plan.launch(), {}),
                       plan, MessageOf(loaded_));
}

void CheckerSession::LoadProgram(const v1::Program& program) {
  kernel_key_.clear();
  const BuildInput input = PrepareBuild(program);
  lines_.emplace(program.source(), input);
  optimised_ = input.options.find("-cl-opt-disable") == std::string::npos;
  bitcode_ = CompileToBitcode(input);
}

void CheckerSession::LoadKernel(const worker::PlanRequest& request) {
  worker::PlanRequest sizeless = request;
  sizeless.clear_size();
  std::string key = sizeless.SerializeAsString();
  if (key == kernel_key_) return;
  kernel_key_ = std::move(key);
  planner_.reset();
  simulator_ = std::make_unique<OclgrindSimulator>();
  loaded_ = bitcode_.ok() && lines_
                ? simulator_->Load(*bitcode_, *lines_, request, optimised_)
                : bitcode_.status();
  planner_ = std::make_unique<Planner>(simulator_->facts(), *simulator_);
}

}  // namespace clharvest

#include "driver/checker/session.h"

#include "driver/checker/oclgrind_simulator.h"
#include "driver/checker/program/compilation.h"
#include "driver/planner/output/second_opinion.h"
#include "driver/planner/trials/single_trial.h"
#include "driver/planner/trials/traits.h"

namespace clharvest {

CheckerSession::CheckerSession() = default;
CheckerSession::~CheckerSession() = default;

worker::CheckerReply CheckerSession::Handle(
    const worker::CheckerRequest& request) {
  if (request.has_data_piece()) {
    AcceptPiece(request.data_piece(), data_);
    return {};
  }
  if (request.has_program()) LoadProgram(request.program());
  const worker::PlanRequest& plan = request.plan();
  LoadKernel(plan);
  worker::CheckerReply reply;
  if (request.has_disputed()) {
    if (loaded_.ok())
      *reply.mutable_opinion() =
          JudgeDifferences(simulator_->facts(), request.disputed(),
                           request.differences(), *simulator_);
  } else if (request.has_describe()) {
    if (simulator_->facts().analysed)
      *reply.mutable_traits() =
          TraitsOf(simulator_->facts(), ShapeOf(request.describe()));
  } else if (request.has_trial()) {
    *reply.mutable_trial() =
        loaded_.ok() ? SimulateTrial(simulator_->facts(), plan, request.trial(),
                                     *simulator_)
                     : SkipTrial(simulator_->facts(), request.trial(),
                                 MessageOf(loaded_));
  } else if (request.has_given()) {
    *reply.mutable_planned() =
        loaded_.ok() ? planner_->CheckStep(plan, request.given())
                     : LeftUnchecked(request.given(), MessageOf(loaded_));
  } else if (request.has_unchecked()) {
    *reply.mutable_planned() =
        loaded_.ok() ? planner_->CheckStored(plan, request.unchecked())
                     : request.unchecked();
  } else if (!request.has_count()) {
    *reply.mutable_planned() = loaded_.ok()
                                   ? planner_->Plan(plan)
                                   : PlanUnchecked(simulator_->facts().analysed
                                                       ? simulator_->facts()
                                                       : FactsOfSignature(plan),
                                                   plan, MessageOf(loaded_));
  } else if (loaded_.ok()) {
    *reply.mutable_features() = simulator_->Count(request.count());
  } else {
    reply.mutable_features()->set_error(MessageOf(loaded_));
  }
  return reply;
}

void CheckerSession::LoadProgram(const v1::Program& program) {
  kernel_key_.clear();
  const BuildInput input = PrepareBuild(program);
  lines_.emplace(program.source(), input);
  build_options_ = input.options;
  bitcode_ = CompileToBitcode(input);
}

void CheckerSession::LoadKernel(const worker::PlanRequest& request) {
  worker::PlanRequest sizeless = request;
  sizeless.clear_size();
  std::string key = sizeless.SerializeAsString();
  if (key == kernel_key_) return;
  kernel_key_ = std::move(key);
  planner_.reset();
  simulator_ = std::make_unique<OclgrindSimulator>(data_);
  loaded_ = bitcode_.ok() && lines_
                ? simulator_->Load(*bitcode_, *lines_, request,
                                   FreedomOf(build_options_))
                : bitcode_.status();
  planner_ = std::make_unique<Planner>(simulator_->facts(), *simulator_);
}

}  // namespace clharvest

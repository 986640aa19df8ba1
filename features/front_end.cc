#include "features/front_end.h"

#include <algorithm>

#include "base/io/text_encoding.h"
#include "model/launch/scalar_type.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

constexpr const char* kFrontEnd = "clharvest-front-end";

// A source may have taken over the worker.
bool IsSoundAnalysis(const worker::Analysis& analysis) {
  const auto guesses = SplitBuildOptions(analysis.inferred_options());
  return v1::ParseStatus_IsValid(analysis.status()) && guesses.ok() &&
         std::ranges::all_of(*guesses,
                             [](const std::string& option) {
                               return option.starts_with("-D");
                             }) &&
         std::all_of(analysis.kernels().begin(), analysis.kernels().end(),
                     [](const v1::Kernel& kernel) {
                       return !kernel.kernel_name().empty() &&
                              IsSoundSignature(kernel.signature());
                     });
}

}  // namespace

bool HasFrontEnd() {
  std::error_code ignored;
  return std::filesystem::exists(WorkerPath(kFrontEnd), ignored);
}

StatusOr<worker::Analysis> FrontEnd::Analyze(const v1::Program& program,
                                             const std::stop_token& stop,
                                             bool want_own_names) {
  worker::AnalysisRequest request = RequestFor(program);
  request.set_want_own_names(want_own_names);
  return Run(request, stop);
}

StatusOr<worker::Analysis> FrontEnd::AnalyzeForDevice(
    const v1::Program& program, const std::stop_token& stop) {
  worker::AnalysisRequest request = RequestFor(program);
  request.set_want_needs(true);
  return Run(request, stop);
}

StatusOr<worker::Analysis> FrontEnd::InferMacros(const v1::Program& program,
                                                 const std::stop_token& stop) {
  worker::AnalysisRequest request = RequestFor(program);
  request.set_infer_macros(true);
  return Run(request, stop);
}

StatusOr<worker::Features> FrontEnd::Extract(const v1::Program& program,
                                             const worker::IrRequest& what,
                                             const std::stop_token& stop) {
  worker::AnalysisRequest request = RequestFor(program);
  *request.mutable_ir() = what;
  ASSIGN_OR_RETURN(worker::Analysis analysis, Run(request, stop));
  if (analysis.status() == v1::PARSER_FAILURE) {
    analysis.mutable_features()->set_error("the front end failed: " +
                                           analysis.diagnostics());
  }
  return analysis.features();
}

StatusOr<std::vector<worker::Inclusion>> FrontEnd::Inclusions(
    const v1::Program& program, const std::stop_token& stop) {
  worker::AnalysisRequest request = RequestFor(program);
  request.set_want_inclusions(true);
  ASSIGN_OR_RETURN(const worker::Analysis analysis, Run(request, stop));
  return std::vector(analysis.inclusions().begin(),
                     analysis.inclusions().end());
}

worker::AnalysisRequest FrontEnd::RequestFor(const v1::Program& program) const {
  worker::AnalysisRequest request;
  *request.mutable_program() = program;
  request.mutable_program()->clear_launch();
  request.set_max_log_bytes(limits_.log_bytes);
  return request;
}

StatusOr<worker::Analysis> FrontEnd::Run(const worker::AnalysisRequest& request,
                                         const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto pass, machine_.Share(stop));
  std::unique_ptr<WorkerProcess> process = idle_.Take();
  while (true) {
    const bool fresh = process == nullptr;
    if (fresh) {
      ASSIGN_OR_RETURN(process, StartWorker(stop));
    }
    ASSIGN_OR_RETURN(worker::Analysis analysis, Ask(*process, request, stop));
    if (process->alive()) {
      idle_.Return(std::move(process));
      return analysis;
    }
    if (fresh) return analysis;
    // A used worker may have died of something other than this source.
    process.reset();
  }
}

StatusOr<std::unique_ptr<WorkerProcess>> FrontEnd::StartWorker(
    const std::stop_token& stop) const {
  if (!HasFrontEnd()) {
    return absl::UnimplementedError(
        "this needs the front end, which is not installed; unpack clharvest's "
        "add-on over its runner, or add the kernels on another machine");
  }
  ASSIGN_OR_RETURN(ScratchFolder scratch, ScratchFolder::Create());
  ASSIGN_OR_RETURN(
      std::unique_ptr<WorkerProcess> process,
      WorkerProcess::Start(WorkerPath(kFrontEnd), std::move(scratch), {},
                           {.data_bytes = limits_.worker_bytes}, limits_));
  v1::Program known_good;
  known_good.set_source(
      "kernel void probe(global float4* a) { a[get_global_id(0)] = M_PI_F; }");
  ASSIGN_OR_RETURN(const worker::Analysis analysis,
                   Ask(*process, RequestFor(known_good), stop));
  if (analysis.status() != v1::PARSED || analysis.kernels_size() != 1) {
    return Unavailable("the front end fails on a known-good kernel: {}",
                       analysis.diagnostics());
  }
  return process;
}

StatusOr<worker::Analysis> FrontEnd::Ask(WorkerProcess& process,
                                         const worker::AnalysisRequest& request,
                                         const std::stop_token& stop) const {
  worker::Analysis analysis;
  ASSIGN_OR_RETURN(
      const Fate fate,
      process.Call(request, analysis, Seconds(limits_.parse_seconds), stop));
  if (fate.kind == Fate::kAnswered && !IsSoundAnalysis(analysis)) {
    analysis.Clear();
    analysis.set_status(v1::PARSER_FAILURE);
    analysis.set_diagnostics("the worker sent a malformed reply");
  }
  if (fate.kind != Fate::kAnswered) {
    analysis.Clear();
    analysis.set_status(v1::PARSER_FAILURE);
    analysis.set_diagnostics(
        fate.kind == Fate::kTimedOut
            ? MessageOf(
                  OverLimit(limits_, &Limits::parse_seconds, "parsing it"))
            : BoundedLog(fate.detail, limits_.log_bytes));
  }
  return analysis;
}

}  // namespace clharvest

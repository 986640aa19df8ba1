// The front-end worker: the only process that loads our Clang.

#include "base/process/worker_loop.h"
#include "features/worker/analysis.h"
#include "features/worker/inclusions.h"
#include "features/worker/ir/ir_features.h"
#include "features/worker/macros/macro_inference.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

worker::Analysis Answer(worker::AnalysisRequest request) {
  if (request.want_inclusions()) return ListInclusions(request.program());
  worker::Analysis analysis;
  if (request.has_ir()) {
    *analysis.mutable_features() =
        ExtractIrFeatures(request.program(), request.ir());
    return analysis;
  }
  const std::string inferred =
      request.infer_macros() ? InferMacros(request.program()) : "";
  AppendBuildOptions(inferred,
                     *request.mutable_program()->mutable_build_options());
  analysis = Analyze(request);
  analysis.set_inferred_options(inferred);
  return analysis;
}

}  // namespace
}  // namespace clharvest

int main(int argc, char** argv) {
  clharvest::worker::AnalysisRequest request;
  clharvest::worker::Analysis reply;
  return clharvest::RunWorkerLoop(argc, argv, request, reply,
                                  [&] { reply = clharvest::Answer(request); });
}

// The front-end worker: the only process that loads our Clang.

#include "base/process/worker_loop.h"
#include "features/worker/analysis.h"
#include "features/worker/inclusions.h"
#include "features/worker/ir/ir_features.h"
#include "features/worker/macros/macro_inference.h"
#include "features/worker/macros/vendor_paths.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

worker::Analysis Examine(const worker::AnalysisRequest& request) {
  if (!request.has_ir()) return Analyze(request);
  worker::Analysis analysis;
  *analysis.mutable_features() =
      ExtractIrFeatures(request.program(), request.ir());
  return analysis;
}

worker::Analysis ExamineOnAnyPath(const worker::AnalysisRequest& request) {
  const auto failed = [](const worker::Analysis& analysis) {
    return analysis.status() == v1::PARSE_ERROR ||
           !analysis.features().error().empty();
  };
  worker::Analysis plain = Examine(request);
  // Only a source that every device builds alike may be merged with others.
  if (!failed(plain) || request.want_own_names()) return plain;
  for (const std::string& options : VendorPaths(request.program())) {
    worker::AnalysisRequest other = request;
    AppendBuildOptions(options,
                       *other.mutable_program()->mutable_build_options());
    worker::Analysis analysis = Examine(other);
    if (failed(analysis)) continue;
    analysis.set_on_vendor_path(true);
    analysis.mutable_diagnostics()->insert(
        0, "note: it parses only as on a device that has" + options + "\n");
    return analysis;
  }
  return plain;
}

worker::Analysis Answer(worker::AnalysisRequest request) {
  if (request.want_inclusions()) return ListInclusions(request.program());
  const worker::Analysis inferred = request.infer_macros()
                                        ? InferMacros(request.program())
                                        : worker::Analysis();
  AppendBuildOptions(inferred.inferred_options(),
                     *request.mutable_program()->mutable_build_options());
  worker::Analysis analysis = ExamineOnAnyPath(request);
  analysis.MergeFrom(inferred);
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

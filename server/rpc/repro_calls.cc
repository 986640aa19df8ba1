#include "server/rpc/repro_calls.h"

#include <algorithm>

#include "db/results/data_files.h"
#include "db/results/launch_plans.h"
#include "server/judging/stored_outputs.h"
#include "server/stored_kernel.h"

namespace clharvest {
Status RunGetRepro(Resources& resources, int64_t result_id,
                   const ReproSink& sink) {
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(false));
  ASSIGN_OR_RETURN(const v1::Result result,
                   LoadResultToRepeat(*store, result_id, resources.limits()));
  ASSIGN_OR_RETURN(const std::vector<StoredKernel> steps,
                   LoadStepKernels(*store, result));
  std::vector<v1::Program> programs(steps.size());
  std::ranges::transform(steps, programs.begin(), &StoredKernel::program);
  return WriteRepro(result, programs, StoredPieces(*store), sink);
}

Status RunGetOutputs(Resources& resources, int64_t result_id,
                     const ReproSink& sink, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(false));
  ASSIGN_OR_RETURN(const v1::Result result,
                   LoadResultToRepeat(*store, result_id, resources.limits()));
  return SendOutputs(resources, *store, result, sink, stop);
}

}  // namespace clharvest

#include "server/feature_spaces.h"

#include <algorithm>
#include <span>

#include "base/strings.h"
#include "base/threads/parallel_for.h"
#include "db/kernels/feature_tables.h"
#include "db/queries/query.h"
#include "db/results/results.h"
#include "driver/dynamic_counts.h"
#include "features/ir_spaces.h"
#include "model/launch/workload.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

// The vectors of one transaction.
constexpr size_t kVectorsPerCommit = 64;

struct Extractor {
  v1::FeatureSpace space;
  // Takes the id of a kernel or, if the space is of launches, of a result.
  std::function<StatusOr<worker::Features>(Resources&, Store&, int64_t,
                                           const std::stop_token&)>
      extract;
};

StatusOr<worker::Features> CountLaunch(Resources& resources, Store& store,
                                       int64_t id,
                                       const std::stop_token& stop) {
  std::optional<v1::Result> result;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) {
    result = LoadResult(connection, id);
    return OkStatus();
  }));
  if (!result) return NotFound("result {} has been removed", id);
  if (result->step() > 0) {
    worker::Features none;
    none.set_error("what it does depends on the earlier steps of its sequence");
    return none;
  }
  ASSIGN_OR_RETURN(PlannedKernel kernel, LoadPlannedKernel(store, *result));
  kernel.plan = StepAlone(kernel.plan, 0);
  return resources.driver().Count(kernel, stop);
}

std::vector<Extractor> Extractors() {
  std::vector<Extractor> extractors;
  for (const IrSpace& ir : IrSpaces()) {
    extractors.push_back(
        {ir.space,
         [ir](Resources& resources, Store& store, int64_t id,
              const std::stop_token& stop) -> StatusOr<worker::Features> {
           ASSIGN_OR_RETURN(const StoredKernel stored,
                            LoadStoredKernel(store, id));
           worker::IrRequest request = ir.request;
           request.set_kernel_name(stored.kernel.kernel_name());
           return resources.front_end().Extract(stored.program, request, stop);
         }});
  }
  extractors.push_back({DynamicCountsSpace(), CountLaunch});
  return extractors;
}

StatusOr<Extractor> FindExtractor(const std::string& name) {
  std::vector<std::string> names;
  for (const Extractor& extractor : Extractors()) {
    if (Lowercase(extractor.space.name()) == Lowercase(name)) return extractor;
    names.push_back(extractor.space.name());
  }
  return InvalidArgument("there is no feature space '{}'; the spaces are {}",
                         name, Join(names, ", "));
}

Status ComputeVectors(Resources& resources, Store& store,
                      const Extractor& extractor, std::span<const int64_t> ids,
                      const std::stop_token& stop) {
  std::vector<StatusOr<worker::Features>> vectors(ids.size());
  RETURN_IF_ERROR(
      ParallelFor(ids.size(), resources.workers(), [&](size_t i) -> Status {
        ASSIGN_OR_RETURN(const auto pass, resources.parsing().Enter(stop));
        vectors[i] = extractor.extract(resources, store, ids[i], stop);
        // It may have been removed meanwhile.
        return absl::IsNotFound(vectors[i].status()) ? OkStatus()
                                                     : vectors[i].status();
      }));
  return store.Write([&](Connection& connection) {
    for (size_t i = 0; i < ids.size(); ++i) {
      if (vectors[i].ok())
        StoreVector(connection, extractor.space, ids[i], *vectors[i]);
    }
    return OkStatus();
  });
}

}  // namespace

v1::ListFeatureSpacesResponse ListFeatureSpaces() {
  v1::ListFeatureSpacesResponse response;
  for (const Extractor& extractor : Extractors())
    *response.add_spaces() = extractor.space;
  return response;
}

StatusOr<v1::FeatureSpace> FindFeatureSpace(const std::string& name) {
  ASSIGN_OR_RETURN(const Extractor extractor, FindExtractor(name));
  return extractor.space;
}

Status QueryFeatures(Resources& resources, Store& store,
                     v1::QueryRequest request, const Status& may_write,
                     const RowSink& sink, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Extractor extractor, FindExtractor(request.table()));
  request.set_table(extractor.space.name());
  return store.ReadApart([&](Connection& connection) -> Status {
    DefineFeatureTable(connection, extractor.space);
    // A misspelt column should not cost the time of a corpus.
    v1::QueryRequest trial = request;
    trial.set_limit(std::min<int64_t>(request.limit(), 0));
    RETURN_IF_ERROR(StreamQuery(
        connection, trial,
        {[](const v1::RowBatch&) { return OkStatus(); }, sink.cancelled}));
    ASSIGN_OR_RETURN(const std::vector<int64_t> missing,
                     MissingVectors(connection, extractor.space, request));
    if (!missing.empty() && !may_write.ok())
      return Annotate(may_write, "these features have yet to be computed");
    for (size_t done = 0; done < missing.size(); done += kVectorsPerCommit) {
      RETURN_IF_ERROR(ComputeVectors(
          resources, store, extractor,
          std::span(missing).subspan(
              done, std::min(kVectorsPerCommit, missing.size() - done)),
          stop));
    }
    return StreamQuery(connection, request, sink);
  });
}

}  // namespace clharvest

#include "server/datasets/create_call.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/strings.h"
#include "base/version.h"
#include "db/datasets/stored_sets.h"
#include "db/kernels/kernel_selection.h"
#include "model/message_fields.h"
#include "server/feature_spaces.h"
#include "server/judging/stored_device_choice.h"

namespace clharvest {
namespace {

using SetRequest = v1::CreateDatasetRequest;

constexpr int64_t kDefaultMinRuns = 30;
// A transaction of so many keeps other writers waiting for some milliseconds.
constexpr size_t kRowsPerCommit = 500;

Status CompleteSetRequest(SetRequest& request) {
  if (request.name().empty()) return InvalidArgument("the set needs a name");
  if (request.min_runs() < 0)
    return InvalidArgument("the least number of runs must not be negative");
  if (!request.has_min_runs()) request.set_min_runs(kDefaultMinRuns);
  if (!SetRequest::Kind_IsValid(request.kind()) ||
      !v1::Timing_IsValid(request.timing()))
    return InvalidArgument(
        "this server does not know that kind of set, or way of timing");
  const bool has_pair = !request.cpu().empty() || !request.gpu().empty();
  if (request.kind() == SetRequest::KIND_UNSPECIFIED)
    request.set_kind(has_pair ? SetRequest::MAPPING : SetRequest::RUNTIME);
  if (request.kind() != SetRequest::MAPPING)
    return has_pair ? InvalidArgument(
                          "only a mapping set takes --cpu and --gpu; the "
                          "others take --device")
                    : OkStatus();
  if (request.cpu().empty() || request.gpu().empty())
    return InvalidArgument("a mapping set needs both --cpu and --gpu");
  if (!request.devices().empty() || !request.features().empty() ||
      request.keep_unchecked() || request.keep_near_floor() ||
      request.timing() != v1::TIMING_UNSPECIFIED)
    return InvalidArgument(
        "a mapping set has the columns and rules of DevMap, so it takes no "
        "--device, "
        "--features, --timing, --keep-unchecked or --keep-near-floor");
  return OkStatus();
}

StatusOr<std::vector<v1::FeatureSpace>> SpacesOf(const SetRequest& request) {
  std::vector<v1::FeatureSpace> spaces;
  for (const std::string& name : request.features()) {
    ASSIGN_OR_RETURN(const v1::FeatureSpace space, FindFeatureSpace(name));
    if (space.per_launch() && request.kind() == SetRequest::BEST)
      return InvalidArgument(
          "the features {} are of results, and a tuning has none",
          space.name());
    if (std::ranges::count(spaces, space.name(), &v1::FeatureSpace::name) == 0)
      spaces.push_back(space);
  }
  return spaces;
}

// Gives the rows the space's columns, and drops those that have no vector.
Status AddFeatures(Resources& resources, Store& store,
                   const v1::FeatureSpace& space, std::vector<SetRow>& rows,
                   const std::stop_token& stop) {
  const auto id_of = [&](const SetRow& row) {
    return space.per_launch() ? row.result_id : row.kernel_id;
  };
  v1::QueryRequest query;
  query.set_table(space.name());
  query.add_columns(space.per_launch() ? "dynamic_features_id"
                                       : "static_features_id");
  query.add_columns("error");
  query.mutable_columns()->MergeFrom(space.columns());
  v1::Filter& filter = *query.add_filters();
  filter.set_column(query.columns(0));
  for (const SetRow& row : rows) filter.add_values(std::to_string(id_of(row)));
  std::map<int64_t, v1::Row> vectors;
  const auto note = [&](const v1::RowBatch& batch) {
    for (const v1::Row& row : batch.rows()) {
      if (!row.values(1).has_text()) vectors[row.values(0).integer()] = row;
    }
    return OkStatus();
  };
  RETURN_IF_ERROR(QueryFeatures(resources, store, query, OkStatus(),
                                {note, [&] { return stop.stop_requested(); }},
                                stop));
  std::erase_if(
      rows, [&](const SetRow& row) { return !vectors.contains(id_of(row)); });
  for (SetRow& row : rows) {
    for (int i = 0; i < space.columns_size(); ++i) {
      row.columns.emplace_back(space.name() + "." + space.columns(i),
                               ToSql(vectors[id_of(row)].values(i + 2)));
    }
  }
  return OkStatus();
}

Status SelectKernelsOfSet(Connection& connection, SetChoice& choice) {
  v1::KernelSelection selection = choice.request.selection();
  ASSIGN_OR_RETURN(choice.kernels,
                   SelectKernels(connection, selection, 0, Sources::kOptional));
  // Two samples need not overlap.
  if (!selection.unique() || selection.has_sample()) return OkStatus();
  selection.clear_unique();
  ASSIGN_OR_RETURN(const KernelSet all,
                   SelectKernels(connection, selection, 0, Sources::kOptional));
  choice.copies = all - choice.kernels;
  return OkStatus();
}

class SetCreation {
 public:
  SetCreation(Resources& resources, Store& store, const SetRequest& request,
              const std::stop_token& stop)
      : resources_(resources),
        store_(store),
        request_(request),
        stop_(stop),
        writer_(store, request),
        choice_{.request = request,
                .add = [this](SetRow row) { return Add(std::move(row)); }} {}

  StatusOr<v1::CreateDatasetResponse> Run() {
    const bool is_mapping = request_.kind() == SetRequest::MAPPING;
    ASSIGN_OR_RETURN(spaces_, SpacesOf(request_));
    ASSIGN_OR_RETURN(
        choice_.devices,
        ChooseStoredDevices(resources_, store_,
                            is_mapping
                                ? std::vector{request_.cpu(), request_.gpu()}
                                : std::vector(request_.devices().begin(),
                                              request_.devices().end()),
                            stop_));
    RETURN_IF_ERROR(store_.Read([&](Connection& connection) -> Status {
      RETURN_IF_ERROR(CheckSetName(connection, request_));
      RETURN_IF_ERROR(SelectKernelsOfSet(connection, choice_));
      if (is_mapping) return ChooseMappingRows(connection, choice_);
      ASSIGN_OR_RETURN(timing_, ChooseTimedRows(connection, choice_));
      return OkStatus();
    }));
    RETURN_IF_ERROR(Flush());

    std::string reasons;
    for (const auto& [reason, results] : choice_.left_out) {
      v1::LeftOut& entry = *response_.add_left_out();
      entry.set_reason(reason);
      entry.set_results(results);
      reasons += fmt::format("\n{:>8}  {}", results, reason);
    }
    if (response_.rows() == 0) {
      return FailedPrecondition("{} a row, so no set was made{}{}",
                                is_mapping ? "no two results make"
                                : request_.kind() == SetRequest::BEST
                                    ? "no tuning makes"
                                    : "no result makes",
                                reasons.empty() ? "" : "; left out:", reasons);
    }
    if (is_mapping) {
      response_.set_cpu_opencl_env(choice_.devices.at(0).name);
      response_.set_gpu_opencl_env(choice_.devices.at(1).name);
    }
    ASSIGN_OR_RETURN(*response_.mutable_card(), writer_.Finish(Card()));
    return response_;
  }

 private:
  Status Add(SetRow row) {
    held_.push_back(std::move(row));
    return held_.size() < kRowsPerCommit ? OkStatus() : Flush();
  }

  Status Flush() {
    if (stop_.stop_requested()) return Cancelled("the client has gone");
    for (const v1::FeatureSpace& space : spaces_) {
      const int64_t before = std::ssize(held_);
      if (before > 0)
        RETURN_IF_ERROR(AddFeatures(resources_, store_, space, held_, stop_));
      if (before > std::ssize(held_))
        choice_
            .left_out["its " + space.name() + " features cannot be computed"] +=
            before - std::ssize(held_);
    }
    for (const SetRow& row : held_) {
      kernels_.Add(row.kernel_id);
      for (const auto& [name, value] : row.columns) {
        const auto* device = std::get_if<std::string>(&value);
        if (device != nullptr && name.ends_with("opencl_env"))
          devices_.insert(*device);
      }
    }
    response_.set_rows(response_.rows() + std::ssize(held_));
    return writer_.Add(std::exchange(held_, {}));
  }

  std::string Card() const {
    using Json = nlohmann::ordered_json;
    Json spaces = Json::object();
    for (const v1::FeatureSpace& space : spaces_)
      spaces[space.name()] = space.extractor_version();
    Json left_out = Json::array();
    for (const auto& [reason, results] : choice_.left_out)
      left_out.push_back({{"reason", reason}, {"count", results}});
    const char* row =
        request_.kind() == SetRequest::MAPPING
            ? "One launch that passed on both devices. A runtime is the "
              "kernel's mean time with its transfers."
        : request_.kind() == SetRequest::BEST
            ? "The fastest variant that matches the reference, for one kernel, "
              "device and size. The features are the reference's."
            : "One launch that passed on one device, with its kernel time in "
              "nanoseconds.";
    return Json{
        {"name", request_.name()},
        {"kind", SetRequest::Kind_Name(request_.kind())},
        {"row", row},
        {"clharvest_version", Version()},
        {"request", Json::parse(ToJson(request_))},
        {"devices", devices_},
        {"timing",
         Lowercase(v1::Timing_Name(timing_).substr(std::size("TIMING")))},
        {"feature_spaces", spaces},
        {"rows", response_.rows()},
        {"kernels", kernels_.size()},
        {"left_out", left_out}}
        .dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  Resources& resources_;
  Store& store_;
  const SetRequest& request_;
  const std::stop_token& stop_;
  SetWriter writer_;
  SetChoice choice_;
  std::vector<v1::FeatureSpace> spaces_;
  v1::Timing timing_ = v1::TIMING_TRANSFERS;
  std::vector<SetRow> held_;
  // Of the rows that have been written.
  KernelSet kernels_;
  std::set<std::string> devices_;
  v1::CreateDatasetResponse response_;
};

}  // namespace

StatusOr<v1::CreateDatasetResponse> RunCreateDataset(
    Resources& resources, SetRequest request, const std::stop_token& stop) {
  RETURN_IF_ERROR(CompleteSetRequest(request));
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(false));
  return SetCreation(resources, *store, request, stop).Run();
}

}  // namespace clharvest

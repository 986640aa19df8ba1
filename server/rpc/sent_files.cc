#include "server/rpc/sent_files.h"

#include <climits>

#include "base/io/text_encoding.h"
#include "model/launch/launch_size.h"
#include "model/sources/launch_files.h"
#include "model/sources/source_reader.h"

namespace clharvest {
namespace {

Status AddFiles(const google::protobuf::RepeatedPtrField<v1::File>& files,
                MemoryTree& tree) {
  for (const v1::File& file : files) {
    if (file.path().size() > PATH_MAX)
      return InvalidArgument("a file's path is longer than {} bytes", PATH_MAX);
    if (!tree.Add(file.path(), file.content()))
      return InvalidArgument("the path '{}' names no file, or is given twice",
                             file.path());
  }
  return OkStatus();
}

}  // namespace

Status ReadSentSources(
    const v1::ReadSourcesRequest& request, const Limits& limits,
    const std::function<Status(const v1::ReadSourcesResponse&)>& send) {
  MemoryTree tree;
  RETURN_IF_ERROR(AddFiles(request.files(), tree));
  if (request.files().empty())
    return InvalidArgument("the request holds no file");
  SourceOptions options{
      .paths = {request.paths().begin(), request.paths().end()},
      .origin = request.origin(),
      .build_options = request.build_options(),
      .include_folders = {request.include_folders().begin(),
                          request.include_folders().end()},
      .prelude = request.prelude(),
      .infer_macros = request.infer_macros()};
  if (options.paths.empty()) options.paths = {"."};
  bool has_answered = false;
  const auto found = [&](v1::Program program, const std::string& place) {
    has_answered = true;
    v1::ReadSourcesResponse response;
    response.set_place(ToValidUtf8(place));
    *response.mutable_program() = std::move(program);
    return send(response);
  };
  const auto rejected = [&](const std::string& place, const std::string& why) {
    has_answered = true;
    v1::ReadSourcesResponse response;
    response.set_place(ToValidUtf8(place));
    response.set_rejection(ToValidUtf8(why));
    // If the client has gone, the next program's message fails too.
    send(response).IgnoreError();
  };
  RETURN_IF_ERROR(ReadSources(tree, options, limits, {found, rejected, [] {}}));
  if (has_answered) return OkStatus();
  return InvalidArgument(
      "the files hold no source; a manifest is read only if `paths` names it");
}

StatusOr<v1::ReadLaunchResponse> ReadSentLaunch(
    const v1::ReadLaunchRequest& request, const Limits& limits) {
  MemoryTree tree;
  RETURN_IF_ERROR(AddFiles(request.files(), tree));
  if (request.path().empty() && request.hints_path().empty() &&
      request.sizes().empty())
    return InvalidArgument("`path` must name the launch file among the files");
  v1::ReadLaunchResponse response;
  if (request.sizes_size() > limits.sizes)
    return OverLimit(limits, &Limits::sizes, "the list of sizes");
  for (const std::string& text : request.sizes()) {
    ASSIGN_OR_RETURN(const std::vector<v1::DynamicParams> sizes,
                     ParseSizes(text));
    response.mutable_dynamic_params()->Add(sizes.begin(), sizes.end());
  }
  if (!request.hints_path().empty()) {
    ASSIGN_OR_RETURN(*response.mutable_hints(),
                     ReadHintsFile(tree, request.hints_path(), limits));
  }
  if (request.path().empty()) return response;
  ASSIGN_OR_RETURN(LaunchFile file,
                   ReadLaunchFile(tree, request.path(), limits));
  *response.mutable_launch() = std::move(file.spec);
  response.set_inputs(file.inputs);
  if (file.seed) response.set_seed(*file.seed);
  return response;
}

}  // namespace clharvest

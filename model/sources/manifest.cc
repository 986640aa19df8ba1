#include "model/sources/manifest.h"

#include <nlohmann/json.hpp>

#include "base/io/line_reader.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "model/message_fields.h"
#include "model/program/labels.h"
#include "model/sources/launch_files.h"

namespace clharvest {
namespace {

using Json = nlohmann::json;

Status ReadLabels(const Json& json, Labels& labels) {
  if (!json.is_object()) return InvalidArgument("expected an object");
  constexpr int64_t kExact = int64_t{1} << 53;
  for (const auto& [name, value] : json.items()) {
    if (value.is_structured() ||
        (value.is_number_unsigned()
             ? value.get<uint64_t>() > kExact
             : value.is_number_integer() && value.get<int64_t>() < -kExact)) {
      return InvalidArgument(
          "'{}' must be a string, a bool, or a number of at most 2^53", name);
    }
  }
  return FromJson(json.dump(), labels) ? CheckLabels(labels)
                                       : InvalidArgument("they cannot be read");
}

// What the files that a manifest names are read with.
struct ManifestFiles {
  std::filesystem::path folder;
  const Limits& limits;
  const Reach& reach;
};

Status ReadLaunch(const Json& json, const ManifestFiles& files,
                  v1::LaunchSpec& launch) {
  const auto& [folder, limits, reach] = files;
  ASSIGN_OR_RETURN(
      launch, OwnLaunchOf(json.is_string()
                              ? ReadLaunchFile(reach.files(),
                                               folder / json.get<std::string>(),
                                               limits, &reach)
                              : ReadLaunchText(reach.files(), json.dump(),
                                               folder, limits, &reach)));
  return OkStatus();
}

Status ReadMember(const std::string& key, const Json& value,
                  const ManifestFiles& files, ManifestEntry& entry) {
  v1::Program& program = entry.program;
  if (key == "labels") return ReadLabels(value, *program.mutable_labels());
  if (key == "launch")
    return ReadLaunch(value, files, *program.mutable_launch());
  if (key == "infer_macros") {
    if (!value.is_boolean()) return InvalidArgument("expected true or false");
    program.set_infer_macros(value.get<bool>());
    return OkStatus();
  }
  std::string* text = key == "path"            ? &entry.path
                      : key == "source"        ? &entry.source.emplace()
                      : key == "origin"        ? program.mutable_origin()
                      : key == "build_options" ? program.mutable_build_options()
                                               : nullptr;
  if (text == nullptr)
    return InvalidArgument(
        "an entry has only path, source, origin, build_options, infer_macros, "
        "launch and labels");
  if (!value.is_string()) return InvalidArgument("expected a string");
  *text = value.get<std::string>();
  return OkStatus();
}

StatusOr<Json> ParseManifestJson(std::string_view text) {
  try {
    return Json::parse(text, [](int depth, Json::parse_event_t /*event*/,
                                const Json& /*parsed*/) {
      if (depth > 32) throw std::length_error("it is nested too deeply");
      return true;
    });
  } catch (const std::exception& error) {
    const std::string_view what = error.what();
    return InvalidArgument(
        "it is not JSON: {}",
        BoundedLog(
            what.starts_with('[') ? what.substr(what.find("] ") + 2) : what,
            300));
  }
}

StatusOr<ManifestEntry> EntryOf(const Json& json, const ManifestFiles& files) {
  if (!json.is_object()) return InvalidArgument("it is not a JSON object");
  ManifestEntry entry;
  for (const auto& [key, value] : json.items()) {
    if (value.is_null()) continue;
    const Status read = ReadMember(key, value, files, entry);
    if (!read.ok()) return Annotate(read, "\"" + key + "\"");
  }
  if (entry.path.empty() && !entry.source)
    return InvalidArgument("it has neither a path nor a source");
  return entry;
}

StatusOr<Json> ReadArray(ByteStream& text, const Limits& limits) {
  ASSIGN_OR_RETURN(const std::string all, text.ReadAll(limits.record_bytes));
  if (std::ssize(all) <= limits.record_bytes) return ParseManifestJson(all);
  return OverLimit(limits, &Limits::record_bytes,
                   "the array, which JSON Lines could replace,");
}

}  // namespace

bool IsManifest(const std::filesystem::path& path, std::string_view start) {
  if (HasSourceName(path)) return false;
  const std::string name = Lowercase(path.filename().string());
  start = Trim(start);
  // No OpenCL source starts so.
  return name.ends_with(".jsonl") || name.ends_with(".ndjson") ||
         (start.starts_with('{') && Trim(start.substr(1)).starts_with('"')) ||
         (start.starts_with('[') && Trim(start.substr(1)).starts_with('{'));
}

Status ReadManifest(ByteStream& text, const std::string& name,
                    const Limits& limits, const Reach& reach,
                    const EntryVisitor& visit) {
  const ManifestFiles files{std::filesystem::path(name).parent_path(), limits,
                            reach};
  if (Trim(text.Peek(4096).value_or("")).starts_with('[')) {
    const StatusOr<Json> array = ReadArray(text, limits);
    if (!array.ok()) return visit(name, array.status());
    for (size_t i = 0; i < array->size(); ++i)
      RETURN_IF_ERROR(
          visit(fmt::format("{}[{}]", name, i), EntryOf(array->at(i), files)));
    return OkStatus();
  }
  // JSON may spell one byte of a source in six.
  LineReader lines(text, 6 * limits.program_bytes);
  for (Line line; lines.Next(line);) {
    if (Trim(line.text).empty()) continue;
    const StatusOr<Json> json =
        line.too_long ? OverLimit(limits, &Limits::program_bytes, "the line")
                      : ParseManifestJson(line.text);
    RETURN_IF_ERROR(visit(fmt::format("{}:{}", name, line.number),
                          json.ok() ? EntryOf(*json, files) : json.status()));
  }
  return lines.status().ok() ? OkStatus() : visit(name, lines.status());
}

}  // namespace clharvest

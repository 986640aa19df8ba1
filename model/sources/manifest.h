// Reads manifests, which list programs as JSON Lines or as one JSON array. See
// docs/corpora.md.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/kernel.pb.h"
#include "model/sources/reach.h"

namespace clharvest {

// Decides by the file's name or its first bytes. A file with a kernel's suffix
// is never a manifest.
bool IsManifest(const std::filesystem::path& path, std::string_view start);

struct ManifestEntry {
  // The path as it is written. If `source` is set, the path is only its name.
  std::string path;
  std::optional<std::string> source;
  // Only the origin, build options, launch, labels and infer_macros are set.
  v1::Program program;
};

// `place` names the entry in messages, as "corpus.jsonl:3" or "corpus.json[2]".
// A failure ends the reading and is returned from it.
using EntryVisitor =
    std::function<Status(const std::string& place, StatusOr<ManifestEntry>)>;

// Launch files and data files are relative to the folder of `name`, and the
// latter must be within `reach`. If the manifest as a whole is at fault, the
// place of the failed entry is `name`.
Status ReadManifest(ByteStream& text, const std::string& name,
                    const Limits& limits, const Reach& reach,
                    const EntryVisitor& visit);

}  // namespace clharvest

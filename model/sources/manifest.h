// JSON Lines, or one JSON array, that list programs: docs/corpora.md.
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

// By a file's name or its first bytes. One with a kernel's suffix never is.
bool IsManifest(const std::filesystem::path& path, std::string_view start);

struct ManifestEntry {
  // As it is written. Beside a source, it only names that.
  std::string path;
  std::optional<std::string> source;
  // Only the origin, build options, launch, labels and infer_macros.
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

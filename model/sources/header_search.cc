#include "model/sources/header_search.h"

#include <deque>
#include <optional>

#include "base/io/byte_stream.h"
#include "base/strings.h"
#include "model/program/include_scanner.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// A file that has been found, and the folder that it has in the program.
struct Includer {
  Place folder;
  fs::path stored_folder;
  IncludeScan scan;
};

// The file `name` in `folder`, under the one path that identifies it.
std::optional<Place> Find(const FileTree& files, const Place& folder,
                          const std::string& name) {
  // Sources written on Windows may part folders with backslashes.
  const fs::path path = folder.path / ReplaceAll(name, "\\", "/");
  if (folder.archive != nullptr) {
    if (!folder.archive->contains(path.lexically_normal())) return std::nullopt;
    return Place{folder.archive, path.lexically_normal()};
  }
  const std::optional<fs::path> real_folder =
      files.RealPath(path.parent_path() / ".");
  if (!files.IsFile(path) || !real_folder) return std::nullopt;
  return Place{nullptr, *real_folder / path.filename()};
}

class Gatherer {
 public:
  Gatherer(const HeaderSearch& search, const Limits& limits, bool folders_apart,
           v1::Program& program)
      : search_(search),
        limits_(limits),
        folders_apart_(folders_apart),
        program_(program) {}

  Status Run(const std::string& source) {
    bytes_ = std::ssize(source);
    Note({search_.folder, "", ScanIncludes(search_.defines + source)});
    // Macros from a later header may be what an earlier computed include names.
    for (size_t known = 0; known < includers_.size();) {
      for (; known < includers_.size(); ++known) {
        for (const Include& include : includers_[known].scan.includes) {
          RETURN_IF_ERROR(Gather(includers_[known], include));
        }
      }
      for (size_t i = 0; i < known; ++i) {
        if (!includers_[i].scan.has_computed_include) continue;
        for (const Include& guess : std::vector(macro_values_)) {
          // Any string may be among the guesses, but a header is likely meant.
          Status gathered = Gather(includers_[i], guess);
          if (absl::IsPermissionDenied(gathered) &&
              HasSourceOrHeaderName(guess.name))
            return gathered;
        }
      }
    }
    return OkStatus();
  }

 private:
  const FileTree& files() const { return search_.reach.files(); }

  void Note(Includer includer) {
    const std::vector<Include>& values = includer.scan.macro_values;
    macro_values_.insert(macro_values_.end(), values.begin(), values.end());
    includers_.push_back(std::move(includer));
  }

  struct Found {
    Place file;
    std::optional<size_t> include_folder;
  };

  std::optional<Found> Locate(const Includer& from,
                              const Include& include) const {
    if (include.quoted) {
      if (auto file = Find(files(), from.folder, include.name))
        return Found{*file};
    }
    for (size_t i = 0; i < search_.include_folders.size(); ++i) {
      if (auto file = Find(files(), search_.include_folders[i], include.name))
        return Found{*file, i};
    }
    if (auto file = Find(files(), search_.folder, include.name))
      return Found{*file};
    return std::nullopt;
  }

  StatusOr<std::string> Read(const Place& file) const {
    StatusOr<std::string> bytes;
    if (file.archive != nullptr) {
      bytes = file.archive->at(file.path);
    } else {
      ASSIGN_OR_RETURN(ByteStream stream, files().Open(file.path));
      bytes = stream.ReadAll(limits_.program_bytes);
    }
    RETURN_IF_ERROR(bytes.status());
    if (bytes_ + std::ssize(*bytes) > limits_.program_bytes) {
      return OverLimit(limits_, &Limits::program_bytes,
                       "the program with its headers");
    }
    return DecodeSource(*bytes);
  }

  Status Gather(const Includer& from, const Include& include) {
    if (include.name.starts_with('/') || include.name.starts_with('\\')) {
      // A device would read it from the disk, and its changes would go
      // unnoticed.
      if (!Find(files(), {}, include.name)) return OkStatus();
      return FailedPrecondition(
          "it includes {} by its absolute path, which cannot be stored with "
          "it; "
          "name the header relative to the source or to a -I folder",
          include.name);
    }
    const std::optional<Found> found = Locate(from, include);
    if (!found) return OkStatus();
    if (found->file.archive == nullptr)
      RETURN_IF_ERROR(search_.reach.Admit(found->file.path, "it includes"));
    if (folders_apart_ && found->include_folder) {
      RETURN_IF_ERROR(Put(
          found->file,
          (fs::path(fmt::format("@{}", *found->include_folder)) / include.name)
              .lexically_normal()));
    }
    return Put(found->file,
               ((include.quoted ? from.stored_folder : "") / include.name)
                   .lexically_normal());
  }

  Status Put(const Place& file, const fs::path& stored) {
    if (const auto taken = files_.find(stored); taken != files_.end()) {
      if (taken->second == file.path) return OkStatus();
      return InvalidArgument("both {} and {} are included as {}; rename one",
                             taken->second.string(), file.path.string(),
                             stored.string());
    }
    std::string text;
    if (const auto first = stored_as_.find(file.path);
        first != stored_as_.end()) {
      // A second copy would defeat #pragma once.
      text = fmt::format("#include <{}>\n", first->second.string());
    } else {
      StatusOr<std::string> read = Read(file);
      if (!read.ok())
        return Annotate(read.status(), "header " + stored.string());
      text = *std::move(read);
      stored_as_[file.path] = stored;
      Note({{file.archive, file.path.parent_path()},
            stored.parent_path(),
            ScanIncludes(text)});
    }
    bytes_ += std::ssize(text);
    files_[stored] = file.path;
    v1::Header& header = *program_.add_headers();
    header.set_path(stored);
    header.set_source(text);
    return OkStatus();
  }

  const HeaderSearch& search_;
  const Limits& limits_;
  // The headers of each -I folder get a folder of their own in the program.
  bool folders_apart_;
  v1::Program& program_;
  std::deque<Includer> includers_;  // References stay valid as it grows.
  std::vector<Include> macro_values_;
  std::map<fs::path, fs::path> files_;      // By path in the program.
  std::map<fs::path, fs::path> stored_as_;  // The other way, for the first.
  int64_t bytes_ = 0;
};

}  // namespace

Status GatherHeaders(const std::string& source, const HeaderSearch& search,
                     const Limits& limits, v1::Program& program) {
  if (Gatherer(search, limits, false, program).Run(source).ok())
    return OkStatus();
  // The source's folder and a -I folder may each have, say, a config.h.
  program.clear_headers();
  return Gatherer(search, limits, true, program).Run(source);
}

}  // namespace clharvest

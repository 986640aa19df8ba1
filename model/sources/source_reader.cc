#include "model/sources/source_reader.h"

#include "base/io/archive.h"
#include "base/io/file_walk.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "model/program/build_options.h"
#include "model/program/program.h"
#include "model/sources/header_search.h"
#include "model/sources/manifest.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// Members are looked up below this, whatever dots the archive's real path
// holds.
constexpr std::string_view kArchiveRoot = "/archive";
constexpr std::string_view kLinksTo = "it is a link to";

// An archive, held in memory because any member may include any other.
struct Archive {
  ArchiveFiles files;
  std::map<std::string, std::string> links;
  int64_t bytes = 0;

  void ResolveLinks() {
    for (const auto& [path, first_target] : links) {
      std::string target = first_target;
      for (int hops = 0; hops < 16 && links.contains(target); ++hops) {
        target = links.at(target);
      }
      const auto found = files.find(target);
      files.insert_or_assign(
          path, found != files.end()
                    ? found->second
                    : NotFound("it links to a file outside the archive"));
    }
  }
};

class SourceReader {
 public:
  // `entry` is the line of a manifest that the options come from, if any. The
  // folders that it names do not widen its `reach`.
  SourceReader(const SourceOptions& options, const Limits& limits,
               const SourceVisitor& visitor, const ManifestEntry* entry,
               Reach reach)
      : options_(options),
        limits_(limits),
        visitor_(visitor),
        entry_(entry),
        reach_(std::move(reach)) {}

  Status Run() {
    RETURN_IF_ERROR(ReadOptions());
    if (entry_ != nullptr && entry_->source) {
      return Offer(entry_->path, *entry_->source,
                   {nullptr, options_.paths.front()},
                   reach_.WithHeadersAnywhere());
    }
    for (const std::string& path : options_.paths) {
      RETURN_IF_ERROR(ReadPath(path));
    }
    return OkStatus();
  }

 private:
  const FileTree& files() const { return reach_.files(); }

  // Folders mean nothing to a server, so -I never stays in the build options.
  Status ReadOptions() {
    ASSIGN_OR_RETURN(std::vector<std::string> given,
                     SplitBuildOptions(options_.build_options));
    for (const std::string& define : options_.defines) {
      given.push_back("-D" + define);
    }
    include_folders_ = options_.include_folders;
    std::vector<std::string> kept;
    for (const std::string& option : given) {
      if (option.starts_with("-I")) {
        include_folders_.push_back(option.substr(2));
        continue;
      }
      if (option.starts_with("-D")) defines_ += AsDefineDirective(option);
      kept.push_back(option);
    }
    build_options_ = JoinBuildOptions(kept);
    if (entry_ == nullptr) {
      for (const std::string& folder : include_folders_)
        reach_.AddFolder(folder);
      for (const std::string& path : options_.paths) reach_.AddFolder(path);
    }
    if (options_.prelude.empty()) return OkStatus();
    const Status prelude = ReadPrelude();
    return prelude.ok() ? prelude
                        : Annotate(prelude, "the prelude " + options_.prelude);
  }

  Status ReadPrelude() {
    ASSIGN_OR_RETURN(ByteStream stream, files().Open(options_.prelude));
    ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(stream));
    ASSIGN_OR_RETURN(const std::string text, DecodeSource(bytes));
    RETURN_IF_ERROR(GatherHeaders(
        text,
        SearchFrom({nullptr, options_.prelude}, reach_.WithHeadersAnywhere()),
        limits_, prelude_));
    v1::Header& header = *prelude_.add_headers();
    header.set_path(std::string(kPreludePath));
    header.set_source(text);
    return OkStatus();
  }

  Status ReadEntries(ByteStream& text, const std::string& name) {
    Reach reach = reach_;
    reach.AddFolder(fs::path(name).parent_path() / ".");
    return ReadManifest(
        text, name, limits_, reach,
        [&](const std::string& place, StatusOr<ManifestEntry> entry) {
          if (!entry.ok()) return Reject(place, entry.status());
          if (entry->path.empty()) entry->path = place;
          return ReadEntry(*entry, fs::path(name).parent_path(), place,
                           reach.WithHeadersAnywhere());
        });
  }

  Status ReadEntry(const ManifestEntry& entry, const fs::path& folder,
                   const std::string& place, const Reach& reach) {
    const auto given = SplitBuildOptions(entry.program.build_options());
    if (!given.ok()) return Reject(place, given.status());
    SourceOptions options = options_;
    options.paths = {entry.path == place ? fs::path(place)
                     : entry.path == "-" ? folder / "./-"
                                         : folder / entry.path};
    if (!entry.program.origin().empty())
      options.origin = entry.program.origin();
    // After the command's own, so that they win.
    options.defines.clear();
    options.include_folders = include_folders_;
    options.build_options = build_options_;
    for (const std::string& option : *given) {
      options.build_options +=
          " " +
          JoinBuildOptions({option.starts_with("-I")
                                ? "-I" + (folder / option.substr(2)).string()
                                : option});
    }
    const auto within = [&](const std::string& path) {
      return path == place ? place : place + ": " + path;
    };
    const SourceVisitor visitor{
        [&](v1::Program program, const std::string& path) {
          return visitor_.program(std::move(program), within(path));
        },
        [&](const std::string& path, const std::string& why) {
          visitor_.rejected(within(path), why);
        },
        visitor_.passed_over};
    return SourceReader(options, limits_, visitor, &entry, reach).Run();
  }

  // A file that was named, and is no archive.
  Status ReadNamed(ByteStream& content, const std::string& name) {
    StatusOr<ByteStream> text = WithoutByteOrderMark(content);
    if (!text.ok()) return Reject(name, text.status());
    if (entry_ == nullptr && IsManifest(name, text->Peek(4096).value_or("")))
      return ReadEntries(*text, name);
    const Reach reach = reach_.WithHeadersAnywhere();
    // A shell's `*.cl` names links too. Those in /dev and /proc are its pipes.
    const bool is_link = files().IsLink(name) && !name.starts_with("/dev/") &&
                         !name.starts_with("/proc/");
    if (is_link || entry_ != nullptr) {
      const Status admitted = reach.Admit(name, is_link ? kLinksTo : "it is");
      if (!admitted.ok()) return Reject(name, admitted);
    }
    return Offer(name, ReadBytes(*text), {nullptr, name}, reach);
  }

  Status ReadPath(const std::string& path) {
    if (path == "-") {
      ASSIGN_OR_RETURN(ByteStream input, files().StandardInput());
      return ReadStream(input, "<stdin>", true);
    }
    if (!files().IsFolder(path)) return ReadFile(path, true);
    return files().Walk(
        path, {.file =
                   [&](const fs::path& file) {
                     if (HasSourceName(file) || HasArchiveName(file.native())) {
                       const Status admitted = reach_.Admit(file, kLinksTo);
                       return admitted.ok() ? ReadFile(file, false)
                                            : Reject(file, admitted);
                     }
                     visitor_.passed_over();
                     return OkStatus();
                   },
               .problem =
                   [&](const fs::path& folder, const Status& why) {
                     visitor_.rejected(folder, MessageOf(why));
                   },
               .admit_link =
                   [&](const fs::path& link) {
                     return reach_.Admit(link, kLinksTo);
                   }});
  }

  Status ReadFile(const fs::path& path, bool named) {
    StatusOr<ByteStream> stream = files().Open(path);
    if (!stream.ok()) return Reject(path, stream.status());
    return ReadStream(*stream, path, named);
  }

  Status ReadStream(ByteStream& stream, const std::string& name, bool named) {
    const std::string root(kArchiveRoot);
    const auto shown = [&](const std::string& path) {
      return name + path.substr(root.size());
    };
    Archive archive;
    Status overflow;
    const auto on_file = [&](const UnpackedFile& file, ByteStream& content) {
      if (file.in_archive) return overflow = Hold(file, content, archive);
      if (named) return ReadNamed(content, name);
      if (HasSourceName(name) || HasSourceName(fs::path(name).stem())) {
        return Offer(name, ReadBytes(content), {nullptr, name}, reach_);
      }
      visitor_.passed_over();
      return OkStatus();
    };
    const auto on_problem = [&](const std::string& path, const Status& why) {
      visitor_.rejected(shown(path), MessageOf(why));
    };
    Status unpacked = Unpack(stream, root, limits_, {on_file, on_problem});
    if (!overflow.ok()) return Reject(name, overflow);
    if (!unpacked.ok()) return unpacked;

    archive.ResolveLinks();
    for (const auto& [path, bytes] : archive.files) {
      if (HasSourceName(path)) {
        RETURN_IF_ERROR(
            Offer(shown(path), bytes, {&archive.files, path}, reach_));
      } else {
        visitor_.passed_over();
      }
    }
    return OkStatus();
  }

  StatusOr<std::string> ReadBytes(ByteStream& content) const {
    ASSIGN_OR_RETURN(std::string bytes, content.ReadAll(limits_.program_bytes));
    if (std::ssize(bytes) > limits_.program_bytes) {
      return OverLimit(limits_, &Limits::program_bytes, "the file");
    }
    return bytes;
  }

  Status Hold(const UnpackedFile& file, ByteStream& content,
              Archive& archive) const {
    if (!file.link_target.empty()) {
      archive.links[file.path] = file.link_target;
      return OkStatus();
    }
    StatusOr<std::string> text = ReadBytes(content);
    if (text.ok()) text = DecodeSource(*text);
    archive.bytes +=
        std::ssize(file.path) + (text.ok() ? std::ssize(*text) : 0);
    if (archive.bytes > limits_.archive_text_bytes) {
      return OverLimit(limits_, &Limits::archive_text_bytes,
                       "the text in the archive");
    }
    archive.files.insert_or_assign(file.path, std::move(text));
    return OkStatus();
  }

  HeaderSearch SearchFrom(const Place& file, const Reach& reach) const {
    HeaderSearch search{.folder = {file.archive, file.path.parent_path()},
                        .defines = defines_,
                        .reach = reach};
    for (const std::string& folder : include_folders_) {
      if (file.archive != nullptr) {
        search.include_folders.push_back(
            {file.archive, fs::path(kArchiveRoot) / folder});
      }
      search.include_folders.push_back({nullptr, folder});
    }
    return search;
  }

  Status Offer(const std::string& path, const StatusOr<std::string>& bytes,
               const Place& file, const Reach& reach) {
    StatusOr<std::string> source = bytes.ok() ? DecodeSource(*bytes) : bytes;
    if (!source.ok()) return Reject(path, source.status());
    v1::Program program;
    const Status gathered =
        GatherHeaders(*source, SearchFrom(file, reach), limits_, program);
    if (!gathered.ok()) return Reject(path, gathered);
    program.set_source(*std::move(source));
    program.set_path(ToValidUtf8(path));
    program.set_origin(options_.origin);
    program.set_build_options(build_options_);
    program.mutable_headers()->MergeFrom(prelude_.headers());
    program.set_infer_macros(
        options_.infer_macros ||
        (entry_ != nullptr && entry_->program.infer_macros()));
    if (entry_ != nullptr && entry_->program.has_labels())
      *program.mutable_labels() = entry_->program.labels();
    if (entry_ != nullptr && entry_->program.has_launch())
      *program.mutable_launch() = entry_->program.launch();
    return visitor_.program(std::move(program), path);
  }

  Status Reject(const std::string& path, const Status& why) const {
    visitor_.rejected(path, MessageOf(why));
    return OkStatus();
  }

  const SourceOptions& options_;
  const Limits& limits_;
  const SourceVisitor& visitor_;
  const ManifestEntry* entry_;
  Reach reach_;
  std::vector<std::string> include_folders_;
  std::string build_options_;
  std::string defines_;
  v1::Program prelude_;  // Only its headers.
};

}  // namespace

Status ReadSources(const FileTree& files, const SourceOptions& options,
                   const Limits& limits, const SourceVisitor& visitor) {
  return SourceReader(options, limits, visitor, nullptr, Reach(files)).Run();
}

}  // namespace clharvest

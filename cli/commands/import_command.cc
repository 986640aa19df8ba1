#include <filesystem>

#include "base/io/byte_stream.h"
#include "base/io/file_walk.h"
#include "base/io/scratch_folder.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/progress.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"
#include "db/backup.h"
#include "model/sources/source_reader.h"

namespace clharvest {
namespace {

struct ImportCommandOptions {
  v1::ImportOptions import;
  std::vector<std::string> srcs;
};

namespace fs = std::filesystem;

constexpr size_t kMessageBytes = size_t{1} << 20;

// A database that has a write-ahead log may be in use, and has its newest rows
// there.
StatusOr<ByteStream> OpenSnapshot(const fs::path& database) {
  ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  RETURN_IF_ERROR(WriteSnapshot(database, folder.path() / "copy"));
  return ByteStream::OpenFile(folder.path() / "copy");
}

// Sends files as they are: recognising and unpacking them is the server's work.
class Uploader {
 public:
  Uploader(const Client::SendImport& send, const v1::ImportOptions& options)
      : send_(send) {
    *request_.mutable_options() = options;
  }

  Status SendPath(const std::string& path) {
    if (path == "-") {
      ByteStream input = ByteStream::StandardInput();
      return SendStream(input, "<stdin>", "", false);
    }
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      return WalkFolder(
          path, {[&](const fs::path& file) { return SendFile(file, true); },
                 [&](const fs::path& folder, const Status& why) {
                   Reject(folder, why);
                 }});
    }
    return SendFile(path, false);
  }

  Status Flush() {
    RETURN_IF_ERROR(send_(request_));
    request_.Clear();
    sent_ += std::exchange(held_, 0);
    progress_.Update(static_cast<int64_t>(sent_ >> 20), 0);
    return OkStatus();
  }

  int64_t rejected() const { return rejected_; }

 private:
  Status SendFile(const fs::path& path, bool in_folder) {
    std::error_code ignored;
    const std::string real = fs::is_symlink(path, ignored)
                                 ? fs::weakly_canonical(path, ignored)
                                 : path;
    for (const std::string_view suffix : {"-wal", "-shm"}) {
      // These belong to a database, whose snapshot covers them.
      if (real.ends_with(suffix) &&
          fs::exists(real.substr(0, real.size() - suffix.size()), ignored))
        return OkStatus();
    }
    StatusOr<ByteStream> stream = fs::exists(real + "-wal", ignored)
                                      ? OpenSnapshot(path)
                                      : ByteStream::OpenFile(path);
    if (!stream.ok()) {
      Reject(path, stream.status());
      return OkStatus();
    }
    return SendStream(*stream, path, fs::absolute(path).lexically_normal(),
                      in_folder);
  }

  Status SendStream(ByteStream& stream, const std::string& path,
                    const std::string& full_path, bool in_folder) {
    // The server would not know a file that is named twice from its next part.
    if (path == std::exchange(last_path_, path)) return OkStatus();
    v1::FilePart* part = request_.add_parts();
    part->set_path(ToValidUtf8(path));
    part->set_full_path(ToValidUtf8(full_path));
    part->set_in_folder(in_folder);
    held_ += path.size() + full_path.size();
    while (true) {
      if (held_ >= kMessageBytes) {
        part->set_more(true);
        RETURN_IF_ERROR(Flush());
        part = request_.add_parts();
      }
      const StatusOr<std::string_view> chunk = stream.Next();
      if (!chunk.ok()) {
        // The server rejects a file that is promised more and does not get it.
        part->set_more(true);
        Say(path + ": " + MessageOf(chunk.status()));
      }
      if (!chunk.ok() || chunk->empty()) return OkStatus();
      part->mutable_data()->append(*chunk);
      held_ += chunk->size();
    }
  }

  void Reject(const std::string& path, const Status& why) {
    ++rejected_;
    Say(fmt::format("rejected {}: {}", path, MessageOf(why)));
  }

  const Client::SendImport& send_;
  v1::ImportRequest request_;
  Progress progress_{"MiB"};
  std::string last_path_;
  size_t held_ = 0;
  size_t sent_ = 0;
  int64_t rejected_ = 0;
};

// Results name their source by its place in the list, so none may be left out.
Status ReadSrcs(const Options& options, const std::vector<std::string>& srcs,
                v1::ImportOptions& import) {
  for (const std::string& path : srcs) {
    const int before = import.srcs_size();
    std::string cause = "it must be one source file";
    RETURN_IF_ERROR(ReadSources(
        Disk(),
        {.paths = {path}, .include_folders = options.sources.include_folders},
        options.limits,
        {[&](v1::Program program, const std::string& /*place*/) {
           *import.add_srcs() = std::move(program);
           return OkStatus();
         },
         [&](const std::string&, const std::string& why) { cause = why; },
         [] {}}));
    if (import.srcs_size() != before + 1) {
      return FailedPrecondition("--srcs {}: {}", path, cause);
    }
  }
  return OkStatus();
}

void PrintNotices(const v1::ImportResponse& response) {
  for (const v1::ImportNotice& notice : response.notices()) {
    const std::string place =
        notice.line() == 0 ? notice.path()
                           : fmt::format("{}:{}", notice.path(), notice.line());
    const std::string kind =
        notice.kind() == v1::ImportNotice::PROBLEM
            ? ""
            : Lowercase(v1::ImportNotice::Kind_Name(notice.kind())) + " ";
    Say(fmt::format("{}: {}", Trim(kind + place), notice.message()));
  }
}

std::string Amount(const v1::ImportCounts& counts) {
  std::vector<std::string> parts;
  if (counts.launches() > 0) {
    parts.push_back(Count(counts.launches(), "launch", "launches"));
  }
  if (counts.results() > 0) parts.push_back(Count(counts.results(), "result"));
  if (counts.mapping_rows() > 0) {
    parts.push_back(Count(counts.mapping_rows(), "mapping row"));
  }
  return Count(counts.records(), "record") +
         (parts.empty() ? "" : " (" + Join(parts, ", ") + ")");
}

void PrintSummary(const Options& options, bool dry_run,
                  const v1::ImportResponse& response) {
  if (options.format == Format::kTable) {
    const std::string title =
        dry_run ? "Dry run; nothing was written"
        : response.has_import_id()
            ? fmt::format("Import {}", response.import_id())
        : response.attached_sources() > 0 ? "No new results"
                                          : "Nothing new";
    Print(fmt::format(
        "{}\n  added          {}\n  already known  {}\n  skipped        {}\n"
        "  rejected       {}\n  problems       {}\n",
        title, Amount(response.added()), Amount(response.already_known()),
        Count(response.skipped_files(), "file"),
        Count(response.rejected_files(), "file"), response.problems()));
    if (response.replaced_records() > 0) {
      Print(fmt::format("  replaced       {}, by a fuller copy\n",
                        Count(response.replaced_records(), "record")));
    }
    if (response.attached_sources() > 0) {
      Print(fmt::format("  given source   {}\n",
                        Count(response.attached_sources(), "kernel")));
    }
    return;
  }
  std::vector<std::string> columns = {"import_id"};
  RowBuilder row;
  row.Field(response, "import_id");
  for (const std::string field :
       {"records", "launches", "results", "mapping_rows"}) {
    columns.insert(columns.end(), {"added_" + field, "known_" + field});
    row.Field(response.added(), field).Field(response.already_known(), field);
  }
  for (const char* field : {"skipped_files", "rejected_files", "problems",
                            "replaced_records", "attached_sources"}) {
    columns.emplace_back(field);
    row.Field(response, field);
  }
  RowPrinter(options.format, columns).Add(row.row());
}

void ImportFlags(const Flags& flags, Options& options,
                 ImportCommandOptions& own) {
  v1::ImportOptions& import = own.import;
  PathFlags(flags, options).Required();
  const auto text = [&](const char* name, const char* help, std::string* to) {
    flags.One(name, "NAME", help, [to](const auto& value) { *to = value; });
  };
  text("--opencl-env", "The device, if a file gives no five-part name",
       import.mutable_opencl_env());
  text("--hostname", "The machine, if a file names none",
       import.mutable_hostname());
  text("--origin", "The kernels' origin, if a file gives none",
       import.mutable_origin());
  text("--expect-device-type", "Reject files from another type of device",
       import.mutable_expect_device_type());
  text("--expect-device-name", "Reject files from another device",
       import.mutable_expect_device_name());
  text("--name", "A DevMap table's set (default: the file's name)",
       import.mutable_name());
  flags
      .Paths("--srcs", "A.cl,B.cl",
             "The sources of a cldrive CSV, in cldrive's order", own.srcs)
      .Commas();
  flags.Switch("--dry-run", "Print the summary, and write nothing",
               [&] { import.set_dry_run(true); });
}

StatusOr<ExitCode> ImportCommand(const Invocation& call,
                                 const ImportCommandOptions& own) {
  v1::ImportOptions options = own.import;
  RETURN_IF_ERROR(ReadSrcs(call.options, own.srcs, options));
  int64_t unreadable = 0;
  const auto upload = [&](const Client::SendImport& send) {
    Uploader uploader(send, options);
    for (const std::string& path : call.options.sources.paths) {
      RETURN_IF_ERROR(uploader.SendPath(path));
    }
    unreadable = uploader.rejected();
    return uploader.Flush();
  };
  // Winding down lets the importer delete its copies of databases.
  ASSIGN_OR_RETURN(v1::ImportResponse response,
                   call.client.Import(upload, call.signals.StopOnSignal()));
  response.set_rejected_files(response.rejected_files() + unreadable);
  PrintNotices(response);
  PrintSummary(call.options, options.dry_run(), response);
  if (response.rejected_files() > 0 || response.problems() > 0) {
    return kSomeRejected;
  }
  if (response.added().records() + response.already_known().records() == 0) {
    return NotFound("found nothing to import");
  }
  return kDone;
}

}  // namespace

CliCommand DeclareImport(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, ImportFlags, ImportCommand);
}

}  // namespace clharvest

#include "importers/importer.h"

#include <cerrno>
#include <fstream>

#include "base/digest.h"
#include "base/io/archive.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "db/imports/foreign_database.h"
#include "importers/capture/capture_record.h"
#include "importers/formats.h"
#include "model/program/program.h"

namespace clharvest {

namespace {

// The path of the file that an editor's backup is of. Empty for any other.
std::string OriginalOf(std::filesystem::path path) {
  const std::string name = path.filename();
  const std::string suffix = Lowercase(path.extension().native());
  // Emacs numbers its backups as x.~1~, and saves unsaved work as #x#.
  if ((suffix.starts_with(".~") && suffix.ends_with('~')) || suffix == ".bak" ||
      suffix == ".old" || suffix == ".orig" || suffix == ".save" ||
      suffix == ".swp")
    return path.replace_extension();
  if (name.ends_with('~'))
    return path.replace_filename(name.substr(0, name.size() - 1));
  if (name.size() > 2 && name.starts_with('#') && name.ends_with('#'))
    return path.replace_filename(name.substr(1, name.size() - 2));
  return "";
}

}  // namespace

Status CheckImportOptions(const v1::ImportOptions& options,
                          const Limits& limits) {
  const std::string type = Uppercase(options.expect_device_type());
  if (!type.empty() && type != "CPU" && type != "GPU" &&
      type != "ACCELERATOR" && type != "EMULATOR") {
    return InvalidArgument(
        "'{}' is no device type; the types are CPU, GPU, Accelerator and "
        "Emulator",
        options.expect_device_type());
  }
  for (const v1::Program& program : options.srcs()) {
    const Status status = CanonicalProgram(program, limits).status();
    if (!status.ok()) return Annotate(status, "source " + program.path());
  }
  return OkStatus();
}

Importer::Importer(Store* store, const v1::ImportOptions& options,
                   const Limits& limits, Analyzer analyze)
    : writer_(store, options, std::move(analyze)),
      context_{options, limits,
               [this](Record record) {
                 return fatal_ = writer_.Add(std::move(record));
               },
               std::bind_front(&RecordWriter::AddData, &writer_), &captures_} {}

Status Importer::Read(ByteStream& bytes, const ImportFile& file) {
  writer_.NoteFile(file.path);
  const auto member = [&](const std::string& path, bool in_archive) {
    // The two paths end alike, whatever unpacking has added or taken off.
    ImportFile inner{path, file.full_path, file.in_folder || in_archive};
    if (file.full_path.empty()) return inner;
    if (path.starts_with(file.path)) {
      inner.full_path += path.substr(file.path.size());
    } else if (file.full_path.ends_with(file.path.substr(path.size()))) {
      inner.full_path.resize(inner.full_path.size() -
                             (file.path.size() - path.size()));
    }
    return inner;
  };
  RETURN_IF_ERROR(Unpack(
      bytes, file.path, context_.limits,
      {[&](const UnpackedFile& unpacked, ByteStream& content) {
         const ImportFile inner = member(unpacked.path, unpacked.in_archive);
         // A stream cannot go back to the file that a link names.
         return Report(
             inner,
             unpacked.link_target.empty()
                 ? ReadMember(content, inner)
                 : FailedPrecondition("it is a link to {}; unpack the archive, "
                                      "or make it without links",
                                      unpacked.link_target));
       },
       [&](const std::string& path, const Status& why) {
         fatal_.Update(Report({path}, why));
       }}));
  return fatal_;
}

Status Importer::ReadMember(ByteStream& bytes, const ImportFile& file) {
  if (const std::string original = OriginalOf(file.path);
      !original.empty() &&
      (file.in_folder || named_paths_.contains(original))) {
    writer_.Notify(
        v1::ImportNotice::SKIPPED, file.path, 0,
        "it is named as a backup; to import it all the same, name it alone");
    return OkStatus();
  }
  if (!file.in_folder) named_paths_.insert(file.path);
  ASSIGN_OR_RETURN(const std::string_view start, bytes.Peek(16));
  if (start.starts_with("SQLite format 3"))
    return CopyDatabase(bytes, file, "");
  if (file.path.ends_with("-wal")) return CopyDatabase(bytes, file, "-wal");
  if (file.path.ends_with("-shm")) return OkStatus();
  return ReadAnyFormat(bytes, file, context_);
}

Status Importer::CopyDatabase(ByteStream& bytes, ImportFile file,
                              std::string_view suffix) {
  if (!scratch_) {
    StatusOr<ScratchFolder> folder = ScratchFolder::Create();
    if (!folder.ok()) return fatal_ = folder.status();
    scratch_.emplace(*std::move(folder));
  }
  file.path.resize(file.path.size() - suffix.size());
  Database& database = databases_[file.path];
  database.copy = scratch_->path() / Sha256(file.path);
  if (suffix.empty()) database.file = file;
  const bool arrived = std::exchange(database.arrived, false);
  std::ofstream copy(database.copy.string() + std::string(suffix),
                     std::ios::binary);
  while (copy) {
    ASSIGN_OR_RETURN(const std::string_view chunk, bytes.Next());
    if (chunk.empty()) break;
    copy << chunk;
  }
  copy.close();
  if (!copy) {
    return fatal_ = ResourceExhausted("cannot copy {} to a temporary file: {}",
                                      file.path, ErrnoText(errno));
  }
  database.arrived = arrived || suffix.empty();
  return OkStatus();
}

Status Importer::ReadDatabases() {
  for (const auto& [path, database] : databases_) {
    if (!database.arrived) continue;
    // A database may hold several devices. The rows of others are left out.
    Status unexpected;
    const RecordSink sink = [&](Record record) {
      for (const Measurement& measurement : record.measurements) {
        const Status status =
            context_.devices.Check({"", measurement.result.opencl_env()});
        unexpected.Update(status);
        if (!status.ok()) return OkStatus();
      }
      return context_.sink(std::move(record));
    };
    RETURN_IF_ERROR(
        Report(database.file,
               ReadDatabase(database.copy, path, context_.options,
                            context_.limits, context_.data_sink, sink)));
    if (!unexpected.ok()) {
      RETURN_IF_ERROR(
          Report(database.file, Annotate(unexpected, "some of its results")));
    }
  }
  return OkStatus();
}

Status Importer::Report(const ImportFile& file, const Status& status) {
  if (status.ok() || !fatal_.ok()) return fatal_;
  if (absl::IsCancelled(status) || absl::IsAborted(status))
    return fatal_ = status;
  const std::string message = BoundedLog(MessageOf(status), 1000);
  writer_.Notify(absl::IsUnimplemented(status) && file.in_folder
                     ? v1::ImportNotice::SKIPPED
                     : v1::ImportNotice::REJECTED,
                 file.path, 0, message);
  if (!absl::IsDataLoss(status)) return OkStatus();
  // Damage is worth knowing of later, when the rows are found to be missing.
  return context_.sink(
      {.digest = Sha256("damaged " + file.path + "\n" + message),
       .path = file.path,
       .complete = false,
       .problems = {{0, "CUT_OFF", message, "", 0}}});
}

StatusOr<v1::ImportResponse> Importer::Finish(Status status) {
  if (status.ok()) status = ReadDatabases();
  for (const CaptureFiles::HeldJournal& journal : captures_.journals()) {
    if (status.ok())
      status = Report(journal.file,
                      ReadCapturedProcess(captures_, journal, context_));
  }
  for (const std::string& warning : context_.devices.warnings()) {
    writer_.Notify(v1::ImportNotice::WARNING, "", 0, warning);
  }
  return writer_.Finish(std::move(status));
}

}  // namespace clharvest

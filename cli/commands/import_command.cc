#include <filesystem>

#include "base/io/byte_stream.h"
#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/commands/import_upload.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"
#include "model/sources/source_reader.h"

namespace clharvest {
namespace {

struct ImportCommandOptions {
  v1::ImportOptions import;
  std::vector<std::string> srcs;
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
  ASSIGN_OR_RETURN(const v1::ImportResponse response,
                   ImportPaths(call, options, call.options.sources.paths));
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

#include "cli/output/result_rows.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/strings.h"
#include "cli/output/row_printer.h"
#include "model/device_name.h"
#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

std::string Gist(const std::string& log) {
  return std::string(FirstErrorLine(log));
}

std::string Note(bool already_stored, const std::string& gist) {
  if (!already_stored) return gist.empty() ? " " : gist;
  return gist.empty() ? "already stored" : "already stored; " + gist;
}

std::string FileName(const std::string& path) {
  return std::filesystem::path(path).filename();
}

}  // namespace

std::vector<std::string> ResultColumns(Format format) {
  if (format == Format::kTable) {
    return {"id",      "file",  "kernel",      "device",         "size",
            "outcome", "bytes", "transfer_ns", "kernel_time_ns", "runs",
            "note"};
  }
  std::vector<std::string> columns = FieldNames(*v1::Result::descriptor());
  columns.emplace_back("already_stored");
  return columns;
}

v1::Row ResultRow(Format format, const v1::Result& result,
                  bool already_stored) {
  RowBuilder row;
  if (format != Format::kTable) {
    return row.Fields(result).Integer(already_stored ? 1 : 0).row();
  }
  row.Integer(result.id())
      .Text(FileName(result.path()))
      .Text(result.kernel_name())
      .Text(ShortDeviceName(result.opencl_env()));
  row.Text(SizeThatRan(result));
  for (const char* name : {"outcome", "transferred_bytes", "transfer_time_ns",
                           "kernel_time_ns", "run_count"}) {
    row.Field(result, name);
  }
  std::vector<std::string> notes;
  if (!result.plan().steps().empty() && !result.detail().starts_with("step "))
    notes.push_back(fmt::format("step {}", result.step()));
  if (result.capture_match() != v1::OUTPUT_MATCH_UNSPECIFIED)
    notes.push_back(v1::OutputMatch_Name(result.capture_match()));
  if (!result.detail().empty()) notes.push_back(Gist(result.detail()));
  return row.Text(Note(already_stored, Join(notes, "; "))).row();
}

std::vector<std::string> KernelColumns(Format format) {
  if (format == Format::kTable) {
    return {"id",  "file",     "kernel",    "comp",   "rational",
            "mem", "localmem", "coalesced", "atomic", "note"};
  }
  std::vector<std::string> columns = {"id", "path", "kernel_name"};
  for (const std::string& name : FieldNames(*v1::GreweCounts::descriptor())) {
    columns.push_back("grewe_" + name);
  }
  columns.insert(
      columns.end(),
      {"origin", "src_sha256", "parse_status", "diagnostics", "already_stored",
       "structure_hash", "inferred_options", "labels"});
  return columns;
}

v1::Row KernelRow(Format format, const v1::AddedProgram& program,
                  const v1::Kernel& kernel) {
  const bool table = format == Format::kTable;
  RowBuilder row;
  row.Integer(kernel.id())
      .Text(table ? FileName(program.path()) : program.path())
      .Text(kernel.kernel_name());
  for (const std::string& name : FieldNames(*v1::GreweCounts::descriptor())) {
    if (kernel.has_grewe()) {
      row.Field(kernel.grewe(), name);
    } else {
      row.Integer(std::nullopt);
    }
  }
  if (table) {
    const std::string problem =
        program.parse_status() != v1::PARSED ? Gist(program.diagnostics())
        : kernel.kernel_name().empty()       ? "it holds no kernel"
        : kernel.inferred_options().empty()
            ? ""
            : "guessed " + kernel.inferred_options();
    return row.Text(Note(program.already_stored(), problem)).row();
  }
  return row.Text(kernel.origin())
      .Text(kernel.src_sha256())
      .Field(program, "parse_status")
      .Text(program.diagnostics())
      .Field(program, "already_stored")
      .Text(kernel.structure_hash())
      .Text(kernel.inferred_options())
      .Field(kernel, "labels")
      .row();
}

}  // namespace clharvest

#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/explanation.h"
#include "cli/output/result_rows.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"
#include "model/launch/scalar_type.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

struct ShowOptions {
  std::optional<int64_t> result_id;
  std::optional<int64_t> kernel_id;
  std::optional<int64_t> verdict_id;
};

void PrintLabelled(std::string_view label, const std::string& value) {
  if (!value.empty()) Print(fmt::format("{:<16}{}\n", label, Printable(value)));
}

void Block(std::string_view title, std::string_view text) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  if (text.empty()) return;
  Print(fmt::format("\n{}:\n  {}\n", Printable(title),
                    ReplaceAll(Printable(text), "\n", "\n  ")));
}

// One line for each named field that is not NULL.
void Lines(const google::protobuf::Message& message,
           std::initializer_list<std::pair<const char*, const char*>> fields) {
  for (const auto& [label, name] : fields) {
    const v1::Value value = RowBuilder().Field(message, name).row().values(0);
    if (value.kind_case() != v1::Value::KIND_NOT_SET) {
      PrintLabelled(label, ReadableValue(name, value));
    }
  }
}

void Show(const v1::GetResultResponse& details) {
  const v1::Result& result = details.result();
  PrintLabelled(
      "result",
      fmt::format("{} (attempt {}{})", result.id(), result.attempt(),
                  details.superseded() ? ", replaced by another" : ""));
  PrintLabelled("kernel", fmt::format("{} {}", result.static_features_id(),
                                      result.kernel_name()));
  if (!result.plan().steps().empty())
    PrintLabelled("step", std::to_string(result.step()));
  Lines(result, {{"origin", "origin"},
                 {"path", "path"},
                 {"build options", "build_options"},
                 {"labels", "labels"},
                 {"driver", "driver"},
                 {"device", "opencl_env"},
                 {"host", "hostname"},
                 {"instance", "instance"},
                 {"variables", "runtime_variables"},
                 {"dataset", "dataset"},
                 {"outcome", "outcome"},
                 {"simulator", "simulator_match"},
                 {"capture", "capture_match"},
                 {"disturbed", "disturbed"},
                 {"failed in", "phase"},
                 {"global size", "gsize"},
                 {"group size", "wgsize"},
                 {"inputs", "inputs"},
                 {"plan digest", "plan_digest"},
                 {"planner", "planner_version"},
                 {"memory check", "memory_check"},
                 {"local bytes", "work_item_local_mem_size"},
                 {"private bytes", "work_item_private_mem_size"},
                 {"bytes moved", "transferred_bytes"},
                 {"timed runs", "run_count"},
                 {"stopped by", "stopped_by"},
                 {"incomplete runs", "incomplete_run_count"},
                 {"timing", "timing"},
                 {"pinned", "pinned"},
                 {"clock", "clock"},
                 {"clock tick", "clock_tick_ns"},
                 {"launch floor", "launch_floor_ns"},
                 {"transfer mean", "transfer_time_ns"},
                 {"kernel mean", "kernel_time_ns"},
                 {"kernel median", "kernel_time_median_ns"},
                 {"kernel minimum", "kernel_time_min_ns"},
                 {"kernel stddev", "kernel_time_stddev_ns"},
                 {"output digest", "output_digest"},
                 {"job", "job_id"},
                 {"import", "import_id"},
                 {"stored", "created_at"},
                 {"clharvest", "clharvest_version"}});
  if (result.has_plan()) Block("Launch", DescribePlan(result.plan()));
  Block("Verdict", ExplainOutcome(result));
  Block("Detail", result.detail());
  Block("Printed in the first run", result.printf_output());
}

void Show(const v1::GetKernelResponse& details) {
  const v1::Kernel& kernel = details.kernel();
  PrintLabelled("kernel", fmt::format("{} {}", kernel.id(),
                                      kernel.has_signature()
                                          ? Declaration(kernel.kernel_name(),
                                                        kernel.signature())
                                          : kernel.kernel_name()));
  Lines(kernel, {{"origin", "origin"},
                 {"path", "path"},
                 {"sha256", "src_sha256"},
                 {"structure hash", "structure_hash"},
                 {"labels", "labels"},
                 {"guessed", "inferred_options"}});
  PrintLabelled("build options", details.program().build_options());
  Lines(details, {{"front end", "parse_status"}});
  if (kernel.has_grewe()) {
    Lines(kernel.grewe(), {{"comp", "compute_operation_count"},
                           {"rational", "rational_operation_count"},
                           {"mem", "global_memory_access_count"},
                           {"localmem", "local_memory_access_count"},
                           {"coalesced", "coalesced_memory_access_count"},
                           {"atomic", "atomic_operation_count"}});
  }
  for (const v1::LaunchSpec& launch : kernel.own_launches())
    Block(launch.captured() ? "Captured launch" : "Own launch", ToJson(launch));
  Block("Diagnostics", details.diagnostics());
  Block("Source", details.program().source());
  for (const v1::Header& header : details.program().headers()) {
    Block("Header " + header.path(), header.source());
  }
  if (details.results().empty()) return;
  Print("\n");
  RowPrinter printer(Format::kTable, ResultColumns(Format::kTable));
  for (const v1::Result& result : details.results()) {
    printer.Add(ResultRow(Format::kTable, result, false));
  }
  printer.Finish();
}

void Show(const v1::CandidateVerdict& verdict) {
  PrintLabelled("verdict",
                fmt::format("{} {}", verdict.id(),
                            v1::CheckVerdict_Name(verdict.verdict())));
  PrintLabelled("candidate",
                fmt::format("kernel {} {}", verdict.static_features_id(),
                            verdict.kernel_name()));
  PrintLabelled("reference",
                verdict.reference_id() == 0
                    ? "arrays"
                    : fmt::format("kernel {}", verdict.reference_id()));
  Lines(verdict, {{"path", "path"},
                  {"labels", "labels"},
                  {"parameters", "parameters"},
                  {"group", "group_shape"},
                  {"standing", "standing"},
                  {"device", "opencl_env"},
                  {"host", "hostname"},
                  {"size", "requested_size"},
                  {"outcome", "outcome"},
                  {"family", "family"},
                  {"shape", "shape"},
                  {"seed", "seed"},
                  {"argument", "argument"},
                  {"element", "element"},
                  {"expected", "expected"},
                  {"actual", "actual"},
                  {"worst error", "worst_error"},
                  {"seeds matched", "seeds_matched"},
                  {"families", "families_matched"},
                  {"other shapes", "shapes_matched"},
                  {"memory check", "memory_check"},
                  {"timed pairs", "run_count"},
                  {"timing", "timing"},
                  {"launch floor", "launch_floor_ns"},
                  {"reference time", "reference_time_ns"},
                  {"candidate time", "candidate_time_ns"},
                  {"speed-up", "speedup"},
                  {"at least", "speedup_low"},
                  {"at most", "speedup_high"},
                  {"job", "job_id"},
                  {"stored", "created_at"}});
  if (verdict.has_plan())
    Block("The candidate's launch", DescribePlan(verdict.plan()));
  if (verdict.has_reference_plan())
    Block("The reference's launch", DescribePlan(verdict.reference_plan()));
  Block("Detail", verdict.detail());
}

template <typename Details>
StatusOr<ExitCode> ShowAs(Format format, const StatusOr<Details>& details) {
  RETURN_IF_ERROR(details.status());
  if (format == Format::kJsonLines) {
    Print(ToJson(*details) + "\n");
  } else {
    Show(*details);
  }
  return kDone;
}

void ShowFlags(const Flags& flags, Options& /*options*/, ShowOptions& own) {
  flags.Number("result", "A result's id", 1,
               [&](int64_t id) { own.result_id = id; });
  flags.Number("--kernel", "A kernel's id", 1,
               [&](int64_t id) { own.kernel_id = id; });
  flags.Number("--verdict", "The id of a row of verdicts or tunings", 1,
               [&](int64_t id) { own.verdict_id = id; });
}

StatusOr<ExitCode> ShowCommand(const Invocation& call, const ShowOptions& own) {
  const Options& options = call.options;
  if (options.format == Format::kCsv) {
    return InvalidArgument("show prints text or jsonl; for CSV use query");
  }
  if (int{own.result_id.has_value()} + int{own.kernel_id.has_value()} +
          int{own.verdict_id.has_value()} !=
      1)
    return InvalidArgument(
        "show takes one of a result's id, --kernel ID and --verdict ID");
  if (own.result_id)
    return ShowAs(options.format, call.client.GetResult(*own.result_id));
  if (own.kernel_id)
    return ShowAs(options.format, call.client.GetKernel(*own.kernel_id));
  return ShowAs(options.format,
                call.client.GetVerdict(own.verdict_id.value_or(0)));
}

}  // namespace

CliCommand DeclareShow(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, ShowFlags, ShowCommand);
}

}  // namespace clharvest

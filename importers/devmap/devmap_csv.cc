#include "importers/devmap/devmap_csv.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/digest.h"
#include "base/strings.h"
#include "importers/tables/csv_table.h"
#include "importers/tables/numbers.h"

namespace clharvest {
namespace {

constexpr std::array<std::string_view, 12> kDevmapColumns = {
    "benchmark", "dataset",  "comp",        "rational",
    "mem",       "localmem", "coalesced",   "atomic",
    "transfer",  "wgsize",   "runtime_cpu", "runtime_gpu"};
// The six counts, in the order of GreweCounts' fields.
constexpr std::span kCountColumns = std::span(kDevmapColumns).subspan<2, 6>();

// Fails if the table leaves its decimal mark in doubt.
StatusOr<TableNumbers> NumbersOf(const CsvHeader& header,
                                 const std::vector<CsvRow>& rows) {
  TableNumbers numbers(header.delimiter);
  const auto columns = std::span(kDevmapColumns).subspan<2>();
  for (const CsvRow& row : rows) {
    for (const std::string_view column : columns)
      RETURN_IF_ERROR(
          numbers.Learn(row[header.Find(column).value()], row.line));
  }
  for (const CsvRow& row : rows) {
    for (const std::string_view column : columns) {
      const Status read =
          numbers.Count(row[header.Find(column).value()]).status();
      if (absl::IsFailedPrecondition(read))
        return Annotate(read, fmt::format("line {}", row.line));
    }
  }
  return numbers;
}

class TableReader {
 public:
  TableReader(const CsvHeader& header, TableNumbers numbers,
              const ImportFile& file, ImportContext& context)
      : header_(header), numbers_(numbers), file_(file), context_(context) {}

  Status Read(const std::vector<CsvRow>& rows) {
    const std::string stem = std::filesystem::path(file_.path).stem();
    const std::string& name = context_.options.name();
    record_.mapping_set = !name.empty()       ? name
                          : stem == "<stdin>" ? "devmap"
                                              : stem;
    record_.path = file_.path;
    for (size_t i = 0; i < rows.size(); ++i) {
      const bool cut_off = i > 0 && LacksDecimals(rows[i], rows[i - 1]);
      const Status read =
          cut_off ? DataLoss("the last line is cut off") : ReadRow(rows[i]);
      if (!read.ok())
        AddProblem(record_.problems, rows[i].line, read, rows[i].Text());
    }
    if (rows.empty()) return UnknownFormat("it is a DevMap table without rows");
    std::ranges::sort(contents_);
    record_.digest = Digest()
                         .AddField("mapping set", record_.mapping_set)
                         .AddField("rows", Join(contents_, "\n"))
                         .Finish();
    return context_.sink(std::move(record_));
  }

 private:
  std::string_view Cell(const CsvRow& row, std::string_view column) const {
    const std::optional<size_t> place = header_.Find(column);
    return place ? row[*place] : "";
  }

  // A file may well end without a line end, but not in a runtime that is
  // shorter than the one above it.
  bool LacksDecimals(const CsvRow& row, const CsvRow& above) const {
    const std::string& last = header_.columns.back();
    const auto decimals = [&](const CsvRow& of) {
      const std::string_view text = Cell(of, last);
      return text.size() -
             std::min(text.find(numbers_.mark().value_or('.')), text.size());
    };
    return !row.terminated &&
           (row.cells.size() < header_.columns.size() ||
            (last.starts_with("runtime_") && decimals(row) < decimals(above)));
  }

  Status ReadRow(const CsvRow& row) {
    for (size_t i = header_.columns.size(); i < row.cells.size(); ++i) {
      if (!row[i].empty())
        return InvalidArgument("it has more cells than the header");
    }
    std::string content;
    const auto number = [&](std::string_view column) -> StatusOr<int64_t> {
      StatusOr<int64_t> value = column.starts_with("runtime_")
                                    ? numbers_.Milliseconds(Cell(row, column))
                                    : numbers_.Count(Cell(row, column));
      if (!value.ok()) return Annotate(value.status(), std::string(column));
      content += fmt::format("{} ", *value);
      return value;
    };
    v1::GreweCounts counts;
    int field = 0;
    for (const std::string_view column : kCountColumns) {
      ASSIGN_OR_RETURN(const int64_t count, number(column));
      v1::GreweCounts::GetReflection()->SetInt64(
          &counts, v1::GreweCounts::descriptor()->field(field++), count);
    }
    ASSIGN_OR_RETURN(const int64_t bytes, number("transfer"));
    ASSIGN_OR_RETURN(const int64_t group, number("wgsize"));
    ASSIGN_OR_RETURN(const int64_t cpu, number("runtime_cpu"));
    ASSIGN_OR_RETURN(const int64_t gpu, number("runtime_gpu"));
    const std::string oracle = Uppercase(Cell(row, "oracle"));
    if (!oracle.empty() && oracle != (cpu < gpu ? "CPU" : "GPU")) {
      return InvalidArgument(
          "the oracle '{}' does not follow from the runtimes, which may have "
          "been rounded",
          oracle);
    }
    ASSIGN_OR_RETURN(const std::string benchmark,
                     NameInCell(Cell(row, "benchmark")));
    ASSIGN_OR_RETURN(const std::string dataset,
                     NameInCell(Cell(row, "dataset")));
    // This also keeps out a row of totals.
    if (std::ranges::count(benchmark, '-') < 2 ||
        std::ranges::any_of(benchmark,
                            [](char c) { return c >= 0 && c < ' '; })) {
      return InvalidArgument("'{}' is not <suite>-<benchmark>-<kernel>",
                             benchmark);
    }

    NamedValues columns = ColumnsOf(counts);
    const SqlValue host = NullIfEmpty(context_.options.hostname());
    columns.insert(columns.end(), {{"benchmark", benchmark},
                                   {"dataset", NullIfEmpty(dataset)},
                                   {"transferred_bytes", bytes},
                                   {"wgsize", group},
                                   {"cpu_runtime_ns", cpu},
                                   {"gpu_runtime_ns", gpu},
                                   {"cpu_hostname", host},
                                   {"gpu_hostname", host}});
    record_.mappings.push_back({KernelOf(row, benchmark, counts), columns});
    contents_.push_back(content + benchmark + " " + dataset);
    return OkStatus();
  }

  size_t KernelOf(const CsvRow& row, const std::string& benchmark,
                  const v1::GreweCounts& counts) {
    const auto [place, is_new] =
        kernels_.try_emplace(benchmark, record_.kernels.size());
    if (!is_new) return place->second;
    KernelRecord& kernel = record_.kernels.emplace_back(
        KernelRecord{.rule = KernelRecord::kOnlyKernel,
                     .match = KernelRecord::kByOrigin,
                     .counts_imported = true});
    *kernel.kernel.mutable_grewe() = counts;
    // <suite>-<benchmark>-<kernel>, where only the suite may hold a dash.
    const size_t last = benchmark.rfind('-');
    const size_t first = benchmark.rfind('-', last - 1);
    kernel.kernel.set_kernel_name(benchmark.substr(last + 1));
    kernel.kernel.set_origin(
        BenchmarkOrigin(benchmark.substr(0, first),
                        benchmark.substr(first + 1, last - first - 1),
                        kernel.kernel.kernel_name()));
    if (Cell(row, "src").empty()) return place->second;
    v1::Program program;
    program.set_source_bytes(row.cells[header_.Find("src").value()]);
    auto source = MakeSource(std::move(program), "", context_.limits);
    if (source.ok()) {
      kernel.candidates = {*std::move(source)};
    } else {
      record_.problems.push_back(
          {row.line, "SOURCE",
           "its source is left out: " + MessageOf(source.status())});
    }
    return place->second;
  }

  const CsvHeader& header_;
  TableNumbers numbers_;
  const ImportFile& file_;
  ImportContext& context_;
  Record record_;
  std::map<std::string, size_t> kernels_;
  std::vector<std::string> contents_;
};

}  // namespace

bool IsDevmapCsv(std::string_view start) {
  return FindCsvHeader(start, kDevmapColumns).has_value();
}

Status ReadDevmapCsv(ByteStream& text, const ImportFile& file,
                     ImportContext& context) {
  ASSIGN_OR_RETURN(const std::string_view start, text.Peek(65536));
  const CsvHeader header = FindCsvHeader(start, kDevmapColumns).value();
  RETURN_IF_ERROR(header.Require(kDevmapColumns));
  // The decimal mark is the whole file's, so every row is read before any
  // number.
  std::vector<CsvRow> rows;
  int64_t bytes = 0;
  RETURN_IF_ERROR(ReadCsvRows(text, header, context.limits, [&](CsvRow& row) {
    for (const std::string& cell : row.cells) bytes += std::ssize(cell) + 100;
    if (!row.is_header) rows.push_back(row);
    return bytes <= context.limits.record_bytes
               ? OkStatus()
               : OverLimit(context.limits, &Limits::record_bytes, "the table");
  }));
  ASSIGN_OR_RETURN(const TableNumbers numbers, NumbersOf(header, rows));
  return TableReader(header, numbers, file, context).Read(rows);
}

}  // namespace clharvest

#include "importers/cldrive/cldrive_csv.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "importers/cldrive/cldrive_results.h"
#include "importers/tables/csv_table.h"
#include "importers/tables/numbers.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

constexpr std::array<std::string_view, 12> kColumns = {
    "instance",
    "device",
    "build_opts",
    "kernel",
    "work_item_local_mem_size",
    "work_item_private_mem_size",
    "global_size",
    "local_size",
    "outcome",
    "transferred_bytes",
    "transfer_time_ns",
    "kernel_time_ns"};

// Those beside `instance`.
constexpr std::array kNumberColumns = {"work_item_local_mem_size",
                                       "work_item_private_mem_size",
                                       "global_size",
                                       "local_size",
                                       "transferred_bytes",
                                       "transfer_time_ns",
                                       "kernel_time_ns"};

std::optional<v1::Outcome> OutcomeOfCell(std::string_view name) {
  v1::Outcome outcome = v1::OUTCOME_UNSPECIFIED;
  v1::Outcome_Parse(ReplaceAll(Uppercase(name), "_IN_PROGRAM", ""), &outcome);
  return outcome == v1::OUTCOME_UNSPECIFIED ? std::nullopt
                                            : std::optional(outcome);
}

// Joins `count` cells to the one at `first`.
void Rejoin(CsvRow& row, size_t first, size_t count) {
  for (; count > 0; --count) {
    row.cells[first] += "," + row.cells[first + 1];
    row.cells.erase(row.cells.begin() + static_cast<std::ptrdiff_t>(first + 1));
  }
}

// Undoes the splitting at commas that were part of a cell. The outcome shows
// how many there were, and a name's five parts how many were the device's.
void RejoinCells(const CsvHeader& header, CsvRow& row) {
  const size_t device = header.Find("device").value();
  const size_t options = header.Find("build_opts").value();
  const size_t outcome = header.Find("outcome").value();
  if (options != device + 1 || outcome < options) return;
  size_t extra = 0;
  while (outcome + extra < row.cells.size() &&
         !OutcomeOfCell(row[outcome + extra])) {
    ++extra;
  }
  if (outcome + extra >= row.cells.size() || extra > 1000) return;
  const auto bars = [&] { return std::ranges::count(row.cells[device], '|'); };
  for (; extra > 0 && bars() > 0 && bars() < 4; --extra) Rejoin(row, device, 1);
  Rejoin(row, options, extra);
}

// The table may be too large to hold, so its start must show the decimal mark.
StatusOr<TableNumbers> NumbersAtStart(std::string_view start,
                                      const CsvHeader& header,
                                      const Limits& limits) {
  TableNumbers numbers(header.delimiter);
  ByteStream rows = ByteStream::Of(start);
  const Status read = ReadCsvRows(rows, header, limits, [&](CsvRow& row) {
    if (!row.terminated) return OkStatus();
    RejoinCells(header, row);
    for (const char* column : kNumberColumns)
      RETURN_IF_ERROR(
          numbers.Learn(row[header.Find(column).value()], row.line));
    return OkStatus();
  });
  // The start may well end inside quotes.
  if (!absl::IsDataLoss(read)) RETURN_IF_ERROR(read);
  return numbers;
}

StatusOr<CldriveLine> ReadLine(const CsvHeader& header,
                               const TableNumbers& numbers, const CsvRow& row) {
  const auto cell = [&](std::string_view column) {
    return row[header.Find(column).value()];
  };
  for (size_t i = header.columns.size(); i < row.cells.size(); ++i) {
    if (!row[i].empty())
      return InvalidArgument("it has more cells than the header");
  }
  CldriveLine line{.line = row.line};
  ASSIGN_OR_RETURN(line.device.name, NameInCell(cell("device")));
  ASSIGN_OR_RETURN(line.build_options, NameInCell(cell("build_opts")));
  ASSIGN_OR_RETURN(line.kernel, NameInCell(cell("kernel")));
  const std::optional<v1::Outcome> outcome = OutcomeOfCell(cell("outcome"));
  if (!outcome) return InvalidArgument("'{}' is no outcome", cell("outcome"));
  line.result.set_outcome(*outcome);
  ASSIGN_OR_RETURN(line.instance, numbers.Count(cell("instance")));
  for (const std::string column : kNumberColumns) {
    const std::string_view text = cell(column);
    const std::string lower = Lowercase(text);
    if (text.empty() || lower == "null" || lower == "na" || lower == "n/a" ||
        lower == "nan") {
      continue;
    }
    const StatusOr<int64_t> number = column.ends_with("_ns")
                                         ? numbers.Nanoseconds(text)
                                         : numbers.Count(text);
    if (!number.ok()) return Annotate(number.status(), column);
    v1::Value value;
    value.set_integer(*number);
    const std::string field = column == "global_size"  ? "gsize"
                              : column == "local_size" ? "wgsize"
                                                       : column;
    SetFieldValue(line.result,
                  *v1::Result::descriptor()->FindFieldByName(field), value);
  }
  return line;
}

}  // namespace

bool IsCldriveCsv(std::string_view start) {
  return FindCsvHeader(start, kColumns).has_value();
}

Status ReadCldriveCsv(ByteStream& text, const ImportFile& file,
                      ImportContext& context) {
  ASSIGN_OR_RETURN(const std::string_view start, text.Peek(65536));
  const CsvHeader header = FindCsvHeader(start, kColumns).value();
  RETURN_IF_ERROR(header.Require(kColumns));
  ASSIGN_OR_RETURN(const TableNumbers numbers,
                   NumbersAtStart(start, header, context.limits));
  const auto& srcs = context.options.srcs();
  CldriveResults results(file, context);
  for (int i = 0; i < srcs.size(); ++i) results.SetSource(i, srcs[i]);
  int64_t section = 0;
  RETURN_IF_ERROR(ReadCsvRows(text, header, context.limits, [&](CsvRow& row) {
    if (row.is_header) {
      ++section;
      return srcs.empty()
                 ? OkStatus()
                 : InvalidArgument(
                       "line {} starts another invocation's output, so "
                       "--srcs is ambiguous; import each part alone",
                       row.line);
    }
    RejoinCells(header, row);
    StatusOr<CldriveLine> line = ReadLine(header, numbers, row);
    if (absl::IsFailedPrecondition(line.status()))
      return Annotate(line.status(), fmt::format("line {}", row.line));
    // cldrive ends every line, so a last time without an end may lack digits.
    if (!row.terminated &&
        (!line.ok() || (header.columns.back().ends_with("_ns") &&
                        line->result.outcome() == v1::PASS))) {
      line = DataLoss(
          "the last line has no line end, so it may be cut off and is left "
          "out; "
          "end it if it is whole");
    }
    if (!line.ok()) {
      AddProblem(results.problems(), row.line, line.status(), row.Text());
      return OkStatus();
    }
    if (!srcs.empty() && line->instance >= srcs.size()) {
      return InvalidArgument("line {} is of instance {}, but --srcs names {}",
                             row.line, line->instance,
                             Count(srcs.size(), "file"));
    }
    line->section = section;
    return results.Add(*std::move(line));
  }));
  return results.Emit();
}

}  // namespace clharvest

#include "importers/csv_table.h"

#include <csv.h>

#include <algorithm>

#include "base/line_reader.h"
#include "base/strings.h"

namespace clharvest {
namespace {

constexpr int64_t kMostTitleLines = 50;

std::string ColumnName(std::string_view cell) {
  return ReplaceAll(ReplaceAll(Lowercase(Trim(cell)), " ", "_"), "-", "_");
}

// libcsv, fed a line at a time so that rows know their line numbers.
class RowParser {
 public:
  explicit RowParser(char delimiter) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;
  ~RowParser() { csv_free(&parser_); }

  // Returns the row's cells if it ends with this line.
  std::optional<std::vector<std::string>> Feed(std::string_view line) {
    ended_ = false;
    for (const std::string_view part : {line, std::string_view("\n")}) {
      if (csv_parse(&parser_, part.data(), part.size(), OnCell, OnRow, this) !=
          part.size()) {
        throw std::bad_alloc();
      }
    }
    if (!ended_) return std::nullopt;
    return std::exchange(cells_, {});
  }

 private:
  static void OnCell(void* text, size_t size, void* self) {
    std::string& cell = static_cast<RowParser*>(self)->cells_.emplace_back();
    if (size > 0) cell.assign(static_cast<const char*>(text), size);
  }
  static void OnRow(int /*end*/, void* self) {
    static_cast<RowParser*>(self)->ended_ = true;
  }

  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool ended_ = false;
};

// A row may start with a spreadsheet's error, such as #N/A.
bool IsComment(std::string_view line, const CsvHeader& header) {
  return line.starts_with('#') &&
         2 * std::ranges::count(line, header.delimiter) <
             std::ssize(header.columns);
}

}  // namespace

std::optional<size_t> CsvHeader::Find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column);
  if (found == columns.end()) return std::nullopt;
  return static_cast<size_t>(found - columns.begin());
}

Status CsvHeader::Require(std::span<const std::string_view> required) const {
  for (const std::string_view column : required) {
    const auto count = std::ranges::count(columns, column);
    if (count != 1) {
      return InvalidArgument("the header in line {} has {} column '{}'", line,
                             count == 0 ? "no" : "more than one", column);
    }
  }
  return OkStatus();
}

std::optional<CsvHeader> FindCsvHeader(
    std::string_view start, std::span<const std::string_view> columns) {
  ByteStream stream = ByteStream::Of(start.substr(0, 8192));
  LineReader lines(stream, 8192);
  for (Line line; lines.Next(line) && line.number <= kMostTitleLines;) {
    const std::string names = ColumnName(line.text);
    if (std::ranges::count_if(columns,
                              [&](std::string_view column) {
                                return names.find(column) != std::string::npos;
                              }) *
            2 <=
        std::ssize(columns)) {
      continue;
    }
    for (const char delimiter : {',', ';', '\t', '|'}) {
      CsvHeader header{line.number, delimiter,
                       RowParser(delimiter).Feed(line.text).value_or(
                           std::vector<std::string>())};
      for (std::string& column : header.columns) column = ColumnName(column);
      const auto named =
          std::ranges::count_if(columns, [&](std::string_view column) {
            return header.Find(column).has_value();
          });
      if (2 * named > std::ssize(columns)) return header;
    }
  }
  return std::nullopt;
}

std::string_view CsvRow::operator[](size_t i) const {
  return i < cells.size() ? Trim(cells[i]) : "";
}

std::string CsvRow::Text() const { return Join(cells, ","); }

Status ReadCsvRows(ByteStream& text, const CsvHeader& header,
                   const Limits& limits,
                   const std::function<Status(CsvRow&)>& visit) {
  RowParser parser(header.delimiter);
  LineReader lines(text, limits.line_bytes);
  CsvRow row;
  int64_t row_bytes = 0;
  for (Line line; lines.Next(line);) {
    const bool between_rows = row_bytes == 0;
    if (line.number <= header.line ||
        (between_rows &&
         (Trim(line.text).empty() || IsComment(line.text, header)))) {
      continue;
    }
    if (between_rows) row.line = line.number;
    row_bytes += std::ssize(line.text) + 1;
    if (line.too_long) {
      return OverLimit(limits, &Limits::line_bytes,
                       fmt::format("line {}", line.number));
    }
    if (row_bytes > limits.program_bytes + limits.line_bytes) break;
    std::optional<std::vector<std::string>> cells = parser.Feed(line.text);
    if (!cells) continue;
    row_bytes = 0;
    row.cells = *std::move(cells);
    row.terminated = line.terminated;
    row.is_header = std::ranges::equal(
        row.cells, header.columns, [](const auto& cell, const auto& column) {
          return ColumnName(cell) == column;
        });
    if (std::ranges::any_of(
            row.cells, [](const auto& cell) { return !Trim(cell).empty(); })) {
      RETURN_IF_ERROR(visit(row));
    }
  }
  RETURN_IF_ERROR(lines.status());
  if (row_bytes > 0) {
    return DataLoss("a quote in the row at line {} is never closed", row.line);
  }
  return OkStatus();
}

}  // namespace clharvest

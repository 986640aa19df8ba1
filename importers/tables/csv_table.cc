#include "importers/tables/csv_table.h"

#include <csv.h>

#include <algorithm>

#include "base/io/text_encoding.h"
#include "base/strings.h"

namespace clharvest {
namespace {

// The header must lie within this much of the file's start.
constexpr size_t kMostTitleBytes = 8192;

std::string ColumnName(std::string_view cell) {
  return ReplaceAll(ReplaceAll(Lowercase(Trim(cell)), " ", "_"), "-", "_");
}

// Collects the rows that libcsv finds, and numbers their lines.
class RowParser {
 public:
  explicit RowParser(char delimiter) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;
  ~RowParser() { csv_free(&parser_); }

  // Returns the rows that end within `bytes`. No bytes mean the file's end.
  std::vector<CsvRow> Feed(std::string_view bytes) {
    if (bytes.empty()) {
      csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
      in_quotes_ = csv_fini(&parser_, OnCell, OnRow, this) != 0;
    } else if (csv_parse(&parser_, bytes.data(), bytes.size(), OnCell, OnRow,
                         this) != bytes.size()) {
      throw std::bad_alloc();
    }
    return std::exchange(rows_, {});
  }

  // Where the next row starts.
  int64_t line() const { return line_; }
  bool ended_in_quotes() const { return in_quotes_; }

 private:
  static void OnCell(void* text, size_t size, void* self) {
    std::string& cell = static_cast<RowParser*>(self)->cells_.emplace_back();
    if (size > 0) cell.assign(static_cast<const char*>(text), size);
  }

  // `end` is CR, LF, or -1 at the file's end.
  static void OnRow(int end, void* self) {
    RowParser& parser = *static_cast<RowParser*>(self);
    const bool after_cr = std::exchange(parser.last_end_, end) == '\r';
    if (after_cr && end == '\n' && parser.cells_.empty()) return;
    const CsvRow& row = parser.rows_.emplace_back(
        CsvRow{parser.line_++, std::exchange(parser.cells_, {}), end != -1});
    for (const std::string& cell : row.cells)
      parser.line_ += std::ranges::count(cell, '\n');
  }

  csv_parser parser_{};
  std::vector<std::string> cells_;
  std::vector<CsvRow> rows_;
  int64_t line_ = 1;
  int last_end_ = 0;
  bool in_quotes_ = false;
};

// A full row may start with # too, in a spreadsheet's error such as #N/A.
bool IsBlankOrComment(const CsvRow& row, const CsvHeader& header) {
  return std::ranges::all_of(
             row.cells, [](const auto& cell) { return Trim(cell).empty(); }) ||
         (row[0].starts_with('#') &&
          2 * row.cells.size() <= header.columns.size());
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
  for (const char delimiter : {',', ';', '\t', '|'}) {
    for (CsvRow& row : RowParser(delimiter).Feed(
             std::string(start.substr(0, kMostTitleBytes)) + "\n")) {
      CsvHeader header{row.line, delimiter, std::move(row.cells)};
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
  int64_t row_bytes = 0;
  for (bool more = true; more;) {
    ASSIGN_OR_RETURN(const std::string_view chunk, text.Next());
    more = !chunk.empty();
    row_bytes += std::ssize(chunk);
    for (CsvRow& row : parser.Feed(chunk)) {
      row_bytes = 0;
      if (row.line <= header.line || IsBlankOrComment(row, header)) continue;
      row.is_header =
          std::ranges::equal(row.cells, header.columns, {}, ColumnName);
      RETURN_IF_ERROR(visit(row));
    }
    // One cell may hold a source.
    if (row_bytes > limits.program_bytes + limits.line_bytes) {
      return OverLimit(limits, &Limits::line_bytes,
                       fmt::format("the row at line {}, which may have a quote "
                                   "that is never closed,",
                                   parser.line()));
    }
  }
  if (!parser.ended_in_quotes()) return OkStatus();
  return DataLoss("a quote in the row at line {} is never closed",
                  parser.line());
}

StatusOr<std::string> NameInCell(std::string_view cell) {
  std::string name = ToValidUtf8(cell);
  if (name == cell) return name;
  return InvalidArgument("'{}' is not UTF-8; save the file as CSV UTF-8", name);
}

}  // namespace clharvest

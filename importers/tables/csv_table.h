// Reads CSV as programs write it and as spreadsheets save it again. Cells may
// be separated by a comma, semicolon, tab or |. Columns may be in any order and
// letter case, and titles may stand above the header.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/limits.h"

namespace clharvest {

struct CsvHeader {
  int64_t line = 0;
  char delimiter = ',';
  // In lower case, with underscores for spaces and hyphens.
  std::vector<std::string> columns;

  std::optional<size_t> Find(std::string_view column) const;

  // Fails, naming it, if one of `required` is missing or there twice.
  Status Require(std::span<const std::string_view> required) const;
};

// Returns the first line near the start that names more than half of `columns`.
std::optional<CsvHeader> FindCsvHeader(
    std::string_view start, std::span<const std::string_view> columns);

struct CsvRow {
  int64_t line = 0;  // Where it starts.
  std::vector<std::string> cells;
  bool terminated = true;
  // True if the row repeats the header, as in files that were joined.
  bool is_header = false;

  // Returns an empty cell if the row is too short.
  std::string_view operator[](size_t i) const;
  std::string Text() const;
};

// Visits the rows below `header`, except those that are blank or comments.
Status ReadCsvRows(ByteStream& text, const CsvHeader& header,
                   const Limits& limits,
                   const std::function<Status(CsvRow&)>& visit);

// Returns a cell that is to be stored as a name. Fails unless it is UTF-8.
StatusOr<std::string> NameInCell(std::string_view cell);

}  // namespace clharvest

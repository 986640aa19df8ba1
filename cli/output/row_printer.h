#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/query.pb.h"
#include "cli/options.h"

namespace clharvest {

// Prints rows to stdout in bounded memory.
//
// CSV and JSON Lines are for programs: values are whole and raw, except that
// CSV puts a ' before text that a spreadsheet would take for a formula. A table
// is for people: columns that end in _ns get units, NULL is "-", and long text
// is cut.
class RowPrinter {
 public:
  RowPrinter(Format format, std::vector<std::string> columns);

  void Add(const v1::Row& row);

  // Prints what a table has held back to measure its columns.
  void Finish();

 private:
  Format format_;
  std::vector<std::string> columns_;
  std::vector<std::vector<std::string>> held_;
  std::vector<size_t> widths_;
  std::vector<bool> numeric_;
};

// Returns a column name for each field of the message type.
std::vector<std::string> FieldNames(const google::protobuf::Descriptor& type);

// Builds a row from left to right.
class RowBuilder {
 public:
  // Empty text is NULL.
  RowBuilder& Text(const std::string& text);
  RowBuilder& Integer(std::optional<int64_t> number);
  RowBuilder& Field(const google::protobuf::Message& message,
                    const std::string& name);

  // Adds one cell for each of FieldNames().
  RowBuilder& Fields(const google::protobuf::Message& message);

  const v1::Row& row() const { return row_; }

 private:
  v1::Row row_;
};

// Returns a cell as a table shows it, but never cut short.
std::string ReadableValue(const std::string& column, const v1::Value& value);

}  // namespace clharvest

#include "cli/output/row_printer.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <uniwidth.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "cli/output/terminal.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

// A table's columns are measured on this many rows at a time, and only widen.
constexpr size_t kHeldRows = 1000;
constexpr size_t kMaxCellWidth = 100;

// In columns of a terminal.
size_t Width(const std::string& text) {
  return static_cast<size_t>(
      u8_strwidth(reinterpret_cast<const uint8_t*>(text.c_str()), "UTF-8"));
}

std::string RawValue(const v1::Value& value) {
  if (value.has_integer()) return std::to_string(value.integer());
  if (value.has_real()) return fmt::format("{}", value.real());
  return value.has_blob() ? absl::BytesToHexString(value.blob()) : value.text();
}

// Text that starts with the mark gets one too, so that it can be undone.
std::string AsSpreadsheetText(const std::string& text) {
  const size_t start = text.find_first_not_of(" \n");
  const bool risky =
      start != std::string::npos &&
      std::string_view("=+-@\t\r'").find(text[start]) != std::string_view::npos;
  return risky ? "'" + text : text;
}

// Empty text is quoted, to tell it from NULL.
std::string CsvCell(const std::string& text, bool is_null) {
  if (is_null ||
      (!text.empty() && text.find_first_of(",\"\r\n") == std::string::npos)) {
    return text;
  }
  return '"' + ReplaceAll(text, "\"", "\"\"") + '"';
}

std::string TableCell(const std::string& column, const v1::Value& value) {
  const std::string text = ReadableValue(column, value);
  const std::string line =
      ReplaceAll(text.substr(0, text.find('\n')), "\t", " ");
  const std::string cell = fmt::format("{:.{}}", line, kMaxCellWidth);
  if (cell != line) return cell + "…";
  return line.size() < text.size() ? cell + " …" : cell;
}

}  // namespace

RowPrinter::RowPrinter(Format format, std::vector<std::string> columns)
    : format_(format),
      columns_(std::move(columns)),
      widths_(columns_.size()),
      numeric_(columns_.size()) {
  std::vector<std::string> header;
  for (const std::string& column : columns_) {
    std::string_view name = column;
    if (format_ == Format::kTable && name.ends_with("_ns"))
      name.remove_suffix(3);
    header.push_back(format_ == Format::kCsv
                         ? CsvCell(AsSpreadsheetText(column), false)
                         : Printable(name));
  }
  if (format_ == Format::kCsv) Print(Join(header, ",") + "\n");
  if (format_ == Format::kTable) held_.push_back(std::move(header));
}

void RowPrinter::Add(const v1::Row& row) {
  std::vector<std::string> cells;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const v1::Value& value = row.values().at(static_cast<int>(i));
    if (format_ == Format::kCsv) {
      cells.push_back(CsvCell(
          value.has_text() ? AsSpreadsheetText(value.text()) : RawValue(value),
          value.kind_case() == v1::Value::KIND_NOT_SET));
    } else if (format_ == Format::kJsonLines) {
      cells.push_back(nlohmann::json(columns_[i]).dump() + ":" +
                      JsonValue(value));
    } else {
      cells.push_back(TableCell(columns_[i], value));
      if (value.has_integer() || value.has_real()) numeric_[i] = true;
    }
  }
  if (format_ == Format::kCsv) {
    Print(Join(cells, ",") + "\n");
  } else if (format_ == Format::kJsonLines) {
    Print("{" + Join(cells, ",") + "}\n");
  } else {
    held_.push_back(std::move(cells));
    if (held_.size() >= kHeldRows) Finish();
  }
}

void RowPrinter::Finish() {
  for (const std::vector<std::string>& cells : held_) {
    for (size_t i = 0; i < cells.size(); ++i) {
      widths_[i] = std::max(widths_[i], Width(cells[i]));
    }
  }
  if (!held_.empty()) ShowProgress("");
  for (const std::vector<std::string>& cells : held_) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths_[i] - Width(cells[i]), ' ');
      line += (numeric_[i] ? padding + cells[i] : cells[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    Print(line + "\n");
  }
  held_.clear();
}

RowBuilder& RowBuilder::Text(const std::string& text) {
  v1::Value& value = *row_.add_values();
  if (!text.empty()) value.set_text(text);
  return *this;
}

RowBuilder& RowBuilder::Integer(std::optional<int64_t> number) {
  v1::Value& value = *row_.add_values();
  if (number) value.set_integer(*number);
  return *this;
}

RowBuilder& RowBuilder::Field(const google::protobuf::Message& message,
                              const std::string& name) {
  const auto* field = message.GetDescriptor()->FindFieldByName(name);
  if (field == nullptr) throw std::logic_error("there is no field " + name);
  *row_.add_values() = FieldValue(message, *field);
  return *this;
}

std::string ReadableValue(const std::string& column, const v1::Value& value) {
  if (value.kind_case() == v1::Value::KIND_NOT_SET) return "-";
  if (column.ends_with("_ns") && (value.has_integer() || value.has_real())) {
    return ReadableDuration(
        value.has_real() ? value.real() : static_cast<double>(value.integer()));
  }
  return Printable(RawValue(value));
}

std::vector<std::string> FieldNames(const google::protobuf::Descriptor& type) {
  std::vector<std::string> names;
  names.reserve(static_cast<size_t>(type.field_count()));
  for (int i = 0; i < type.field_count(); ++i) {
    names.push_back(type.field(i)->name());
  }
  return names;
}

RowBuilder& RowBuilder::Fields(const google::protobuf::Message& message) {
  for (const std::string& name : FieldNames(*message.GetDescriptor()))
    Field(message, name);
  return *this;
}

}  // namespace clharvest

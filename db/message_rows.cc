#include "db/message_rows.h"

#include <algorithm>
#include <stdexcept>

#include "model/message_fields.h"

namespace clharvest {

SqlValue ToSql(const v1::Value& value) {
  if (value.has_integer()) return value.integer();
  if (value.has_real()) return value.real();
  if (value.has_text()) return value.text();
  return nullptr;
}

NamedValues ColumnsOf(const google::protobuf::Message& message,
                      const std::vector<std::string_view>& except) {
  NamedValues columns;
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const google::protobuf::FieldDescriptor& field = *type.field(i);
    if (std::ranges::count(except, field.name()) == 0) {
      columns.emplace_back(field.name(), ToSql(FieldValue(message, field)));
    }
  }
  return columns;
}

int64_t InsertRow(Connection& connection, std::string_view table,
                  const NamedValues& columns) {
  std::string names;
  std::string marks;
  SqlValues values;
  for (const auto& [name, value] : columns) {
    names += (values.empty() ? "" : ",") + name;
    marks += values.empty() ? "?" : ",?";
    values.push_back(value);
  }
  return connection.Insert(
      fmt::format("INSERT INTO {} ({}) VALUES ({})", table, names, marks),
      values);
}

void UpdateRow(Connection& connection, std::string_view table, int64_t id,
               const NamedValues& columns) {
  std::string assignments;
  SqlValues values;
  for (const auto& [name, value] : columns) {
    assignments += (values.empty() ? "" : ",") + name + " = ?";
    values.push_back(value);
  }
  values.emplace_back(id);
  connection.Execute(
      fmt::format("UPDATE {} SET {} WHERE id = ?", table, assignments), values);
}

void ReadMessage(const Rows& row, google::protobuf::Message& message) {
  for (int i = 0; i < row.size(); ++i) {
    const auto* field = message.GetDescriptor()->FindFieldByName(row.Name(i));
    if (field != nullptr && !SetFieldValue(message, *field, row.Value(i))) {
      throw std::runtime_error(fmt::format("'{}' is no valid value for {}",
                                           row.Text(i), row.Name(i)));
    }
  }
}

}  // namespace clharvest

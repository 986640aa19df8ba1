#include "db/query.h"

#include <algorithm>

#include "base/strings.h"

namespace clharvest {
namespace {

struct Column {
  std::string name;
  std::string type;  // As declared; empty if it is computed.
};

// A view. Only names that are found here ever become part of a statement.
class Table {
 public:
  static StatusOr<Table> Find(Connection& connection, const std::string& name) {
    Table table;
    table.name_ = name == "kernels" ? "static_features" : name;
    std::vector<std::string> views;
    Rows rows = connection.Select(
        "SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY name");
    while (rows.Next()) views.push_back(rows.Text(0));
    if (std::ranges::count(views, table.name_) == 0) {
      return InvalidArgument("there is no table '{}'; the tables are {}", name,
                             Join(views, ", "));
    }
    Rows columns = connection.Select(
        "SELECT name, type FROM pragma_table_info(?)", {table.name_});
    while (columns.Next()) {
      table.columns_.push_back({columns.Text(0), columns.Text(1)});
    }
    return table;
  }

  const std::string& name() const { return name_; }

  bool Has(const std::string& column) const { return Get(column).ok(); }

  StatusOr<Column> Get(const std::string& column) const {
    std::vector<std::string> names;
    for (const Column& candidate : columns_) {
      if (candidate.name == column) return candidate;
      names.push_back(candidate.name);
    }
    return InvalidArgument("{} has no column '{}'; its columns are {}", name_,
                           column, Join(names, ", "));
  }

 private:
  std::string name_;
  std::vector<Column> columns_;
};

std::string Quoted(const std::string& name) {
  return '"' + ReplaceAll(name, "\"", "\"\"") + '"';
}

StatusOr<SqlValue> Operand(const Column& column, const std::string& text) {
  if (column.type == "TEXT") return SqlValue(text);
  if (const auto integer = ParseInteger(text)) return SqlValue(*integer);
  if (const auto real = ParseReal(text)) return SqlValue(*real);
  if (column.type != "INTEGER" && column.type != "REAL") return SqlValue(text);
  return InvalidArgument("{} holds numbers, and '{}' is not one", column.name,
                         text);
}

// The test of one value, or of none, with {0} for the column. Empty if unknown.
std::string_view Comparison(v1::Filter::Operator comparison) {
  switch (comparison) {
    case v1::Filter::OPERATOR_UNSPECIFIED:
    case v1::Filter::EQUAL:
      return "{0} = ?";
    case v1::Filter::NOT_EQUAL:
      return "{0} IS NOT ?";
    case v1::Filter::LESS:
      return "{0} < ?";
    case v1::Filter::LESS_OR_EQUAL:
      return "{0} <= ?";
    case v1::Filter::GREATER:
      return "{0} > ?";
    case v1::Filter::GREATER_OR_EQUAL:
      return "{0} >= ?";
    case v1::Filter::CONTAINS:
      return "instr(lower({0}), lower(?))";
    case v1::Filter::IS_NULL:
      return "{0} IS NULL";
    case v1::Filter::IS_NOT_NULL:
      return "{0} IS NOT NULL";
    default:
      return "";
  }
}

StatusOr<std::string> Condition(const Table& table, const v1::Filter& filter,
                                SqlValues& values) {
  constexpr int kMaxValues = 500;  // SQLite's expressions have a bounded depth.
  ASSIGN_OR_RETURN(const Column column, table.Get(filter.column()));
  const std::string_view comparison = Comparison(filter.operator_());
  const bool takes_values = comparison.find('?') != std::string_view::npos;
  if (comparison.empty() || takes_values == filter.values().empty() ||
      filter.values_size() > kMaxValues) {
    return InvalidArgument(
        "the filter on {} needs a known operator and {}", column.name,
        takes_values ? fmt::format("1 to {} values", kMaxValues) : "no value");
  }
  const std::string test = ReplaceAll(comparison, "{0}", Quoted(column.name));
  if (!takes_values) return test;
  std::vector<std::string> tests;
  for (const std::string& text : filter.values()) {
    ASSIGN_OR_RETURN(values.emplace_back(), Operand(column, text));
    tests.push_back(test);
  }
  const bool all = filter.operator_() == v1::Filter::NOT_EQUAL;
  return "(" + Join(tests, all ? " AND " : " OR ") + ")";
}

StatusOr<std::string> WhereClause(Connection& connection, const Table& table,
                                  const v1::QueryRequest& request,
                                  SqlValues& values) {
  ASSIGN_OR_RETURN(const Table kernels,
                   Table::Find(connection, "static_features"));
  std::string clause;
  for (const v1::Filter& filter : request.filters()) {
    const bool through_kernel = !table.Has(filter.column()) &&
                                table.Has("static_features_id") &&
                                kernels.Has(filter.column());
    ASSIGN_OR_RETURN(
        const std::string condition,
        Condition(through_kernel ? kernels : table, filter, values));
    clause += clause.empty() ? " WHERE " : " AND ";
    clause += through_kernel ? "static_features_id IN (SELECT id FROM "
                               "static_features WHERE " +
                                   condition + ")"
                             : condition;
  }
  return clause;
}

}  // namespace

Status StreamQuery(Connection& connection, const v1::QueryRequest& request,
                   const RowSink& sink) {
  ASSIGN_OR_RETURN(const Table table, Table::Find(connection, request.table()));
  std::vector<std::string> columns;
  for (const std::string& column : request.columns()) {
    RETURN_IF_ERROR(table.Get(column).status());
    columns.push_back(Quoted(column));
  }
  SqlValues values;
  ASSIGN_OR_RETURN(const std::string where,
                   WhereClause(connection, table, request, values));
  std::vector<std::string> order;
  for (const v1::Order& key : request.order_by()) {
    RETURN_IF_ERROR(table.Get(key.column()).status());
    order.push_back(Quoted(key.column()) + (key.descending() ? " DESC" : ""));
  }
  if (table.Has("id")) order.emplace_back("id");
  if (request.limit() < 0) {
    return InvalidArgument("the limit must not be negative");
  }
  values.emplace_back(request.has_limit() ? request.limit() : -1);
  return StreamRows(
      connection,
      fmt::format("SELECT {} FROM {}{}{}{} LIMIT ?",
                  columns.empty() ? "*" : Join(columns, ", "),
                  Quoted(table.name()), where,
                  order.empty() ? "" : " ORDER BY ", Join(order, ", ")),
      values, sink);
}

}  // namespace clharvest

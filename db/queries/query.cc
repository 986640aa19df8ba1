#include "db/queries/query.h"

#include <algorithm>

#include "base/strings.h"
#include "db/queries/filter_values.h"

namespace clharvest {
namespace {

struct Column {
  std::string name;
  std::string type;  // Empty if it is not known.
  std::string expression;
};

std::string Quoted(const std::string& name) {
  return '"' + ReplaceAll(name, "\"", "\"\"") + '"';
}

constexpr std::string_view kLabelPrefix = "labels.";

// A view. Only names that are found here, and those of labels, ever become part
// of a statement.
class Table {
 public:
  static StatusOr<Table> Find(Connection& connection, const std::string& name) {
    Table table;
    table.name_ = name == "kernels" ? "static_features" : name;
    std::vector<std::string> views;
    Rows rows = connection.Select(
        "SELECT name FROM sqlite_schema WHERE type = 'view' UNION SELECT name "
        "FROM sqlite_temp_schema ORDER BY name");
    while (rows.Next()) views.push_back(rows.Text(0));
    if (std::ranges::count(views, table.name_) == 0) {
      return InvalidArgument("there is no table '{}'; the tables are {}", name,
                             Join(views, ", "));
    }
    Rows columns = connection.Select(
        "SELECT name, type FROM pragma_table_info(?)", {table.name_});
    while (columns.Next()) {
      const std::string column = columns.Text(0);
      const std::string computed = ComputedColumnType(column);
      table.columns_.push_back({column,
                                computed.empty() ? columns.Text(1) : computed,
                                Quoted(column)});
    }
    return table;
  }

  const std::string& name() const { return name_; }

  bool Has(const std::string& column) const { return Get(column).ok(); }

  StatusOr<Column> Get(const std::string& column) const {
    if (column.starts_with(kLabelPrefix) && Has("labels") &&
        column.find_first_of(std::string_view("\"\\\0", 3)) ==
            std::string::npos) {
      return Column{column, "LABEL",
                    fmt::format("(labels ->> '$.\"{}\"')",
                                ReplaceAll(column.substr(kLabelPrefix.size()),
                                           "'", "''"))};
    }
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

StatusOr<SqlValue> Operand(const Column& column, const std::string& text) {
  if (column.type == "TEXT") return SqlValue(text);
  if (column.type == "LABEL" && (text == "true" || text == "false"))
    return SqlValue(int64_t{text == "true"});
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

// A time stands for a span: a row is equal to a day if it lies within that day,
// and greater if it lies after it.
std::string TimeTest(const Column& column, v1::Filter::Operator comparison,
                     const TimeSpan& span, SqlValues& values) {
  values.insert(values.end(), {span.begin, span.end});
  const std::string order =
      fmt::format("(({0} >= ?) + ({0} >= ?) - 1)", column.expression);
  return ReplaceAll(ReplaceAll(Comparison(comparison), "?", "0"), "{0}", order);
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
  const std::string test = ReplaceAll(comparison, "{0}", column.expression);
  if (!takes_values) return test;
  std::vector<std::string> tests;
  for (const std::string& text : filter.values()) {
    const bool whole = filter.operator_() != v1::Filter::CONTAINS;
    if (whole && column.type == "TEXT" && column.name.ends_with("_at")) {
      ASSIGN_OR_RETURN(const TimeSpan span, ParseTimeSpan(text));
      tests.push_back(TimeTest(column, filter.operator_(), span, values));
      continue;
    }
    ASSIGN_OR_RETURN(const std::string value,
                     whole ? StoredSpelling(column.name, text) : text);
    ASSIGN_OR_RETURN(values.emplace_back(), Operand(column, value));
    tests.push_back(test);
    // A label may hold "7" as well as 7.
    if (column.type == "LABEL" && filter.operator_() <= v1::Filter::NOT_EQUAL) {
      values.emplace_back(text);
      tests.push_back(test);
    }
  }
  const bool all = filter.operator_() == v1::Filter::NOT_EQUAL;
  // In pairs, which halves the depth.
  const std::string_view joint = all ? " AND " : " OR ";
  std::string condition;
  for (size_t i = 0; i < tests.size(); i += 2) {
    condition += fmt::format("{}({}{}{})", i == 0 ? "" : joint, tests[i],
                             i + 1 < tests.size() ? joint : "",
                             i + 1 < tests.size() ? tests[i + 1] : "");
  }
  return "(" + condition + ")";
}

// On the table itself, or else on the result or kernel that its rows belong to.
StatusOr<std::string> OwnedCondition(Connection& connection, const Table& table,
                                     const v1::Filter& filter,
                                     SqlValues& values) {
  for (const auto& [link, name] : {std::pair{"dynamic_features_id", "results"},
                                   {"static_features_id", "static_features"}}) {
    if (table.Has(filter.column()) || !table.Has(link)) continue;
    ASSIGN_OR_RETURN(const Table owner, Table::Find(connection, name));
    if (!owner.Has(filter.column())) continue;
    ASSIGN_OR_RETURN(const std::string condition,
                     Condition(owner, filter, values));
    return fmt::format("{} IN (SELECT id FROM {} WHERE {})", link, name,
                       condition);
  }
  return Condition(table, filter, values);
}

StatusOr<std::string> SelectList(const Table& table,
                                 const v1::QueryRequest& request) {
  const bool counts = !request.count_by().empty();
  if (counts && !request.columns().empty())
    return InvalidArgument("give either the columns or those to count by");
  std::vector<std::string> columns;
  for (const std::string& name :
       counts ? request.count_by() : request.columns()) {
    ASSIGN_OR_RETURN(const Column column, table.Get(name));
    columns.push_back(column.expression + " AS " + Quoted(name));
  }
  if (counts) columns.emplace_back("count(*) AS count");
  return columns.empty() ? "*" : Join(columns, ", ");
}

// GROUP BY and ORDER BY.
StatusOr<std::string> Arrangement(const Table& table,
                                  const v1::QueryRequest& request) {
  const auto& counted = request.count_by();
  std::vector<std::string> groups;
  for (int i = 1; i <= counted.size(); ++i) groups.push_back(std::to_string(i));
  std::vector<std::string> order;
  for (const v1::Order& key : request.order_by()) {
    std::string expression = "count(*)";
    if (groups.empty() || key.column() != "count") {
      ASSIGN_OR_RETURN(const Column column, table.Get(key.column()));
      if (!groups.empty() &&
          std::count(counted.begin(), counted.end(), column.name) == 0) {
        return InvalidArgument(
            "counts can be ordered only by count, and by the columns that they "
            "are by");
      }
      expression = column.expression;
    }
    order.push_back(expression + (key.descending() ? " DESC" : ""));
  }
  order.insert(order.end(), groups.begin(), groups.end());
  if (groups.empty() && table.Has("id")) {
    order.emplace_back("id");
  } else if (groups.empty() && table.Has("extractor_version")) {
    order.push_back(table.Has("dynamic_features_id") ? "dynamic_features_id"
                                                     : "static_features_id");
  }
  return (groups.empty() ? "" : " GROUP BY " + Join(groups, ", ")) +
         (order.empty() ? "" : " ORDER BY " + Join(order, ", "));
}

}  // namespace

Status StreamQuery(Connection& connection, const v1::QueryRequest& request,
                   const RowSink& sink) {
  // Within SQLite's own limits on columns, parameters and depth.
  constexpr int kMaxColumns = 900;
  constexpr int kMaxFilters = 100;
  if (std::max({request.columns_size(), request.count_by_size(),
                request.order_by_size()}) > kMaxColumns ||
      request.filters_size() > kMaxFilters) {
    return InvalidArgument(
        "a query takes at most {} columns, {} sort keys and {} filters",
        kMaxColumns, kMaxColumns, kMaxFilters);
  }
  ASSIGN_OR_RETURN(const Table table, Table::Find(connection, request.table()));
  ASSIGN_OR_RETURN(const std::string columns, SelectList(table, request));
  SqlValues values;
  std::string where;
  for (const v1::Filter& filter : request.filters()) {
    ASSIGN_OR_RETURN(const std::string condition,
                     OwnedCondition(connection, table, filter, values));
    where += (where.empty() ? " WHERE " : " AND ") + condition;
  }
  ASSIGN_OR_RETURN(const std::string arrangement, Arrangement(table, request));
  if (request.limit() < 0)
    return InvalidArgument("the limit must not be negative");
  values.emplace_back(request.has_limit() ? request.limit() : -1);
  return StreamRows(connection,
                    fmt::format("SELECT {} FROM {}{}{} LIMIT ?", columns,
                                Quoted(table.name()), where, arrangement),
                    values, sink);
}

}  // namespace clharvest

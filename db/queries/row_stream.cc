#include "db/queries/row_stream.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "base/strings.h"

namespace clharvest {
namespace {

using Clock = std::chrono::steady_clock;

// Well under the 4 MiB that gRPC clients accept by default.
constexpr size_t kBatchBytes = size_t{256} << 10;
constexpr int kMaxValueBytes = 128 << 20;
constexpr int kStepsBetweenChecks = 10'000;

int CallProgressHandler(void* handler) {
  return (*static_cast<std::function<bool()>*>(handler))() ? 1 : 0;
}

bool IsReadingPragma(std::string_view name, const char* argument) {
  constexpr std::array kTakeAName = {
      "table_info",        "table_xinfo",     "table_list",
      "index_list",        "index_info",      "foreign_key_list",
      "foreign_key_check", "integrity_check", "quick_check"};
  constexpr std::array kSettings = {"user_version", "application_id",
                                    "page_count", "page_size"};
  return std::ranges::count(kTakeAName, name) > 0 ||
         (argument == nullptr && std::ranges::count(kSettings, name) > 0);
}

int AllowOnlyReading(void* /*unused*/, int action, const char* first,
                     const char* second, const char* /*database*/,
                     const char* /*view*/) {
  bool allowed = action == SQLITE_SELECT || action == SQLITE_READ ||
                 action == SQLITE_RECURSIVE;
  if (action == SQLITE_FUNCTION) {
    const std::string name = Lowercase(second);
    allowed = name != "load_extension" && name != "fts3_tokenizer";
  } else if (action == SQLITE_PRAGMA) {
    allowed = IsReadingPragma(Lowercase(first), second);
  } else if (action == SQLITE_UPDATE) {
    // SQLite asks this when json_each() is first used, and writes nothing.
    allowed = std::string_view(first) == "sqlite_master";
  }
  return allowed ? SQLITE_OK : SQLITE_DENY;
}

Status CheckSingleReadingStatement(sqlite3* database, const std::string& sql) {
  int statements = 0;
  for (const char* rest = sql.c_str(); *rest != '\0';) {
    sqlite3_stmt* prepared = nullptr;
    const int code = sqlite3_prepare_v2(database, rest, -1, &prepared, &rest);
    const bool is_statement = prepared != nullptr;
    const bool writes = is_statement && sqlite3_stmt_readonly(prepared) == 0;
    const std::string message = sqlite3_errmsg(database);
    sqlite3_finalize(prepared);
    if (code == SQLITE_AUTH || writes || message.starts_with("cannot modify")) {
      return InvalidArgument("sql only reads; this statement would do more");
    }
    if (code != SQLITE_OK) return InvalidArgument("SQL error: {}", message);
    if (is_statement) ++statements;
  }
  if (statements != 1 || sql.find('\0') != std::string::npos) {
    return InvalidArgument("sql takes exactly one statement");
  }
  return OkStatus();
}

Status Pump(Connection& connection, const std::string& sql,
            const SqlValues& values, const RowSink& sink) {
  Rows rows = connection.SelectOnce(sql, values);
  v1::RowBatch batch;
  bool more = rows.Next();
  for (int i = 0; i < rows.size(); ++i) {
    // A client's statement may give one of those names to something else.
    const std::string type = ComputedColumnType(rows.Name(i));
    const v1::Value first = more ? rows.Value(i) : v1::Value();
    const bool suits = !more || rows.IsNull(i) ||
                       type == (first.has_integer() ? "INTEGER"
                                : first.has_real()  ? "REAL"
                                : first.has_text()  ? "TEXT"
                                                    : "");
    batch.add_columns(rows.Name(i));
    batch.add_types(
        rows.DeclaredType(i).empty() && suits ? type : rows.DeclaredType(i));
  }
  size_t bytes = 0;
  for (; more; more = rows.Next()) {
    v1::Row row;
    for (int i = 0; i < rows.size(); ++i) *row.add_values() = rows.Value(i);
    const size_t row_bytes = row.ByteSizeLong();
    if (bytes > 0 && bytes + row_bytes > kBatchBytes) {
      RETURN_IF_ERROR(sink.send(batch));
      batch.Clear();
      bytes = 0;
    }
    *batch.add_rows() = std::move(row);
    // An empty row too takes a few bytes.
    bytes += row_bytes + 2;
  }
  return sink.send(batch);
}

}  // namespace

std::string ComputedColumnType(std::string_view name) {
  constexpr std::array kComputed = {
      std::pair{
          "INTEGER",
          "count import_id incomplete kernel_time_ns kernels oracle_runtime_ns "
          "pinned planner_version reference_id results rows run superseded "
          "transfer_time_ns"},
      std::pair{"REAL", "grewe1 grewe2 grewe3 grewe4 max_speedup"},
      std::pair{"TEXT",
                "build_options cpu_opencl_env gpu_opencl_env opencl_env oracle "
                "timing"}};
  for (const auto& [type, names] : kComputed) {
    if (std::ranges::count(Split(names, ' '), name) > 0) return type;
  }
  return "";
}

Status StreamRows(Connection& connection, const std::string& sql,
                  const SqlValues& values, const RowSink& sink) {
  std::function<bool()> handler = sink.cancelled;
  sqlite3_progress_handler(connection.handle(), kStepsBetweenChecks,
                           CallProgressHandler, &handler);
  const Status status = CatchDatabaseErrors(
      "SQL error", [&] { return Pump(connection, sql, values, sink); });
  sqlite3_progress_handler(connection.handle(), 0, nullptr, nullptr);
  if (sqlite3_errcode(connection.handle()) == SQLITE_INTERRUPT) {
    return Cancelled("the query was cancelled");
  }
  return status;
}

Status StreamClientSql(Connection& connection, const std::string& sql,
                       const Limits& limits, const RowSink& sink) {
  sqlite3* database = connection.handle();
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, kMaxValueBytes);
  sqlite3_set_authorizer(database, AllowOnlyReading, nullptr);
  RETURN_IF_ERROR(CheckSingleReadingStatement(database, sql));

  Clock::time_point start = Clock::now();
  bool overran = false;
  const auto send = [&](const v1::RowBatch& batch) {
    const Clock::time_point before = Clock::now();
    Status sent = sink.send(batch);
    start += Clock::now() - before;
    return sent;
  };
  const auto cancelled = [&] {
    overran = std::chrono::duration<double>(Clock::now() - start).count() >
              static_cast<double>(limits.sql_seconds);
    return overran || sink.cancelled();
  };
  Status status = StreamRows(connection, sql, {}, {send, cancelled});
  if (!status.ok() && overran) {
    return OverLimit(limits, &Limits::sql_seconds, "the statement's time");
  }
  // Such as an integer overflow or malformed JSON: the statement's own fault.
  if (absl::IsInternal(status)) return InvalidArgument("{}", MessageOf(status));
  return status;
}

}  // namespace clharvest

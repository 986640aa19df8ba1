// A thin layer on SQLiteCpp: cached statements and brief calls. Failures are
// thrown, and become statuses in CatchDatabaseErrors().
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/query.pb.h"

// NOLINTNEXTLINE(readability-identifier-naming): the library's own name.
namespace SQLite {
class Database;
class Statement;
}  // namespace SQLite

struct sqlite3;

namespace clharvest {

using SqlValue = std::variant<std::nullptr_t, int64_t, double, std::string>;
using SqlValues = std::vector<SqlValue>;

inline SqlValue NullIfEmpty(const std::string& text) {
  return text.empty() ? SqlValue() : SqlValue(text);
}

inline SqlValue OrNull(std::optional<int64_t> number) {
  return number ? SqlValue(*number) : SqlValue();
}

// The rows of one statement. It must not outlive its connection.
class Rows {
 public:
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  // Moves to the first or next row, if there is one.
  bool Next();

  int size() const;
  std::string Name(int column) const;
  // Returns an empty string if the column is computed.
  std::string DeclaredType(int column) const;
  bool IsNull(int column) const;
  int64_t Integer(int column) const;
  std::optional<int64_t> OptionalInteger(int column) const;
  double Real(int column) const;
  // Returns an empty string for NULL.
  std::string Text(int column) const;
  v1::Value Value(int column) const;

 private:
  friend class Connection;
  using OwnedStatement = std::unique_ptr<SQLite::Statement>;

  Rows(OwnedStatement statement, OwnedStatement* home);

  OwnedStatement statement_;
  OwnedStatement* home_;  // Where the statement is cached, if it is.
};

// One thread at a time may use a connection.
class Connection {
 public:
  enum class Mode {
    kExisting,  // Can write, unless the file is protected.
    kReadOnly,
    kImmutable,  // Takes no locks and makes no files, but ignores the WAL.
  };

  Connection(const std::string& path, Mode mode);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Runs one statement and caches its prepared form, so `sql` must come from a
  // fixed set.
  Rows Select(std::string_view sql, const SqlValues& values = {});
  // Runs one statement without caching it.
  Rows SelectOnce(const std::string& sql, const SqlValues& values = {});
  // Returns the first cell, or nothing if there is no row or the cell is NULL.
  std::optional<int64_t> SelectInteger(std::string_view sql,
                                       const SqlValues& values = {});
  // Returns the first cell of each row.
  std::vector<int64_t> SelectIntegers(std::string_view sql,
                                      const SqlValues& values = {});
  // Returns the number of rows that were changed.
  int64_t Execute(std::string_view sql, const SqlValues& values = {});
  // Returns the new row's id.
  int64_t Insert(std::string_view sql, const SqlValues& values);
  void ExecuteScript(const std::string& sql);

  // Runs `body` between `begin` and COMMIT; rolls back if it fails or throws.
  Status InTransaction(std::string_view begin,
                       const std::function<Status()>& body);

  // Sets a function to call whenever a wait for another process's lock has
  // lasted for seconds.
  void OnLongWait(std::function<void()> tell);

  sqlite3* handle() const;

 private:
  std::function<void()> on_long_wait_;
  std::unique_ptr<SQLite::Database> database_;
  std::map<std::string, Rows::OwnedStatement, std::less<>> statements_;
};

// Runs `body`. If it throws, returns a status that starts with `subject`.
Status CatchDatabaseErrors(const std::string& subject,
                           const std::function<Status()>& body);

}  // namespace clharvest

#include "db/connection.h"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <sqlite3.h>

#include <filesystem>

#include "base/io/text_encoding.h"
#include "base/strings.h"

namespace clharvest {
namespace {

// How long to wait for another process that is writing.
constexpr int kBusyMilliseconds = 60'000;
constexpr int kSilentMilliseconds = 2'000;
constexpr int kRetryMilliseconds = 5;

int WaitWhileBusy(void* tell, int tries) {
  const int waited = tries * kRetryMilliseconds;
  if (waited == kSilentMilliseconds)
    (*static_cast<std::function<void()>*>(tell))();
  sqlite3_sleep(kRetryMilliseconds);
  return waited < kBusyMilliseconds ? 1 : 0;
}

// As a URI, no file name is mistaken for ":memory:" or for options.
std::string Uri(const std::string& path, Connection::Mode mode) {
  std::string escaped = std::filesystem::absolute(path);
  for (const char c : {'%', '?', '#'}) {
    escaped = ReplaceAll(escaped, {&c, 1}, fmt::format("%{:02X}", int{c}));
  }
  return "file://" + escaped +
         (mode == Connection::Mode::kImmutable ? "?immutable=1" : "");
}

int OpenFlags(Connection::Mode mode) {
  return SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
         (mode == Connection::Mode::kExisting ? SQLITE_OPEN_READWRITE
                                              : SQLITE_OPEN_READONLY);
}

void Bind(SQLite::Statement& statement, const SqlValues& values) {
  int index = 0;
  for (const SqlValue& value : values) {
    ++index;
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      statement.bind(index, *integer);
    } else if (const auto* real = std::get_if<double>(&value)) {
      statement.bind(index, *real);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      statement.bind(index, *text);
    } else {
      statement.bind(index);
    }
  }
}

absl::StatusCode CodeFor(int sqlite_code) {
  switch (sqlite_code & 0xFF) {
    case SQLITE_FULL:
    case SQLITE_NOMEM:
    case SQLITE_TOOBIG:
      return absl::StatusCode::kResourceExhausted;
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_IOERR:
      return absl::StatusCode::kUnavailable;
    case SQLITE_CORRUPT:
      return absl::StatusCode::kDataLoss;
    case SQLITE_CANTOPEN:
    case SQLITE_NOTADB:
    case SQLITE_READONLY:
      return absl::StatusCode::kFailedPrecondition;
    default:
      return absl::StatusCode::kInternal;
  }
}

}  // namespace

Rows::Rows(OwnedStatement statement, OwnedStatement* home)
    : statement_(std::move(statement)), home_(home) {}

Rows::~Rows() {
  statement_->tryReset();
  if (home_ != nullptr) *home_ = std::move(statement_);
}

bool Rows::Next() { return statement_->executeStep(); }

int Rows::size() const { return statement_->getColumnCount(); }

std::string Rows::Name(int column) const {
  return ToValidUtf8(statement_->getColumnName(column));
}

std::string Rows::DeclaredType(int column) const {
  try {
    return ToValidUtf8(statement_->getColumnDeclaredType(column));
  } catch (const SQLite::Exception&) {
    return "";
  }
}

bool Rows::IsNull(int column) const { return statement_->isColumnNull(column); }

int64_t Rows::Integer(int column) const {
  return statement_->getColumn(column).getInt64();
}

std::optional<int64_t> Rows::OptionalInteger(int column) const {
  return IsNull(column) ? std::nullopt : std::optional(Integer(column));
}

double Rows::Real(int column) const {
  return statement_->getColumn(column).getDouble();
}

std::string Rows::Text(int column) const {
  return IsNull(column) ? "" : statement_->getColumn(column).getString();
}

v1::Value Rows::Value(int column) const {
  v1::Value value;
  const SQLite::Column cell = statement_->getColumn(column);
  if (cell.isInteger()) {
    value.set_integer(cell.getInt64());
  } else if (cell.isFloat()) {
    value.set_real(cell.getDouble());
  } else if (cell.isText()) {
    value.set_text(ToValidUtf8(cell.getString()));
  } else if (cell.isBlob()) {
    value.set_blob(cell.getString());
  }
  return value;
}

Connection::Connection(const std::string& path, Mode mode)
    : database_(std::make_unique<SQLite::Database>(
          Uri(path, mode), OpenFlags(mode), kBusyMilliseconds)) {}

Connection::~Connection() = default;

Rows Connection::Select(std::string_view sql, const SqlValues& values) {
  auto cached = statements_.find(sql);
  if (cached == statements_.end()) {
    cached = statements_.emplace(sql, nullptr).first;
  }
  // The cache entry is empty while its statement is in use, so calls can nest.
  Rows::OwnedStatement statement = std::move(cached->second);
  if (statement == nullptr) {
    statement = std::make_unique<SQLite::Statement>(*database_, cached->first);
  }
  Bind(*statement, values);
  return {std::move(statement), &cached->second};
}

Rows Connection::SelectOnce(const std::string& sql, const SqlValues& values) {
  auto statement = std::make_unique<SQLite::Statement>(*database_, sql);
  Bind(*statement, values);
  return {std::move(statement), nullptr};
}

std::optional<int64_t> Connection::SelectInteger(std::string_view sql,
                                                 const SqlValues& values) {
  Rows rows = Select(sql, values);
  return rows.Next() ? rows.OptionalInteger(0) : std::nullopt;
}

std::vector<int64_t> Connection::SelectIntegers(std::string_view sql,
                                                const SqlValues& values) {
  std::vector<int64_t> integers;
  Rows rows = Select(sql, values);
  while (rows.Next()) integers.push_back(rows.Integer(0));
  return integers;
}

int64_t Connection::Execute(std::string_view sql, const SqlValues& values) {
  Select(sql, values).Next();
  return sqlite3_changes64(handle());
}

int64_t Connection::Insert(std::string_view sql, const SqlValues& values) {
  Execute(sql, values);
  return database_->getLastInsertRowid();
}

void Connection::ExecuteScript(const std::string& sql) { database_->exec(sql); }

Status Connection::InTransaction(std::string_view begin,
                                 const std::function<Status()>& body) {
  Execute(begin);
  const auto roll_back = [](sqlite3* database) {
    if (sqlite3_get_autocommit(database) == 0) {
      sqlite3_exec(database, "ROLLBACK", nullptr, nullptr, nullptr);
    }
  };
  const std::unique_ptr<sqlite3, decltype(roll_back)> unless_committed(
      handle());
  RETURN_IF_ERROR(body());
  Execute("COMMIT");
  return OkStatus();
}

void Connection::OnLongWait(std::function<void()> tell) {
  on_long_wait_ = std::move(tell);
  sqlite3_busy_handler(handle(), WaitWhileBusy, &on_long_wait_);
}

sqlite3* Connection::handle() const { return database_->getHandle(); }

Status CatchDatabaseErrors(const std::string& subject,
                           const std::function<Status()>& body) {
  try {
    return body();
  } catch (const SQLite::Exception& error) {
    return {CodeFor(error.getErrorCode()),
            ToValidUtf8(subject + ": " + error.what())};
  } catch (const std::exception& error) {
    return Internal("{}", ToValidUtf8(subject + ": " + error.what()));
  }
}

}  // namespace clharvest

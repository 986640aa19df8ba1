// Streams rows to a client in bounded memory. StreamClientSql() leaves its
// connection restricted, so it needs one from Store::ReadApart().
#pragma once

#include <functional>
#include <string>

#include "base/limits.h"
#include "clharvest/v1/query.pb.h"
#include "db/connection.h"

namespace clharvest {

struct RowSink {
  // A failure ends the stream.
  std::function<Status(const v1::RowBatch&)> send;
  // Called often while SQLite works, which it may do for long between rows.
  std::function<bool()> cancelled;
};

// Returns the type of a column that our views compute, for which SQLite
// declares none. It is empty for any other name.
std::string ComputedColumnType(std::string_view name);

// Streams a statement of our own making.
Status StreamRows(Connection& connection, const std::string& sql,
                  const SqlValues& values, const RowSink& sink);

// Streams a client's statement, if it is a single one that only reads and takes
// no longer than the limit sql-seconds.
Status StreamClientSql(Connection& connection, const std::string& sql,
                       const Limits& limits, const RowSink& sink);

}  // namespace clharvest

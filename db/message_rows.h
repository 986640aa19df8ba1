// Moves messages in and out of rows, matching fields to columns by name.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "db/connection.h"

namespace clharvest {

using NamedValues = std::vector<std::pair<std::string, SqlValue>>;

SqlValue ToSql(const v1::Value& value);

// Returns every field of `message` but those named.
NamedValues ColumnsOf(const google::protobuf::Message& message,
                      const std::vector<std::string_view>& except = {});

// Returns the new row's id.
int64_t InsertRow(Connection& connection, std::string_view table,
                  const NamedValues& columns);

void UpdateRow(Connection& connection, std::string_view table, int64_t id,
               const NamedValues& columns);

// Sets the fields that the current row has columns for.
void ReadMessage(const Rows& row, google::protobuf::Message& message);

}  // namespace clharvest

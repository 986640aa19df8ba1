#include "db/results/device_aliases.h"

namespace clharvest {

std::string AliasedName(Connection& connection, const std::string& name) {
  Rows row = connection.Select("SELECT name FROM device_alias WHERE alias = ?",
                               {name});
  return row.Next() ? row.Text(0) : name;
}

Status CheckNewAlias(Connection& connection, const std::string& alias,
                     const std::string& name) {
  if (const std::string old = AliasedName(connection, alias); old != alias) {
    return InvalidArgument("'{}' already stands for '{}'", alias, old);
  }
  if (alias.empty() || AliasedName(connection, name) == alias) {
    return InvalidArgument("the alias '{}' is empty or would stand for itself",
                           alias);
  }
  return OkStatus();
}

void StoreAlias(Connection& connection, const std::string& alias,
                const std::string& name, std::optional<int64_t> import_id) {
  const std::string target = AliasedName(connection, name);
  connection.Execute("UPDATE device_alias SET name = ? WHERE name = ?",
                     {target, alias});
  connection.Execute("INSERT INTO device_alias VALUES (?, ?, ?)",
                     {alias, target, OrNull(import_id)});
}

StatusOr<v1::SetDeviceAliasResponse> SetDeviceAlias(
    Connection& connection, const v1::SetDeviceAliasRequest& request) {
  const int64_t removed = connection.Execute(
      "DELETE FROM device_alias WHERE alias = ?", {request.alias()});
  if (!request.name().empty()) {
    RETURN_IF_ERROR(CheckNewAlias(connection, request.alias(), request.name()));
    StoreAlias(connection, request.alias(), request.name(), std::nullopt);
  } else if (removed == 0) {
    return NotFound("there is no alias '{}'", request.alias());
  }
  v1::SetDeviceAliasResponse response;
  response.set_results(
      connection
          .SelectInteger("SELECT count(*) FROM result WHERE opencl_env = ?",
                         {request.alias()})
          .value_or(0));
  return response;
}

}  // namespace clharvest

// An alias changes how a device's name is shown, never what is stored.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "clharvest/v1/import.pb.h"
#include "db/connection.h"

namespace clharvest {

// Returns the name that the alias `name` stands for, or `name` itself if it is
// no alias.
std::string AliasedName(Connection& connection, const std::string& name);

// Fails if `alias` is empty, is an alias already, or would stand for itself.
Status CheckNewAlias(Connection& connection, const std::string& alias,
                     const std::string& name);

void StoreAlias(Connection& connection, const std::string& alias,
                const std::string& name, std::optional<int64_t> import_id);

// Sets, changes or removes an alias.
StatusOr<v1::SetDeviceAliasResponse> SetDeviceAlias(
    Connection& connection, const v1::SetDeviceAliasRequest& request);

}  // namespace clharvest

// Finds out whether a record is in the database already, in any form. It writes
// nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "db/connection.h"
#include "db/imports/records.h"

namespace clharvest {

struct Standing {
  bool is_known = false;
  // The id of the stored record that it matches, if there is one.
  std::optional<int64_t> record_id;
  // True if the stored record is a log from an unknown <run> folder, and this
  // copy names the folder.
  bool names_its_run = false;
  // For a new record, the stored partial copies that it replaces.
  std::vector<int64_t> replaces;
  // If this is not empty, it says why the record cannot be stored.
  std::string conflict;
  // The name that its mapping set gets here.
  std::string set_name;
};

Standing FindStanding(Connection& connection, const Record& record);

}  // namespace clharvest

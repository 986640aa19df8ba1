// Whether a record is in the database already, in any form. It only reads.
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
  // The stored record that stands for it, if it is known as one.
  std::optional<int64_t> record_id;
  // That record is a log whose run was not known, and this one says which it
  // is.
  bool names_its_run = false;
  // If it is not known: the stored copies that it is to replace.
  std::vector<int64_t> replaces;
  // If not empty, why it cannot go in.
  std::string conflict;
  // The name that its mapping set gets here.
  std::string set_name;
};

Standing FindStanding(Connection& connection, const Record& record);

}  // namespace clharvest

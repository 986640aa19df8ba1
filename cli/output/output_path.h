#pragma once

#include <string>

#include "base/status.h"

namespace clharvest {

// Every command that writes to a path of the user's calls this first. It fails
// if the path is an SQLite database, or has the name of one's log or journal.
Status CheckIsNoDatabase(const std::string& path);

}  // namespace clharvest

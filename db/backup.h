#pragma once

#include <functional>
#include <string_view>

#include "db/store.h"

namespace clharvest {

// Writes one snapshot of any SQLite database, with what its log holds, to the
// new file `copy`.
Status WriteSnapshot(const std::string& database, const std::string& copy);

// Gives `send` the bytes of a file that holds one snapshot of the database. The
// file is made under $TMPDIR first. A failure of `send` ends the stream.
Status StreamBackup(Store& store,
                    const std::function<Status(std::string_view)>& send);

}  // namespace clharvest

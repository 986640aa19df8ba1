#pragma once

#include <functional>
#include <string_view>

#include "db/store.h"

namespace clharvest {

// Writes one snapshot of any SQLite database, with what its log holds, to the
// new file `copy`.
Status WriteSnapshot(const std::string& database, const std::string& copy);

// Streams one snapshot of the database to `send`, as the bytes of a SQLite
// file. The file is made under $TMPDIR first. A failure of `send` ends the
// stream.
Status StreamBackup(Store& store,
                    const std::function<Status(std::string_view)>& send);

}  // namespace clharvest

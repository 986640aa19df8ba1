#pragma once

#include <functional>
#include <string_view>

#include "db/store.h"

namespace clharvest {

// Gives `send` the bytes of a file that holds one snapshot of the database. The
// file is made under $TMPDIR first. A failure of `send` ends the stream.
Status StreamBackup(Store& store,
                    const std::function<Status(std::string_view)>& send);

}  // namespace clharvest

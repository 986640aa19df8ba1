// The JSON that `--hints` reads: docs/corpora.md.
#pragma once

#include <string_view>

#include "model/launch/hints.h"

namespace clharvest {

// Checks only the file's form. CheckHints() does the rest.
StatusOr<Hints> ParseHintsFile(std::string_view text);

}  // namespace clharvest

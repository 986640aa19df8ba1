// Writes text that people will read.
#pragma once

#include <string>
#include <string_view>

namespace clharvest {

// Returns `text` as valid UTF-8, with every control character but line breaks
// and tabs made visible. Sources and logs are untrusted, and could hold
// terminal escape sequences.
std::string Printable(std::string_view text);

// Writes a line to stderr, over any progress line.
void Say(std::string_view message);

// Writes to stdout. Failures show in its error flag, which main() checks.
void Print(std::string_view text);

// Replaces the progress line, if stderr is a terminal. Empty text clears it.
void ShowProgress(std::string_view text);

}  // namespace clharvest

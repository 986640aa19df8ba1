// Tokens, keys and passwords come from files and the environment, never from
// flags, which every user of a machine can read.
#pragma once

#include <cstdlib>
#include <string>

#include "base/io/byte_stream.h"
#include "base/io/text_encoding.h"

namespace clharvest {

// Returns an empty string if the variable is not set.
inline std::string EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Returns an empty string if `path` is empty. A failure names the file, and
// never quotes its content.
inline StatusOr<std::string> ReadSecretFile(const std::string& path) {
  if (path.empty()) return "";
  StatusOr<ByteStream> stream = ByteStream::OpenFile(path);
  StatusOr<std::string> text =
      stream.ok() ? stream->ReadAll(1 << 20) : stream.status();
  if (text.ok())
    text = text->empty() ? InvalidArgument("it is empty") : DecodeText(*text);
  return text.ok() ? text : Annotate(text.status(), path);
}

}  // namespace clharvest

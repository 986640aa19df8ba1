// Decodes bytes into text. A byte order mark names the encoding, and without
// one it is UTF-8. Nothing is guessed from the content.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/status.h"

namespace clharvest {

// U+FFFD, which takes the place of bytes that are not UTF-8.
inline constexpr std::string_view kReplacementCharacter = "\uFFFD";

// Returns the content of a text file as valid UTF-8 with LF line ends and no
// byte order mark. Fails on binary data. Decoding twice changes nothing.
StatusOr<std::string> DecodeText(std::string_view bytes);

// Returns the text of `stream` as UTF-8 if it starts with a byte order mark,
// and otherwise its bytes as they are. `stream` must outlive the result.
StatusOr<ByteStream> WithoutByteOrderMark(ByteStream& stream);

// Replaces what is not UTF-8, which makes `bytes` fit for a protocol buffer
// string.
std::string ToValidUtf8(std::string_view bytes);

// Returns the start of a log as valid UTF-8 without NULs, within `max_bytes`.
// It ends in a marker if it was cut.
std::string BoundedLog(std::string_view bytes, int64_t max_bytes);

}  // namespace clharvest

// Text as people save it, made into valid UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/byte_stream.h"
#include "base/status.h"

namespace clharvest {

// The content of a text file as UTF-8 with LF line ends and no byte order mark.
// Reads UTF-8, UTF-16 and UTF-32; other bytes are taken for Windows-1252, of
// which Latin-1 is a part. Fails on binary data. Decoding twice changes
// nothing.
StatusOr<std::string> DecodeText(std::string_view bytes);

// `stream` without a byte order mark, and converted if it is UTF-16 or UTF-32.
// Other bytes pass as they are. `stream` must outlive the result.
StatusOr<ByteStream> WithoutWideEncoding(ByteStream& stream);

// Keeps valid UTF-8 and reads every other byte as Windows-1252, which makes
// `bytes` fit for a protocol buffer string.
std::string ToValidUtf8(std::string_view bytes);

// The start of a log as valid UTF-8 without NULs, within `max_bytes`. It ends
// in a marker if it was cut.
std::string BoundedLog(std::string_view bytes, int64_t max_bytes);

}  // namespace clharvest

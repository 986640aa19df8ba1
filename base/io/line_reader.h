#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"

namespace clharvest {

struct Line {
  std::string_view text;  // Without its end. Valid until the next line is read.
  int64_t number = 0;     // From 1.
  bool terminated = true;
  // It is longer than the limit, and `text` is only its start.
  bool too_long = false;
};

// Splits a stream into lines at LF or CRLF, or at CR if the start of the stream
// has no LF. The stream must outlive the reader.
class LineReader {
 public:
  LineReader(ByteStream& stream, int64_t max_line_bytes);

  // Returns false at the end, or if reading fails; status() says which.
  bool Next(Line& line);

  const Status& status() const { return status_; }

 private:
  ByteStream& stream_;
  size_t max_line_bytes_;
  char line_end_ = '\n';
  std::string_view chunk_;
  std::string joined_;  // A line that spans chunks.
  int64_t number_ = 0;
  Status status_;
};

}  // namespace clharvest

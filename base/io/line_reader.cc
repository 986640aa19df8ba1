#include "base/io/line_reader.h"

namespace clharvest {

LineReader::LineReader(ByteStream& stream, int64_t max_line_bytes)
    : stream_(stream), max_line_bytes_(static_cast<size_t>(max_line_bytes)) {
  const StatusOr<std::string_view> start = stream.Peek(65536);
  status_ = start.status();
  if (start.ok() && start->find('\n') == std::string_view::npos)
    line_end_ = '\r';
}

bool LineReader::Next(Line& line) {
  if (!status_.ok()) return false;
  joined_.clear();
  // Enough to see that a line is too long, whatever its end.
  const auto keep = [&](std::string_view part) {
    joined_ += part.substr(0, max_line_bytes_ + 3 - joined_.size());
  };
  size_t end = chunk_.find(line_end_);
  while (end == std::string_view::npos) {
    keep(chunk_);
    const StatusOr<std::string_view> next = stream_.Next();
    status_ = next.status();
    chunk_ = next.value_or("");
    if (chunk_.empty()) break;
    // The first line was merely long, or follows progress lines that end in CR.
    if (chunk_.find('\n') != std::string_view::npos) line_end_ = '\n';
    end = chunk_.find(line_end_);
  }
  line.terminated = end != std::string_view::npos;
  if (!line.terminated && (joined_.empty() || !status_.ok())) return false;
  line.text = chunk_.substr(0, end);
  chunk_.remove_prefix(line.terminated ? end + 1 : 0);
  if (!joined_.empty()) {
    keep(line.text);
    line.text = joined_;
  }
  line.too_long = line.text.size() > max_line_bytes_ + 2;
  while (line.text.ends_with('\r')) {
    line.text.remove_suffix(1);
    line.terminated = true;
  }
  line.too_long = line.too_long || line.text.size() > max_line_bytes_;
  line.number = ++number_;
  return true;
}

}  // namespace clharvest

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"

namespace clharvest {

// Bytes that are read once, in order, in bounded memory. Not thread-safe.
class ByteStream {
 public:
  // Returns the next bytes, which are valid until it is called again. They are
  // empty at the end.
  using Source = std::function<StatusOr<std::string_view>()>;

  explicit ByteStream(Source source) : source_(std::move(source)) {}

  static StatusOr<ByteStream> OpenFile(const std::filesystem::path& path);
  static ByteStream StandardInput();
  // `bytes` must outlive the stream.
  static ByteStream Of(std::string_view bytes);

  // Returns the next bytes, which are valid until the next call. They are empty
  // at the end.
  StatusOr<std::string_view> Next();

  // Returns the next `count` bytes, or all that are left, without consuming
  // them.
  StatusOr<std::string_view> Peek(size_t count);

  // Returns all that is left, up to `max_bytes` + 1 bytes. The extra byte tells
  // the caller that there was too much.
  StatusOr<std::string> ReadAll(int64_t max_bytes);

 private:
  StatusOr<std::string_view> Pull();

  Source source_;
  std::string peeked_;
  std::string handed_out_;
  bool ended_ = false;
};

}  // namespace clharvest

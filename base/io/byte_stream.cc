#include "base/io/byte_stream.h"

#include <fcntl.h>

#include <cerrno>
#include <memory>
#include <vector>

#include "base/io/unique_fd.h"

namespace clharvest {
namespace {

constexpr size_t kChunkBytes = 65536;

ByteStream FromDescriptor(UniqueFd owned) {
  auto fd = std::make_shared<UniqueFd>(std::move(owned));
  return ByteStream([fd, buffer = std::vector<char>(kChunkBytes)]() mutable
                    -> StatusOr<std::string_view> {
    while (true) {
      const ssize_t count = read(fd->get(), buffer.data(), buffer.size());
      if (count >= 0) {
        return std::string_view(buffer.data(), static_cast<size_t>(count));
      }
      if (errno != EINTR) {
        return DataLoss("cannot read it: {}", ErrnoText(errno));
      }
    }
  });
}

}  // namespace

StatusOr<ByteStream> ByteStream::OpenFile(const std::filesystem::path& path) {
  UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd.is_open()) return NotFound("cannot read it: {}", ErrnoText(errno));
  return FromDescriptor(std::move(fd));
}

ByteStream ByteStream::StandardInput() {
  return FromDescriptor(UniqueFd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)));
}

ByteStream ByteStream::Of(std::string_view bytes) {
  return ByteStream([bytes]() mutable -> StatusOr<std::string_view> {
    const std::string_view chunk = bytes.substr(0, kChunkBytes);
    bytes.remove_prefix(chunk.size());
    return chunk;
  });
}

StatusOr<std::string_view> ByteStream::Pull() {
  if (ended_) return std::string_view();
  ASSIGN_OR_RETURN(const std::string_view chunk, source_());
  ended_ = chunk.empty();
  return chunk;
}

StatusOr<std::string_view> ByteStream::Next() {
  if (peeked_.empty()) return Pull();
  handed_out_ = std::exchange(peeked_, {});
  return std::string_view(handed_out_);
}

StatusOr<std::string_view> ByteStream::Peek(size_t count) {
  while (peeked_.size() < count && !ended_) {
    ASSIGN_OR_RETURN(const std::string_view chunk, Pull());
    peeked_ += chunk;
  }
  return std::string_view(peeked_).substr(0, count);
}

StatusOr<std::string> ByteStream::ReadAll(int64_t max_bytes) {
  const auto wanted = static_cast<size_t>(max_bytes) + 1;
  RETURN_IF_ERROR(Peek(wanted).status());
  std::string bytes = std::exchange(peeked_, {});
  if (bytes.size() > wanted) bytes.resize(wanted);
  return bytes;
}

}  // namespace clharvest

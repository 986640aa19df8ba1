#include "base/io/spool.h"

#include <cerrno>
#include <stdexcept>

#include "base/io/scratch_folder.h"

namespace clharvest {
namespace {

constexpr int64_t kMemoryBytes = int64_t{16} << 20;

void Require(bool succeeded) {
  if (!succeeded) {
    throw std::runtime_error("cannot use a temporary file: " +
                             ErrnoText(errno));
  }
}

}  // namespace

Spool::Piece Spool::Put(std::string text) {
  const Piece piece{"", bytes_, text.size()};
  bytes_ += std::ssize(text);
  if (bytes_ <= kMemoryBytes) return {std::move(text)};
  if (!file_.is_open()) {
    StatusOr<UniqueFd> file = OpenUnnamedFile();
    Require(file.ok());
    file_ = *std::move(file);
  }
  errno = ENOSPC;  // What a short write means.
  Require(pwrite(file_.get(), text.data(), text.size(), piece.offset) ==
          std::ssize(text));
  return piece;
}

std::string Spool::Get(const Piece& piece) const {
  if (piece.size == 0) return piece.text;
  std::string text(piece.size, '\0');
  Require(pread(file_.get(), text.data(), text.size(), piece.offset) ==
          std::ssize(text));
  return text;
}

}  // namespace clharvest

#include "driver/checker/memory/lazy_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace clharvest {

LazyBuffer::LazyBuffer(BufferContent content, int64_t bytes)
    : content_(std::move(content)),
      chunk_elements_(std::max<int64_t>(256 / content_.element_bytes(), 1)),
      chunk_bytes_(chunk_elements_ * content_.element_bytes()),
      mapped_bytes_(static_cast<size_t>(bytes + chunk_bytes_)),
      data_(static_cast<char*>(
          mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (data_ == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot reserve memory for a buffer");
  }
  // A huge page for each scattered access would be slow and large.
  madvise(data_, mapped_bytes_, MADV_NOHUGEPAGE);
}

LazyBuffer::~LazyBuffer() { munmap(data_, mapped_bytes_); }

int64_t LazyBuffer::Touch(int64_t offset, int64_t bytes) {
  int64_t made = 0;
  for (int64_t chunk = offset / chunk_bytes_;
       chunk * chunk_bytes_ < offset + bytes; ++chunk) {
    if (chunk != latest_ && filled_.insert(chunk).second) {
      content_.Write(
          chunk * chunk_elements_,
          {data_ + chunk * chunk_bytes_, static_cast<size_t>(chunk_bytes_)});
      ++made;
    }
    latest_ = chunk;
  }
  return made;
}

}  // namespace clharvest

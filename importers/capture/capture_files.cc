#include "importers/capture/capture_files.h"

#include <cerrno>
#include <fstream>

#include "base/digest.h"
#include "base/strings.h"
#include "capture/format.h"
#include "model/launch/launch_data.h"

namespace clharvest {

bool IsCaptureData(std::string_view start) {
  return start.starts_with(capture::kDataMark);
}

StatusOr<std::filesystem::path> CaptureFiles::Copy(ByteStream& bytes,
                                                   const std::string& name) {
  if (!scratch_) {
    ASSIGN_OR_RETURN(ScratchFolder folder, ScratchFolder::Create());
    scratch_.emplace(std::move(folder));
  }
  std::ofstream copy(scratch_->path() / name, std::ios::binary);
  while (copy) {
    ASSIGN_OR_RETURN(const std::string_view chunk, bytes.Next());
    if (chunk.empty()) break;
    copy << chunk;
  }
  copy.close();
  if (!copy)
    return ResourceExhausted("cannot copy it to a temporary file: {}",
                             ErrnoText(errno));
  return scratch_->path() / name;
}

Status CaptureFiles::AddData(ByteStream& bytes) {
  ASSIGN_OR_RETURN(const std::string_view header,
                   bytes.Peek(capture::kDataHeaderBytes));
  const std::string stated(Trim(header.substr(0, capture::kDataHeaderBytes)
                                    .substr(capture::kDataMark.size())));
  Digest digest;
  size_t to_skip = capture::kDataHeaderBytes;
  ByteStream content([&]() -> StatusOr<std::string_view> {
    while (true) {
      ASSIGN_OR_RETURN(std::string_view chunk, bytes.Next());
      const size_t skipped = std::min(to_skip, chunk.size());
      to_skip -= skipped;
      chunk.remove_prefix(skipped);
      digest.Add(chunk);
      if (!chunk.empty() || skipped == 0) return chunk;
    }
  });
  ASSIGN_OR_RETURN(const std::filesystem::path copy, Copy(content, "arriving"));
  if (digest.Finish() != stated)
    return InvalidArgument(
        "it is a capture's data file, but lacks the digest that it states");
  std::filesystem::rename(copy, copy.parent_path() / stated);
  data_.insert(stated);
  return OkStatus();
}

Status CaptureFiles::AddJournal(ByteStream& text, const ImportFile& file) {
  ASSIGN_OR_RETURN(const std::filesystem::path copy,
                   Copy(text, std::to_string(journals_.size())));
  journals_.push_back({file, copy});
  return OkStatus();
}

StatusOr<std::filesystem::path> CaptureFiles::PathOf(
    const std::string& sha256) const {
  if (data_.contains(sha256)) return scratch_.value().path() / sha256;
  return NotFound(
      "its data file {:.64} is missing; import the capture's whole folder",
      sha256);
}

StatusOr<std::string> CaptureFiles::Read(const std::string& sha256,
                                         int64_t most) const {
  ASSIGN_OR_RETURN(const std::filesystem::path path, PathOf(sha256));
  ASSIGN_OR_RETURN(ByteStream file, ByteStream::OpenFile(path));
  ASSIGN_OR_RETURN(std::string content, file.ReadAll(most));
  if (std::ssize(content) > most)
    return ResourceExhausted("one of its files is larger than {}",
                             ReadableBytes(most));
  return content;
}

StatusOr<v1::Fill::Data> CaptureFiles::Admit(const std::string& sha256,
                                             const DataSink& sink) const {
  ASSIGN_OR_RETURN(const std::filesystem::path path, PathOf(sha256));
  v1::Fill::Data data;
  data.set_sha256(sha256);
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(path));
  if (bytes <= kLargestInlineBytes) {
    ASSIGN_OR_RETURN(*data.mutable_content(), Read(sha256, bytes));
    return data;
  }
  ASSIGN_OR_RETURN(ByteStream file, ByteStream::OpenFile(path));
  RETURN_IF_ERROR(sink(sha256, file));
  data.set_bytes(bytes);
  return data;
}

}  // namespace clharvest

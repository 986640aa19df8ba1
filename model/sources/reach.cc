#include "model/sources/reach.h"

#include <algorithm>

#include "base/strings.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

bool HasSuffixIn(const fs::path& path, std::string_view suffixes) {
  return std::ranges::count(Split(suffixes, ' '),
                            Lowercase(path.extension().string())) > 0;
}

}  // namespace

bool HasSourceName(const fs::path& path) {
  return HasSuffixIn(path, ".cl .ocl .clc .opencl");
}

bool HasSourceOrHeaderName(const fs::path& path) {
  return HasSourceName(path) ||
         HasSuffixIn(path, ".h .hh .hpp .hxx .clh .cuh .inc .inl");
}

void Reach::AddFolder(const fs::path& folder) {
  const std::optional<fs::path> real = files_->RealPath(folder);
  if (real && files_->IsFolder(*real)) folders_.push_back(*real);
}

Reach Reach::WithHeadersAnywhere() const {
  Reach wider = *this;
  wider.headers_anywhere_ = true;
  return wider;
}

Status Reach::Admit(const fs::path& path, std::string_view relation) const {
  const fs::path real = files_->RealPath(path).value_or("");
  // What is not there cannot be read either, and its reader says so.
  if (real.empty() || (headers_anywhere_ && HasSourceOrHeaderName(real)))
    return OkStatus();
  if (std::ranges::any_of(folders_, [&](const fs::path& folder) {
        return std::ranges::mismatch(folder, real).in1 == folder.end();
      }))
    return OkStatus();
  return absl::PermissionDeniedError(fmt::format(
      "{} {}, which {}; -I {} would admit it", relation, real.string(),
      headers_anywhere_ ? "has no header's or kernel's suffix"
                        : "lies outside the folders that were named",
      (files_->IsFolder(real) ? real : real.parent_path()).string()));
}

}  // namespace clharvest

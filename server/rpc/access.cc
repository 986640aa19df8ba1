#include "server/rpc/access.h"

#include <algorithm>

#include "base/digest.h"
#include "base/strings.h"

namespace clharvest {
namespace {

constexpr size_t kShortestToken = 16;

}  // namespace

Status Tokens::Add(Access access, std::string_view token) {
  if (token.size() < kShortestToken ||
      std::ranges::any_of(token, [](char c) { return c <= ' ' || c > '~'; })) {
    return InvalidArgument(
        "a token is {} or more ASCII characters, without spaces",
        kShortestToken);
  }
  const std::string digest = Sha256(token);
  if (std::ranges::count(entries_, std::pair(digest, access == Access::kRead
                                                         ? Access::kWrite
                                                         : Access::kRead)) >
      0) {
    return InvalidArgument("one token is both read-only and read-write");
  }
  entries_.emplace_back(digest, access);
  return OkStatus();
}

Status Tokens::AddLines(std::string_view text) {
  const size_t before = entries_.size();
  int number = 0;
  for (std::string_view line : Split(text, '\n')) {
    ++number;
    line = Trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    const std::string_view kind = line.substr(0, line.find_first_of(" \t"));
    const Status added =
        kind == "read-only" || kind == "read-write"
            ? Add(kind == "read-only" ? Access::kRead : Access::kWrite,
                  Trim(line.substr(kind.size())))
            : InvalidArgument("it does not start with read-only or read-write");
    if (!added.ok()) return Annotate(added, fmt::format("line {}", number));
  }
  return entries_.size() > before ? OkStatus()
                                  : InvalidArgument("it holds no token");
}

Status Tokens::Authorize(std::string_view header, Access needed) const {
  if (empty()) return OkStatus();
  constexpr std::string_view kScheme = "bearer ";
  if (Lowercase(header.substr(0, kScheme.size())) != kScheme) {
    return absl::UnauthenticatedError(
        "this server needs a token, in $CLHARVEST_TOKEN or --token-file");
  }
  const auto entry =
      std::ranges::find(entries_, Sha256(Trim(header.substr(kScheme.size()))),
                        &std::pair<std::string, Access>::first);
  if (entry == entries_.end())
    return absl::UnauthenticatedError("this server does not know that token");
  return entry->second >= needed
             ? OkStatus()
             : absl::PermissionDeniedError("that token may only read");
}

}  // namespace clharvest

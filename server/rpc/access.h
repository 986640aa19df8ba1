// Authorizes calls by their bearer tokens.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace clharvest {

enum class Access { kRead, kWrite };

// The tokens that a server accepts. It holds only their digests, so that
// neither a log nor the time of a comparison can give a token away. With no
// tokens, this refuses nobody.
class Tokens {
 public:
  Status Add(Access access, std::string_view token);

  // Adds tokens from lines of "read-only TOKEN" or "read-write TOKEN". # starts
  // a comment.
  Status AddLines(std::string_view text);

  bool empty() const { return entries_.empty(); }

  // `header` is a call's "authorization" metadata.
  Status Authorize(std::string_view header, Access needed) const;

 private:
  std::vector<std::pair<std::string, Access>> entries_;
};

}  // namespace clharvest

#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace clharvest {

// A running SHA-256.
class Digest {
 public:
  Digest();

  Digest& Add(std::string_view bytes);

  // Adds `value` so that no other list of fields gives the same bytes. An empty
  // value adds nothing: a field can be introduced without changing the digests
  // that are already stored.
  Digest& AddField(std::string_view name, std::string_view value);

  // Ends the digest and returns it in lower-case hex.
  std::string Finish();

  // Like Finish(), but cuts the digest to 128 bits, for keys that fill an
  // index.
  std::string FinishShort() { return Finish().substr(0, 32); }

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256(std::string_view bytes);

}  // namespace clharvest

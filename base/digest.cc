#include "base/digest.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <stdexcept>

namespace clharvest {
namespace {

void RequireOpenSsl(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL cannot compute SHA-256");
}

// Looking the algorithm up costs more than a short digest does.
const EVP_MD* Algorithm() {
  static const EVP_MD* const algorithm =
      EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return algorithm;
}

}  // namespace

Digest::Digest() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  RequireOpenSsl(context_ != nullptr &&
                 EVP_DigestInit_ex(context_.get(), Algorithm(), nullptr) == 1);
}

Digest& Digest::Add(std::string_view bytes) {
  RequireOpenSsl(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) ==
                 1);
  return *this;
}

Digest& Digest::AddField(std::string_view name, std::string_view value) {
  if (value.empty()) return *this;
  return Add(fmt::format("{}:{}:", name, value.size())).Add(value);
}

std::string Digest::Finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
  RequireOpenSsl(EVP_DigestFinal_ex(context_.get(), bytes.data(), nullptr) ==
                 1);
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  hex.reserve(2 * bytes.size());
  for (const unsigned char byte : bytes) {
    hex += kDigits[byte >> 4];
    hex += kDigits[byte & 15];
  }
  return hex;
}

std::string Sha256(std::string_view bytes) {
  return Digest().Add(bytes).Finish();
}

}  // namespace clharvest

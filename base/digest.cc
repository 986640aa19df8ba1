#include "base/digest.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <stdexcept>

namespace clharvest {
namespace {

void Require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL cannot compute SHA-256");
}

}  // namespace

Digest::Digest() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  Require(context_ != nullptr &&
          EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1);
}

Digest& Digest::Add(std::string_view bytes) {
  Require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
  return *this;
}

Digest& Digest::AddField(std::string_view name, std::string_view value) {
  if (value.empty()) return *this;
  return Add(fmt::format("{}:{}:", name, value.size())).Add(value);
}

std::string Digest::Finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
  Require(EVP_DigestFinal_ex(context_.get(), bytes.data(), nullptr) == 1);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string Sha256(std::string_view bytes) {
  return Digest().Add(bytes).Finish();
}

}  // namespace clharvest

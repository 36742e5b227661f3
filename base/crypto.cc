#include "base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "base/check.h"
#include "base/types/binary_text.h"

namespace colonnade {
namespace {

const unsigned char* In(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.empty() ? "" : bytes.data());
}
unsigned char* Out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

}  // namespace

std::string Sha256(std::string_view bytes) {
  std::string digest(kDigestBytes, '\0');
  CHECK(SHA256(In(bytes), bytes.size(), Out(digest)) != nullptr);
  return digest;
}

std::string HmacSha256(std::string_view key, std::string_view bytes) {
  std::string digest(kDigestBytes, '\0');
  CHECK(HMAC(EVP_sha256(), In(key), static_cast<int>(key.size()), In(bytes), bytes.size(),
             Out(digest), nullptr) != nullptr);
  return digest;
}

std::string StretchKey(std::string_view secret, std::string_view salt, uint32_t iterations) {
  std::string key(kDigestBytes, '\0');
  CHECK(PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()), In(salt),
                          static_cast<int>(salt.size()), static_cast<int>(iterations), EVP_sha256(),
                          kDigestBytes, Out(key)) == 1);
  return key;
}

bool SameSecret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string UnguessableBytes(size_t size) {
  std::string bytes(size, '\0');
  CHECK(RAND_bytes(Out(bytes), static_cast<int>(size)) == 1);
  return bytes;
}

std::string ToHex(std::string_view bytes) {
  std::string text;
  AppendHex(bytes, text);
  return text;
}

std::string ToBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(Out(text), In(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> FromBase64(std::string_view text) {
  const size_t padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  std::string bytes(text.size() / 4 * 3, '\0');
  if (text.size() % 4 != 0 ||
      EVP_DecodeBlock(Out(bytes), In(text), static_cast<int>(text.size())) !=
          static_cast<int>(bytes.size())) {
    return std::nullopt;
  }
  bytes.resize(bytes.size() - padding);
  return bytes;
}

}  // namespace colonnade

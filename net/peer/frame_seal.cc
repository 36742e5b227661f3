#include "net/peer/frame_seal.h"

#include <openssl/evp.h>

#include <cstring>

#include "base/check.h"
#include "base/crypto.h"

namespace colonnade::net {
namespace {

const unsigned char* BytesOf(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

FrameSeal::FrameSeal(std::string_view key) : cipher_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  CHECK(key.size() == kDigestBytes && cipher_ != nullptr);
  CHECK(EVP_EncryptInit_ex(cipher_.get(), EVP_aes_256_gcm(), nullptr, BytesOf(key), nullptr) == 1);
}

Buffer FrameSeal::NextTag(std::initializer_list<std::string_view> pieces) {
  unsigned char nonce[12] = {};
  std::memcpy(nonce, &++sequence_, sizeof sequence_);
  CHECK(EVP_EncryptInit_ex(cipher_.get(), nullptr, nullptr, nullptr, nonce) == 1);
  int size = 0;
  for (const std::string_view piece : pieces) {
    CHECK(piece.empty() || EVP_EncryptUpdate(cipher_.get(), nullptr, &size, BytesOf(piece),
                                             static_cast<int>(piece.size())) == 1);
  }
  Buffer tag = Buffer::Allocate(kTagBytes);
  CHECK(EVP_EncryptFinal_ex(cipher_.get(), tag.mutable_as<unsigned char>(), &size) == 1);
  CHECK(EVP_CIPHER_CTX_ctrl(cipher_.get(), EVP_CTRL_GCM_GET_TAG, kTagBytes, tag.mutable_data()) ==
        1);
  return tag;
}

}  // namespace colonnade::net

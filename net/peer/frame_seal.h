#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "base/buffer.h"

struct evp_cipher_ctx_st;

namespace colonnade::net {

// Makes the tags of one connection's frames, at either end. A tag is AES-GMAC over the frame and
// its place in the sequence, so that none can be changed, left out, repeated or moved to another
// connection. It reads gigabytes a second and copies nothing; it does not hide the content.
class FrameSeal {
 public:
  static constexpr size_t kTagBytes = 16;

  explicit FrameSeal(std::string_view key);  // Of 32 bytes, for this connection alone.

  Buffer NextTag(std::initializer_list<std::string_view> pieces);

 private:
  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> cipher_;
  uint64_t sequence_ = 0;
};

}  // namespace colonnade::net

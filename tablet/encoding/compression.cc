#include "tablet/encoding/compression.h"

#include <lz4.h>
#include <zstd.h>

#include <memory>
#include <optional>
#include <string_view>

namespace colonnade::tablet {
namespace {

constexpr size_t kSmallestWorthwhile = 128;
constexpr size_t kTrialBytes = 8192;

// Nothing, unless it saves a fifth.
std::optional<Buffer> WithLz4(std::string_view bytes) {
  Buffer out = Buffer::Allocate(LZ4_compressBound(bytes.size()));
  const size_t size =
      LZ4_compress_default(bytes.data(), out.mutable_data(), bytes.size(), out.size());
  if (size == 0 || size * 5 > bytes.size() * 4) return std::nullopt;
  return out.Slice(0, size);
}

// Bit-packed values seldom shrink, and two samples tell so at little cost.
bool LooksCompressible(std::string_view bytes) {
  return bytes.size() < 4 * kTrialBytes || WithLz4(bytes.substr(bytes.size() / 8, kTrialBytes)) ||
         WithLz4(bytes.substr(bytes.size() / 3 * 2, kTrialBytes));
}

// Nothing, unless the result fits in `most_bytes`.
std::optional<Buffer> WithZstd(std::string_view bytes, int level, size_t most_bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  &ZSTD_freeCCtx);
  Buffer out = Buffer::Allocate(most_bytes);
  const size_t size = ZSTD_compressCCtx(context.get(), out.mutable_data(), out.size(), bytes.data(),
                                        bytes.size(), level);
  if (ZSTD_isError(size) != 0) return std::nullopt;
  return out.Slice(0, size);
}

}  // namespace

Compressed Compress(Effort effort, const Buffer& buffer) {
  const std::string_view bytes = buffer.view();
  std::optional<Buffer> smaller;
  if (bytes.size() >= kSmallestWorthwhile) {
    if (effort == Effort::kDeep) {
      smaller = WithZstd(bytes, 6, bytes.size() - bytes.size() / 50);
    } else if (effort == Effort::kText) {
      smaller = WithZstd(bytes, 1, bytes.size() - bytes.size() / 5);
    } else if (LooksCompressible(bytes)) {
      smaller = WithLz4(bytes);
    }
  }
  // Copied, as the result is held for long and its buffer may have much room to spare.
  if (!smaller) return {Codec::kNone, Buffer::Copy(bytes)};
  return {effort == Effort::kQuick ? Codec::kLz4 : Codec::kZstd, Buffer::Copy(smaller->view())};
}

Result<Buffer> Decompress(const Compressed& compressed, size_t size) {
  const Buffer& in = compressed.bytes;
  Buffer out = compressed.codec == Codec::kNone ? in : Buffer::Allocate(size);
  size_t produced = in.size();
  if (compressed.codec == Codec::kLz4) {
    produced = LZ4_decompress_safe(in.data(), out.mutable_data(), in.size(), size);
  } else if (compressed.codec == Codec::kZstd) {
    produced = ZSTD_decompress(out.mutable_data(), size, in.data(), in.size());
  }
  if (produced != size) return Error(sqlstate::kDataCorrupted, "malformed compressed column");
  return out;
}

}  // namespace colonnade::tablet

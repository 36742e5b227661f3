#include "tablet/encoding/compression.h"

#include <lz4.h>
#include <zstd.h>

#include <memory>
#include <optional>
#include <string_view>

namespace colonnade::tablet {
namespace {

constexpr int kZstdLevel = 6;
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

std::optional<Buffer> WithZstd(std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  &ZSTD_freeCCtx);
  Buffer out = Buffer::Allocate(bytes.size() - bytes.size() / 50);
  const size_t size = ZSTD_compressCCtx(context.get(), out.mutable_data(), out.size(), bytes.data(),
                                        bytes.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) return std::nullopt;
  return out.Slice(0, size);
}

}  // namespace

Compressed Compress(Codec codec, const Buffer& bytes) {
  std::optional<Buffer> smaller;
  if (bytes.size() >= kSmallestWorthwhile) {
    if (codec == Codec::kZstd) smaller = WithZstd(bytes.view());
    if (codec == Codec::kLz4 && LooksCompressible(bytes.view())) smaller = WithLz4(bytes.view());
  }
  // Copied, as the result is held for long and its buffer may have much room to spare.
  return {smaller ? codec : Codec::kNone, Buffer::Copy(smaller.value_or(bytes).view())};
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

#include "sql/load/parquet/codecs.h"

#include <lz4.h>
#include <snappy.h>
#include <zstd.h>

#include <memory>
#include <span>

#include "sql/load/input/decoder.h"
#include "tablet/encoding/bytes.h"

namespace colonnade::sql::parquet {
namespace {

bool FromSnappy(std::string_view in, std::span<char> out) {
  size_t size = 0;
  return snappy::GetUncompressedLength(in.data(), in.size(), &size) && size == out.size() &&
         snappy::RawUncompress(in.data(), in.size(), out.data());
}

bool FromGzip(std::string_view in, std::span<char> out) {
  const std::unique_ptr<load::Decoder> gzip = load::NewGzipDecoder();
  while (true) {
    const Result<Buffer> step = gzip->Step(in);
    if (!step.ok() || step->size() > out.size()) return false;
    if (step->empty()) return out.empty() && gzip->Finish().ok();
    out = out.subspan(step->view().copy(out.data(), out.size()));
  }
}

bool FromZstd(std::string_view in, std::span<char> out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  &ZSTD_freeDCtx);
  return ZSTD_decompressDCtx(context.get(), out.data(), out.size(), in.data(), in.size()) ==
         out.size();
}

bool FromLz4(std::string_view in, std::span<char> out) {
  return LZ4_decompress_safe(in.data(), out.data(), in.size(), out.size()) == std::ssize(out);
}

// Blocks, each after its plain size. A large one is in several chunks, each after its packed size.
bool FromHadoopLz4(std::string_view bytes, std::span<char> out) {
  tablet::ByteReader in(bytes);
  while (!in.rest().empty()) {
    size_t left = __builtin_bswap32(in.Fixed<uint32_t>());
    if (!in.ok() || left > out.size()) return false;
    while (left > 0) {
      const std::string_view chunk = in.Bytes(__builtin_bswap32(in.Fixed<uint32_t>()));
      const int size =
          in.ok() ? LZ4_decompress_safe(chunk.data(), out.data(), chunk.size(), left) : 0;
      if (size <= 0) return false;
      left -= size;
      out = out.subspan(size);
    }
  }
  return out.empty();
}

Result<bool> Run(Codec codec, std::string_view in, std::span<char> out) {
  switch (codec) {
    case Codec::kSnappy:
      return FromSnappy(in, out);
    case Codec::kGzip:
      return FromGzip(in, out);
    case Codec::kZstd:
      return FromZstd(in, out);
    case Codec::kLz4:
      return FromLz4(in, out);
    case Codec::kHadoopLz4:  // Some writers meant a bare block by this.
      return FromHadoopLz4(in, out) || FromLz4(in, out);
    default:
      return Error(sqlstate::kFeatureNotSupported, "Parquet compression {} is not supported",
                   codec == Codec::kLzo      ? "LZO"
                   : codec == Codec::kBrotli ? "Brotli"
                                             : "of this kind")
          .WithHint("Write the file with Snappy, gzip, zstd or LZ4.");
  }
}

}  // namespace

Result<Buffer> Decompress(Codec codec, const Buffer& bytes, size_t size) {
  if (codec == Codec::kNone || bytes.empty()) {
    if (bytes.size() != size) return Damaged("a page");
    return bytes;
  }
  Buffer out = Buffer::Allocate(size);
  if (!TRY(Run(codec, bytes.view(), {out.mutable_data(), size})))
    return Damaged("a compressed page");
  return out;
}

}  // namespace colonnade::sql::parquet

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <utility>

#include "sql/load/input/decoder.h"

namespace colonnade::sql::load {
namespace {

using namespace std::string_view_literals;

constexpr size_t kStepBytes = size_t{1} << 20;

// A file may hold several compressed streams, one after another, and must end where one does.
class Decompressor : public Decoder {
 public:
  explicit Decompressor(std::string_view name) : name_(name) {}

  Result<Buffer> Step(std::string_view& input) final {
    Buffer out = Buffer::Allocate(kStepBytes);
    std::span<char> room(out.mutable_data(), out.size());
    while (!room.empty() && !(input.empty() && at_end_of_stream_)) {
      const bool was_starved = input.empty();
      at_end_of_stream_ = TRY(Run(input, room));
      if (was_starved) break;
    }
    const size_t size = out.size() - room.size();
    return size < out.size() / 2 ? Buffer::Copy(out.view().substr(0, size)) : out.Slice(0, size);
  }

  Status Finish() final { return at_end_of_stream_ ? Ok() : Damaged("it is cut short"); }

 protected:
  Error Damaged(std::string_view reason) const {
    return Error(sqlstate::kBadFileFormat, "cannot read the {} file: {}", name_, reason);
  }

 private:
  // Advances both. True if a stream has ended.
  virtual Result<bool> Run(std::string_view& input, std::span<char>& room) = 0;

  std::string_view name_;
  bool at_end_of_stream_ = false;
};

class Gzip final : public Decompressor {
 public:
  Gzip() : Decompressor("gzip") { CHECK(inflateInit2(&stream_, MAX_WBITS + 16) == Z_OK); }
  ~Gzip() override { inflateEnd(&stream_); }

 private:
  Result<bool> Run(std::string_view& input, std::span<char>& room) override {
    const size_t offered = std::min(input.size(), kStepBytes);
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = offered;
    stream_.next_out = reinterpret_cast<Bytef*>(room.data());
    stream_.avail_out = room.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    input.remove_prefix(offered - stream_.avail_in);
    room = room.last(stream_.avail_out);
    if (result == Z_STREAM_END) return inflateReset(&stream_) == Z_OK;
    if (result == Z_OK || result == Z_BUF_ERROR) return false;
    return Damaged(stream_.msg != nullptr ? stream_.msg : "it is damaged");
  }

  z_stream stream_ = {};
};

class Zstd final : public Decompressor {
 public:
  Zstd() : Decompressor("zstd") {}
  ~Zstd() override { ZSTD_freeDCtx(context_); }

 private:
  Result<bool> Run(std::string_view& input, std::span<char>& room) override {
    ZSTD_inBuffer in = {input.data(), input.size(), 0};
    ZSTD_outBuffer out = {room.data(), room.size(), 0};
    const size_t result = ZSTD_decompressStream(context_, &out, &in);
    if (ZSTD_isError(result) != 0) return Damaged(ZSTD_getErrorName(result));
    input.remove_prefix(in.pos);
    room = room.subspan(out.pos);
    return result == 0;
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

}  // namespace

std::unique_ptr<Decoder> NewGzipDecoder() { return std::make_unique<Gzip>(); }

Result<std::unique_ptr<Decoder>> DetectCompression(std::string_view beginning) {
  if (beginning.starts_with("\x1F\x8B")) return NewGzipDecoder();
  // A zstd file may begin with a frame to be skipped, which has any of sixteen signatures.
  const bool skips = beginning.size() >= 4 && (beginning[0] & 0xF0) == 0x50 &&
                     beginning.substr(1, 3) == "\x2A\x4D\x18";
  if (skips || beginning.starts_with("\x28\xB5\x2F\xFD")) return std::make_unique<Zstd>();
  constexpr std::pair<std::string_view, std::string_view> kOthers[] = {
      {"\xFD\x37zXZ\0"sv, "compressed with xz"},
      {"BZh?1AY&SY", "compressed with bzip2"},
      {"\x04\x22\x4D\x18", "compressed with LZ4"},
      {"PK\x03\x04", "a ZIP archive or a spreadsheet"},
      {"\xD0\xCF\x11\xE0", "a spreadsheet"}};
  for (const auto& [signature, description] : kOthers) {
    const auto fits = [](char wanted, char found) { return wanted == '?' || wanted == found; };
    if (!std::ranges::equal(signature, beginning.substr(0, signature.size()), fits)) continue;
    return Error(sqlstate::kFeatureNotSupported, "cannot load a file that is {}", description)
        .WithHint("Unpack it, or save it as CSV. Files may be compressed with gzip or zstd.");
  }
  return std::unique_ptr<Decoder>();
}

}  // namespace colonnade::sql::load

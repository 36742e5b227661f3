#include "sql/exec/exchange/page.h"

#include <algorithm>

#include "base/ids.h"
#include "tablet/batch_codec.h"
#include "tablet/encoding/bytes.h"
#include "tablet/encoding/compression.h"

// A page is a byte for the codec and an encoded batch. A compressed one has its plain size between.
namespace colonnade::sql::exec {
namespace {

using tablet::Codec;

constexpr size_t kMaxPieceBytes = size_t{1} << 20;
constexpr size_t kFewestToCompress = size_t{4} << 10;
constexpr size_t kMostToCompress = size_t{64} << 20;
// Once a page has shrunk by less than a third, the next ones are not worth trying.
constexpr int kPagesBetweenTries = 16;

}  // namespace

std::vector<Page> PageEncoder::Encode(const Batch& rows) {
  tablet::ByteWriter plain(rows.EstimateBytes() + 8 * rows.columns.size() + 32);
  plain.Byte(Raw(Codec::kNone));
  tablet::EncodeBatch(rows, plain);
  Buffer bytes = plain.Finish();

  const size_t size = bytes.size() - 1;
  if (may_compress_ && size >= kFewestToCompress && size <= kMostToCompress &&
      --pages_to_leave_plain_ < 0) {
    const tablet::Compressed packed = Compress(tablet::Effort::kQuick, bytes.Slice(1, size));
    pages_to_leave_plain_ = 3 * packed.bytes.size() > 2 * size ? kPagesBetweenTries : 0;
    if (packed.codec != Codec::kNone) {
      tablet::ByteWriter out(packed.bytes.size() + 16);
      out.Byte(Raw(packed.codec));
      out.Varint(size);
      out.Bytes(packed.bytes.view());
      bytes = out.Finish();
    }
  }

  std::vector<Page> pieces;
  for (size_t offset = 0; offset < bytes.size(); offset += kMaxPieceBytes) {
    const size_t length = std::min(kMaxPieceBytes, bytes.size() - offset);
    pieces.push_back({{}, bytes.Slice(offset, length), length, offset + length < bytes.size()});
  }
  return pieces;
}

Result<Batch> DecodePage(std::span<const Page> pieces) {
  Buffer bytes = pieces[0].bytes;
  if (bytes.empty()) return pieces[0].rows;
  if (pieces.size() > 1) {
    tablet::ByteWriter whole(pieces.size() * kMaxPieceBytes);
    for (const Page& piece : pieces) whole.Bytes(piece.bytes.view());
    bytes = whole.Finish();
  }
  tablet::ByteReader in(bytes.view());
  const auto codec = static_cast<Codec>(in.VarintUpTo(Raw(Codec::kZstd)));
  const size_t size = codec == Codec::kNone ? 0 : in.VarintUpTo(kMostToCompress);
  if (codec == Codec::kNone) return tablet::DecodeBatch(in.rest());
  const Buffer packed = bytes.Slice(bytes.size() - in.rest().size(), in.rest().size());
  return tablet::DecodeBatch(TRY(tablet::Decompress({codec, packed}, size)).view());
}

}  // namespace colonnade::sql::exec

#include "sql/load/parquet/leaf_reader.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "sql/load/parquet/codecs.h"
#include "sql/load/parquet/encodings.h"
#include "sql/load/parquet/meanings.h"

namespace colonnade::sql::parquet {
namespace {

using tablet::ByteReader;

constexpr size_t kMaxHeaderBytes = size_t{16} << 20;
constexpr size_t kUsualPageBytes = size_t{8} << 20;

// `size` is absent where the levels give their own.
std::vector<uint8_t> ReadLevels(ByteReader& in, Encoding encoding, std::optional<size_t> size,
                                size_t count, uint8_t highest) {
  if (highest == 0) {
    in.Bytes(size.value_or(0));
    return {};
  }
  const unsigned width = std::bit_width(highest);
  if (encoding == Encoding::kBitPacked) {  // From the highest bit, unlike all else.
    const std::string_view bytes = in.Bytes((count * width + 7) / 8);
    std::vector<uint8_t> levels(in.ok() ? count : 0);
    for (size_t bit = 0; bit < levels.size() * width; ++bit) {
      levels[bit / width] = levels[bit / width] << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
      in.Require(levels[bit / width] <= highest);
    }
    return levels;
  }
  ByteReader runs(in.Bytes(size ? *size : in.Fixed<uint32_t>()));
  const Buffer levels = ReadHybrid(runs, count, width, highest);
  if (!in.Require(runs.ok() && encoding == Encoding::kRle)) return {};
  return {levels.as<uint32_t>(), levels.as<uint32_t>() + count};
}

Buffer RestOf(const Buffer& bytes, const ByteReader& in) {
  return bytes.Slice(bytes.size() - in.rest().size(), in.rest().size());
}

size_t CountDefined(const std::vector<uint8_t>& definitions, size_t begin, size_t end,
                    uint8_t level) {
  if (level == 0) return end - begin;
  return std::count(definitions.begin() + begin, definitions.begin() + end, level);
}

}  // namespace

Result<PageHeader> LeafReader::ReadHeader() {
  const uint64_t left = file_->size() - std::min(offset_, file_->size());
  for (size_t size = 256; size <= kMaxHeaderBytes && left > 0; size *= 16) {
    const Buffer bytes = TRY(file_->Read(offset_, std::min(size, left)));
    const std::optional<PageHeader> header = ParsePageHeader(bytes.view());
    if (!header) continue;
    if (header->bytes > left - header->header_bytes) break;
    if (std::max(header->bytes, header->uncompressed_bytes) > kMaxPageBytes ||
        header->values > kMaxPageValues) {
      return Error(sqlstate::kLimitExceeded, "a Parquet page has more than {} MiB or {} values",
                   kMaxPageBytes >> 20, kMaxPageValues);
    }
    offset_ += header->header_bytes;
    return *header;
  }
  return Damaged("a page header");
}

// A dictionary stays charged, and a page of data until the next.
Status LeafReader::Charge(const PageHeader& header) {
  memory_->Release(std::exchange(charged_for_page_, 0));
  const size_t bytes = header.bytes + header.uncompressed_bytes + header.values * sizeof(StringRef);
  if (bytes <= kUsualPageBytes) return Ok();
  TRY(memory_->Reserve(bytes - kUsualPageBytes));
  if (header.kind != PageHeader::Kind::kDictionary) charged_for_page_ = bytes - kUsualPageBytes;
  return Ok();
}

Status LeafReader::ReadNextPage() {
  const PageHeader header = TRY(ReadHeader());
  TRY(Charge(header));
  const Buffer stored =
      TRY(file_->Read(std::exchange(offset_, offset_ + header.bytes), header.bytes));
  if (header.checksum && *header.checksum != crc32_z(0, stored.as<Bytef>(), stored.size())) {
    return Damaged("a page, whose checksum is wrong");
  }
  if (header.kind == PageHeader::Kind::kIndex) return Ok();
  if (header.kind == PageHeader::Kind::kDictionary) {
    const Buffer bytes = TRY(Decompress(codec_, stored, header.uncompressed_bytes));
    dictionary_ =
        std::make_shared<const Vector>(TRY(ReadPageValues(Encoding::kPlain, bytes, header.values)));
    return Ok();
  }
  if (header.kind > PageHeader::Kind::kDataV2 || header.values > entries_left_)
    return Damaged("a page");
  entries_left_ -= header.values;
  next_entry_ = next_value_ = 0;
  return ReadDataPage(header, stored);
}

Status LeafReader::ReadDataPage(const PageHeader& header, const Buffer& stored) {
  const bool is_v2 = header.kind == PageHeader::Kind::kDataV2;
  const auto if_v2 = [&](size_t size) { return is_v2 ? std::optional(size) : std::nullopt; };
  const Buffer bytes = is_v2 ? stored : TRY(Decompress(codec_, stored, header.uncompressed_bytes));
  ByteReader in(bytes.view());
  page_.count = header.values;
  page_.repetitions = ReadLevels(in, header.repetition_encoding, if_v2(header.repetition_bytes),
                                 page_.count, leaf_->repetition_level);
  page_.definitions = ReadLevels(in, header.definition_encoding, if_v2(header.definition_bytes),
                                 page_.count, leaf_->definition_level);
  const size_t level_bytes = bytes.size() - in.rest().size();
  if (!in.ok() || level_bytes > header.uncompressed_bytes) return Damaged("the levels of a page");
  const Buffer values = TRY(Decompress(is_v2 && header.is_compressed ? codec_ : Codec::kNone,
                                       RestOf(bytes, in), header.uncompressed_bytes - level_bytes));
  page_.values =
      TRY(ReadPageValues(header.encoding, values,
                         CountDefined(page_.definitions, 0, page_.count, leaf_->definition_level)));
  return Ok();
}

Result<Vector> LeafReader::ReadPageValues(Encoding encoding, const Buffer& bytes,
                                          size_t count) const {
  if (count == 0 || (encoding != Encoding::kDictionary && encoding != Encoding::kPlainDictionary)) {
    return Interpret(*leaf_, TRY(ReadValues(*leaf_, encoding, bytes, count)));
  }
  if (dictionary_ == nullptr || dictionary_->size() == 0) return Damaged("a dictionary");
  ByteReader in(bytes.view());
  const unsigned width = in.Byte();
  Buffer codes = ReadHybrid(in, count, width, dictionary_->size() - 1);
  if (!in.ok()) return Damaged("the dictionary codes of a page");
  return Vector::Dictionary(dictionary_, std::move(codes), count);
}

// The entry of this page at which up to `rows` more rows end. Those that begin are subtracted.
size_t LeafReader::EndOfRows(size_t& rows) const {
  if (leaf_->repetition_level == 0) {
    const size_t taken = std::min(rows, page_.count - next_entry_);
    rows -= taken;
    return next_entry_ + taken;
  }
  size_t end = next_entry_;
  for (; end < page_.count && (page_.repetitions[end] > 0 || rows > 0); ++end) {
    rows -= page_.repetitions[end] == 0;
  }
  return end;
}

Result<LeafEntries> LeafReader::Read(size_t rows) {
  LeafEntries entries;
  std::vector<Vector> pieces;
  // The last row of a page may go on in the next.
  while (rows > 0 || (leaf_->repetition_level > 0 && next_entry_ == page_.count && !is_at_end())) {
    if (is_at_end()) return Damaged("as many rows as it claims");
    if (next_entry_ == page_.count) TRY(ReadNextPage());
    const size_t begin = std::exchange(next_entry_, EndOfRows(rows));
    const auto append = [&](const std::vector<uint8_t>& from, std::vector<uint8_t>& to) {
      if (!from.empty()) to.insert(to.end(), from.begin() + begin, from.begin() + next_entry_);
    };
    append(page_.definitions, entries.definitions);
    append(page_.repetitions, entries.repetitions);
    entries.count += next_entry_ - begin;
    if (entries.count > kMaxPageValues) {
      return Error(sqlstate::kLimitExceeded, "the lists of a Parquet column are too long");
    }
    const size_t values =
        CountDefined(page_.definitions, begin, next_entry_, leaf_->definition_level);
    if (values > 0)
      pieces.push_back(
          page_.values.Slice(std::exchange(next_value_, next_value_ + values), values));
  }
  entries.values = pieces.size() == 1 ? pieces[0] : Concatenate(TRY(TypeOfLeaf(*leaf_)), pieces);
  return entries;
}

}  // namespace colonnade::sql::parquet

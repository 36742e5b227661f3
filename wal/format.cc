#include "wal/format.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "base/checksum.h"

namespace colonnade::wal {
namespace {

static_assert(std::endian::native == std::endian::little);

// Opens both kinds of file, and is the same in every version of the format.
struct Preamble {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t checksum;  // Of the two fields above.
};
static_assert(sizeof(Preamble) == kSegmentHeaderBytes);

constexpr std::array<char, 8> kHeadMagic = {'C', 'L', 'N', 'D', 'H', 'E', 'A', 'D'};
constexpr std::array<char, 8> kSegmentMagic = {'C', 'L', 'N', 'D', 'W', 'L', 'O', 'G'};
constexpr std::string_view kSegmentSuffix = ".wal";

struct HeadCopy {
  Preamble preamble;
  Head head;
  uint64_t checksum;  // Of `head`.
};
constexpr std::array<size_t, 2> kHeadOffsets = {0, kHeadFileBytes / 2};

struct RecordHeader {
  Index index;
  uint32_t payload_bytes;
  uint32_t unsynced;  // The index less the synced index, or kTooMany.
  uint32_t payload_checksum;
  uint32_t checksum;  // Of the place and the fields above.
};
static_assert(sizeof(RecordHeader) == kRecordHeaderBytes);
constexpr uint32_t kTooMany = UINT32_MAX;

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

template <typename T>
std::optional<T> Load(std::string_view file, size_t offset) {
  if (offset + sizeof(T) > file.size()) return std::nullopt;
  T value;
  std::memcpy(&value, file.data() + offset, sizeof(T));
  return value;
}

uint32_t ChecksumOf(const Preamble& preamble) {
  return Crc32c(BytesOf(preamble).substr(0, offsetof(Preamble, checksum)));
}

uint32_t ChecksumOf(const RecordHeader& header, Place place) {
  return Crc32c(BytesOf(header).substr(0, offsetof(RecordHeader, checksum)),
                Crc32c(BytesOf(place)));
}

Preamble MakePreamble(const std::array<char, 8>& magic) {
  Preamble preamble{magic, kFormatVersion, 0};
  preamble.checksum = ChecksumOf(preamble);
  return preamble;
}

Result<bool> CheckPreamble(std::string_view file, size_t offset, const std::array<char, 8>& magic) {
  const std::optional<Preamble> found = Load<Preamble>(file, offset);
  if (!found || found->magic != magic || found->checksum != ChecksumOf(*found)) return false;
  if (found->version > kFormatVersion) {
    return Error(sqlstate::kFeatureNotSupported,
                 "the log has format version {}, and this release reads up to {}", found->version,
                 kFormatVersion)
        .WithHint("run the release that wrote it, or a later one");
  }
  return true;
}

}  // namespace

Result<std::optional<Head>> ParseHead(std::string_view file) {
  std::optional<Head> latest;
  for (const size_t offset : kHeadOffsets) {
    if (!TRY(CheckPreamble(file, offset, kHeadMagic))) continue;
    const std::optional<HeadCopy> copy = Load<HeadCopy>(file, offset);
    if (!copy || copy->checksum != Crc32c(BytesOf(copy->head))) continue;
    if (!latest || copy->head.revision > latest->revision) latest = copy->head;
  }
  return latest;
}

void StoreHead(MappedFile& file, Head& head) {
  ++head.revision;
  const HeadCopy copy{MakePreamble(kHeadMagic), head, Crc32c(BytesOf(head))};
  for (const size_t offset : kHeadOffsets) file.Store(offset, BytesOf(copy));
}

std::string SegmentName(uint64_t number) { return fmt::format("{:012}{}", number, kSegmentSuffix); }

std::optional<uint64_t> ParseSegmentName(std::string_view name) {
  uint64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  if (number == 0 || name != SegmentName(number)) return std::nullopt;
  return number;
}

void StoreSegmentHeader(MappedFile& file) { file.Store(0, BytesOf(MakePreamble(kSegmentMagic))); }

Result<bool> CheckSegmentHeader(std::string_view file) {
  return CheckPreamble(file, 0, kSegmentMagic);
}

void StoreFrame(MappedFile& file, Place place, Index index, Index synced_index,
                std::span<const std::string_view> parts) {
  RecordHeader header{
      .index = index,
      .unsynced = static_cast<uint32_t>(std::min<Index>(index - synced_index, kTooMany))};
  for (const std::string_view part : parts) {
    file.Store(place.offset + sizeof(header) + header.payload_bytes, part);
    header.payload_bytes += part.size();
    header.payload_checksum = Crc32c(part, header.payload_checksum);
  }
  header.checksum = ChecksumOf(header, place);
  file.Store(place.offset, BytesOf(header));
}

std::optional<Frame> ParseFrame(std::string_view file, Place place) {
  const std::optional<RecordHeader> header = Load<RecordHeader>(file, place.offset);
  if (!header || header->unsynced == 0 || header->payload_bytes > kMaxRecordBytes ||
      header->unsynced > header->index || header->checksum != ChecksumOf(*header, place)) {
    return std::nullopt;
  }
  const std::string_view payload =
      file.substr(place.offset + sizeof(RecordHeader), header->payload_bytes);
  return Frame{
      .index = header->index,
      .synced_index = header->unsynced == kTooMany ? 0 : header->index - header->unsynced,
      .payload = payload,
      .payload_intact = place.offset + FramedBytes(header->payload_bytes) <= file.size() &&
                        header->payload_checksum == Crc32c(payload),
  };
}

}  // namespace colonnade::wal

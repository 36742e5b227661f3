#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/runtime/disk.h"
#include "wal/log.h"

// The bytes of a log's files, as docs/log-format.md describes them.
namespace colonnade::wal {

inline constexpr uint32_t kFormatVersion = 1;

// The file that says which of the segments' records count.
struct Head {
  uint64_t revision = 0;       // The later of the two copies wins.
  uint64_t first_segment = 1;  // Earlier segments are being deleted.
  Index first_index = 1;
  Index synced_index = 0;  // Stored after each sync but not waited for, so a lower bound.
  Index void_from = 0;     // If not zero, the records from here on are being erased.
  Index lost_through = 0;
};

inline constexpr std::string_view kHeadName = "head";
inline constexpr size_t kHeadFileBytes = 8192;

// Empty if neither copy is intact.
Result<std::optional<Head>> ParseHead(std::string_view file);
// Stores both copies under the next revision.
void StoreHead(MappedFile& file, Head& head);

inline constexpr size_t kSegmentHeaderBytes = 16;

std::string SegmentName(uint64_t number);
std::optional<uint64_t> ParseSegmentName(std::string_view name);
void StoreSegmentHeader(MappedFile& file);
// Whether the header is intact.
Result<bool> CheckSegmentHeader(std::string_view file);

// Where a record starts. Checksums cover it, so that a record quoted in a payload is not one.
struct Place {
  uint64_t segment = 0;  // Zero for a gap.
  uint64_t offset = 0;
};

inline constexpr size_t kRecordAlignment = 8;
inline constexpr size_t kRecordHeaderBytes = 24;

constexpr size_t FramedBytes(size_t payload_bytes) {
  return kRecordHeaderBytes +
         (payload_bytes + kRecordAlignment - 1) / kRecordAlignment * kRecordAlignment;
}

// A record whose header is intact.
struct Frame {
  Index index = 0;
  Index synced_index = 0;  // Of the log, when the record was stored.
  std::string_view payload;
  bool payload_intact = false;
};

void StoreFrame(MappedFile& file, Place place, Index index, Index synced_index,
                std::span<const std::string_view> parts);
std::optional<Frame> ParseFrame(std::string_view file, Place place);

}  // namespace colonnade::wal

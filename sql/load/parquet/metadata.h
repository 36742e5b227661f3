#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// What a reader needs of a Parquet file's footer and page headers. The numbers of the first four
// enumerations are the format's.
namespace colonnade::sql::parquet {

enum class Storage : int64_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kBytes,
  kFixedBytes
};
enum class Repetition : int64_t { kRequired, kOptional, kRepeated };
enum class Codec : int64_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kHadoopLz4, kZstd, kLz4 };
enum class Encoding : int64_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kBitPacked = 4,
  kDelta = 5,
  kDeltaLengths = 6,
  kDeltaPrefixes = 7,
  kDictionary = 8,
  kSplitBytes = 9,
};

// From a field's logical type, or from the older converted type.
enum class Meaning : uint8_t {
  kNone,
  kText,
  kJson,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kUtcTimestamp,
  kUnsigned,
  kUuid,
  kInterval,
  kHalfFloat,
  kAlwaysNull,
  kList,
  kMap,
};
enum class TimeUnit : uint8_t { kMillis, kMicros, kNanos, kUnknown };

// A node of the schema.
struct Field {
  bool is_leaf() const { return children.empty(); }

  std::string name;
  Repetition repetition = Repetition::kRequired;
  std::optional<Storage> storage;
  size_t fixed_bytes = 0;
  Meaning meaning = Meaning::kNone;
  TimeUnit unit = TimeUnit::kMicros;
  int64_t precision = 0;
  int64_t scale = 0;

  std::vector<Field> children;
  uint8_t definition_level = 0;  // Reached where the field is present.
  uint8_t repetition_level = 0;
  size_t first_leaf = 0;  // Its leaves, among all of the file.
  size_t leaves = 0;
};

struct ColumnChunk {
  Codec codec = Codec::kNone;
  uint64_t values = 0;
  uint64_t offset = 0;
  uint64_t uncompressed_bytes = 0;
};

struct RowGroup {
  uint64_t rows = 0;
  std::vector<ColumnChunk> chunks;  // One for each leaf.
};

struct Metadata {
  Field root;
  std::vector<RowGroup> row_groups;
};

struct PageHeader {
  enum class Kind : int64_t { kData, kIndex, kDictionary, kDataV2 };

  size_t header_bytes = 0;
  Kind kind = Kind::kData;
  uint64_t bytes = 0;
  uint64_t uncompressed_bytes = 0;
  std::optional<uint32_t> checksum;
  uint64_t values = 0;  // NULLs included.
  Encoding encoding = Encoding::kPlain;
  Encoding definition_encoding = Encoding::kRle;
  Encoding repetition_encoding = Encoding::kRle;
  // Of kDataV2, whose levels are never compressed.
  uint64_t definition_bytes = 0;
  uint64_t repetition_bytes = 0;
  bool is_compressed = true;
};

Error Damaged(std::string_view what);

Result<Metadata> ParseMetadata(std::string_view footer);
// Nothing if the bytes do not begin with a whole one.
std::optional<PageHeader> ParsePageHeader(std::string_view bytes);

}  // namespace colonnade::sql::parquet

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/types/type.h"

namespace colonnade::catalog {

// Rows hash to slots, and a tablet owns a range of them.
inline constexpr uint32_t kSlotCount = 1 << 16;

inline constexpr size_t kMaxColumns = 1600;
inline constexpr uint32_t kMaxTabletsPerTable = 4096;
inline constexpr uint32_t kMaxReplicas = 9;

// Hidden bigint columns that every row has, and keeps through flushes and merges.
inline constexpr ColumnId kVersionColumn{0xFFFFFFFF};  // The commit that wrote the row.
inline constexpr ColumnId kRowIdColumn{0xFFFFFFFE};    // Unique within the row's tablet.

struct Column {
  ColumnId id{};
  std::string name;
  Type type;
  bool not_null = false;
  std::string default_sql;  // Empty for none.
};

struct CheckConstraint {
  std::string name;
  std::string sql;
};

// Asks for Bloom filters on these columns, so that scans skip row groups.
struct Index {
  std::string name;
  std::vector<ColumnId> columns;
};

enum class Compression : uint8_t { kFast, kDeep };

struct TabletRange {
  TabletId tablet{};
  uint32_t first_slot = 0;  // The range ends where the next one begins.
};

struct Partition {
  std::vector<TabletRange> tablets;  // In slot order, from slot 0.
};

// Changes only by DDL. The rows are listed in the tablets' manifests.
struct Table {
  std::optional<size_t> FindColumn(std::string_view column_name) const;
  std::optional<size_t> FindColumn(ColumnId column_id) const;
  std::vector<TabletId> tablets() const;

  ObjectId id{};
  ObjectId schema{};
  std::string name;
  uint32_t definition_version = 1;  // A write made for an earlier one cannot commit.
  std::vector<Column> columns;
  std::vector<CheckConstraint> checks;
  std::vector<Index> indexes;
  std::vector<ColumnId> distribution_key;  // Empty if a row may go to any tablet.
  std::vector<ColumnId> sort_key;
  uint32_t replicas = 3;    // Or as many as there are nodes.
  uint32_t ack_quorum = 0;  // Zero for a majority of a tablet's replicas.
  uint32_t ensemble = 0;    // How many nodes its tablets are striped over, or zero for all.
  Compression compression = Compression::kFast;
  std::vector<Partition> partitions;  // One, for an unpartitioned table.
};

}  // namespace colonnade::catalog

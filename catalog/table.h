#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/types/type.h"
#include "base/types/value.h"

namespace colonnade::catalog {

// Rows hash to slots, and a tablet owns a range of them.
inline constexpr uint32_t kSlotCount = 1 << 16;

inline constexpr size_t kMaxColumns = 1600;
inline constexpr size_t kMaxPartitions = 10'000;
inline constexpr uint32_t kMaxTabletsPerTable = 4096;  // In each of its partitions.
inline constexpr uint32_t kMaxReplicas = 9;

// Hidden bigint columns that every row has, and keeps through flushes and merges.
inline constexpr ColumnId kVersionColumn{0xFFFFFFFF};  // The commit that wrote the row.
inline constexpr ColumnId kRowIdColumn{0xFFFFFFFE};    // Unique within the row's tablet.
inline constexpr ColumnId kTabletColumn{0xFFFFFFFD};   // Never stored.
// In a marks part: the row that is deleted. A negative one counts back from the mark's part's
// first_row_id, and so names a row of the same commit.
inline constexpr ColumnId kMarkedRowColumn{0xFFFFFFFC};
// Equal in the mark and the new row of one update, and otherwise NULL.
inline constexpr ColumnId kChangeColumn{0xFFFFFFFB};
// In a past part: the version and the kChangeColumn of the mark that deleted the row.
inline constexpr ColumnId kEndVersionColumn{0xFFFFFFFA};
inline constexpr ColumnId kEndChangeColumn{0xFFFFFFF9};
inline constexpr ColumnId kFirstHiddenColumn{0xFFFF0000};

enum class Identity : uint8_t { kNone, kByDefault, kAlways };

struct Column {
  ColumnId id{};
  std::string name;
  Type type;
  bool not_null = false;
  std::string default_sql;  // Empty for none. That of an identity column calls nextval.
  // What a part that lacks the column has in every row, as in Value::bytes(). Absent for NULL.
  std::optional<std::string> missing_value;
  Identity identity = Identity::kNone;
  std::string comment;
};

struct CheckConstraint {
  std::string name;
  std::string sql;
  std::string comment;
};

// Asks for Bloom filters on these columns, so that scans skip row groups.
struct Index {
  std::string name;
  std::vector<ColumnId> columns;
  std::string comment;
};

// No two live rows agree in all of these columns, unless one of them is NULL.
struct Key {
  enum class Kind : uint8_t { kPrimary, kUnique, kUniqueIndex };

  std::string name;
  std::vector<ColumnId> columns;
  Kind kind = Kind::kUnique;
  std::string comment;
};

// Recorded for tools to show, and not enforced.
struct ForeignKey {
  std::string name;
  std::vector<ColumnId> columns;
  ObjectId referenced{};
  std::vector<ColumnId> referenced_columns;
  std::string options_sql;  // Such as "ON DELETE CASCADE".
  std::string comment;
};

enum class Compression : uint8_t { kFast, kDeep };

struct TabletRange {
  TabletId tablet{};
  uint32_t first_slot = 0;  // The range ends where the next one begins.
};

enum class PartitionMethod : uint8_t { kNone, kRange, kList };

struct Partitioning {
  PartitionMethod method = PartitionMethod::kNone;
  ColumnId column{};
  std::string interval;   // If not empty, a partition this long is made for a row that has none.
  std::string retention;  // If not empty, a partition that ended this long ago is dropped.
};

// Its bounds have the type of the partitioning column.
struct Partition {
  std::vector<TabletRange> tablets;  // In slot order, from slot 0.
  std::string name;                  // Empty in a table that is not partitioned.
  bool is_default = false;           // It takes the rows that no other does.
  std::optional<Value> from;         // Included. Each end of a range is absent if unbounded.
  std::optional<Value> to;           // Excluded.
  std::vector<Value> values;         // Of a list, perhaps with a NULL.
};

// Changes only by DDL. The rows are listed in the tablets' manifests.
struct Table {
  std::optional<size_t> FindColumn(std::string_view column_name) const;
  std::optional<size_t> FindColumn(ColumnId column_id) const;
  const Key* primary_key() const;
  std::vector<TabletId> tablets() const;

  ObjectId id{};
  ObjectId schema{};
  std::string name;
  // A write made for an earlier one cannot commit. Only a change that such a write could violate
  // raises it, so that adding or renaming a column fails no load.
  uint32_t definition_version = 1;
  std::vector<Column> columns;
  std::vector<CheckConstraint> checks;
  std::vector<Index> indexes;
  std::vector<ColumnId> distribution_key;  // Empty if a row may go to any tablet.
  std::vector<ColumnId> sort_key;
  uint32_t replicas = 3;    // Or as many as there are nodes.
  uint32_t ack_quorum = 0;  // Zero for a majority of a tablet's replicas.
  uint32_t ensemble = 0;    // How many nodes its tablets are striped over, or zero for all.
  Compression compression = Compression::kFast;
  // One, if the table is not partitioned. Ranges are in order, and the default one comes last.
  std::vector<Partition> partitions;

  Partitioning partitioning;
  std::vector<Key> keys;
  std::vector<ForeignKey> foreign_keys;
  bool read_only = false;
  uint32_t fixed_tablets = 0;  // For each partition, or zero if they split as the table grows.
  bool everywhere = false;     // Every node has a replica, whatever `replicas` says.
  // Tables of one group keep tablets of equal slots on the same nodes. It is the id of the first
  // of them, which may be gone, or zero.
  ObjectId colocation{};
  std::vector<ObjectId> column_groups;  // Hidden tables, whose columns have the ids of this one's.
  ObjectId staged_for{};                // The table that this is a temporary partition of.

  // The catalog keeps these three.
  uint64_t revision = 1;  // Rises with every change.
  Version since = 0;      // When this definition began to hold. Adding a partition keeps it.
  uint32_t next_column_id = 0;
};

}  // namespace colonnade::catalog

#pragma once

#include <cstdint>

namespace colonnade {

// Distinct types, so that swapped arguments do not compile. Zero means "none" for each.
enum class NodeId : uint64_t {};     // Random, made with the node's data directory.
enum class ClusterId : uint64_t {};  // Made when the cluster is founded.
enum class ObjectId : uint64_t {};   // A database, schema, table or view. Never reused.
enum class TabletId : uint64_t {};   // Drawn from the same counter as ObjectId.
enum class ColumnId : uint32_t {};   // Unique within its table. Never reused.

// The index of a log entry, and so the version of the database once that entry is applied.
using Version = uint64_t;

template <typename Id>
constexpr auto Raw(Id id) {
  return static_cast<__underlying_type(Id)>(id);
}

}  // namespace colonnade

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/persistent_map.h"
#include "catalog/access.h"
#include "catalog/activity.h"
#include "catalog/manifest.h"
#include "catalog/past.h"
#include "catalog/sequence.h"
#include "catalog/table.h"
#include "catalog/writers.h"

namespace colonnade::catalog {

inline constexpr std::string_view kFirstDatabase = "main";
inline constexpr std::string_view kDefaultSchema = "public";

// The parent of databases. A database's children are schemas, a schema's are its relations, and a
// table's are its column groups.
inline constexpr ObjectId kRoot{0};

enum class ObjectKind : uint8_t { kDatabase, kSchema, kTable, kView, kSequence, kColumnGroup };

struct Object {
  ObjectId id{};
  ObjectKind kind = ObjectKind::kDatabase;
  ObjectId parent{};
  std::string name;
  std::string tag;  // If a database has one, its tablets lie only on nodes with that tag.
  std::string comment;
  // What the queries in a database may take together on each node. Zero for no limit.
  uint64_t memory_limit = 0;
  uint32_t max_queries = 0;
};

struct View {
  std::string sql;
  std::vector<std::string> column_names;
  std::vector<ObjectId> reads;               // Relations that cannot be dropped without it.
  std::vector<std::string> column_comments;  // Perhaps fewer than the columns.
};

// An object that UNDROP can bring back, until the horizon passes `at`. The last definition of a
// table is in the catalog's past.
struct Dropped {
  Object object;
  Version at = 0;
  ObjectId named{};  // The object that the DROP named. Those that went with it return with it.
  std::shared_ptr<const View> view;
  std::optional<Sequence> sequence;
  uint32_t reads_checksum = 0;  // A view's, of the names and columns of the relations that it read.
};

// A member of the cluster. Whether it votes is Raft's business.
struct Member {
  NodeId id{};
  std::string address;
  std::string zone;
  std::vector<std::string> tags;
  bool observer = false;  // Never to be made a voter.
};

// Something that an operator would want to know of.
struct Event {
  int64_t time_micros = 0;
  std::string kind;
  std::string subject;
  std::string message;
};

// Everything that the cluster agrees on, as of one log index. It changes only through Apply
// (catalog/apply.h). A copy costs a few pointers, and may be read from any thread.
struct Catalog {
  // What a new cluster starts with: the first database.
  static Catalog Initial();

  // Each is null if there is no such thing, and lives as long as this catalog is unchanged.
  const Object* Find(ObjectId parent, std::string_view name) const;
  const Object* FindEvenDropped(ObjectId id) const;
  const Table* FindTable(ObjectId id) const;
  const Tablet* FindTablet(TabletId id) const;
  // Its table's definition, or for a frozen tablet the last one that had it.
  const std::shared_ptr<const Table>& TableOf(const Tablet& tablet) const;

  std::vector<const Object*> Children(ObjectId parent) const;  // By name.
  uint64_t CountRows(const Table& table) const;                // That are live.

  // These two keep what is derived from `tables` in step with it.
  void SetTable(std::shared_ptr<const Table> table);
  void EraseTable(ObjectId id);

  Version version = 0;
  int64_t time_micros = 0;  // Of the latest commit, since 1970. Never runs backwards.
  uint32_t feature_level = 1;
  uint64_t next_id = 1;
  Version defined_at = 0;  // Of the last commit that may have changed what a statement means.
  uint64_t inline_bytes_logged = 0;  // Since the cluster was founded.

  PersistentMap<ObjectId, Object> objects;
  PersistentMap<std::pair<ObjectId, std::string>, ObjectId> names;
  PersistentMap<ObjectId, std::shared_ptr<const Table>> tables;
  // Derived: how many indexes, keys and partitions of a table have a name.
  PersistentMap<std::pair<std::string, ObjectId>, uint32_t> inner_names;
  // Derived: the tables that may name another object, in a default, a foreign key or `staged_for`.
  PersistentMap<ObjectId, bool> referring_tables;
  PersistentMap<ObjectId, std::shared_ptr<const View>> views;
  PersistentMap<ObjectId, Sequence> sequences;
  PersistentMap<TabletId, std::shared_ptr<const Tablet>> tablets;
  PersistentMap<NodeId, Member> members;
  PersistentMap<NodeId, Version> draining;  // Members being decommissioned, and since when.
  PersistentMap<uint64_t, Event> events;    // The latest, numbered from 1.
  // The kinds and subjects of the events whose trouble has not yet ended.
  PersistentMap<std::pair<std::string, std::string>, bool> alerts;
  PersistentMap<std::string, std::string> settings;  // Those changed from their defaults.
  PersistentMap<WriterId, std::shared_ptr<const Writer>> writers;
  Labels labels;
  PersistentMap<ObjectId, Activity> activity;  // Of tables.
  PersistentMap<ObjectId, Dropped> dropped;
  Past past;
  Access access;
};

using CatalogPtr = std::shared_ptr<const Catalog>;

}  // namespace colonnade::catalog

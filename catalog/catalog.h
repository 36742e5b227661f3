#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/persistent_map.h"
#include "catalog/manifest.h"
#include "catalog/table.h"
#include "catalog/writers.h"

namespace colonnade::catalog {

inline constexpr std::string_view kFirstDatabase = "main";
inline constexpr std::string_view kDefaultSchema = "public";

// The parent of databases. A database's children are schemas, and a schema's are its relations.
inline constexpr ObjectId kRoot{0};

enum class ObjectKind : uint8_t { kDatabase, kSchema, kTable, kView };

struct Object {
  ObjectId id{};
  ObjectKind kind = ObjectKind::kDatabase;
  ObjectId parent{};
  std::string name;
  std::string tag;  // If a database has one, its tablets lie only on nodes with that tag.
};

struct View {
  std::string sql;
  std::vector<std::string> column_names;
  std::vector<ObjectId> reads;  // Relations that cannot be dropped without it.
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
  const Table* FindTable(ObjectId id) const;
  const Tablet* FindTablet(TabletId id) const;

  std::vector<const Object*> Children(ObjectId parent) const;  // By name.
  uint64_t CountRows(const Table& table) const;

  Version version = 0;
  int64_t time_micros = 0;  // Of the latest commit, since 1970. Never runs backwards.
  uint32_t feature_level = 1;
  uint64_t next_id = 1;

  PersistentMap<ObjectId, Object> objects;
  PersistentMap<std::pair<ObjectId, std::string>, ObjectId> names;
  PersistentMap<ObjectId, std::shared_ptr<const Table>> tables;
  PersistentMap<ObjectId, std::shared_ptr<const View>> views;
  PersistentMap<TabletId, std::shared_ptr<const Tablet>> tablets;
  PersistentMap<NodeId, Member> members;
  PersistentMap<NodeId, Version> draining;  // Members being decommissioned, and since when.
  PersistentMap<uint64_t, Event> events;    // The latest, numbered from 1.
  // The kinds and subjects of the events whose trouble has not yet ended.
  PersistentMap<std::pair<std::string, std::string>, bool> alerts;
  PersistentMap<std::string, std::string> settings;  // Those changed from their defaults.
  PersistentMap<WriterId, std::shared_ptr<const Writer>> writers;
  Labels labels;
};

using CatalogPtr = std::shared_ptr<const Catalog>;

}  // namespace colonnade::catalog

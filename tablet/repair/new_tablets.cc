#include <algorithm>

#include "catalog/convert.h"
#include "tablet/repair/placement.h"
#include "tablet/repair/placer.h"

namespace colonnade::tablet {
namespace {

using catalog::Catalog;
using catalog::Table;
namespace pb = catalog::pb;

// The first partition of any table in the same co-location group, which new ones copy.
const catalog::Partition* PatternFor(const Catalog& catalog, const Table& table) {
  if (table.colocation == ObjectId{}) return nullptr;
  for (const auto& [id, other] : catalog.tables) {
    if (other->colocation == table.colocation && !other->partitions.empty())
      return &other->partitions.front();
  }
  return nullptr;
}

// Loads only break ties between nodes here, so in a large catalog the latest tablets will do.
TabletId FirstToWeigh(const Catalog& catalog) {
  constexpr uint64_t kEnough = 2000;
  return TabletId{
      catalog.tablets.size() <= kEnough ? 0 : catalog.next_id - std::min(kEnough, catalog.next_id)};
}

// The partitions of one change that have no tablets yet, and how to give them some.
class NewTablets {
 public:
  NewTablets(const Catalog& catalog, pb::Change& change) : catalog_(catalog) {
    if (change.has_create_table()) {
      pb::Table& table = *change.mutable_create_table()->mutable_table();
      if (table.partition_method() == 0 && table.partitions().empty()) table.add_partitions();
      FindInTable(*change.mutable_create_table());
    } else if (change.has_alter_table()) {
      FindInTable(*change.mutable_alter_table());
    } else if (change.has_add_partitions()) {
      pb::AddPartitions& add = *change.mutable_add_partitions();
      const Table* table = catalog.FindTable(ObjectId{add.table()});
      if (table == nullptr) return;
      FindAmong(*add.mutable_partitions());
      Plan(*table, add);
    }
  }

  uint32_t count() const { return partitions_.size() * first_slots_.size(); }

  Status Place(const ClusterView& view, uint64_t next_id) {
    if (partitions_.empty()) return Ok();

    const auto stripes = Placer(catalog_, view, FirstToWeigh(catalog_)).Stripe(*table_, count());
    if (stripes.empty()) {
      return Error(sqlstate::kNotInPrerequisiteState, "no node may hold table \"{}\"", table_->name)
          .WithHint("start a node with the database's tag as its --tag");
    }
    auto stripe = stripes.begin();
    for (pb::Partition* partition : partitions_) {
      for (size_t i = 0; i < first_slots_.size(); ++i) {
        pb::TabletRange& range = *partition->add_tablets();
        range.set_tablet(next_id++);
        range.set_first_slot(first_slots_[i]);
        // The first partition of a new group sets the pattern for the others.
        const auto& replicas = pattern_ ? catalog_.tablets.at(pattern_->tablets[i].tablet)->replicas
                               : table_->colocation != ObjectId{} ? stripes[i]
                                                                  : *stripe++;
        catalog::AddIds(replicas, placements_->Add()->mutable_replicas());
      }
    }
    return Ok();
  }

 private:
  void FindAmong(google::protobuf::RepeatedPtrField<pb::Partition>& partitions) {
    for (pb::Partition& partition : partitions) {
      if (partition.tablets().empty()) partitions_.push_back(&partition);
    }
  }

  template <typename Change>
  void FindInTable(Change& change) {
    FindAmong(*change.mutable_table()->mutable_partitions());
    defined_ = catalog::FromProto(change.table());
    Plan(defined_, change);
  }

  template <typename Change>
  void Plan(const Table& table, Change& change) {
    table_ = &table;
    placements_ = change.mutable_placements();
    const size_t asked = change.tablet_count() != 0 ? change.tablet_count() : table_->fixed_tablets;
    pattern_ = PatternFor(catalog_, *table_);
    if (pattern_ != nullptr && (asked == 0 || asked == pattern_->tablets.size())) {
      for (const catalog::TabletRange& range : pattern_->tablets)
        first_slots_.push_back(range.first_slot);
      return;
    }
    pattern_ = nullptr;
    const size_t count =
        std::min<size_t>(asked != 0 ? asked : Usual(), catalog::kMaxTabletsPerTable);
    for (size_t i = 0; i < count; ++i) first_slots_.push_back(i * catalog::kSlotCount / count);
  }

  size_t Usual() const {
    // Enough that a table made on one node can still spread evenly over several.
    constexpr size_t kFewest = 12;
    if (table_->everywhere) return 1;
    const bool is_partitioned = table_->partitioning.method != catalog::PartitionMethod::kNone;
    return is_partitioned ? catalog_.members.size()
                          : std::max(kFewest, 2 * catalog_.members.size());
  }

  const Catalog& catalog_;
  Table defined_;  // If the change carries the whole table.
  const Table* table_ = nullptr;
  std::vector<pb::Partition*> partitions_;
  google::protobuf::RepeatedPtrField<pb::Placement>* placements_ = nullptr;
  const catalog::Partition* pattern_ = nullptr;
  std::vector<uint32_t> first_slots_;
};

// Returns how many ids it gave.
uint32_t NumberObjects(pb::Change& change, uint64_t id) {
  if (change.has_create_database()) {
    change.mutable_create_database()->set_id(id);
    change.mutable_create_database()->set_default_schema_id(id + 1);
    return 2;
  }
  if (change.has_create_schema()) {
    change.mutable_create_schema()->set_id(id);
  } else if (change.has_create_table()) {
    change.mutable_create_table()->mutable_table()->set_id(id);
  } else if (change.has_create_view() && change.create_view().id() == 0) {
    change.mutable_create_view()->set_id(id);
  } else if (change.has_put_sequence() && change.put_sequence().id() == 0) {
    change.mutable_put_sequence()->set_id(id);
  } else {
    return 0;
  }
  return 1;
}

}  // namespace

uint32_t CountNewIds(const Catalog& catalog, const pb::Change& change) {
  pb::Change trial = change;
  return NumberObjects(trial, 1) + NewTablets(catalog, trial).count();
}

Result<ObjectId> AssignIds(const Catalog& catalog, const ClusterView& view, uint64_t first_id,
                           pb::Change& change) {
  const uint32_t objects = NumberObjects(change, first_id);
  TRY(NewTablets(catalog, change).Place(view, first_id + objects));
  return ObjectId{objects == 0 ? 0 : first_id};
}

}  // namespace colonnade::tablet

#include "node/cluster/backup/restore_definitions.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "catalog/convert.h"
#include "catalog/edit.pb.h"
#include "catalog/settings.h"
#include "sql/temporary.h"
#include "tablet/repair/placer.h"

namespace colonnade::node::backup {
namespace {

using catalog::Catalog;
using catalog::Object;
using catalog::ObjectKind;
using catalog::pb::Change;

const std::string& NewNameOf(const Restoring& job, const Object& database) {
  return job.new_name.empty() ? database.name : job.new_name;
}

bool IsEmptyDatabase(const Catalog& catalog, const Object& database) {
  return std::ranges::all_of(catalog.Children(database.id), [&](const Object* schema) {
    return schema->name.starts_with(sql::kTemporarySchema) ||
           (schema->name == catalog::kDefaultSchema && catalog.Children(schema->id).empty());
  });
}

// Objects are made in the order of their saved ids, in which a table comes before its parts.
class Rebuilder {
 public:
  Rebuilder(const Restoring& job, uint64_t first_id) : job_(job), next_id_(first_id) {}

  Result<NewIds> Run(const tablet::ClusterView& view) {
    const Catalog& saved = job_.saved;
    for (const Object* database : saved.Children(catalog::kRoot)) TRY(MakeDatabase(*database));
    const Catalog with_schemas = now();
    tablet::Placer placer(with_schemas, view);
    for (const auto& [id, table] : saved.tables) TRY(MakeTable(*table, placer));
    for (const auto& [id, sequence] : saved.sequences) TRY(MakeSequence(id, sequence));
    // All exist before any is defined, as one that was replaced may read a later one.
    for (const auto& [id, view_of_rows] : saved.views) TRY(PutView(id, {}));
    for (const auto& [id, view_of_rows] : saved.views) TRY(PutView(id, *view_of_rows));
    for (const auto& [id, object] : saved.objects) TRY(SetComment(object));
    return std::move(ids_);
  }

 private:
  const Catalog& now() const { return job_.transaction.catalog(); }
  Status Record(Change change) const { return job_.transaction.Record(std::move(change)); }

  ObjectId NewId(ObjectId saved) {
    if (saved == ObjectId{}) return saved;
    const auto [entry, is_new] = ids_.try_emplace(saved, ObjectId{next_id_});
    if (is_new) ++next_id_;
    return entry->second;
  }

  Status MakeDatabase(const Object& database) {
    const std::string& name = NewNameOf(job_, database);
    if (now().Find(catalog::kRoot, name) == nullptr) {
      Change change;
      change.mutable_create_database()->set_id(next_id_++);
      change.mutable_create_database()->set_default_schema_id(next_id_++);
      change.mutable_create_database()->set_name(name);
      TRY(Record(std::move(change)));
    }
    const ObjectId id = ids_[database.id] = now().Find(catalog::kRoot, name)->id;
    TRY(SetTag(id, database.tag));
    TRY(SetLimits(id, database));
    for (const Object* schema : job_.saved.Children(database.id)) TRY(MakeSchema(*schema));
    const Object* unasked = now().Find(id, catalog::kDefaultSchema);
    if (unasked == nullptr || job_.saved.Find(database.id, catalog::kDefaultSchema) != nullptr)
      return Ok();
    Change change;
    change.mutable_drop_object()->set_id(Raw(unasked->id));
    return Record(std::move(change));
  }

  // A tag that the empty database was given goes first.
  Status SetTag(ObjectId database, const std::string& tag) {
    if (tag.empty() || !now().objects.at(database).tag.empty()) return Ok();
    for (const auto& [node, member] : now().members) {
      if (std::ranges::count(member.tags, tag) == 0 || now().draining.contains(node)) continue;
      Change change;
      change.mutable_set_database_tag()->set_database(Raw(database));
      change.mutable_set_database_tag()->set_tag(tag);
      return Record(std::move(change));
    }
    job_.warnings.push_back(fmt::format("no node has the tag \"{}\", so database \"{}\" has none",
                                        tag, now().objects.at(database).name));
    return Ok();
  }

  Status SetLimits(ObjectId database, const Object& saved) const {
    Change change;
    catalog::pb::LimitDatabase& limit = *change.mutable_limit_database();
    limit.set_database(Raw(database));
    if (saved.memory_limit != 0) limit.set_memory_limit(saved.memory_limit);
    if (saved.max_queries != 0) limit.set_max_queries(saved.max_queries);
    return Record(std::move(change));
  }

  Status MakeSchema(const Object& schema) {
    if (const Object* present = now().Find(NewId(schema.parent), schema.name)) {
      ids_[schema.id] = present->id;
      return Ok();
    }
    Change change;
    change.mutable_create_schema()->set_id(Raw(NewId(schema.id)));
    change.mutable_create_schema()->set_database(Raw(NewId(schema.parent)));
    change.mutable_create_schema()->set_name(schema.name);
    return Record(std::move(change));
  }

  Status MakeTable(catalog::Table table, tablet::Placer& placer) {
    Change change;
    catalog::pb::CreateTable& create = *change.mutable_create_table();
    const Object& object = job_.saved.objects.at(table.id);
    if (object.kind == ObjectKind::kColumnGroup)
      create.set_column_group_of(Raw(NewId(object.parent)));
    for (ObjectId* id : {&table.id, &table.schema, &table.colocation, &table.staged_for})
      *id = NewId(*id);
    for (catalog::ForeignKey& key : table.foreign_keys) key.referenced = NewId(key.referenced);
    table.read_only = false;
    // Each group raises it again. A temporary partition fits its table only while theirs are equal.
    table.definition_version -= table.column_groups.size();
    TRY(PlaceTablets(table, placer, create));
    *create.mutable_table() = catalog::ToProto(table);
    return Record(std::move(change));
  }

  // The tablets keep their slots, and get this cluster's nodes.
  Status PlaceTablets(catalog::Table& table, tablet::Placer& placer,
                      catalog::pb::CreateTable& create) {
    if (table.partitions.empty()) return Ok();
    const std::vector<std::vector<NodeId>> stripes = placer.Stripe(table, table.tablets().size());
    if (stripes.empty())
      return Error(sqlstate::kNotInPrerequisiteState, "no node may hold table \"{}\"", table.name);
    auto stripe = stripes.begin();
    for (catalog::Partition& partition : table.partitions) {
      for (catalog::TabletRange& range : partition.tablets) {
        range.tablet = TabletId{next_id_++};
        const std::vector<NodeId>* replicas = &*stripe++;
        if (table.colocation != ObjectId{}) {
          const std::tuple slots(table.colocation, partition.tablets.size(), range.first_slot);
          replicas = &colocated_.try_emplace(slots, *replicas).first->second;
        }
        catalog::AddIds(*replicas, create.add_placements()->mutable_replicas());
      }
    }
    return Ok();
  }

  Status MakeSequence(ObjectId id, catalog::Sequence sequence) {
    const Object& object = job_.saved.objects.at(id);
    sequence.owner_table = NewId(sequence.owner_table);
    Change change;
    catalog::pb::PutSequence& put = *change.mutable_put_sequence();
    put.set_id(Raw(NewId(id)));
    put.set_schema(Raw(NewId(object.parent)));
    put.set_name(object.name);
    *put.mutable_sequence() = catalog::ToProto(sequence);
    return Record(std::move(change));
  }

  Status PutView(ObjectId id, catalog::View view) {
    const Object& object = job_.saved.objects.at(id);
    for (ObjectId& read : view.reads) read = NewId(read);
    Change change;
    catalog::pb::CreateView& create = *change.mutable_create_view();
    create.set_id(Raw(NewId(id)));
    create.set_schema(Raw(NewId(object.parent)));
    create.set_name(object.name);
    *create.mutable_view() = catalog::ToProto(view);
    return Record(std::move(change));
  }

  Status SetComment(const Object& object) {
    if (object.comment.empty()) return Ok();
    Change change;
    change.mutable_set_comment()->set_id(Raw(NewId(object.id)));
    change.mutable_set_comment()->set_comment(object.comment);
    return Record(std::move(change));
  }

  const Restoring& job_;
  uint64_t next_id_;
  NewIds ids_;
  // By the group, the number of tablets in the partition, and the first slot.
  std::map<std::tuple<ObjectId, size_t, uint32_t>, std::vector<NodeId>> colocated_;
};

}  // namespace

Status CheckDatabasesAreFree(const Restoring& job) {
  const Catalog& now = job.transaction.catalog();
  for (const Object* database : job.saved.Children(catalog::kRoot)) {
    const Object* present = now.Find(catalog::kRoot, NewNameOf(job, *database));
    if (present == nullptr || IsEmptyDatabase(now, *present)) continue;
    return Error(sqlstate::kDuplicateDatabase, "database \"{}\" already exists and is not empty",
                 present->name)
        .WithHint("restore it under another name, or rename or drop that one first");
  }
  return Ok();
}

// A database may take a further one for its default schema, and a table for its co-location group.
uint32_t CountIdsNeeded(const Catalog& saved) {
  return 2 * saved.objects.size() + saved.tablets.size();
}

Result<NewIds> RestoreDefinitions(const Restoring& job, const tablet::ClusterView& view,
                                  uint64_t first_id) {
  return Rebuilder(job, first_id).Run(view);
}

Status RestoreSeals(const Restoring& job, const NewIds& ids) {
  for (const auto& [id, saved] : job.saved.tables) {
    if (!saved->read_only) continue;
    Change change;
    catalog::pb::Table& table = *change.mutable_alter_table()->mutable_table();
    table = catalog::ToProto(*job.transaction.catalog().tables.at(ids.at(id)));
    table.set_read_only(true);
    TRY(job.transaction.Record(std::move(change)));
  }
  return Ok();
}

Status RestoreSettings(const Restoring& job) {
  for (const auto& [name, value] : job.saved.settings) {
    if (job.transaction.catalog().settings.contains(name)) continue;
    // A rehearsal must not call whoever is on duty for the original.
    if (name == catalog::setting::kAlertWebhook.name || !catalog::FindSetting(name).ok()) {
      job.warnings.push_back(fmt::format("the setting {} was not restored", name));
      continue;
    }
    Change change;
    change.mutable_set_setting()->set_name(name);
    change.mutable_set_setting()->set_value(value);
    TRY(job.transaction.Record(std::move(change)));
  }
  return Ok();
}

}  // namespace colonnade::node::backup

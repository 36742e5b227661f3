#include "catalog/changes.h"
#include "catalog/convert.h"

namespace colonnade::catalog {
namespace {

Status CheckParent(const Catalog& catalog, const Object& object) {
  if (object.kind == ObjectKind::kDatabase) return Ok();
  const auto [kind, word] =
      object.kind == ObjectKind::kSchema        ? std::pair(ObjectKind::kDatabase, "database")
      : object.kind == ObjectKind::kColumnGroup ? std::pair(ObjectKind::kTable, "table")
                                                : std::pair(ObjectKind::kSchema, "schema");
  const Object* parent = catalog.objects.Find(object.parent);
  if (parent != nullptr && parent->kind == kind) return Ok();
  return Vanished(word);
}

Error NameTaken(const Object& object) {
  if (object.kind == ObjectKind::kDatabase) {
    return Error(sqlstate::kDuplicateDatabase, "database \"{}\" already exists", object.name);
  }
  if (object.kind == ObjectKind::kSchema) {
    return Error(sqlstate::kDuplicateSchema, "schema \"{}\" already exists", object.name);
  }
  return Error(sqlstate::kDuplicateTable, "relation \"{}\" already exists", object.name);
}

Result<Object> CopyOfObject(const Catalog& catalog, uint64_t id) {
  const Object* object = catalog.objects.Find(ObjectId{id});
  if (object == nullptr) return Vanished("object");
  return *object;
}

}  // namespace

Error Vanished(std::string_view what) {
  return Error(sqlstate::kSerializationFailure, "the {} was dropped meanwhile", what);
}

Status CheckFreshId(const Catalog& catalog, uint64_t id) {
  if (id != 0 && id < catalog.next_id && catalog.FindEvenDropped(ObjectId{id}) == nullptr &&
      !catalog.tablets.contains(TabletId{id})) {
    return Ok();
  }
  return Error(sqlstate::kInternalError, "id {} was not reserved, or is in use", id);
}

Status AddObject(Catalog& catalog, const Object& object) {
  TRY(CheckParent(catalog, object));
  if (catalog.Find(object.parent, object.name) != nullptr) return NameTaken(object);
  TRY(CheckFreshId(catalog, Raw(object.id)));
  catalog.objects.Set(object.id, object);
  catalog.names.Set({object.parent, object.name}, object.id);
  return Ok();
}

void RemoveObject(Catalog& catalog, Object object) {
  catalog.names.Erase({object.parent, std::move(object.name)});
  catalog.objects.Erase(object.id);
}

Status Make(Catalog& catalog, const pb::CreateDatabase& change) {
  const ObjectId id{change.id()};
  TRY(AddObject(catalog, {id, ObjectKind::kDatabase, kRoot, change.name()}));
  return AddObject(catalog, {ObjectId{change.default_schema_id()}, ObjectKind::kSchema, id,
                             std::string(kDefaultSchema)});
}

Status Make(Catalog& catalog, const pb::CreateSchema& change) {
  return AddObject(catalog, {ObjectId{change.id()}, ObjectKind::kSchema,
                             ObjectId{change.database()}, change.name()});
}

Status Make(Catalog& catalog, const pb::CreateView& change) {
  const ObjectId id{change.id()};
  View view = FromProto(change.view());
  for (const ObjectId read : view.reads) {
    if (!catalog.objects.contains(read)) return Vanished("relation that the view reads");
  }
  if (!catalog.views.contains(id)) {
    TRY(AddObject(catalog, {id, ObjectKind::kView, ObjectId{change.schema()}, change.name()}));
  }
  catalog.views.Set(id, std::make_shared<const View>(std::move(view)));
  return Ok();
}

Status Make(Catalog& catalog, const pb::RenameObject& change) {
  Object object = TRY(CopyOfObject(catalog, change.id()));
  RemoveObject(catalog, object);
  if (change.parent() != 0) object.parent = ObjectId{change.parent()};
  object.name = change.name();
  TRY(AddObject(catalog, object));

  const Table* table = catalog.FindTable(object.id);
  if (table == nullptr) return Ok();
  Table renamed = *table;
  renamed.name = object.name;
  if (object.kind == ObjectKind::kTable) renamed.schema = object.parent;
  for (const ObjectId id : renamed.column_groups) {
    Table group = *catalog.tables.at(id);
    group.schema = renamed.schema;
    PutTable(catalog, std::move(group));
  }
  PutTable(catalog, std::move(renamed));
  return Ok();
}

Status Make(Catalog& catalog, const pb::SetComment& change) {
  Object object = TRY(CopyOfObject(catalog, change.id()));
  object.comment = change.comment();
  catalog.objects.Set(object.id, object);
  return Ok();
}

Status Make(Catalog& catalog, const pb::SetDatabaseTag& change) {
  Object database = TRY(CopyOfObject(catalog, change.database()));
  database.tag = change.tag();
  catalog.objects.Set(database.id, database);
  return Ok();
}

Status Make(Catalog& catalog, const pb::LimitDatabase& change) {
  Object database = TRY(CopyOfObject(catalog, change.database()));
  if (change.has_memory_limit()) database.memory_limit = change.memory_limit();
  if (change.has_max_queries()) database.max_queries = change.max_queries();
  catalog.objects.Set(database.id, database);
  return Ok();
}

Status Make(Catalog& catalog, const pb::PutSequence& change) {
  const ObjectId id{change.id()};
  Sequence sequence = FromProto(change.sequence());
  if (!change.owner_name().empty()) {
    const Object* owner = catalog.Find(ObjectId{change.schema()}, change.owner_name());
    if (owner == nullptr) return Vanished("table");
    sequence.owner_table = owner->id;
  }
  if (sequence.owner_table != ObjectId{} && !catalog.tables.contains(sequence.owner_table)) {
    return Vanished("table");
  }
  sequence.revision = sequence.generation = 1;
  if (const Sequence* earlier = catalog.sequences.Find(id)) {
    sequence.revision += earlier->revision;
    sequence.generation += earlier->generation;
    if (change.keep_position()) {
      sequence.last_value = earlier->last_value;
      sequence.is_called = earlier->is_called;
    }
  } else {
    TRY(AddObject(catalog, {id, ObjectKind::kSequence, ObjectId{change.schema()}, change.name()}));
  }
  catalog.sequences.Set(id, sequence);
  return Ok();
}

Status Make(Catalog& catalog, const pb::MoveSequence& change) {
  const Sequence* earlier = catalog.sequences.Find(ObjectId{change.id()});
  if (earlier == nullptr) return Vanished("sequence");
  if (change.revision() != 0 && change.revision() != earlier->revision) {
    return Error(sqlstate::kSerializationFailure, "the sequence moved meanwhile");
  }
  Sequence sequence = *earlier;
  sequence.last_value = change.last_value();
  sequence.is_called = change.is_called();
  ++sequence.revision;
  if (change.revision() == 0) ++sequence.generation;
  catalog.sequences.Set(ObjectId{change.id()}, sequence);
  return Ok();
}

}  // namespace colonnade::catalog

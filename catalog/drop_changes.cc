#include <algorithm>
#include <set>

#include "base/checksum.h"
#include "base/types/type_name.h"
#include "catalog/changes.h"
#include "catalog/history.h"

namespace colonnade::catalog {
namespace {

// What is part of a table, and so goes with it unasked.
std::vector<const Object*> PartsOfTable(const Catalog& catalog, ObjectId id) {
  std::vector<const Object*> parts = catalog.Children(id);
  for (const auto& [sequence_id, sequence] : catalog.sequences) {
    if (sequence.owner_table == id) parts.push_back(&catalog.objects.at(sequence_id));
  }
  for (const auto& [table_id, refers] : catalog.referring_tables) {
    if (catalog.tables.at(table_id)->staged_for == id)
      parts.push_back(&catalog.objects.at(table_id));
  }
  return parts;
}

// What goes when the object goes: its children and the views that read it, and theirs in turn.
Result<std::vector<Object>> WithDependants(const Catalog& catalog, const Object& dropped,
                                           bool cascade) {
  std::vector<Object> doomed = {dropped};
  std::set<ObjectId> seen = {dropped.id};
  for (size_t next = 0; next < doomed.size(); ++next) {
    const ObjectId id = doomed[next].id;
    const bool is_table = doomed[next].kind == ObjectKind::kTable;
    std::vector<const Object*> dependants =
        is_table ? PartsOfTable(catalog, id) : catalog.Children(id);
    const size_t unasked = is_table ? dependants.size() : 0;
    for (const auto& [view_id, view] : catalog.views) {
      if (std::ranges::count(view->reads, id) > 0)
        dependants.push_back(&catalog.objects.at(view_id));
    }
    for (size_t i = 0; i < dependants.size(); ++i) {
      if (!seen.insert(dependants[i]->id).second) continue;
      if (!cascade && i >= unasked) {
        return Error(sqlstate::kDependentObjectsExist,
                     "cannot drop \"{}\" because \"{}\" depends on it", dropped.name,
                     dependants[i]->name)
            .WithHint("use DROP ... CASCADE to drop the dependent objects too");
      }
      doomed.push_back(*dependants[i]);
    }
  }
  return doomed;
}

// Of all that gives a view's text its meaning. Images keep it, so every release must agree on it.
uint32_t ChecksumOfReads(const Catalog& catalog, const View& view) {
  uint32_t checksum = 0;
  const auto add = [&](const std::string& word) { checksum = Crc32c(word + '\0', checksum); };
  for (const ObjectId id : view.reads) {
    const Object& relation = catalog.objects.at(id);
    if (const Object* schema = catalog.objects.Find(relation.parent)) add(schema->name);
    add(relation.name);
    if (const auto* inner = catalog.views.Find(id)) {
      std::ranges::for_each((*inner)->column_names, add);
    } else if (const Table* table = catalog.FindTable(id)) {
      for (const Column& column : table->columns) {
        add(column.name);
        add(std::to_string(OidOf(column.type)));
      }
      // A view may select what its GROUP BY determines through this key.
      if (const Key* key = table->primary_key()) {
        for (const ColumnId column : key->columns) add(std::to_string(Raw(column)));
      }
    }
  }
  return checksum;
}

// `before` still has all that the same DROP takes.
void SetAside(Catalog& catalog, const Catalog& before, const Object& object, ObjectId named) {
  Dropped dropped{.object = object, .at = catalog.version, .named = named};
  if (const auto* view = catalog.views.Find(object.id)) {
    dropped.view = *view;
    dropped.reads_checksum = ChecksumOfReads(before, **view);
  }
  if (const Sequence* sequence = catalog.sequences.Find(object.id)) dropped.sequence = *sequence;
  if (catalog.tables.contains(object.id)) EndDefinition(catalog, object.id, Transition::kDropped);
  catalog.views.Erase(object.id);
  catalog.sequences.Erase(object.id);
  RemoveObject(catalog, object);
  catalog.dropped.Set(object.id, std::move(dropped));
}

void ForgetDefinition(Catalog& catalog, std::shared_ptr<const Table> table) {
  for (const TabletId id : table->tablets()) {
    const Tablet* tablet = catalog.FindTablet(id);
    if (tablet != nullptr && tablet->table == table->id && tablet->last_revision == table->revision)
      catalog.tablets.Erase(id);
  }
  catalog.past.tables.Erase({table->id, table->revision});
}

void ForgetObject(Catalog& catalog, ObjectId id) {
  for (auto past = catalog.past.tables.LowerBound({id, 0});
       past != catalog.past.tables.end() && past->first.first == id;
       past = catalog.past.tables.LowerBound({id, 0})) {
    ForgetDefinition(catalog, past->second.table);
  }
  catalog.dropped.Erase(id);
  catalog.activity.Erase(id);
  catalog.access.objects.Erase(id);
}

// Those that one DROP took, each after its parent.
std::vector<Dropped> DroppedWith(const Catalog& catalog, const Dropped& named) {
  std::vector<Dropped> group;
  for (const auto& [id, dropped] : catalog.dropped) {
    if (dropped.named == named.object.id && dropped.at == named.at) group.push_back(dropped);
  }
  std::ranges::stable_sort(group, {}, [](const Dropped& dropped) { return dropped.object.kind; });
  return group;
}

// Also what had been dropped from it earlier, as that has nowhere to return to.
void Purge(Catalog& catalog, ObjectId id) {
  std::set<ObjectId> purged = {id};
  for (const Dropped& dropped : DroppedWith(catalog, catalog.dropped.at(id))) {
    purged.insert(dropped.object.id);
  }
  for (size_t known = 0; known != purged.size();) {
    known = purged.size();
    for (const auto& [other, dropped] : catalog.dropped) {
      if (purged.contains(dropped.object.parent)) purged.insert(other);
    }
  }
  for (const ObjectId gone : purged) ForgetObject(catalog, gone);
}

// Its text could not follow what happened while it was gone.
bool MeansTheSame(const Catalog& catalog, const Dropped& view) {
  const auto exists = [&](ObjectId id) { return catalog.objects.contains(id); };
  return std::ranges::all_of(view.view->reads, exists) &&
         ChecksumOfReads(catalog, *view.view) == view.reads_checksum;
}

// Without its owner, if that column has gone, has moved, or has another sequence for its identity.
Sequence RevivedSequence(const Catalog& catalog, const Dropped& dropped) {
  Sequence sequence = *dropped.sequence;
  const Table* table = catalog.FindTable(sequence.owner_table);
  const std::optional<size_t> column =
      table == nullptr ? std::nullopt : table->FindColumn(sequence.owner_column);
  const bool went_with_it = dropped.named != dropped.object.id;
  if (!column || table->schema != dropped.object.parent ||
      (table->columns[*column].identity != Identity::kNone && !went_with_it)) {
    sequence.owner_table = {};
    sequence.owner_column = {};
  }
  return sequence;
}

Status Revive(Catalog& catalog, const Dropped& dropped) {
  const Object& object = dropped.object;
  catalog.dropped.Erase(object.id);
  TRY(AddObject(catalog, object));
  if (dropped.view != nullptr) catalog.views.Set(object.id, dropped.view);
  if (dropped.sequence) catalog.sequences.Set(object.id, RevivedSequence(catalog, dropped));
  if (const std::vector<const PastTable*> past = PastOf(catalog, object.id); !past.empty()) {
    Table table = *past.back()->table;
    if (table.staged_for != ObjectId{} && !catalog.tables.contains(table.staged_for)) {
      return Error(sqlstate::kNotInPrerequisiteState,
                   "the table of temporary partition \"{}\" is gone", object.name);
    }
    table.name = object.name;
    ++table.definition_version;
    BeginDefinition(catalog, std::move(table));
  }
  return Ok();
}

// Each after those that it reads. One that cannot come back stays dropped, now on its own.
Status ReviveViews(Catalog& catalog, std::vector<Dropped> views) {
  for (size_t waiting = 0; waiting != views.size();) {
    waiting = views.size();
    for (const Dropped& dropped : std::exchange(views, {})) {
      const Object& object = dropped.object;
      if (MeansTheSame(catalog, dropped) && catalog.objects.contains(object.parent) &&
          !catalog.Find(object.parent, object.name)) {
        TRY(Revive(catalog, dropped));
      } else {
        views.push_back(dropped);
      }
    }
  }
  for (Dropped& left : views) {
    left.named = left.object.id;
    catalog.dropped.Set(left.named, left);
  }
  return Ok();
}

void ForgetPastParts(Catalog& catalog, Version horizon) {
  const auto tablets = catalog.tablets;
  for (const auto& [id, listed] : tablets) {
    if (listed->past_rows == 0) continue;
    Tablet tablet = *listed;
    for (const auto& [place, part] : listed->parts) {
      if (part->content == PartContent::kPast && part->version <= horizon) tablet.Unlist(*part);
    }
    if (tablet.past_rows == listed->past_rows) continue;
    tablet.version = catalog.version;
    PutTablet(catalog, std::move(tablet));
  }
}

void ForgetTimes(Past& past) {
  while (!past.times.empty() && past.times.begin()->second <= past.horizon) {
    past.horizon_micros = past.times.begin()->first;
    past.times.Erase(past.horizon_micros);
    if (past.thinned > 0) --past.thinned;
  }
}

}  // namespace

Status Make(Catalog& catalog, const pb::DropObject& change) {
  const ObjectId id{change.id()};
  if (change.force() && catalog.dropped.contains(id)) {
    Purge(catalog, id);
    return Ok();
  }
  const Object* found = catalog.objects.Find(id);
  if (found == nullptr) return Vanished("object");
  const Object named = *found;
  const bool cascade = change.cascade() || named.kind == ObjectKind::kDatabase;
  const std::vector<Object> doomed = TRY(WithDependants(catalog, named, cascade));
  const Catalog before = catalog;
  for (const Object& object : doomed) SetAside(catalog, before, object, id);
  NoteTime(catalog);

  // A column group misses every later write, so it cannot come back alone.
  if (named.kind == ObjectKind::kColumnGroup) {
    Table table = *catalog.tables.at(named.parent);
    std::erase(table.column_groups, id);
    ++table.revision;
    PutTable(catalog, std::move(table));
  }
  if (change.force() || named.kind == ObjectKind::kColumnGroup) Purge(catalog, id);
  return Ok();
}

Status Make(Catalog& catalog, const pb::Undrop& change) {
  const ObjectId id{change.id()};
  const Dropped* found = catalog.dropped.Find(id);
  if (found == nullptr) return Vanished("object");
  if (found->named != id) {
    const Object* named = catalog.FindEvenDropped(found->named);
    return Error(sqlstate::kNotInPrerequisiteState, "\"{}\" was dropped along with \"{}\"",
                 found->object.name, named == nullptr ? "another object" : named->name)
        .WithHint("undrop that instead");
  }
  std::vector<Dropped> views;
  for (Dropped& dropped : DroppedWith(catalog, *found)) {
    if (dropped.object.id == id && !change.name().empty()) dropped.object.name = change.name();
    if (dropped.view != nullptr) {
      views.push_back(std::move(dropped));
      continue;
    }
    // A new table of the old name will have a sequence of the old name, too.
    Object& object = dropped.object;
    if (dropped.sequence && object.id != id && catalog.Find(object.parent, object.name)) {
      object.name += fmt::format("_{}", Raw(object.id));
    }
    TRY(Revive(catalog, dropped));
  }
  TRY(ReviveViews(catalog, std::move(views)));
  if (catalog.objects.contains(id)) return Ok();
  return Error(sqlstate::kNotInPrerequisiteState,
               "the view's name is taken, or a relation that it reads has gone or changed")
      .WithHint(fmt::format("its query was: {}", catalog.dropped.at(id).view->sql));
}

Status ForgetHistory(Catalog& catalog, Version horizon) {
  if (horizon >= catalog.version) return Error(sqlstate::kInternalError, "a horizon yet to come");
  if (horizon <= catalog.past.horizon) return Ok();
  catalog.past.horizon = horizon;
  const Catalog before = catalog;
  for (const auto& [key, past] : before.past.tables) {
    if (past.until <= horizon) ForgetDefinition(catalog, past.table);
  }
  for (auto [id, activity] : before.activity) {
    if (activity.written.empty()) continue;
    ForgetWrites(activity, horizon);
    catalog.activity.Set(id, std::move(activity));
  }
  for (const auto& [id, dropped] : before.dropped) {
    if (dropped.at <= horizon) ForgetObject(catalog, id);
  }
  ForgetPastParts(catalog, horizon);
  ForgetTimes(catalog.past);
  return Ok();
}

}  // namespace colonnade::catalog

#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/edit.pb.h"

// One function for each kind of Change. Private to catalog/: others call ApplyChange.
namespace colonnade::catalog {

// In definition_changes.cc.
Status Make(Catalog& catalog, const pb::CreateDatabase& change);
Status Make(Catalog& catalog, const pb::CreateSchema& change);
Status Make(Catalog& catalog, const pb::CreateView& change);
Status Make(Catalog& catalog, const pb::RenameObject& change);
Status Make(Catalog& catalog, const pb::SetComment& change);
Status Make(Catalog& catalog, const pb::SetDatabaseTag& change);
Status Make(Catalog& catalog, const pb::LimitDatabase& change);
Status Make(Catalog& catalog, const pb::PutSequence& change);
Status Make(Catalog& catalog, const pb::MoveSequence& change);
Error Vanished(std::string_view what);
Status CheckFreshId(const Catalog& catalog, uint64_t id);
Status AddObject(Catalog& catalog, const Object& object);
void RemoveObject(Catalog& catalog, Object object);

// In table_changes.cc.
Status Make(Catalog& catalog, const pb::CreateTable& change);
Status Make(Catalog& catalog, const pb::AlterTable& change);
Status Make(Catalog& catalog, const pb::AddPartitions& change);
Status Make(Catalog& catalog, const pb::CreateIndex& change);
Status Make(Catalog& catalog, const pb::DropIndex& change);
// Moves a table's definition to the past, and freezes its tablets.
void EndDefinition(Catalog& catalog, ObjectId table, Transition transition);
// Makes a definition the present one, and its tablets live. They must all be in the catalog.
void BeginDefinition(Catalog& catalog, Table table);
void PutTable(Catalog& catalog, Table table);

// In drop_changes.cc.
Status Make(Catalog& catalog, const pb::DropObject& change);
Status Make(Catalog& catalog, const pb::Undrop& change);
Status ForgetHistory(Catalog& catalog, Version horizon);

// In operation_changes.cc.
Status Make(Catalog& catalog, const pb::SetSetting& change);
Status Make(Catalog& catalog, const pb::SetDraining& change);
Status Make(Catalog& catalog, const pb::AddEvent& change);

// In manifest_changes.cc.
Status Make(Catalog& catalog, const pb::AddPart& change);
Status Make(Catalog& catalog, const pb::ReplaceParts& change);
Status Make(Catalog& catalog, const pb::SetReplicas& change);
Status Make(Catalog& catalog, const pb::FinishMove& change);
Status Make(Catalog& catalog, const pb::DiscardParts& change);
Status CheckReplicas(const std::vector<NodeId>& replicas);
void PutTablet(Catalog& catalog, Tablet tablet);

// In guards.cc.
Status Make(Catalog& catalog, const pb::TakeIntent& change);
// Why the commit's guards, or others' intents, hold it back.
std::optional<SqlState> CheckConflicts(const Catalog& catalog, const pb::Commit& commit);
void RememberWrites(Catalog& catalog, const pb::Guard& guard);
void ForgetWrites(Activity& activity, Version through);
Activity ActivityOf(const Catalog& catalog, ObjectId table);

// In history.cc.
void NoteChanged(Catalog& catalog, ObjectId table);
void NoteTime(Catalog& catalog);

// In access_changes.cc.
Status Make(Catalog& catalog, const pb::AccessChange& change);

}  // namespace colonnade::catalog

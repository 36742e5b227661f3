#pragma once

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/edit.pb.h"

// One function for each kind of Change. Private to catalog/: others call ApplyChange.
namespace colonnade::catalog {

// In definition_changes.cc.
Status Make(Catalog& catalog, const pb::CreateDatabase& change);
Status Make(Catalog& catalog, const pb::CreateSchema& change);
Status Make(Catalog& catalog, const pb::CreateTable& change);
Status Make(Catalog& catalog, const pb::CreateView& change);
Status Make(Catalog& catalog, const pb::DropObject& change);
Status Make(Catalog& catalog, const pb::CreateIndex& change);
Status Make(Catalog& catalog, const pb::DropIndex& change);
Status Make(Catalog& catalog, const pb::SetDatabaseTag& change);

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

}  // namespace colonnade::catalog

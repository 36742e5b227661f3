#pragma once

#include <span>
#include <string_view>

#include "base/result.h"
#include "sql/binder/ddl/edits.h"
#include "sql/parser/ast_ddl.h"
#include "sql/plan/plan.h"

// A function for each statement that defines objects. Each also gives the statement its tag.
namespace colonnade::sql {

Status Define(const ast::CreateTable& create, Edits& edits,
              Query::Explain explain = Query::Explain::kNo);
Status Define(const ast::CreatePartition& create, Edits& edits);
Status Define(const ast::CreateColumnGroup& create, Edits& edits);
Status Define(const ast::CreateView& create, Edits& edits);
Status Define(const ast::CreateIndex& create, Edits& edits);
Status Define(const ast::CreateDatabase& create, Edits& edits);
Status Define(const ast::CreateSchema& create, Edits& edits);
Status Define(const ast::CreateSequence& create, Edits& edits);
Status Define(const ast::AlterTable& alter, Edits& edits);
Status Define(const ast::AlterPartition& alter, Edits& edits);
Status Define(const ast::AlterSequence& alter, Edits& edits);
Status Define(const ast::AttachIndex& attach, Edits& edits);
Status Define(const ast::Rename& rename, Edits& edits);
Status Define(const ast::Comment& comment, Edits& edits);
Status Define(const ast::Drop& drop, Edits& edits);
Status Define(const ast::Undrop& undrop, Edits& edits);
Status Define(const ast::Truncate& truncate, Edits& edits);

// The parts of them that others use.
Status CheckNewSchemaName(ast::Name name, const BindContext& context);
Status AddUniqueIndex(const ast::CreateIndex& create, ObjectId table, Edits& edits);
Status DropUniqueIndex(std::string_view name, ObjectId table, bool cascade, Edits& edits);
Status DropPartitions(ObjectId table, std::span<const std::string_view> names, bool force,
                      Edits& edits);
Status TruncatePartitions(ObjectId table, std::span<const std::string_view> names, Edits& edits);

}  // namespace colonnade::sql

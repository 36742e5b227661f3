#pragma once

#include <string_view>

#include "base/result.h"
#include "sql/binder/ddl/edits.h"
#include "sql/parser/ast_ddl.h"

namespace colonnade::sql {

// Gives a serial or identity column of the table a new sequence, and the default that draws from
// it.
Status AddSequenceFor(catalog::Column& column, const catalog::Table& table,
                      const ast::SequenceOptions& options, Edits& edits);
// The same with settings that are known already.
Status AddSequenceFor(catalog::Column& column, const catalog::Table& table,
                      catalog::Sequence sequence, ast::Name name, Edits& edits);

Status ChangeSequence(ObjectId id, const ast::SequenceOptions& options, Edits& edits);

}  // namespace colonnade::sql

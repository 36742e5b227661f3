#pragma once

#include <cstddef>
#include <vector>

#include "base/result.h"
#include "catalog/table.h"
#include "sql/binder/binder.h"
#include "sql/parser/ast.h"
#include "sql/statement.h"

namespace colonnade::sql {

// Makes the query of an INSERT, UPDATE or DELETE, whose rows are laid out as Write describes.
class Binder::Writing {
 public:
  // Completes the statement with the write and its queries.
  static Status Bind(const ast::Write& written, Query::Explain explain, const BindContext& context,
                     Statement& statement);

 private:
  class Insert;

  Writing(Binder& binder, const ast::Write& written, const Relation& target, Write& write)
      : binder_(binder), written_(written), target_(target), table_(*target.table), write_(write) {}

  // write.cc
  Range TargetRange() const;  // Without columns.
  Result<ExprPtr> DefaultOf(size_t column) const;
  // `rows` begins with the table's columns. Each must be one of the plan's.
  Status AddChecks(BoundQuery& rows, const std::vector<bool>& may_be_null) const;
  Status AddReturning(BoundQuery& rows, std::span<const Range> ranges) const;
  void NeedSelectIfRead(const Block& block, const Range& target) const;

  // insert.cc
  Result<BoundQuery> BindInsert() const;

  // update.cc
  Result<BoundQuery> BindUpdateOrDelete() const;
  Result<BoundQuery> BindConflictUpdate() const;
  // Over the rows of `plan`, whose first range is the target's.
  Result<BoundQuery> BindChange(ast::List<ast::SetClause> set, const ast::Expr* where, Plan plan,
                                std::vector<Range> ranges) const;
  Result<NamedValues> BindNewRow(ast::List<ast::SetClause> set, const Scope& scope) const;
  Result<Exprs> BindAssignedValues(const ast::SetClause& clause, const Scope& scope) const;
  Result<ExprPtr> ValueToStore(const ExprPtr& value, size_t column) const;

  Binder& binder_;
  const ast::Write& written_;
  const Relation& target_;
  const catalog::Table& table_;
  Write& write_;
};

}  // namespace colonnade::sql

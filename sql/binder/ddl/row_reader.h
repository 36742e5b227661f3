#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/binder/binder.h"
#include "sql/binder/ddl/edits.h"
#include "sql/table_work.h"

namespace colonnade::sql {

// Builds one pass over a table's rows, in which they take the shape of another definition.
class RowReader {
 public:
  // Of all its partitions, or of the one named.
  RowReader(catalog::Table source, const BindContext& context,
            std::optional<std::string_view> partition = std::nullopt);

  ExprBuilder& build() { return binder_.build(); }
  // Over the columns of the source.
  ExprPtr ValueOf(ColumnId column) const;
  Result<ExprPtr> Bind(const ast::Expr& expr);

  // What a column of the new shape holds, if not the source's column of its id.
  void Set(ColumnId column, ExprPtr value) { values_[column] = std::move(value); }

  // What the rows must satisfy in their new shape.
  void TestNotNull(ColumnId column) { not_null_.insert(column); }
  void TestCheck(std::string name) { checks_.insert(std::move(name)); }
  void TestAll(const catalog::Table& shape);
  void TestPartition(catalog::Partition partition, bool inside, Error violation);
  bool has_tests() const { return !not_null_.empty() || !checks_.empty() || partition_; }

  // Either ends its use.
  Status Verify(const catalog::Table& shape, Edits& edits);
  Status Copy(const catalog::Table& shape, TablePlace target, bool keeps_versions, Edits& edits);

 private:
  struct PartitionTest {
    catalog::Partition partition;
    bool inside = false;
    Error violation;
  };

  Result<op::Check> Tests(const catalog::Table& shape, const Symbols& columns);
  Status Finish(const catalog::Table& shape, RowPass pass, Edits& edits);

  catalog::Table source_;
  Binder binder_;
  Range range_;
  std::map<ColumnId, ExprPtr> values_;
  std::set<ColumnId> not_null_;
  std::set<std::string> checks_;
  std::optional<PartitionTest> partition_;
};

TablePlace PlaceOf(const catalog::Table& table, const catalog::Catalog& catalog);

// Moves the rows of all the partitions, or of the one named, into new tablets of the definition.
Status Rewrite(RowReader& rows, catalog::Table table, Alteration how, Edits& edits,
               std::optional<std::string> partition = std::nullopt);

// Of an expression without columns.
Result<Value> EvaluateNow(const ExprPtr& expr, const BindContext& context);

}  // namespace colonnade::sql

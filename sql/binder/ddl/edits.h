#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "sql/binder/ddl/names.h"
#include "sql/statement.h"
#include "sql/table_work.h"

namespace colonnade::sql {

// How a table gets from one definition to the next. Partitions without tablets get new ones.
struct Alteration {
  catalog::Transition transition = catalog::Transition::kSameRows;
  uint32_t tablet_count = 0;
  ObjectId donor{};
  bool force = false;
};

// Gathers the changes of one statement. Its catalog follows those to existing objects, and each of
// them ends the life of pointers into it. New objects have no ids yet, and only take their names.
class Edits {
 public:
  explicit Edits(const BindContext& context);
  Edits(const Edits&) = delete;

  const BindContext& context() const { return context_; }
  const catalog::Catalog& catalog() const { return catalog_; }
  const catalog::Table& table(ObjectId id) const { return *catalog_.tables.at(id); }
  Statement& statement() { return statement_; }
  TableWork& work() { return work_; }

  // The error, or under IF EXISTS or IF NOT EXISTS only a notice of it.
  Status Skip(const Error& error, bool is_allowed);
  // Absent if it is missing, and may be.
  Result<std::optional<Named>> Find(const ast::Subject& subject, bool any_relation = false);
  void Require(ObjectId object, catalog::Privileges privileges);

  bool IsTaken(ObjectId schema, std::string_view name) const;
  // Takes the name, or if that is empty one that is made of the stem and the suffix.
  Result<std::string> TakeName(ObjectId schema, ast::Name name, std::string stem = {},
                               std::string_view suffix = {});
  void ReleaseName(ObjectId schema, const std::string& name);

  void CreateDatabase(std::string_view name);
  void CreateSchema(ObjectId database, std::string_view name);
  void SetOwnerOfNew(ObjectId parent, std::string_view name, std::string_view owner);
  void CreateTable(catalog::Table table, uint32_t tablet_count, ObjectId column_group_of = {});
  void CreateView(ObjectId schema, std::string_view name, const catalog::View& view);
  // It is made last, so that its owner may be the new table of that name.
  void CreateSequence(ObjectId schema, std::string_view name, const catalog::Sequence& sequence,
                      std::string_view owner_name = {});
  void AddPartition(const catalog::Table& table, const catalog::Partition& partition,
                    uint32_t tablet_count);

  void AlterTable(catalog::Table table, Alteration how = {});
  Status AlterView(ObjectId id, const catalog::View& view);
  Status AlterSequence(ObjectId id, const catalog::Sequence& sequence, bool keep_position);
  Status CreateIndex(ObjectId table, const catalog::Index& index);
  Status DropIndex(ObjectId table, std::string_view name);
  Status Rename(ObjectId id, ObjectId parent, std::string_view name);
  Status SetComment(ObjectId id, std::string_view comment);
  Status Drop(ObjectId id, bool cascade, bool force = false);
  Status Undrop(ObjectId id, std::string_view name);

  Statement Finish() &&;

 private:
  using Change = catalog::pb::Change;
  using Names = std::set<std::pair<ObjectId, std::string>>;

  Status ApplyLast();

  catalog::Catalog catalog_;
  BindContext context_;
  Statement statement_;
  TableWork work_;
  std::vector<std::shared_ptr<Change>> last_changes_;
  Names taken_;
  Names released_;
};

}  // namespace colonnade::sql

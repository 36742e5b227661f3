#include <algorithm>
#include <utility>

#include "base/types/type_name.h"
#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/layout.h"
#include "sql/binder/ddl/row_reader.h"
#include "sql/binder/ddl/sequence_options.h"
#include "sql/binder/ddl/stored_sql.h"
#include "sql/binder/ddl/table_elements.h"
#include "sql/binder/ddl/views.h"
#include "sql/binder/statements.h"
#include "sql/binder/table_rules.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

using Action = ast::TableAction;
using catalog::Column;
using catalog::Identity;
using catalog::Key;
using catalog::Table;

bool Has(const std::vector<ColumnId>& columns, ColumnId id) {
  return std::ranges::count(columns, id) > 0;
}

// As in PostgreSQL, what is dropped goes first, and a column is there before its constraints.
int PassOf(const Action& action) {
  switch (action.kind) {
    case Action::Kind::kDropColumn:
    case Action::Kind::kDropConstraint:
    case Action::Kind::kDropNotNull:
    case Action::Kind::kDropIdentity:
      return 0;
    case Action::Kind::kSetDefault:
      return action.expression.expr == nullptr ? 0 : 3;
    case Action::Kind::kSetType:
      return 1;
    case Action::Kind::kAddColumn:
      return 2;
    default:
      return 3;
  }
}

// Turns the actions of one statement into one new definition, and at most one pass over the rows.
class TableAlterer {
 public:
  TableAlterer(ObjectId id, Edits& edits)
      : edits_(edits),
        before_(edits.catalog()),
        old_(*before_.tables.at(id)),
        table_(old_),
        rows_(old_, edits.context()) {}

  Status Do(const Action& action) {
    switch (action.kind) {
      case Action::Kind::kAddColumn:
        return AddColumn(action);
      case Action::Kind::kAddConstraint:
        return AddCheckedConstraint(action.constraints[0]);
      case Action::Kind::kDropConstraint:
        return DropConstraint(action);
      case Action::Kind::kValidateConstraint:
        rows_.TestCheck(std::string(action.name.text));
        return HasConstraint(table_, action.name.text) ? Ok() : NoSuchConstraint(action.name);
      case Action::Kind::kSetLayout:
        said_.distribution = std::max(said_.distribution, action.layout.distribution);
        if (action.layout.order_by) said_.order_by = action.layout.order_by;
        return ApplyLayout(action.layout, table_, edits_);
      case Action::Kind::kSetReadOnly:
      case Action::Kind::kSetReadWrite:
        table_.read_only = action.kind == Action::Kind::kSetReadOnly;
        return Ok();
      default:
        break;
    }
    if (action.name.empty()) return Ok();
    const Result<size_t> column = GetColumn(table_, action.name);
    if (!column.ok())
      return edits_.Skip(column.error(),
                         action.optional && action.kind == Action::Kind::kDropColumn);
    return AlterColumn(action, table_.columns[*column]);
  }

  Status AddUniqueIndex(const ast::CreateIndex& create) {
    Key key{.columns = TRY(KeyColumns(create.columns, table_)), .kind = Key::Kind::kUniqueIndex};
    new_keys_.push_back(TRY(AddKey(std::move(key), create.name, table_, edits_)));
    return Ok();
  }

  Status DropUniqueIndex(std::string_view name, bool cascade) {
    return DropKeys([&](const Key& key) { return key.name == name; }, cascade, table_, edits_);
  }

  Status Finish() {
    if (table_.columns.empty())
      return Error(sqlstate::kFeatureNotSupported, "a table without columns is not supported");
    if (!new_keys_.empty())
      LayOutByKey(said_, table_, old_.primary_key() == nullptr && table_.primary_key() != nullptr);
    for (const Column& column : table_.columns) {
      const std::optional<size_t> was = old_.FindColumn(column.id);
      const bool is_filled = !was && column.missing_value;
      if (column.not_null && !is_filled && !(was && old_.columns[*was].not_null))
        rows_.TestNotNull(column.id);
    }
    const uint32_t tablets = TRY(AlterColocated(old_, table_, edits_));
    TRY(CheckLayout(table_, edits_.catalog()));
    TRY(CheckNamesNothingTemporary(table_, edits_.catalog()));
    const bool rewrites = converts_ || !new_keys_.empty() || MovesRows(old_, table_, tablets);
    if (rewrites || fences_ || rows_.has_tests() || table_.read_only > old_.read_only)
      ++table_.definition_version;
    if (rewrites || table_.columns.size() != old_.columns.size() ||
        table_.next_column_id != old_.next_column_id) {
      TRY(CheckWritable(table_));
    }
    TRY(rewrites ? RewriteAll(tablets) : AlterInPlace());
    for (const ObjectId sequence : dropped_sequences_) TRY(edits_.Drop(sequence, cascades_));
    if (!dropped_sequences_.empty()) TRY(FollowDrops(before_, cascades_, edits_));
    AlterColumnGroups(old_, table_, edits_);
    return HideColumnChanges(before_, old_.id, edits_);
  }

 private:
  Error NoSuchConstraint(ast::Name name) const {
    return Error(sqlstate::kUndefinedObject, "constraint \"{}\" of table \"{}\" does not exist",
                 name.text, table_.name)
        .At(name.position);
  }

  Error ColumnError(SqlState code, const Column& column, std::string_view problem) const {
    return Error(code, "column \"{}\" of table \"{}\" {}", column.name, table_.name, problem);
  }

  Status AlterColumn(const Action& action, Column& column) {
    const bool is_identity = column.identity != Identity::kNone;
    switch (action.kind) {
      case Action::Kind::kDropColumn:
        return DropColumn(Column(column), action.cascade);
      case Action::Kind::kSetType:
        return SetType(action, column);
      case Action::Kind::kSetDefault:
        if (is_identity)
          return ColumnError(sqlstate::kSyntaxError, column, "is an identity column");
        return SetDefault(column, action.expression, edits_);
      case Action::Kind::kSetNotNull:
        column.not_null = true;
        return Ok();
      case Action::Kind::kDropNotNull:
        if (is_identity)
          return ColumnError(sqlstate::kSyntaxError, column, "is an identity column");
        if (table_.primary_key() != nullptr && Has(table_.primary_key()->columns, column.id))
          return ColumnError(sqlstate::kInvalidTableDefinition, column, "is in the primary key");
        column.not_null = false;
        return Ok();
      case Action::Kind::kAddIdentity:
        if (!column.not_null || !column.default_sql.empty()) {
          return ColumnError(sqlstate::kNotInPrerequisiteState, column,
                             "must be NOT NULL and without a default to become an identity");
        }
        column.identity = action.column.identity;
        return AddSequenceFor(column, table_, *action.column.sequence, edits_);
      case Action::Kind::kAlterIdentity:
      case Action::Kind::kDropIdentity:
        if (is_identity) return AlterIdentity(action, column);
        return edits_.Skip(
            ColumnError(sqlstate::kNotInPrerequisiteState, column, "is not an identity column"),
            action.optional);
      default:
        return Ok();
    }
  }

  Status AlterIdentity(const Action& action, Column& column) {
    const ObjectId sequence = OwnedSequence(edits_.catalog(), table_.id, column.id);
    if (sequence == ObjectId{})
      return ColumnError(sqlstate::kNotInPrerequisiteState, column,
                         "is only now getting its identity");
    if (action.kind == Action::Kind::kAlterIdentity) {
      if (action.column.identity != Identity::kNone) column.identity = action.column.identity;
      return ChangeSequence(sequence, *action.column.sequence, edits_);
    }
    column.identity = Identity::kNone;
    column.default_sql.clear();
    DropSequence(sequence);
    return Ok();
  }

  void DropSequence(ObjectId sequence) {
    if (std::ranges::count(dropped_sequences_, sequence) > 0) return;
    dropped_sequences_.push_back(sequence);
    edits_.ReleaseName(table_.schema, before_.objects.at(sequence).name);
  }

  Status AddColumn(const Action& action) {
    if (table_.FindColumn(action.name.text)) {
      return edits_.Skip(
          Error(sqlstate::kDuplicateColumn, "column \"{}\" of table \"{}\" already exists",
                action.name.text, table_.name),
          action.optional);
    }
    TRY(DefineColumn(action.column, table_, edits_));
    Column& column = table_.columns.back();
    ExprPtr value = TRY(BindDefault(column, edits_.context()));
    if (value->is_volatile) {
      converts_ = true;
    } else {
      value = MakeConstant(TRY(EvaluateNow(value, edits_.context())));
      if (!value->value.is_null()) column.missing_value = value->value.bytes();
    }
    rows_.Set(column.id, value);
    for (const ast::Constraint& constraint : action.constraints)
      TRY(AddCheckedConstraint(constraint));
    return Ok();
  }

  Status AddCheckedConstraint(const ast::Constraint& constraint) {
    std::string name = TRY(AddConstraint(constraint, table_, edits_));
    if (constraint.kind == ast::Constraint::Kind::kCheck) {
      fences_ = true;
      if (!constraint.not_valid) rows_.TestCheck(std::move(name));
    } else if (constraint.kind != ast::Constraint::Kind::kForeignKey &&
               constraint.using_index.empty()) {
      new_keys_.push_back(std::move(name));
    }
    return Ok();
  }

  Status DropConstraint(const Action& action) {
    if (!HasConstraint(table_, action.name.text))
      return edits_.Skip(NoSuchConstraint(action.name), action.optional);
    const auto is_named = [&](const auto& one) { return one.name == action.name.text; };
    if (std::erase_if(table_.checks, is_named) + std::erase_if(table_.foreign_keys, is_named) > 0)
      return Ok();
    return DropKeys(is_named, action.cascade, table_, edits_);
  }

  // The views and column groups that hold the column.
  Result<std::vector<ObjectId>> UsersOf(const Column& column) const {
    std::vector<ObjectId> users = TRY(ViewsUsing(table_.id, column.id, edits_.context()));
    for (const ObjectId group : edits_.table(table_.id).column_groups) {
      if (edits_.table(group).FindColumn(column.id)) users.push_back(group);
    }
    return users;
  }

  Status CheckNotPartitioning(const Column& column) const {
    if (table_.partitioning.method == catalog::PartitionMethod::kNone ||
        table_.partitioning.column != column.id) {
      return Ok();
    }
    return ColumnError(sqlstate::kInvalidTableDefinition, column, "is its partition key");
  }

  Status DropColumn(const Column& column, bool cascade) {
    TRY(CheckNotPartitioning(column));
    for (const ObjectId user : TRY(UsersOf(column))) {
      if (!cascade) return DependencyError(column.name, before_.objects.at(user).name);
      if (edits_.catalog().objects.contains(user)) TRY(edits_.Drop(user, /*cascade=*/true));
    }
    const auto holds = [&](const auto& one) { return Has(one.columns, column.id); };
    std::erase_if(table_.foreign_keys, holds);
    TRY(DropKeys(holds, cascade, table_, edits_));
    std::erase_if(table_.indexes, holds);
    for (size_t i = table_.checks.size(); i > 0; --i) {
      if (TRY(CheckUses(table_.checks[i - 1], column.name)))
        table_.checks.erase(table_.checks.begin() + (i - 1));
    }
    for (const auto& [id, sequence] : edits_.catalog().sequences) {
      if (sequence.owner_table == table_.id && sequence.owner_column == column.id) DropSequence(id);
    }
    cascades_ = cascades_ || cascade;
    table_.sort_key.erase(std::ranges::find(table_.sort_key, column.id), table_.sort_key.end());
    if (Has(table_.distribution_key, column.id)) table_.distribution_key.clear();
    table_.columns.erase(table_.columns.begin() + *table_.FindColumn(column.id));
    return Ok();
  }

  Result<ExprPtr> Converted(const Action& action, const Column& column) {
    const ast::Expr* written = action.expression.expr;
    const ExprPtr value = written == nullptr ? rows_.ValueOf(column.id) : TRY(rows_.Bind(*written));
    Result<ExprPtr> converted = Assign(value, column, rows_.build());
    if (converted.ok() || converted.error().code() != sqlstate::kDatatypeMismatch) return converted;
    return Error(sqlstate::kDatatypeMismatch,
                 "column \"{}\" cannot be cast automatically to type {}", column.name,
                 TypeName(column.type))
        .WithHint(fmt::format("say how, as in USING {}::{}", column.name, TypeName(column.type)));
  }

  Status SetType(const Action& action, Column& column) {
    const Type type = TRY(ColumnType(action.column));
    TRY(CheckStorable(action.name, type));
    if (type == column.type && action.expression.expr == nullptr) return Ok();
    TRY(CheckNotPartitioning(column));
    if (const std::vector<ObjectId> users = TRY(UsersOf(column)); !users.empty()) {
      return Error(sqlstate::kFeatureNotSupported,
                   "cannot alter the type of a column that \"{}\" uses",
                   before_.objects.at(users[0]).name)
          .WithHint("drop that first, and create it again afterwards");
    }
    column.type = type;
    column.missing_value.reset();
    rows_.Set(column.id, TRY(Converted(action, column)));
    converts_ = true;
    if (column.identity != Identity::kNone) {
      TRY(ChangeSequence(OwnedSequence(edits_.catalog(), table_.id, column.id),
                         {.type = action.column.type}, edits_));
    }
    if (!BindDefault(column, edits_.context()).ok()) {
      return Error(sqlstate::kDatatypeMismatch,
                   "default for column \"{}\" cannot be cast automatically to type {}", column.name,
                   TypeName(type));
    }
    return TestConverted(column, action.name);
  }

  Status TestConverted(const Column& column, ast::Name name) {
    if (column.not_null) rows_.TestNotNull(column.id);
    for (const catalog::CheckConstraint& check : table_.checks) {
      if (TRY(CheckUses(check, column.name))) rows_.TestCheck(check.name);
    }
    bool is_compared = Has(table_.distribution_key, column.id) || Has(table_.sort_key, column.id);
    for (const Key& key : table_.keys) {
      if (!Has(key.columns, column.id)) continue;
      is_compared = true;
      converted_keys_.push_back(key.name);
    }
    if (is_compared) TRY(KeyColumns({&name, 1}, table_));
    return Ok();
  }

  Status RewriteAll(uint32_t tablets) {
    if (tablets == 0) {
      for (const catalog::Partition& partition : old_.partitions)
        tablets = std::max<uint32_t>(tablets, partition.tablets.size());
    }
    KeyCheck check{PlaceOf(table_, before_), new_keys_};
    check.keys.insert(check.keys.end(), converted_keys_.begin(), converted_keys_.end());
    if (!check.keys.empty()) edits_.work().key_check = std::move(check);
    const auto transition =
        converts_ ? catalog::Transition::kConverted : catalog::Transition::kSameRows;
    return Rewrite(rows_, table_, {transition, tablets}, edits_);
  }

  Status AlterInPlace() {
    edits_.AlterTable(table_);
    return rows_.Verify(table_, edits_);
  }

  Edits& edits_;
  const catalog::Catalog before_;
  const Table& old_;
  Table table_;
  RowReader rows_;
  ast::Layout said_;
  std::vector<std::string> new_keys_;
  std::vector<std::string> converted_keys_;
  std::vector<ObjectId> dropped_sequences_;
  bool converts_ = false;  // Rows get values that they do not have.
  bool fences_ = false;    // Writes under way may break a new rule.
  bool cascades_ = false;
};

// A dump repeats for each partition what it has said of their table.
Result<bool> HasAlready(const Table& table, const Action& action, Edits& edits) {
  if (action.kind == Action::Kind::kHint) return true;
  if (action.kind == Action::Kind::kSetDefault) {
    const Column& column = table.columns[TRY(GetColumn(table, action.name))];
    Column changed = column;
    TRY(SetDefault(changed, action.expression, edits));
    return changed.default_sql == column.default_sql;
  }
  if (action.kind != Action::Kind::kAddConstraint) return false;
  const ast::Constraint& constraint = action.constraints[0];
  if (constraint.kind != ast::Constraint::Kind::kPrimaryKey &&
      constraint.kind != ast::Constraint::Kind::kUnique) {
    return false;
  }
  return std::ranges::count(table.keys, TRY(KeyColumns(constraint.columns, table)), &Key::columns) >
         0;
}

Error SharedDefinition(const Table& table, const catalog::Catalog& catalog) {
  const Table& parent =
      table.staged_for == ObjectId{} ? table : *catalog.tables.at(table.staged_for);
  return Error(sqlstate::kFeatureNotSupported, "a partition has the definition of its table")
      .WithHint(fmt::format("alter table \"{}\"", parent.name));
}

}  // namespace

Status Define(const ast::AlterTable& alter, Edits& edits) {
  edits.statement().tag = "ALTER TABLE";
  const std::optional<Named> named = TRY(edits.Find(alter.table));
  if (!named) return Ok();
  const Table& table = edits.table(named->object->id);
  if (named->kind == Named::Kind::kPartition || table.staged_for != ObjectId{}) {
    for (const Action& action : alter.actions) {
      if (!TRY(HasAlready(table, action, edits))) return SharedDefinition(table, edits.catalog());
    }
    return Ok();
  }
  std::vector<Action> actions(alter.actions.begin(), alter.actions.end());
  std::ranges::stable_sort(actions, {}, PassOf);
  TableAlterer alterer(table.id, edits);
  for (const Action& action : actions) {
    if (const Status done = alterer.Do(action); !done.ok())
      return done.error().At(action.name.position);
  }
  return alterer.Finish();
}

Status AddUniqueIndex(const ast::CreateIndex& create, ObjectId table, Edits& edits) {
  if (edits.table(table).staged_for != ObjectId{})
    return SharedDefinition(edits.table(table), edits.catalog());
  TableAlterer alterer(table, edits);
  TRY(alterer.AddUniqueIndex(create));
  return alterer.Finish();
}

Status DropUniqueIndex(std::string_view name, ObjectId table, bool cascade, Edits& edits) {
  TableAlterer alterer(table, edits);
  TRY(alterer.DropUniqueIndex(name, cascade));
  return alterer.Finish();
}

}  // namespace colonnade::sql

#include "sql/binder/ddl/sequence_options.h"

#include <limits>
#include <utility>

#include "base/types/type_name.h"
#include "sql/binder/ddl/define.h"
#include "sql/binder/lookup.h"
#include "sql/parser/keywords.h"
#include "sql/parser/sql_text.h"

namespace colonnade::sql {
namespace {

using catalog::Sequence;

int64_t LargestOf(Type type) {
  if (type.is(TypeId::kSmallint)) return std::numeric_limits<int16_t>::max();
  if (type.is(TypeId::kInteger)) return std::numeric_limits<int32_t>::max();
  return std::numeric_limits<int64_t>::max();
}

int64_t SmallestOf(Type type) { return -LargestOf(type) - 1; }

Status CheckSequence(const Sequence& sequence) {
  constexpr SqlState kInvalid = sqlstate::kInvalidParameterValue;
  if (sequence.increment == 0) return Error(kInvalid, "INCREMENT must not be zero");
  if (sequence.cache <= 0) return Error(kInvalid, "CACHE must be greater than zero");
  if (sequence.least < SmallestOf(sequence.type) || sequence.most > LargestOf(sequence.type)) {
    return Error(kInvalid, "MINVALUE or MAXVALUE is out of range for sequence data type {}",
                 TypeName(sequence.type));
  }
  if (sequence.least >= sequence.most) {
    return Error(kInvalid, "MINVALUE ({}) must be less than MAXVALUE ({})", sequence.least,
                 sequence.most);
  }
  for (const auto& [what, value] :
       {std::pair("START", sequence.start), {"RESTART", sequence.last_value}}) {
    if (value >= sequence.least && value <= sequence.most) continue;
    return Error(kInvalid, "{} value ({}) must be from MINVALUE ({}) to MAXVALUE ({})", what, value,
                 sequence.least, sequence.most);
  }
  return Ok();
}

// By PostgreSQL's rules for what follows from what. `type` stands unless the options name one.
Result<Sequence> WithOptions(Sequence sequence, bool is_new, Type type,
                             const ast::SequenceOptions& options) {
  if (options.type != nullptr) type = TRY(GetType(*options.type));
  if (!IsInteger(type)) {
    return Error(sqlstate::kInvalidParameterValue,
                 "the type of a sequence or identity must be smallint, integer, or bigint");
  }
  if (sequence.most == LargestOf(sequence.type)) sequence.most = LargestOf(type);
  if (sequence.least == SmallestOf(sequence.type)) sequence.least = SmallestOf(type);
  sequence.type = type;
  sequence.increment = options.increment.value_or(sequence.increment);
  sequence.cycle = options.cycle.value_or(sequence.cycle);
  sequence.cache = options.cache.value_or(sequence.cache);

  const bool rises = sequence.increment > 0;
  if (is_new || options.most)
    sequence.most = options.most.value_or(std::nullopt).value_or(rises ? LargestOf(type) : -1);
  if (is_new || options.least)
    sequence.least = options.least.value_or(std::nullopt).value_or(rises ? 1 : SmallestOf(type));
  if (is_new) sequence.start = rises ? sequence.least : sequence.most;
  sequence.start = options.start.value_or(sequence.start);
  if (is_new || options.restart) {
    sequence.last_value = options.restart.value_or(std::nullopt).value_or(sequence.start);
    sequence.is_called = false;
  }
  TRY(CheckSequence(sequence));
  return sequence;
}

Status SetOwner(Sequence& sequence, ObjectId schema, const ast::ColumnName& owner, Edits& edits) {
  if (const catalog::Table* present = edits.catalog().FindTable(sequence.owner_table)) {
    const std::optional<size_t> column = present->FindColumn(sequence.owner_column);
    if (column && present->columns[*column].identity != catalog::Identity::kNone)
      return Error(sqlstate::kFeatureNotSupported, "cannot change ownership of identity sequence");
  }
  sequence.owner_table = {};
  sequence.owner_column = {};
  if (owner.column.empty()) return Ok();
  const catalog::Table& table = *TRY(GetTable(owner.table, edits.context()));
  if (table.schema != schema) {
    return Error(sqlstate::kNotInPrerequisiteState,
                 "sequence must be in same schema as table it is linked to");
  }
  sequence.owner_table = table.id;
  sequence.owner_column = table.columns[TRY(GetColumn(table, owner.column))].id;
  edits.Require(table.id, catalog::privilege::kOwn);
  return Ok();
}

Status RefuseSequenceName(const ast::SequenceOptions& options) {
  if (!options.name) return Ok();
  return Error(sqlstate::kSyntaxError, "invalid sequence option SEQUENCE NAME")
      .At(options.name->position);
}

}  // namespace

Status AddSequenceFor(catalog::Column& column, const catalog::Table& table,
                      const ast::SequenceOptions& options, Edits& edits) {
  if (options.type != nullptr || options.owner)
    return Error(sqlstate::kSyntaxError, "conflicting or redundant options");
  const ast::QualifiedName name = options.name.value_or(ast::QualifiedName());
  if (!name.schema.empty() && name.schema != edits.catalog().objects.at(table.schema).name) {
    return Error(sqlstate::kNotInPrerequisiteState,
                 "sequence must be in same schema as table it is linked to");
  }
  return AddSequenceFor(column, table, TRY(WithOptions({}, /*is_new=*/true, column.type, options)),
                        {name.name, name.position}, edits);
}

Status AddSequenceFor(catalog::Column& column, const catalog::Table& table, Sequence sequence,
                      ast::Name name, Edits& edits) {
  const std::string taken =
      TRY(edits.TakeName(table.schema, name, table.name + "_" + column.name, "seq"));
  sequence.owner_table = {};
  sequence.owner_column = column.id;
  edits.CreateSequence(table.schema, taken, sequence, table.name);
  const std::string& schema = edits.catalog().objects.at(table.schema).name;
  column.default_sql =
      fmt::format("nextval({})", QuoteLiteral(QuoteName(schema) + "." + QuoteName(taken)));
  column.not_null = true;
  return Ok();
}

Status ChangeSequence(ObjectId id, const ast::SequenceOptions& options, Edits& edits) {
  TRY(RefuseSequenceName(options));
  const Sequence& present = edits.catalog().sequences.at(id);
  Sequence sequence = TRY(WithOptions(present, /*is_new=*/false, present.type, options));
  if (options.owner)
    TRY(SetOwner(sequence, edits.catalog().objects.at(id).parent, *options.owner, edits));
  return edits.AlterSequence(id, sequence, /*keep_position=*/!options.restart);
}

Status Define(const ast::CreateSequence& create, Edits& edits) {
  edits.statement().tag = "CREATE SEQUENCE";
  const ObjectId schema = TRY(SchemaForNew(create.name, edits.context()))->id;
  const Result<std::string> name = edits.TakeName(schema, {create.name.name, create.name.position});
  if (!name.ok()) return edits.Skip(name.error(), create.if_not_exists);
  TRY(RefuseSequenceName(create.options));
  Sequence sequence = TRY(WithOptions({}, /*is_new=*/true, TypeId::kBigint, create.options));
  if (create.options.owner) TRY(SetOwner(sequence, schema, *create.options.owner, edits));
  edits.CreateSequence(schema, *name, sequence);
  return Ok();
}

Status Define(const ast::AlterSequence& alter, Edits& edits) {
  edits.statement().tag = "ALTER SEQUENCE";
  const std::optional<Named> named = TRY(edits.Find(alter.sequence));
  return named ? ChangeSequence(named->object->id, alter.options, edits) : Ok();
}

}  // namespace colonnade::sql

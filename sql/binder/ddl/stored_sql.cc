#include "sql/binder/ddl/stored_sql.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "base/types/text_output.h"
#include "sql/binder/ddl/views.h"
#include "sql/parser/keywords.h"
#include "sql/parser/parse.h"
#include "sql/parser/sql_text.h"
#include "sql/sequences.h"
#include "sql/temporary.h"

namespace colonnade::sql {
namespace {

using catalog::Catalog;
using catalog::Object;

bool IsSequenceCall(const SqlText& text, size_t at) {
  const std::string_view name = text[at].text;
  return text.IsName(at) && text[at + 1].is("(") &&
         (name == "nextval" || name == "currval" || name == "setval");
}

struct NameArgument {
  std::string_view name;
  size_t last = 0;  // Its last token.
};

// The argument that begins at `first`, if it is a string, however bracketed and cast to regclass.
std::optional<NameArgument> FindNameArgument(const SqlText& text, size_t first) {
  constexpr std::string_view kAround[] = {"(",  ")",          "::", "cast",
                                          "as", "pg_catalog", ".",  "regclass"};
  std::optional<std::string_view> name;
  int depth = 0;
  for (size_t at = first;; ++at) {
    const Token& token = text[at];
    if (depth == 0 && (token.is(")") || token.is(",")))
      return name ? std::optional(NameArgument{*name, at - 1}) : std::nullopt;
    if (token.is("(")) ++depth;
    if (token.is(")")) --depth;
    if (token.is(Token::Kind::kString) && !name) {
      name = token.text;
    } else if (std::ranges::none_of(kAround, [&](auto word) { return token.is(word); })) {
      return std::nullopt;
    }
  }
}

// The first sequence of the text that has been dropped, or null.
const Object* DroppedSequence(std::string_view sql, const Catalog& before, const Edits& edits) {
  std::vector<ObjectId> named;
  const BindContext& context = edits.context();
  if (sql.empty() ||
      !QualifySequences(sql, {before, context.session, context.system_tables}, &named).ok())
    return nullptr;
  const auto dropped = std::ranges::find_if(
      named, [&](ObjectId id) { return !edits.catalog().objects.contains(id); });
  return dropped == named.end() ? nullptr : &before.objects.at(*dropped);
}

// The tables of the session's database that may name another object. Later changes leave the list
// as it is.
std::vector<std::shared_ptr<const catalog::Table>> TablesInReach(const Edits& edits) {
  const Catalog& catalog = edits.catalog();
  const Object* database = catalog.Find(catalog::kRoot, edits.context().session.database);
  std::vector<std::shared_ptr<const catalog::Table>> tables;
  if (database == nullptr) return tables;
  for (const auto& [id, refers] : catalog.referring_tables) {
    const Object& above = catalog.objects.at(catalog.objects.at(id).parent);
    if (above.parent == database->id) tables.push_back(catalog.tables.at(id));
  }
  return tables;
}

void ForEachColumn(const ast::Expr* expr, const std::function<void(const ast::Expr&)>& visit) {
  if (expr == nullptr) return;
  if (expr->is(ast::Expr::Kind::kColumn)) visit(*expr);
  for (const ast::Expr* argument : expr->args) ForEachColumn(argument, visit);
}

// One string may be read as several types, and its new form must give the same value for each.
std::optional<std::string> SettledForm(const std::vector<Value>& values, const TimeZone& zone,
                                       const Session& session) {
  const auto serves_all = [&](const std::string& form) {
    return std::ranges::all_of(values, [&](const Value& value) {
      const Result<Value> again = CastValue(Value::OfBytes(TypeId::kUnknown, form), value.type(),
                                            CastContext::kExplicit, session);
      return again.ok() && ToText(*again) == ToText(value);
    });
  };
  for (const TypeId type :
       {TypeId::kTimestampTz, TypeId::kTimestamp, TypeId::kDate, TypeId::kTime}) {
    const auto value =
        std::ranges::find(values, type, [](const Value& one) { return one.type().id; });
    if (value == values.end()) continue;
    for (const std::string& form : {ToText(*value, zone), ToText(*value)}) {
      if (serves_all(form)) return form;
    }
    break;
  }
  return std::nullopt;
}

}  // namespace

Result<std::string> RespellSequences(
    std::string_view sql, const std::function<Result<std::string>(std::string_view)>& rename) {
  SqlText text(sql);
  for (size_t i = 0; i < text.size(); ++i) {
    if (!IsSequenceCall(text, i)) continue;
    if (const std::optional<NameArgument> argument = FindNameArgument(text, i + 2))
      text.Replace(i + 2, argument->last, QuoteLiteral(TRY(rename(argument->name))));
  }
  return text.Edited();
}

Result<std::string> QualifySequences(std::string_view sql, const BindContext& context,
                                     std::vector<ObjectId>* named) {
  return RespellSequences(sql, [&](std::string_view name) -> Result<std::string> {
    const Object& sequence = *TRY(ResolveSequence(name, context.catalog, context.session));
    if (named != nullptr && std::ranges::count(*named, sequence.id) == 0)
      named->push_back(sequence.id);
    return QualifiedNameOf(sequence, context.catalog);
  });
}

Result<std::string> SettleTimes(std::string_view sql, const LiteralReadings& readings,
                                const Session& session) {
  const TimeZone zone = TRY(TimeZone::FindSetting(session.time_zone));
  SqlText text(sql);
  for (auto first = readings.begin(); first != readings.end();) {
    const uint32_t position = first->first;
    std::vector<Value> values;
    for (; first != readings.end() && first->first == position; ++first)
      values.push_back(first->second);
    const size_t at = text.IndexOf(position);
    if (text[at].position() != position || !text[at].is(Token::Kind::kString)) continue;
    if (const auto form = SettledForm(values, zone, session))
      text.Replace(at, at, QuoteLiteral(*form));
  }
  return text.Edited();
}

Result<std::string> FollowSequences(std::string_view sql, const Catalog& before,
                                    const Edits& edits) {
  if (sql.empty()) return std::string();
  return RespellSequences(sql, [&](std::string_view name) -> Result<std::string> {
    const Result<const Object*> was = ResolveSequence(name, before, edits.context().session);
    const Object* now = was.ok() ? edits.catalog().objects.Find((*was)->id) : nullptr;
    return now == nullptr ? std::string(name) : QualifiedNameOf(*now, edits.catalog());
  });
}

Result<std::string> RespellCheck(std::string_view sql, std::string_view column,
                                 std::string_view new_name) {
  SqlText text(sql);
  const std::shared_ptr<const ast::Expr> condition = TRY(ParseExpression(sql));
  ForEachColumn(condition.get(), [&](const ast::Expr& use) {
    const size_t first = text.IndexOf(use.position);
    if (use.text == column || use.relation != nullptr)
      text.Replace(first, text.EndOfName(first),
                   QuoteName(use.text == column ? new_name : use.text));
  });
  return text.Edited();
}

Result<bool> CheckUses(const catalog::CheckConstraint& check, std::string_view column) {
  bool uses = false;
  const std::shared_ptr<const ast::Expr> condition = TRY(ParseExpression(check.sql));
  ForEachColumn(condition.get(), [&](const ast::Expr& use) { uses = uses || use.text == column; });
  return uses;
}

Status CheckNamesNothingTemporary(const catalog::Table& table, const Catalog& catalog) {
  if (IsTemporarySchema(table.schema, catalog)) return Ok();
  const auto refuse = [](std::string_view name) {
    return Error(sqlstate::kInvalidTableDefinition,
                 "a permanent table cannot depend on the temporary relation \"{}\"", name);
  };
  for (const catalog::ForeignKey& key : table.foreign_keys) {
    const Object* target = catalog.objects.Find(key.referenced);
    if (target != nullptr && IsTemporarySchema(target->parent, catalog))
      return refuse(target->name);
  }
  const auto check = [&](std::string_view written) -> Result<std::string> {
    const auto name = TRY(ParseLooseName(written));
    if (name->schema.starts_with(kTemporarySchema)) return refuse(name->name);
    return std::string(written);
  };
  for (const catalog::Column& column : table.columns) {
    if (!column.default_sql.empty()) TRY(RespellSequences(column.default_sql, check));
  }
  for (const catalog::CheckConstraint& rule : table.checks) TRY(RespellSequences(rule.sql, check));
  return Ok();
}

Status FollowRenames(const Catalog& before, Edits& edits) {
  for (const auto& table : TablesInReach(edits)) {
    std::optional<catalog::Table> mended;
    for (size_t i = 0; i < table->columns.size(); ++i) {
      std::string sql = TRY(FollowSequences(table->columns[i].default_sql, before, edits));
      if (sql == table->columns[i].default_sql) continue;
      if (!mended) mended = *table;
      mended->columns[i].default_sql = std::move(sql);
    }
    if (mended) edits.AlterTable(*std::move(mended));
  }
  return FollowRenamesInViews(before, edits);
}

Status FollowDrops(const Catalog& before, bool cascade, Edits& edits) {
  for (const auto& table : TablesInReach(edits)) {
    std::optional<catalog::Table> mended;
    for (const catalog::ForeignKey& key : table->foreign_keys) {
      const Object* referenced = before.objects.Find(key.referenced);
      if (referenced == nullptr || edits.catalog().objects.contains(key.referenced)) continue;
      if (!cascade) return DependencyError(referenced->name, key.name);
      if (!mended) mended = *table;
      std::erase_if(mended->foreign_keys, [&](const auto& one) { return one.name == key.name; });
    }
    for (size_t i = 0; i < table->columns.size(); ++i) {
      const catalog::Column& column = table->columns[i];
      const Object* sequence = DroppedSequence(column.default_sql, before, edits);
      if (sequence == nullptr) continue;
      if (!cascade || column.identity != catalog::Identity::kNone)
        return DependencyError(sequence->name, table->name + "." + column.name);
      if (!mended) mended = *table;
      mended->columns[i].default_sql.clear();
    }
    if (mended) edits.AlterTable(*std::move(mended));
  }
  return Ok();
}

Error DependencyError(std::string_view dropped, std::string_view dependant) {
  return Error(sqlstate::kDependentObjectsExist, "cannot drop \"{}\" because \"{}\" depends on it",
               dropped, dependant)
      .WithHint("use CASCADE to drop the dependent objects too");
}

}  // namespace colonnade::sql

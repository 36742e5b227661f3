#include "sql/binder/ddl/views.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/types/type_name.h"
#include "sql/binder/binder.h"
#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/stored_sql.h"
#include "sql/binder/statements.h"
#include "sql/parser/keywords.h"
#include "sql/parser/parse.h"
#include "sql/parser/sql_text.h"
#include "sql/plan/walk.h"
#include "sql/temporary.h"

namespace colonnade::sql {
namespace {

using catalog::Catalog;
using catalog::Object;

// A column as a view knows it, and as it is called now: nothing, if it is gone.
struct SeenColumn {
  ColumnId id{};  // Zero for a view's.
  std::string seen;
  std::string now;
};

// A temporary view of any session may read a changed table, and also that session's own relations.
Session SessionFor(ObjectId view, const Catalog& catalog, Session session) {
  const Object& schema = catalog.objects.at(catalog.objects.at(view).parent);
  if (IsTemporarySchema(schema.id, catalog)) session.temp_schema = schema.name;
  return session;
}

// A view's query, bound, with the places where its text names relations.
class ViewText {
 public:
  struct Mention {
    const Object* relation = nullptr;
    size_t first = 0;  // The tokens of its name.
    size_t last = 0;
  };

  ViewText(std::string_view sql, const BindContext& context)
      : ViewText(sql, context.catalog, context.session, context) {}
  ViewText(ObjectId view, const Catalog& catalog, const BindContext& context)
      : ViewText(catalog.views.at(view)->sql, catalog, SessionFor(view, catalog, context.session),
                 context) {}

  Status Bind() {
    query_ = TRY(ParseQuery(sql_));
    binder_.ForbidParameters();
    binder_.build().NoteReadingsIn(&readings);
    bound = TRY(binder_.BindRelation(*query_, nullptr));
    for (const auto& [name, relation] : binder_.references()) {
      const size_t first = text.IndexOf(name->position);
      (relation.object != nullptr ? mentions : system_mentions)
          .push_back({relation.object, first, text.EndOfName(first)});
    }
    return Ok();
  }

  bool HasAlias(const Mention& mention) const {
    return text[mention.last + 1].is("as") || text.IsName(mention.last + 1);
  }
  bool RenamesColumns(const Mention& mention) const {
    const size_t alias = mention.last + (text[mention.last + 1].is("as") ? 2 : 1);
    return HasAlias(mention) && text[alias + 1].is("(");
  }
  bool IsNatural() const { return text.CountName("natural") > 0; }

  // Whether it may take columns without naming them.
  bool HasWildcard() const {
    for (size_t i = 0; i < text.size(); ++i) {
      const bool ends_item = text[i + 1].is("from") || text[i + 1].is(",") || text[i - 1].is(".");
      if ((text[i].is("*") && ends_item) || text[i].is("table")) return true;
    }
    return IsNatural();
  }

  std::set<ColumnId> ColumnsUsed(ObjectId table) const {
    SymbolSet used;
    for (const NamedValue& column : bound.columns) CollectSymbols(*column.value, used);
    std::vector<const op::Scan*> scans;
    Collect(bound.plan, used, scans);
    std::set<ColumnId> columns;
    for (const op::Scan* scan : scans) {
      for (size_t i = 0; scan->table == table && i < scan->symbols.size(); ++i) {
        if (used.contains(scan->symbols[i])) columns.insert(scan->columns[i]);
      }
    }
    return columns;
  }

  void Rename(const Mention& mention, const std::string& qualified_name, std::string_view name) {
    const std::string& old_name = mention.relation->name;
    const bool needs_alias = name != old_name && !HasAlias(mention) &&
                             !text[mention.first - 1].is("table") &&
                             text.CountName(old_name) + text.CountName(name) > 1;
    text.Replace(mention.first, mention.last,
                 qualified_name + (needs_alias ? " AS " + QuoteName(old_name) : ""));
  }

  // If all that the query or subquery does is to select a list of the relation's columns, no other
  // change matters to it than their names.
  bool MendList(const Mention& mention, const std::vector<SeenColumn>& columns) {
    const Token& after = text[mention.last + (text[mention.last + 1].is("as") ? 3 : 1)];
    if (!text[mention.first - 1].is("from") || !(after.is(")") || after.is(Token::Kind::kEnd)))
      return false;
    std::vector<std::string> items;
    bool is_changed = false;
    size_t at = mention.first - 1;
    do {
      const size_t name = at - (text[at - 2].is("as") ? 3 : 1);
      const auto column = std::ranges::find(columns, text[name].text, &SeenColumn::seen);
      if (!text.IsName(name) || column == columns.end()) return false;
      is_changed = is_changed || column->now != column->seen;
      if (!column->now.empty())
        items.insert(items.begin(),
                     Item({.seen = std::string(text[at - 1].text), .now = column->now}));
      at = name - 1;
    } while (text[at].is(","));
    if (!text[at].is("select")) return false;
    if (is_changed)
      text.Replace(at + 1, mention.first - 2, fmt::format("{}", fmt::join(items, ", ")));
    return true;
  }

  // Puts a subquery with such a list in the relation's place.
  void Wrap(const Mention& mention, const std::vector<SeenColumn>& columns) {
    const bool needs_all = HasWildcard() || RenamesColumns(mention);
    const std::set<ColumnId> used = ColumnsUsed(mention.relation->id);
    std::vector<std::string> items;
    for (const SeenColumn& column : columns) {
      const bool is_needed = needs_all || column.id == ColumnId{} || used.contains(column.id) ||
                             text.CountName(column.seen) > 0;
      if (is_needed && !column.now.empty()) items.push_back(Item(column));
    }
    WrapIn(mention, items);
  }

  void WrapIn(const Mention& mention, const std::vector<std::string>& items) {
    const std::string select = fmt::format("SELECT {} FROM {}", fmt::join(items, ", "),
                                           text.Source(mention.first, mention.last));
    if (text[mention.first - 1].is("table"))
      return text.Replace(mention.first - 1, mention.last, select);
    const std::string alias = HasAlias(mention) ? "" : " AS " + QuoteName(text[mention.last].text);
    text.Replace(mention.first, mention.last, fmt::format("({}){}", select, alias));
  }

  SqlText text;
  BoundQuery bound;
  std::vector<Mention> mentions;
  std::vector<Mention> system_mentions;  // Which have no `relation`.
  LiteralReadings readings;

 private:
  ViewText(std::string_view sql, const Catalog& catalog, Session session,
           const BindContext& context)
      : text(sql),
        sql_(sql),
        session_(std::move(session)),
        context_{catalog, session_, context.system_tables},
        binder_(context_) {}

  static std::string Item(const SeenColumn& column) {
    return QuoteName(column.now) +
           (column.now == column.seen ? "" : " AS " + QuoteName(column.seen));
  }

  static void Collect(const Plan& plan, SymbolSet& used, std::vector<const op::Scan*>& scans) {
    if (const auto* scan = plan.as<op::Scan>()) scans.push_back(scan);
    ForEachExpr(plan.operation, [&](const ExprPtr& expr) { CollectSymbols(*expr, used); });
    ForEachInputSymbol(plan.operation, [&](const Symbol& symbol) { used.insert(symbol); });
    for (const Plan& input : plan.inputs) Collect(input, used, scans);
  }

  std::string_view sql_;
  const Session session_;
  const BindContext context_;
  Binder binder_;
  std::shared_ptr<const ast::Query> query_;
};

std::vector<SeenColumn> SeenColumns(ObjectId relation, const Catalog& before, const Catalog& now) {
  std::vector<SeenColumn> columns;
  if (const catalog::Table* table = before.FindTable(relation)) {
    const catalog::Table& changed = *now.tables.at(relation);
    for (const catalog::Column& column : table->columns) {
      const std::optional<size_t> kept = changed.FindColumn(column.id);
      columns.push_back({column.id, column.name, kept ? changed.columns[*kept].name : ""});
    }
    return columns;
  }
  const std::vector<std::string>& names = before.views.at(relation)->column_names;
  for (size_t i = 0; i < names.size(); ++i)
    columns.push_back({.seen = names[i], .now = now.views.at(relation)->column_names[i]});
  return columns;
}

std::vector<std::string> ColumnNames(ObjectId relation, const Catalog& catalog) {
  const catalog::Table* table = catalog.FindTable(relation);
  if (table == nullptr) return catalog.views.at(relation)->column_names;
  std::vector<std::string> names;
  for (const catalog::Column& column : table->columns) names.push_back(column.name);
  return names;
}

std::vector<ObjectId> ViewsReading(ObjectId relation, const Catalog& catalog) {
  std::vector<ObjectId> readers;
  for (const auto& [id, view] : catalog.views) {
    if (std::ranges::count(view->reads, relation) > 0) readers.push_back(id);
  }
  return readers;
}

// The safety net under the rewriting.
Status CheckUnchanged(const std::vector<ObjectId>& views, const Catalog& before, Edits& edits) {
  for (const ObjectId id : views) {
    const Session session = SessionFor(id, before, edits.context().session);
    const BindContext earlier{before, session, edits.context().system_tables};
    const BindContext context{edits.catalog(), session, edits.context().system_tables};
    const NamedValues was = TRY(Binder(earlier).BindView(*before.views.at(id))).columns;
    const Result<BoundQuery> now = Binder(context).BindView(*edits.catalog().views.at(id));
    const auto type = [](const NamedValue& column) { return WithoutModifiers(column.value->type); };
    if (now.ok() && std::ranges::equal(was, now->columns, {}, type, type)) continue;
    return Error(sqlstate::kDependentObjectsExist, "view \"{}\" cannot follow this change",
                 before.objects.at(id).name)
        .WithHint("drop the view first, and create it again afterwards");
  }
  return Ok();
}

Status PutText(ObjectId id, std::string sql, Edits& edits) {
  catalog::View view = *edits.catalog().views.at(id);
  if (std::exchange(view.sql, sql) == sql) return Ok();
  return edits.AlterView(id, view);
}

// The view's text with each table's schema written out and no database named, so that it means the
// same in any session, and in a database that is renamed.
std::string QualifyTables(const ast::CreateView& create,
                          const std::vector<Binder::Reference>& references) {
  SqlText text(create.sql);
  for (const auto& [name, relation] : references) {
    const size_t at = text.IndexOf(name->position - create.sql_position + 1);
    const size_t last = text.EndOfName(at);
    if (name->schema.empty() || !name->database.empty())
      text.Replace(at, last,
                   fmt::format("{}.{}", QuoteName(relation.schema), text.Source(last, last)));
  }
  constexpr size_t kTokensOfFullColumnName = 7;  // database.schema.table.column
  for (size_t at = 0; at < text.size(); at = text.EndOfName(at) + 1) {
    if (text.IsName(at) && text.EndOfName(at) - at + 1 == kTokensOfFullColumnName)
      text.Replace(at, at + 2, std::string(text.Source(at + 2, at + 2)));
  }
  return text.Edited();
}

Result<std::string> SettleTimesOfView(std::string_view sql, const BindContext& context) {
  ViewText view(sql, context);
  TRY(view.Bind());
  return SettleTimes(sql, view.readings, context.session);
}

// A later release may give a system table more columns, which a wildcard must not take.
Result<std::string> ListSystemColumns(std::string sql, const BindContext& context) {
  ViewText view(sql, context);
  if (!view.HasWildcard()) return sql;
  TRY(view.Bind());
  if (view.system_mentions.empty()) return sql;
  for (const ViewText::Mention& mention : view.system_mentions) {
    const std::string all = fmt::format("TABLE {}", view.text.Source(mention.first, mention.last));
    ViewText table(all, context);
    TRY(table.Bind());
    std::vector<std::string> names;
    for (const NamedValue& column : table.bound.columns) names.push_back(QuoteName(column.name));
    view.WrapIn(mention, names);
  }
  std::string listed = view.text.Edited();
  // A subquery has no tableoid, and cannot be sampled.
  const bool can_be_listed = ViewText(listed, context).Bind().ok();
  return can_be_listed ? listed : sql;
}

bool ReadsIndirectly(const catalog::View& view, ObjectId relation, const Catalog& catalog) {
  std::vector<ObjectId> waiting = view.reads;
  std::set<ObjectId> seen;
  while (!waiting.empty()) {
    const ObjectId id = waiting.back();
    waiting.pop_back();
    const auto* inner = catalog.views.Find(id);
    if (seen.insert(id).second && inner != nullptr)
      waiting.insert(waiting.end(), (*inner)->reads.begin(), (*inner)->reads.end());
  }
  return seen.contains(relation);
}

// A view goes when what it reads does, so one of a temporary relation is temporary itself.
Result<ObjectId> SchemaOfView(const catalog::View& view, const ast::QualifiedName& name,
                              const Object& asked, Edits& edits) {
  const Catalog& catalog = edits.catalog();
  for (const ObjectId read : view.reads) {
    const ObjectId schema = catalog.objects.at(read).parent;
    if (schema == asked.id || !IsTemporarySchema(schema, catalog)) continue;
    if (!name.schema.empty() && name.schema != kTemporarySchema) {
      return Error(sqlstate::kInvalidTableDefinition,
                   "cannot create temporary relation in non-temporary schema")
          .At(name.position);
    }
    edits.statement().notices.push_back(
        fmt::format("view \"{}\" will be a temporary view", name.name));
    return schema;
  }
  return asked.id;
}

// What reads the old view must go on working.
Status ReplaceView(const Object& old, catalog::View view, const NamedValues& columns,
                   Edits& edits) {
  const Catalog before = edits.catalog();
  const ObjectId id = old.id;
  if (old.kind != catalog::ObjectKind::kView)
    return Error(sqlstate::kWrongObjectType, "\"{}\" is not a view", old.name);
  if (ReadsIndirectly(view, id, before))
    return Error(sqlstate::kInvalidObjectDefinition, "view \"{}\" would read itself", old.name);
  const NamedValues was = TRY(Binder(edits.context()).BindView(*before.views.at(id))).columns;
  for (size_t i = 0; i < was.size(); ++i) {
    if (i < columns.size() && columns[i].name == was[i].name &&
        WithoutModifiers(columns[i].value->type) == WithoutModifiers(was[i].value->type)) {
      continue;
    }
    return Error(sqlstate::kInvalidTableDefinition,
                 "cannot drop, rename or change the type of view column \"{}\"", was[i].name);
  }
  view.column_comments = before.views.at(id)->column_comments;
  TRY(edits.AlterView(id, view));
  return HideColumnChanges(before, id, edits);
}

}  // namespace

Status FollowRenamesInViews(const Catalog& before, Edits& edits) {
  const Catalog after = edits.catalog();
  const auto is_renamed = [&](ObjectId id) {
    return QualifiedNameOf(before.objects.at(id), before) !=
           QualifiedNameOf(after.objects.at(id), after);
  };
  std::vector<ObjectId> mended;
  for (const auto& [id, view] : before.views) {
    if (std::ranges::none_of(view->reads, is_renamed)) continue;
    ViewText reader(id, before, edits.context());
    TRY(reader.Bind());
    for (const ViewText::Mention& mention : reader.mentions) {
      const Object& now = after.objects.at(mention.relation->id);
      if (is_renamed(now.id)) reader.Rename(mention, QualifiedNameOf(now, after), now.name);
    }
    TRY(PutText(id, TRY(FollowSequences(reader.text.Edited(), before, edits)), edits));
    mended.push_back(id);
  }
  return CheckUnchanged(mended, before, edits);
}

Status HideColumnChanges(const Catalog& before, ObjectId relation, Edits& edits) {
  const std::vector<ObjectId> readers = ViewsReading(relation, edits.catalog());
  if (readers.empty()) return Ok();
  const std::vector<SeenColumn> columns = SeenColumns(relation, before, edits.catalog());
  std::vector<std::string> unsettled = ColumnNames(relation, edits.catalog());
  size_t added = unsettled.size();
  for (const SeenColumn& column : columns) {
    if (!column.now.empty()) --added;
    if (column.now == column.seen) std::erase(unsettled, column.now);
    if (column.now != column.seen) unsettled.push_back(column.seen);
  }

  for (const ObjectId id : readers) {
    ViewText reader(id, before, edits.context());
    TRY(reader.Bind());
    const bool is_affected =
        (added > 0 && reader.HasWildcard()) || (!unsettled.empty() && reader.IsNatural()) ||
        std::ranges::any_of(unsettled, [&](auto& name) { return reader.text.CountName(name) > 0; });
    if (!is_affected) continue;
    for (const ViewText::Mention& mention : reader.mentions) {
      if (mention.relation->id == relation && !reader.MendList(mention, columns))
        reader.Wrap(mention, columns);
    }
    TRY(PutText(id, reader.text.Edited(), edits));
  }
  return CheckUnchanged(readers, before, edits);
}

Result<std::vector<ObjectId>> ViewsUsing(ObjectId table, ColumnId column,
                                         const BindContext& context) {
  std::vector<ObjectId> users;
  for (const ObjectId id : ViewsReading(table, context.catalog)) {
    ViewText reader(id, context.catalog, context);
    TRY(reader.Bind());
    const bool counts_columns = std::ranges::any_of(reader.mentions, [&](const auto& mention) {
      return mention.relation->id == table && reader.RenamesColumns(mention);
    });
    if (counts_columns || reader.ColumnsUsed(table).contains(column)) users.push_back(id);
  }
  return users;
}

Status Define(const ast::CreateView& create, Edits& edits) {
  edits.statement().tag = "CREATE VIEW";
  const BindContext& context = edits.context();
  const ast::QualifiedName& name = create.name;
  const Object* asked = TRY(SchemaForNew(name, context));
  Binder binder(context);
  binder.ForbidParameters();
  NamedValues columns = TRY(binder.BindRelation(*create.query, nullptr)).columns;
  if (create.columns.size() > columns.size()) {
    return Error(sqlstate::kSyntaxError, "CREATE VIEW specifies more column names than columns")
        .At(create.columns.back().position);
  }
  TRY(ApplyAliases(columns, create.columns, name.name));

  catalog::View view;
  for (const NamedValue& column : columns) {
    if (std::ranges::count(view.column_names, column.name) > 0)
      return DuplicateColumn({column.name, column.position});
    view.column_names.push_back(column.name);
  }
  for (const auto& [written, relation] : binder.references()) {
    if (relation.partition != nullptr) {
      return Error(sqlstate::kFeatureNotSupported, "a view of a partition is not supported")
          .WithHint("read its table, with a condition")
          .At(written->position);
    }
    if (relation.object != nullptr && std::ranges::count(view.reads, relation.object->id) == 0)
      view.reads.push_back(relation.object->id);
  }
  view.sql =
      TRY(QualifySequences(QualifyTables(create, binder.references()), context, &view.reads));
  view.sql = TRY(ListSystemColumns(TRY(SettleTimesOfView(view.sql, context)), context));
  const ObjectId schema = TRY(SchemaOfView(view, name, *asked, edits));

  if (const Object* old = create.or_replace ? context.catalog.Find(schema, name.name) : nullptr) {
    const Status replaced = ReplaceView(*old, std::move(view), columns, edits);
    return replaced.ok() ? replaced : replaced.error().At(name.position);
  }
  edits.CreateView(schema, TRY(edits.TakeName(schema, {name.name, name.position})), view);
  return Ok();
}

}  // namespace colonnade::sql

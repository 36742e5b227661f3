#include "sql/binder/ddl/definition_text.h"

#include <fmt/format.h>

#include <vector>

#include "base/types/type_name.h"
#include "sql/binder/ddl/layout.h"
#include "sql/binder/ddl/names.h"
#include "sql/parser/keywords.h"
#include "sql/parser/sql_text.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

std::string ColumnList(const catalog::Table& table, const std::vector<ColumnId>& ids) {
  std::vector<std::string> names;
  for (const ColumnId id : ids) {
    if (const auto column = table.FindColumn(id))
      names.push_back(QuoteName(table.columns[*column].name));
  }
  return fmt::format("({})", fmt::join(names, ", "));
}

std::string SequenceOptionsText(const catalog::Sequence& sequence) {
  return fmt::format("START {} INCREMENT {} MINVALUE {} MAXVALUE {}{}{}", sequence.start,
                     sequence.increment, sequence.least, sequence.most,
                     sequence.cache == 1 ? "" : fmt::format(" CACHE {}", sequence.cache),
                     sequence.cycle ? " CYCLE" : "");
}

class DefinitionWriter {
 public:
  DefinitionWriter(const catalog::Object& relation, const catalog::Catalog& catalog)
      : relation_(relation), catalog_(catalog), name_(QualifiedNameOf(relation, catalog)) {}

  std::string Write() {
    if (const catalog::Table* table = catalog_.FindTable(relation_.id)) {
      table->staged_for == ObjectId{} ? WriteTable(*table) : WriteTemporaryPartition(*table);
    } else if (const auto* view = catalog_.views.Find(relation_.id)) {
      WriteView(**view);
    } else {
      WriteSequence(relation_.id);
      WriteOwner(relation_.id);
      Comment("SEQUENCE " + name_, relation_.comment);
    }
    statements_.insert(statements_.end(), comments_.begin(), comments_.end());
    return fmt::format("{};", fmt::join(statements_, ";\n"));
  }

 private:
  template <typename... Args>
  void Add(fmt::format_string<Args...> format, Args&&... args) {
    statements_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  void Comment(const std::string& subject, const std::string& text) {
    if (!text.empty())
      comments_.push_back(fmt::format("COMMENT ON {} IS {}", subject, QuoteLiteral(text)));
  }

  std::string NameOf(ObjectId id) const {
    return QualifiedNameOf(catalog_.objects.at(id), catalog_);
  }
  std::string InSchema(const std::string& name) const {
    return QualifiedNameOf({.parent = relation_.parent, .name = name}, catalog_);
  }

  void WriteView(const catalog::View& view) {
    std::vector<std::string> columns;
    for (const std::string& column : view.column_names) columns.push_back(QuoteName(column));
    Add("CREATE VIEW {} ({}) AS {}", name_, fmt::join(columns, ", "), view.sql);
    Comment("VIEW " + name_, relation_.comment);
    for (size_t i = 0; i < view.column_comments.size(); ++i)
      Comment(fmt::format("COLUMN {}.{}", name_, columns[i]), view.column_comments[i]);
  }

  void WriteSequence(ObjectId id) {
    const catalog::Sequence& sequence = catalog_.sequences.at(id);
    Add("CREATE SEQUENCE {} AS {} {}", NameOf(id), TypeName(sequence.type),
        SequenceOptionsText(sequence));
  }

  void WriteOwner(ObjectId id) {
    const catalog::Sequence& sequence = catalog_.sequences.at(id);
    const catalog::Table* table = catalog_.FindTable(sequence.owner_table);
    const std::optional<size_t> column =
        table == nullptr ? std::nullopt : table->FindColumn(sequence.owner_column);
    if (!column) return;
    Add("ALTER SEQUENCE {} OWNED BY {}.{}", NameOf(id), NameOf(table->id),
        QuoteName(table->columns[*column].name));
  }

  std::string ColumnText(const catalog::Table& table, const catalog::Column& column) {
    std::string text = QuoteName(column.name) + " " + TypeNameWithModifiers(column.type);
    Comment(fmt::format("COLUMN {}.{}", name_, QuoteName(column.name)), column.comment);
    const ObjectId sequence = OwnedSequence(catalog_, table.id, column.id);
    if (column.identity != catalog::Identity::kNone) {
      return text +
             fmt::format(" GENERATED {} AS IDENTITY ({})",
                         column.identity == catalog::Identity::kAlways ? "ALWAYS" : "BY DEFAULT",
                         SequenceOptionsText(catalog_.sequences.at(sequence)));
    }
    if (sequence != ObjectId{}) sequences_.push_back(sequence);
    if (!column.default_sql.empty()) text += " DEFAULT " + column.default_sql;
    return column.not_null ? text + " NOT NULL" : text;
  }

  std::vector<std::string> Elements(const catalog::Table& table) {
    std::vector<std::string> elements;
    for (const catalog::Column& column : table.columns)
      elements.push_back(ColumnText(table, column));
    const auto add = [&](const auto& constraint, const std::string& text) {
      const std::string head = "CONSTRAINT " + QuoteName(constraint.name);
      elements.push_back(head + " " + text);
      Comment(head + " ON " + name_, constraint.comment);
    };
    for (const catalog::Key& key : table.keys) {
      if (key.kind == catalog::Key::Kind::kUniqueIndex) continue;
      add(key, (key.kind == catalog::Key::Kind::kPrimary ? "PRIMARY KEY " : "UNIQUE ") +
                   ColumnList(table, key.columns));
    }
    for (const catalog::CheckConstraint& check : table.checks)
      add(check, "CHECK (" + check.sql + ")");
    for (const catalog::ForeignKey& key : table.foreign_keys) {
      const catalog::Table* referenced = catalog_.FindTable(key.referenced);
      if (referenced == nullptr) continue;
      add(key, fmt::format("FOREIGN KEY {} REFERENCES {} {}{}{}", ColumnList(table, key.columns),
                           NameOf(key.referenced), ColumnList(*referenced, key.referenced_columns),
                           key.options_sql.empty() ? "" : " ", key.options_sql));
    }
    return elements;
  }

  std::vector<std::string> Options(const catalog::Table& table) const {
    std::vector<std::string> options;
    if (table.fixed_tablets != 0)
      options.push_back(fmt::format("tablets = {}", table.fixed_tablets));
    options.push_back(fmt::format("replicas = {}", table.replicas));
    if (table.ack_quorum != 0) options.push_back(fmt::format("ack_quorum = {}", table.ack_quorum));
    if (table.ensemble != 0) options.push_back(fmt::format("ensemble = {}", table.ensemble));
    if (table.compression == catalog::Compression::kDeep)
      options.emplace_back("compression = 'deep'");
    for (const ObjectId other : ColocatedWith(table, catalog_)) {
      if (other > table.id || catalog_.objects.at(other).kind != catalog::ObjectKind::kTable)
        continue;
      options.push_back("colocate_with = " + QuoteLiteral(NameOf(other)));
      break;
    }
    const catalog::Partitioning& partitioning = table.partitioning;
    const bool is_implied = partitioning.interval == kImpliedInterval;
    if (IsTimeRange(table) &&
        (table.partitions.empty() ? !is_implied : !partitioning.interval.empty())) {
      const std::string interval = partitioning.interval.empty() ? "none" : partitioning.interval;
      options.push_back("partition_interval = " + QuoteLiteral(is_implied ? "1 month" : interval));
    }
    if (!partitioning.retention.empty())
      options.push_back("partition_retention = " + QuoteLiteral(partitioning.retention));
    return options;
  }

  std::string LayoutText(const catalog::Table& table) const {
    std::string text;
    if (table.partitioning.method != catalog::PartitionMethod::kNone) {
      text += table.partitioning.method == catalog::PartitionMethod::kRange ? " PARTITION BY RANGE "
                                                                            : " PARTITION BY LIST ";
      text += ColumnList(table, {table.partitioning.column});
    }
    if (table.everywhere) {
      text += " DISTRIBUTED REPLICATED";
    } else if (!table.distribution_key.empty()) {
      text += " DISTRIBUTED BY " + ColumnList(table, table.distribution_key);
    } else if (!table.keys.empty()) {
      text += " DISTRIBUTED RANDOMLY";
    }
    if (!table.sort_key.empty() || !table.keys.empty())
      text += " ORDER BY " + ColumnList(table, table.sort_key);
    return text + fmt::format(" WITH ({})", fmt::join(Options(table), ", "));
  }

  void WriteTable(const catalog::Table& table) {
    Comment("TABLE " + name_, relation_.comment);
    const std::vector<std::string> elements = Elements(table);
    for (const ObjectId sequence : sequences_) WriteSequence(sequence);
    Add("CREATE TABLE {} (\n  {}\n){}", name_, fmt::join(elements, ",\n  "), LayoutText(table));
    for (const ObjectId sequence : sequences_) WriteOwner(sequence);
    for (const catalog::Partition& partition : table.partitions) {
      if (!partition.name.empty())
        statements_.push_back(PartitionText(relation_, partition, catalog_));
    }
    const auto add_index = [&](std::string_view kind, const auto& index) {
      Add("CREATE {} {} ON {} {}", kind, QuoteName(index.name), name_,
          ColumnList(table, index.columns));
      Comment("INDEX " + InSchema(index.name), index.comment);
    };
    for (const catalog::Key& key : table.keys) {
      if (key.kind == catalog::Key::Kind::kUniqueIndex) add_index("UNIQUE INDEX", key);
    }
    for (const catalog::Index& index : table.indexes) add_index("INDEX", index);
    for (const ObjectId id : table.column_groups) {
      const catalog::Table& group = *catalog_.tables.at(id);
      std::vector<ColumnId> columns;
      for (const catalog::Column& column : group.columns) columns.push_back(column.id);
      Add("CREATE COLUMN GROUP {} ON {} {}{}", QuoteName(group.name), name_,
          ColumnList(group, columns), LayoutText(group));
    }
    if (table.read_only) Add("ALTER TABLE {} SET READ ONLY", name_);
  }

  void WriteTemporaryPartition(const catalog::Table& table) {
    Add("ALTER TABLE {} ADD TEMPORARY PARTITION {} {}", NameOf(table.staged_for),
        QuoteName(table.name), DescribeBounds(table.partitions[0]));
  }

  const catalog::Object& relation_;
  const catalog::Catalog& catalog_;
  const std::string name_;
  std::vector<ObjectId> sequences_;  // That the table owns, but for those of identities.
  std::vector<std::string> statements_;
  std::vector<std::string> comments_;
};

}  // namespace

std::string PartitionText(const catalog::Object& table, const catalog::Partition& partition,
                          const catalog::Catalog& catalog) {
  return fmt::format("CREATE TABLE {} PARTITION OF {} {}",
                     QualifiedNameOf({.parent = table.parent, .name = partition.name}, catalog),
                     QualifiedNameOf(table, catalog), DescribeBounds(partition));
}

std::string DefinitionText(const catalog::Object& relation, const catalog::Catalog& catalog) {
  return DefinitionWriter(relation, catalog).Write();
}

}  // namespace colonnade::sql

#include "sql/binder/ddl/layout.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/types/type_name.h"
#include "sql/binder/ddl/row_reader.h"
#include "sql/binder/ddl/table_elements.h"
#include "sql/binder/lookup.h"
#include "sql/binder/suggest.h"
#include "sql/parser/parse.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

using catalog::Table;
using Distribution = ast::Layout::Distribution;

Result<uint32_t> ParseCount(const ast::Option& option, uint32_t least, uint32_t most,
                            uint32_t otherwise) {
  if (!option.value) return otherwise;
  uint32_t count = 0;
  const auto [end, problem] = std::from_chars(option.value->begin(), option.value->end(), count);
  if (problem == std::errc() && end == option.value->end() && count >= least && count <= most)
    return count;
  return Error(sqlstate::kInvalidParameterValue, "{} must be an integer from {} to {}",
               option.name.text, least, most);
}

Status Colocate(std::string_view name, Table& table, Edits& edits) {
  const auto written = TRY(ParseLooseName(name));
  Table other = *TRY(GetTable(*written, edits.context()));
  edits.Require(other.id, catalog::privilege::kOwn);
  if (other.id == table.id)
    return Error(sqlstate::kInvalidParameterValue, "a table cannot be co-located with itself");
  for (const catalog::Partition& partition : other.partitions) {
    if (partition.tablets.size() == other.partitions[0].tablets.size()) continue;
    return Error(sqlstate::kInvalidTableDefinition,
                 "the partitions of \"{}\" differ in their numbers of tablets", other.name)
        .WithHint("make them equal with ALTER TABLE ... SET (tablets = n)");
  }
  table.colocation = other.colocation == ObjectId{} ? other.id : other.colocation;
  table.replicas = other.replicas;
  table.ensemble = other.ensemble;
  table.fixed_tablets = other.fixed_tablets;
  if (std::exchange(other.colocation, table.colocation) != table.colocation)
    edits.AlterTable(std::move(other));
  return Ok();
}

Status ApplyPartitionOption(const ast::Option& option, Table& table) {
  if (!IsTimeRange(table)) {
    return Error(sqlstate::kInvalidParameterValue,
                 "{} is for a table that is partitioned by a range of dates or timestamps",
                 option.name.text);
  }
  const bool is_interval = option.name.text == "partition_interval";
  const std::string_view value = option.value.value_or("none");
  if (value != "none")
    TRY(is_interval ? CheckPartitionInterval(value, table) : CheckPartitionRetention(value));
  (is_interval ? table.partitioning.interval : table.partitioning.retention) =
      value == "none" ? "" : value;
  return Ok();
}

Status ApplyOption(const ast::Option& option, Table& table, Edits& edits) {
  const std::string_view name = option.name.text;
  if (name == "tablets") {
    table.fixed_tablets = TRY(ParseCount(option, 1, catalog::kMaxTabletsPerTable, 0));
  } else if (name == "replicas") {
    table.replicas = TRY(ParseCount(option, 1, catalog::kMaxReplicas, Table().replicas));
  } else if (name == "ack_quorum") {
    table.ack_quorum = TRY(ParseCount(option, 1, catalog::kMaxReplicas, 0));
  } else if (name == "ensemble") {
    table.ensemble = TRY(ParseCount(option, 1, catalog::kMaxTabletsPerTable, 0));
  } else if (name == "compression") {
    const std::string_view value = option.value.value_or("fast");
    if (value != "fast" && value != "deep")
      return Error(sqlstate::kInvalidParameterValue, "compression must be 'fast' or 'deep'");
    table.compression = value == "deep" ? catalog::Compression::kDeep : catalog::Compression::kFast;
  } else if (name == "colocate_with") {
    table.colocation = {};
    if (option.value) TRY(Colocate(*option.value, table, edits));
  } else if (name == "partition_interval" || name == "partition_retention") {
    TRY(ApplyPartitionOption(option, table));
  } else if (name == "fillfactor") {
    TRY(ParseCount(option, 10, 100, 100));
  } else if (!name.starts_with("autovacuum_") && !name.starts_with("toast") &&
             !name.starts_with("vacuum_") && name != "parallel_workers") {
    Suggestion suggestion(name);
    for (const std::string_view known :
         {"tablets", "replicas", "ack_quorum", "ensemble", "compression", "colocate_with",
          "partition_interval", "partition_retention"}) {
      suggestion.Consider(known);
    }
    return suggestion.AddTo(
        Error(sqlstate::kInvalidParameterValue, "unrecognized parameter \"{}\"", name));
  }
  return Ok();
}

Status ApplyOptions(ast::List<ast::Option> written, Table& table, Edits& edits) {
  // What co-location implies comes first, so that the rest can be seen to contradict it.
  std::vector<ast::Option> options(written.begin(), written.end());
  std::ranges::stable_partition(options,
                                [](auto& one) { return one.name.text == "colocate_with"; });
  std::set<std::string_view> seen;
  for (const ast::Option& option : options) {
    const Status status =
        seen.insert(option.name.text).second
            ? ApplyOption(option, table, edits)
            : Error(sqlstate::kInvalidParameterValue, "parameter \"{}\" specified more than once",
                    option.name.text);
    if (!status.ok()) return status.error().At(option.name.position);
  }
  if (table.ack_quorum <= table.replicas) return Ok();
  return Error(sqlstate::kInvalidParameterValue, "ack_quorum cannot exceed the {} replicas",
               table.replicas)
      .At(options[0].name.position);
}

bool HashesAlike(Type a, Type b) {
  const auto is_text = [](Type type) {
    return type.is(TypeId::kText) || type.is(TypeId::kVarchar);
  };
  return a == b || (IsInteger(a) && IsInteger(b)) || (is_text(a) && is_text(b));
}

Status CheckColocation(const Table& table, const Table& other) {
  const auto types = [](const Table& one) {
    std::vector<Type> key;
    for (const ColumnId id : one.distribution_key)
      key.push_back(one.columns[*one.FindColumn(id)].type);
    return key;
  };
  if (table.distribution_key.empty() ||
      !std::ranges::equal(types(table), types(other), HashesAlike)) {
    return Error(sqlstate::kInvalidTableDefinition,
                 "co-located tables \"{}\" and \"{}\" need distribution keys of the same types",
                 table.name, other.name);
  }
  const bool has_tablets_of_other =
      table.fixed_tablets == other.fixed_tablets ||
      (!other.partitions.empty() && other.partitions[0].tablets.size() == table.fixed_tablets);
  if (has_tablets_of_other && table.replicas == other.replicas && table.ensemble == other.ensemble)
    return Ok();
  return Error(sqlstate::kInvalidTableDefinition,
               "co-located tables \"{}\" and \"{}\" need the same tablets, replicas and ensemble",
               table.name, other.name);
}

bool NeedsTablets(const Table& table, uint32_t count) {
  return count != 0 && std::ranges::any_of(table.partitions, [&](const auto& partition) {
           return partition.tablets.size() != count;
         });
}

}  // namespace

Status ApplyLayout(const ast::Layout& layout, Table& table, Edits& edits) {
  if (layout.partition_method != catalog::PartitionMethod::kNone) {
    table.partitioning = {layout.partition_method,
                          TRY(KeyColumns({&layout.partition_by, 1}, table))[0]};
    if (IsTimeRange(table)) table.partitioning.interval = kImpliedInterval;
  }
  if (layout.distribution != Distribution::kUnsaid) {
    table.distribution_key = TRY(KeyColumns(layout.distributed_by, table));
    table.everywhere = layout.distribution == Distribution::kReplicated;
  }
  if (layout.order_by) table.sort_key = TRY(KeyColumns(*layout.order_by, table));
  return ApplyOptions(layout.options, table, edits);
}

void LayOutByKey(const ast::Layout& layout, Table& table, bool is_new_primary) {
  if (table.keys.empty()) return;
  const std::vector<ColumnId>& first = table.keys[0].columns;
  // A dump may add a unique key before the primary one.
  const bool follows_other =
      table.colocation == ObjectId{} && table.distribution_key == table.sort_key &&
      std::ranges::count(table.keys, table.sort_key, &catalog::Key::columns) > 0 && is_new_primary;
  // All the rows with a NULL would share one tablet.
  const bool spreads = std::ranges::all_of(
      first, [&](ColumnId id) { return table.columns[*table.FindColumn(id)].not_null; });
  if (layout.distribution == Distribution::kUnsaid && !table.everywhere && spreads &&
      (table.distribution_key.empty() || follows_other)) {
    table.distribution_key = first;
  }
  if (!layout.order_by && (table.sort_key.empty() || follows_other)) table.sort_key = first;
}

Status CheckLayout(const Table& table, const catalog::Catalog& catalog) {
  const bool has_default = std::ranges::any_of(table.partitions, &catalog::Partition::is_default);
  if (has_default && !table.partitioning.interval.empty()) {
    return Error(sqlstate::kInvalidObjectDefinition,
                 "a table cannot have both a default partition and a partition_interval");
  }
  if (!table.partitioning.retention.empty()) TRY(CheckHasNoGroups(table));
  const std::vector<ObjectId> others = ColocatedWith(table, catalog);
  return others.empty() ? Ok() : CheckColocation(table, *catalog.tables.at(others[0]));
}

std::vector<ObjectId> ColocatedWith(const Table& table, const catalog::Catalog& catalog) {
  std::vector<ObjectId> others;
  if (table.colocation == ObjectId{}) return others;
  for (const auto& [id, other] : catalog.tables) {
    if (id != table.id && other->colocation == table.colocation) others.push_back(id);
  }
  return others;
}

Result<uint32_t> AlterColocated(const Table& old, const Table& table, Edits& edits) {
  const std::vector<ObjectId> others = ColocatedWith(table, edits.catalog());
  if (table.colocation != old.colocation && !others.empty())
    return TabletsForNewPartition(edits.catalog(), table);
  const bool is_changed = table.fixed_tablets != old.fixed_tablets ||
                          table.replicas != old.replicas || table.ensemble != old.ensemble;
  for (const ObjectId id : others) {
    if (!is_changed) break;
    Table other = edits.table(id);
    other.fixed_tablets = table.fixed_tablets;
    other.replicas = table.replicas;
    other.ack_quorum = std::min(other.ack_quorum, other.replicas);
    other.ensemble = table.ensemble;
    if (!NeedsTablets(other, other.fixed_tablets)) {
      edits.AlterTable(std::move(other));
      continue;
    }
    TRY(CheckWritable(other));
    RowReader rows(other, edits.context());
    TRY(Rewrite(rows, other, {.tablet_count = other.fixed_tablets}, edits));
  }
  return table.fixed_tablets;
}

// Rows that lie by a key, or in an order, also do so without it or in a part of it.
bool MovesRows(const Table& old, const Table& table, uint32_t tablets) {
  const bool keeps_order =
      std::ranges::mismatch(table.sort_key, old.sort_key).in1 == table.sort_key.end();
  const bool keeps_distribution =
      table.distribution_key.empty() || table.distribution_key == old.distribution_key;
  const bool joins_others = table.colocation != ObjectId{} && table.colocation != old.colocation;
  return !keeps_order || !keeps_distribution || joins_others || NeedsTablets(table, tablets);
}

void AlterColumnGroups(const Table& old, const Table& table, Edits& edits) {
  for (const ObjectId id : std::vector(edits.table(old.id).column_groups)) {
    Table group = edits.table(id);
    bool is_changed = false;
    for (catalog::Column& column : group.columns) {
      const bool not_null = table.columns[*table.FindColumn(column.id)].not_null;
      is_changed |= std::exchange(column.not_null, not_null) != not_null;
    }
    const bool is_safer = table.replicas != old.replicas || table.ack_quorum != old.ack_quorum;
    if (is_safer && group.colocation == ObjectId{}) {
      group.replicas = table.replicas;
      group.ack_quorum = table.ack_quorum;
      is_changed = true;
    }
    if (is_changed) edits.AlterTable(std::move(group));
  }
}

}  // namespace colonnade::sql

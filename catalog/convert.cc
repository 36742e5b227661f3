#include "catalog/convert.h"

namespace colonnade::catalog {

pb::ColumnType ToProto(Type type) {
  pb::ColumnType proto;
  proto.set_id(Raw(type.id));
  proto.set_array(type.array);
  proto.set_precision(type.precision);
  proto.set_scale(type.scale);
  return proto;
}

Type FromProto(const pb::ColumnType& proto) {
  Type type = static_cast<TypeId>(proto.id());
  type.array = proto.array();
  type.precision = proto.precision();
  type.scale = static_cast<int8_t>(proto.scale());
  return type;
}

pb::Index ToProto(const Index& index) {
  pb::Index proto;
  proto.set_name(index.name);
  AddIds(index.columns, proto.mutable_columns());
  proto.set_comment(index.comment);
  return proto;
}

Index FromProto(const pb::Index& proto) {
  return {proto.name(), ToIds<ColumnId>(proto.columns()), proto.comment()};
}

pb::Partition ToProto(const Partition& partition) {
  pb::Partition proto;
  for (const TabletRange& range : partition.tablets) {
    pb::TabletRange& added = *proto.add_tablets();
    added.set_tablet(Raw(range.tablet));
    added.set_first_slot(range.first_slot);
  }
  proto.set_name(partition.name);
  proto.set_is_default(partition.is_default);
  if (partition.from) proto.set_from(partition.from->bytes());
  if (partition.to) proto.set_to(partition.to->bytes());
  for (const Value& value : partition.values) {
    if (value.is_null()) {
      proto.set_takes_null(true);
    } else {
      proto.add_values(value.bytes());
    }
  }
  return proto;
}

Partition FromProto(const pb::Partition& proto, Type bound_type) {
  Partition partition{.name = proto.name(), .is_default = proto.is_default()};
  for (const pb::TabletRange& range : proto.tablets()) {
    partition.tablets.push_back({TabletId{range.tablet()}, range.first_slot()});
  }
  if (proto.has_from()) partition.from = Value::OfBytes(bound_type, proto.from());
  if (proto.has_to()) partition.to = Value::OfBytes(bound_type, proto.to());
  for (const std::string& bytes : proto.values()) {
    partition.values.push_back(Value::OfBytes(bound_type, bytes));
  }
  if (proto.takes_null()) partition.values.push_back(Value::Null(bound_type));
  return partition;
}

pb::Table ToProto(const Table& table) {
  pb::Table proto;
  proto.set_id(Raw(table.id));
  proto.set_schema(Raw(table.schema));
  proto.set_name(table.name);
  proto.set_definition_version(table.definition_version);
  for (const Column& column : table.columns) {
    pb::Column& added = *proto.add_columns();
    added.set_id(Raw(column.id));
    added.set_name(column.name);
    *added.mutable_type() = ToProto(column.type);
    added.set_not_null(column.not_null);
    added.set_default_sql(column.default_sql);
    if (column.missing_value) added.set_missing_value(*column.missing_value);
    added.set_identity(Raw(column.identity));
    added.set_comment(column.comment);
  }
  for (const CheckConstraint& check : table.checks) {
    pb::CheckConstraint& added = *proto.add_checks();
    added.set_name(check.name);
    added.set_sql(check.sql);
    added.set_comment(check.comment);
  }
  for (const Index& index : table.indexes) *proto.add_indexes() = ToProto(index);
  AddIds(table.distribution_key, proto.mutable_distribution_key());
  AddIds(table.sort_key, proto.mutable_sort_key());
  proto.set_replicas(table.replicas);
  proto.set_ack_quorum(table.ack_quorum);
  proto.set_ensemble(table.ensemble);
  proto.set_compression(Raw(table.compression));
  for (const Partition& partition : table.partitions) *proto.add_partitions() = ToProto(partition);
  proto.set_partition_method(Raw(table.partitioning.method));
  proto.set_partition_column(Raw(table.partitioning.column));
  proto.set_partition_interval(table.partitioning.interval);
  proto.set_partition_retention(table.partitioning.retention);
  for (const Key& key : table.keys) {
    pb::Key& added = *proto.add_keys();
    added.set_name(key.name);
    AddIds(key.columns, added.mutable_columns());
    added.set_kind(Raw(key.kind));
    added.set_comment(key.comment);
  }
  for (const ForeignKey& key : table.foreign_keys) {
    pb::ForeignKey& added = *proto.add_foreign_keys();
    added.set_name(key.name);
    AddIds(key.columns, added.mutable_columns());
    added.set_referenced(Raw(key.referenced));
    AddIds(key.referenced_columns, added.mutable_referenced_columns());
    added.set_options_sql(key.options_sql);
    added.set_comment(key.comment);
  }
  proto.set_read_only(table.read_only);
  proto.set_fixed_tablets(table.fixed_tablets);
  proto.set_everywhere(table.everywhere);
  proto.set_colocation(Raw(table.colocation));
  AddIds(table.column_groups, proto.mutable_column_groups());
  proto.set_staged_for(Raw(table.staged_for));
  proto.set_revision(table.revision);
  proto.set_since(table.since);
  proto.set_next_column_id(table.next_column_id);
  return proto;
}

Table FromProto(const pb::Table& proto) {
  Table table{.id = ObjectId{proto.id()},
              .schema = ObjectId{proto.schema()},
              .name = proto.name(),
              .definition_version = proto.definition_version(),
              .distribution_key = ToIds<ColumnId>(proto.distribution_key()),
              .sort_key = ToIds<ColumnId>(proto.sort_key()),
              .replicas = proto.replicas(),
              .ack_quorum = proto.ack_quorum(),
              .ensemble = proto.ensemble(),
              .compression = static_cast<Compression>(proto.compression()),
              .partitioning = {static_cast<PartitionMethod>(proto.partition_method()),
                               ColumnId{proto.partition_column()}, proto.partition_interval(),
                               proto.partition_retention()},
              .read_only = proto.read_only(),
              .fixed_tablets = proto.fixed_tablets(),
              .everywhere = proto.everywhere(),
              .colocation = ObjectId{proto.colocation()},
              .column_groups = ToIds<ObjectId>(proto.column_groups()),
              .staged_for = ObjectId{proto.staged_for()},
              .revision = proto.revision(),
              .since = proto.since(),
              .next_column_id = proto.next_column_id()};
  for (const pb::Column& column : proto.columns()) {
    table.columns.push_back(
        {ColumnId{column.id()}, column.name(), FromProto(column.type()), column.not_null(),
         column.default_sql(),
         column.has_missing_value() ? std::optional(column.missing_value()) : std::nullopt,
         static_cast<Identity>(column.identity()), column.comment()});
  }
  for (const pb::CheckConstraint& check : proto.checks()) {
    table.checks.push_back({check.name(), check.sql(), check.comment()});
  }
  for (const pb::Index& index : proto.indexes()) table.indexes.push_back(FromProto(index));
  for (const pb::Key& key : proto.keys()) {
    table.keys.push_back({key.name(), ToIds<ColumnId>(key.columns()),
                          static_cast<Key::Kind>(key.kind()), key.comment()});
  }
  for (const pb::ForeignKey& key : proto.foreign_keys()) {
    table.foreign_keys.push_back(
        {key.name(), ToIds<ColumnId>(key.columns()), ObjectId{key.referenced()},
         ToIds<ColumnId>(key.referenced_columns()), key.options_sql(), key.comment()});
  }
  const std::optional<size_t> bounded = table.FindColumn(table.partitioning.column);
  for (const pb::Partition& partition : proto.partitions()) {
    table.partitions.push_back(
        FromProto(partition, bounded ? table.columns[*bounded].type : Type()));
  }
  return table;
}

pb::Sequence ToProto(const Sequence& sequence) {
  pb::Sequence proto;
  *proto.mutable_type() = ToProto(sequence.type);
  proto.set_start(sequence.start);
  proto.set_increment(sequence.increment);
  proto.set_least(sequence.least);
  proto.set_most(sequence.most);
  proto.set_cache(sequence.cache);
  proto.set_cycle(sequence.cycle);
  proto.set_owner_table(Raw(sequence.owner_table));
  proto.set_owner_column(Raw(sequence.owner_column));
  proto.set_last_value(sequence.last_value);
  proto.set_is_called(sequence.is_called);
  proto.set_revision(sequence.revision);
  proto.set_generation(sequence.generation);
  return proto;
}

Sequence FromProto(const pb::Sequence& proto) {
  return {.type = FromProto(proto.type()),
          .start = proto.start(),
          .increment = proto.increment(),
          .least = proto.least(),
          .most = proto.most(),
          .cache = proto.cache(),
          .cycle = proto.cycle(),
          .owner_table = ObjectId{proto.owner_table()},
          .owner_column = ColumnId{proto.owner_column()},
          .last_value = proto.last_value(),
          .is_called = proto.is_called(),
          .revision = proto.revision(),
          .generation = proto.generation()};
}

pb::View ToProto(const View& view) {
  pb::View proto;
  proto.set_sql(view.sql);
  for (const std::string& name : view.column_names) proto.add_column_names(name);
  AddIds(view.reads, proto.mutable_reads());
  for (const std::string& comment : view.column_comments) proto.add_column_comments(comment);
  return proto;
}

View FromProto(const pb::View& proto) {
  return {proto.sql(),
          {proto.column_names().begin(), proto.column_names().end()},
          ToIds<ObjectId>(proto.reads()),
          {proto.column_comments().begin(), proto.column_comments().end()}};
}

pb::Member ToProto(const Member& member) {
  pb::Member proto;
  proto.set_id(Raw(member.id));
  proto.set_address(member.address);
  proto.set_zone(member.zone);
  for (const std::string& tag : member.tags) proto.add_tags(tag);
  proto.set_observer(member.observer);
  return proto;
}

Member FromProto(const pb::Member& proto) {
  return {NodeId{proto.id()},
          proto.address(),
          proto.zone(),
          {proto.tags().begin(), proto.tags().end()},
          proto.observer()};
}

pb::Event ToProto(const Event& event) {
  pb::Event proto;
  proto.set_time_micros(event.time_micros);
  proto.set_kind(event.kind);
  proto.set_subject(event.subject);
  proto.set_message(event.message);
  return proto;
}

Event FromProto(const pb::Event& proto) {
  return {proto.time_micros(), proto.kind(), proto.subject(), proto.message()};
}

pb::PartId ToProto(const PartId& id) {
  pb::PartId proto;
  proto.set_writer(Raw(id.transaction.writer));
  proto.set_sequence(id.transaction.sequence);
  proto.set_ordinal(id.ordinal);
  return proto;
}

PartId FromProto(const pb::PartId& proto) {
  return {{WriterId{proto.writer()}, proto.sequence()}, proto.ordinal()};
}

pb::Part ToProto(const Part& part) {
  pb::Part proto;
  *proto.mutable_id() = ToProto(part.id);
  proto.set_is_segment(part.kind == PartKind::kSegment);
  proto.set_rows(part.rows);
  proto.set_bytes(part.bytes);
  proto.set_checksum(part.checksum);
  AddIds(part.holders, proto.mutable_holders());
  proto.set_version(part.version);
  proto.set_first_row_id(part.first_row_id);
  proto.set_content(Raw(part.content));
  if (part.is_inline()) proto.set_inline_bytes(part.inline_bytes.data(), part.inline_bytes.size());
  return proto;
}

Part FromProto(const pb::Part& proto) {
  return {
      .id = FromProto(proto.id()),
      .kind = proto.is_segment() ? PartKind::kSegment : PartKind::kBatch,
      .rows = proto.rows(),
      .bytes = proto.bytes(),
      .checksum = proto.checksum(),
      .holders = ToIds<NodeId>(proto.holders()),
      .version = proto.version(),
      .first_row_id = proto.first_row_id(),
      .content = static_cast<PartContent>(proto.content()),
      .inline_bytes = proto.inline_bytes().empty() ? Buffer() : Buffer::Copy(proto.inline_bytes())};
}

}  // namespace colonnade::catalog

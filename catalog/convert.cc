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
  return proto;
}

Index FromProto(const pb::Index& proto) { return {proto.name(), ToIds<ColumnId>(proto.columns())}; }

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
  }
  for (const CheckConstraint& check : table.checks) {
    pb::CheckConstraint& added = *proto.add_checks();
    added.set_name(check.name);
    added.set_sql(check.sql);
  }
  for (const Index& index : table.indexes) *proto.add_indexes() = ToProto(index);
  AddIds(table.distribution_key, proto.mutable_distribution_key());
  AddIds(table.sort_key, proto.mutable_sort_key());
  proto.set_replicas(table.replicas);
  proto.set_ack_quorum(table.ack_quorum);
  proto.set_ensemble(table.ensemble);
  proto.set_compression(Raw(table.compression));
  for (const Partition& partition : table.partitions) {
    pb::Partition& added = *proto.add_partitions();
    for (const TabletRange& range : partition.tablets) {
      pb::TabletRange& added_range = *added.add_tablets();
      added_range.set_tablet(Raw(range.tablet));
      added_range.set_first_slot(range.first_slot);
    }
  }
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
              .compression = static_cast<Compression>(proto.compression())};
  for (const pb::Column& column : proto.columns()) {
    table.columns.push_back({ColumnId{column.id()}, column.name(), FromProto(column.type()),
                             column.not_null(), column.default_sql()});
  }
  for (const pb::CheckConstraint& check : proto.checks()) {
    table.checks.push_back({check.name(), check.sql()});
  }
  for (const pb::Index& index : proto.indexes()) table.indexes.push_back(FromProto(index));
  for (const pb::Partition& partition : proto.partitions()) {
    Partition& added = table.partitions.emplace_back();
    for (const pb::TabletRange& range : partition.tablets()) {
      added.tablets.push_back({TabletId{range.tablet()}, range.first_slot()});
    }
  }
  return table;
}

pb::View ToProto(const View& view) {
  pb::View proto;
  proto.set_sql(view.sql);
  for (const std::string& name : view.column_names) proto.add_column_names(name);
  AddIds(view.reads, proto.mutable_reads());
  return proto;
}

View FromProto(const pb::View& proto) {
  return {proto.sql(),
          {proto.column_names().begin(), proto.column_names().end()},
          ToIds<ObjectId>(proto.reads())};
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
  return proto;
}

Part FromProto(const pb::Part& proto) {
  return {.id = FromProto(proto.id()),
          .kind = proto.is_segment() ? PartKind::kSegment : PartKind::kBatch,
          .rows = proto.rows(),
          .bytes = proto.bytes(),
          .checksum = proto.checksum(),
          .holders = ToIds<NodeId>(proto.holders()),
          .version = proto.version(),
          .first_row_id = proto.first_row_id()};
}

}  // namespace colonnade::catalog

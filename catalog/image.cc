#include "catalog/image.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>

#include "base/callback.h"
#include "base/checksum.h"
#include "catalog/convert.h"
#include "catalog/image.pb.h"

namespace colonnade::catalog {
namespace {

using Record = pb::ImageRecord;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr uint32_t kImageFormat = 1;

void Save(const Catalog& catalog, Record::Header& header) {
  header.set_format(kImageFormat);
  header.set_version(catalog.version);
  header.set_time_micros(catalog.time_micros);
  header.set_feature_level(catalog.feature_level);
  header.set_next_id(catalog.next_id);
}

Status Load(Catalog& catalog, const Record::Header& header) {
  if (header.format() > kImageFormat) {
    return Error(sqlstate::kFeatureNotSupported,
                 "the catalog image has format {}, and this release reads up to {}",
                 header.format(), kImageFormat);
  }
  catalog.version = header.version();
  catalog.time_micros = header.time_micros();
  catalog.feature_level = header.feature_level();
  catalog.next_id = header.next_id();
  return Ok();
}

void Save(const Catalog& catalog, const Object& object, Record::Object& record) {
  record.set_id(Raw(object.id));
  record.set_kind(Raw(object.kind));
  record.set_parent(Raw(object.parent));
  record.set_name(object.name);
  record.set_tag(object.tag);
  if (const auto* table = catalog.tables.Find(object.id))
    *record.mutable_table() = ToProto(**table);
  if (const auto* view = catalog.views.Find(object.id)) *record.mutable_view() = ToProto(**view);
}

void Load(Catalog& catalog, const Record::Object& record) {
  const ObjectId id{record.id()};
  const ObjectId parent{record.parent()};
  catalog.objects.Set(
      id, {id, static_cast<ObjectKind>(record.kind()), parent, record.name(), record.tag()});
  catalog.names.Set({parent, record.name()}, id);
  if (record.has_table())
    catalog.tables.Set(id, std::make_shared<Table>(FromProto(record.table())));
  if (record.has_view()) catalog.views.Set(id, std::make_shared<View>(FromProto(record.view())));
}

void Save(const Tablet& tablet, Record::Tablet& record) {
  record.set_id(Raw(tablet.id));
  record.set_table(Raw(tablet.table));
  record.set_epoch(tablet.epoch);
  AddIds(tablet.replicas, record.mutable_replicas());
  AddIds(tablet.retiring, record.mutable_retiring());
  record.set_move(Raw(tablet.move));
  record.set_moved_at(tablet.moved_at);
  record.set_version(tablet.version);
  record.set_next_row_id(tablet.next_row_id);
  for (const auto& [first_row_id, part] : tablet.parts) *record.add_parts() = ToProto(*part);
}

void Load(Catalog& catalog, const Record::Tablet& record) {
  auto tablet = std::make_shared<Tablet>(Tablet{.id = TabletId{record.id()},
                                                .table = ObjectId{record.table()},
                                                .epoch = record.epoch(),
                                                .replicas = ToIds<NodeId>(record.replicas()),
                                                .retiring = ToIds<NodeId>(record.retiring()),
                                                .move = static_cast<MoveReason>(record.move()),
                                                .moved_at = record.moved_at(),
                                                .version = record.version(),
                                                .next_row_id = record.next_row_id()});
  for (const pb::Part& part : record.parts()) tablet->List(FromProto(part));
  catalog.tablets.Set(tablet->id, tablet);
}

void Save(const Catalog& catalog, Record::Operations& record) {
  for (const auto& [node, since] : catalog.draining) {
    Record::Operations::Draining& draining = *record.add_draining();
    draining.set_node(Raw(node));
    draining.set_since(since);
  }
  if (!catalog.events.empty()) record.set_first_event(catalog.events.begin()->first);
  for (const auto& [number, event] : catalog.events) *record.add_events() = ToProto(event);
  for (const auto& [alert, raised] : catalog.alerts) {
    *record.add_alerts() = ToProto(Event{.kind = alert.first, .subject = alert.second});
  }
}

void Load(Catalog& catalog, const Record::Operations& record) {
  for (const auto& draining : record.draining())
    catalog.draining.Set(NodeId{draining.node()}, draining.since());
  uint64_t number = record.first_event();
  for (const pb::Event& event : record.events()) catalog.events.Set(number++, FromProto(event));
  for (const pb::Event& alert : record.alerts())
    catalog.alerts.Set({alert.kind(), alert.subject()}, true);
}

void Save(WriterId id, const Writer& writer, Record::Writer& record) {
  record.set_id(Raw(id));
  record.set_node(Raw(writer.node));
  record.set_nonce(writer.nonce);
  record.set_floor(writer.floor);
  record.mutable_held()->Add(writer.held.begin(), writer.held.end());
  for (const auto& [sequence, outcome] : writer.outcomes) {
    Record::Outcome& saved = *record.add_outcomes();
    saved.set_sequence(sequence);
    saved.set_version(outcome.version);
    saved.set_row_count(outcome.row_count);
    saved.set_rows_rejected(outcome.rows_rejected);
    saved.set_duplicate(outcome.duplicate);
    saved.set_first_id(outcome.first_id);
    if (outcome.rejection) saved.set_rejection(std::string(outcome.rejection->code()));
  }
}

void Load(Catalog& catalog, const Record::Writer& record) {
  Writer writer{.node = NodeId{record.node()},
                .nonce = record.nonce(),
                .floor = record.floor(),
                .held = {record.held().begin(), record.held().end()}};
  for (const Record::Outcome& saved : record.outcomes()) {
    Outcome outcome{saved.version(), saved.row_count(), saved.rows_rejected(), saved.duplicate(),
                    saved.first_id()};
    if (!saved.rejection().empty()) outcome.rejection = SqlState(saved.rejection());
    writer.outcomes.Set(saved.sequence(), outcome);
  }
  catalog.writers.Set(WriterId{record.id()}, std::make_shared<Writer>(std::move(writer)));
}

void Save(const std::string& name, const Label& label, Record::Label& record) {
  record.set_name(name);
  record.set_fingerprint(label.fingerprint);
  record.set_time_micros(label.time_micros);
  record.set_version(label.version);
  record.set_row_count(label.row_count);
  record.set_rows_rejected(label.rows_rejected);
}

void Load(Catalog& catalog, const Record::Label& record) {
  catalog.labels.by_name.Set(record.name(),
                             {record.fingerprint(), record.time_micros(), record.version(),
                              record.row_count(), record.rows_rejected()});
}

// Filled in key order, which is several times quicker than in the order of the names.
void IndexLabelsByAge(Labels& labels) {
  std::vector<std::pair<Version, const std::string*>> ages;
  ages.reserve(labels.by_name.size());
  for (const auto& [name, label] : labels.by_name) ages.emplace_back(label.version, &name);
  std::ranges::sort(ages);
  for (const auto& [version, name] : ages) labels.by_age.Set(version, *name);
}

Error Malformed() { return Error(sqlstate::kDataCorrupted, "the catalog image is malformed"); }

Status ReadRecords(std::string_view bytes, const Callback<Status(const Record&)>& visit) {
  constexpr size_t kLongestVarint = 10;
  Record record;
  for (bool first = true; !record.has_end(); first = false) {
    CodedInputStream prefix(reinterpret_cast<const uint8_t*>(bytes.data()),
                            static_cast<int>(std::min(bytes.size(), kLongestVarint)));
    int size = 0;
    if (!prefix.ReadVarintSizeAsInt(&size)) return Malformed();
    bytes.remove_prefix(prefix.CurrentPosition());
    if (static_cast<size_t>(size) > bytes.size() || !record.ParseFromArray(bytes.data(), size) ||
        record.has_header() != first) {
      return Malformed();
    }
    bytes.remove_prefix(size);
    TRY(visit(record));
  }
  return bytes.empty() ? Ok() : Malformed();
}

Status Load(Catalog& catalog, const Record& record) {
  switch (record.kind_case()) {
    case Record::kHeader:
      return Load(catalog, record.header());
    case Record::kObject:
      Load(catalog, record.object());
      break;
    case Record::kTablet:
      Load(catalog, record.tablet());
      break;
    case Record::kMember:
      catalog.members.Set(NodeId{record.member().id()}, FromProto(record.member()));
      break;
    case Record::kSetting:
      catalog.settings.Set(record.setting().name(), record.setting().value());
      break;
    case Record::kWriter:
      Load(catalog, record.writer());
      break;
    case Record::kLabel:
      Load(catalog, record.label());
      break;
    case Record::kOperations:
      Load(catalog, record.operations());
      break;
    case Record::kEnd:
      IndexLabelsByAge(catalog.labels);
      break;
    case Record::KIND_NOT_SET:
      return Malformed();
  }
  return Ok();
}

}  // namespace

std::string EncodeImage(const Catalog& catalog) {
  std::string image;
  Record record;
  const auto emit = [&] {
    std::array<uint8_t, 10> length{};
    image.append(length.data(),
                 CodedOutputStream::WriteVarint64ToArray(record.ByteSizeLong(), length.data()));
    record.AppendToString(&image);
    record.Clear();
  };
  Save(catalog, *record.mutable_header());
  emit();
  for (const auto& [id, object] : catalog.objects) {
    Save(catalog, object, *record.mutable_object());
    emit();
  }
  for (const auto& [id, tablet] : catalog.tablets) {
    Save(*tablet, *record.mutable_tablet());
    emit();
  }
  for (const auto& [id, member] : catalog.members) {
    *record.mutable_member() = ToProto(member);
    emit();
  }
  for (const auto& [name, value] : catalog.settings) {
    record.mutable_setting()->set_name(name);
    record.mutable_setting()->set_value(value);
    emit();
  }
  for (const auto& [id, writer] : catalog.writers) {
    Save(id, *writer, *record.mutable_writer());
    emit();
  }
  for (const auto& [name, label] : catalog.labels.by_name) {
    Save(name, label, *record.mutable_label());
    emit();
  }
  Save(catalog, *record.mutable_operations());
  emit();
  record.set_end(true);
  emit();
  return image;
}

Result<Catalog> DecodeImage(std::string_view bytes) {
  Catalog catalog;
  TRY(ReadRecords(bytes, [&](const Record& record) { return Load(catalog, record); }));
  return catalog;
}

uint64_t HashCatalog(const Catalog& catalog) {
  const std::string image = EncodeImage(catalog);
  return (uint64_t{image.size()} << 32) | Crc32c(image);
}

Result<std::string> DescribeImage(std::string_view bytes) {
  std::string text;
  TRY(ReadRecords(bytes, [&](const Record& record) {
    text += record.ShortDebugString() + '\n';
    return Ok();
  }));
  return text;
}

}  // namespace colonnade::catalog

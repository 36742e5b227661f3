#include "catalog/image.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>

#include "base/callback.h"
#include "base/checksum.h"
#include "catalog/access_image.h"
#include "catalog/changes.h"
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
  header.set_defined_at(catalog.defined_at);
  header.set_inline_bytes_logged(catalog.inline_bytes_logged);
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
  catalog.defined_at = header.defined_at();
  catalog.inline_bytes_logged = header.inline_bytes_logged();
  return Ok();
}

void Save(const Object& object, const View* view, const Sequence* sequence,
          Record::Object& record) {
  record.set_id(Raw(object.id));
  record.set_kind(Raw(object.kind));
  record.set_parent(Raw(object.parent));
  record.set_name(object.name);
  record.set_tag(object.tag);
  record.set_comment(object.comment);
  record.set_memory_limit(object.memory_limit);
  record.set_max_queries(object.max_queries);
  if (view != nullptr) *record.mutable_view() = ToProto(*view);
  if (sequence != nullptr) *record.mutable_sequence() = ToProto(*sequence);
}

void Save(const Catalog& catalog, const Object& object, Record::Object& record) {
  const auto* view = catalog.views.Find(object.id);
  Save(object, view ? view->get() : nullptr, catalog.sequences.Find(object.id), record);
  if (const Table* table = catalog.FindTable(object.id)) *record.mutable_table() = ToProto(*table);
}

void Save(const Dropped& dropped, Record::Object& record) {
  Save(dropped.object, dropped.view.get(), dropped.sequence ? &*dropped.sequence : nullptr, record);
  record.set_dropped_at(dropped.at);
  record.set_dropped_with(Raw(dropped.named));
  record.set_reads_checksum(dropped.reads_checksum);
}

void Load(Catalog& catalog, const Record::Object& record) {
  const ObjectId id{record.id()};
  Dropped loaded{.object = {id, static_cast<ObjectKind>(record.kind()), ObjectId{record.parent()},
                            record.name(), record.tag(), record.comment(), record.memory_limit(),
                            record.max_queries()},
                 .at = record.dropped_at(),
                 .named = ObjectId{record.dropped_with()},
                 .reads_checksum = record.reads_checksum()};
  if (record.has_view()) loaded.view = std::make_shared<View>(FromProto(record.view()));
  if (record.has_sequence()) loaded.sequence = FromProto(record.sequence());
  if (loaded.at != 0) return catalog.dropped.Set(id, std::move(loaded));

  catalog.objects.Set(id, loaded.object);
  catalog.names.Set({loaded.object.parent, record.name()}, id);
  if (record.has_table()) PutTable(catalog, FromProto(record.table()));
  if (loaded.view != nullptr) catalog.views.Set(id, loaded.view);
  if (loaded.sequence) catalog.sequences.Set(id, *loaded.sequence);
}

void Save(const PastTable& past, Record::PastTable& record) {
  *record.mutable_table() = ToProto(*past.table);
  record.set_until(past.until);
  record.set_ended_by(Raw(past.ended_by));
}

void Load(Catalog& catalog, const Record::PastTable& record) {
  const auto table = std::make_shared<const Table>(FromProto(record.table()));
  catalog.past.tables.Set({table->id, table->revision},
                          {table, record.until(), static_cast<Transition>(record.ended_by())});
}

void Save(const Past& past, Record::Past& record) {
  record.set_horizon(past.horizon);
  record.set_horizon_micros(past.horizon_micros);
  record.set_thinned(past.thinned);
  record.set_thinned_through(past.thinned_through);
  std::pair<uint64_t, Version> previous;  // Without a sign, so that a step may wrap.

  for (const auto& time : past.times) {
    record.add_time_steps(time.first - previous.first);
    record.add_version_steps(time.second - previous.second);
    previous = time;
  }
}

void Load(Catalog& catalog, const Record::Past& record) {
  Past& past = catalog.past;
  past.horizon = record.horizon();
  past.horizon_micros = record.horizon_micros();
  past.thinned = record.thinned();
  past.thinned_through = record.thinned_through();
  uint64_t time = 0;
  Version version = 0;
  for (int i = 0; i < std::min(record.time_steps_size(), record.version_steps_size()); ++i) {
    past.times.Set(time += record.time_steps(i), version += record.version_steps(i));
  }
}

void Save(ObjectId table, const Activity& activity, Record::Activity& record) {
  record.set_table(Raw(table));
  record.set_changed_at(activity.changed_at);
  record.set_horizon(activity.horizon);
  record.set_listed_after(activity.listed_after);
  for (const auto& [version, hashes] : activity.written) {
    Record::Activity::Written& written = *record.add_written();
    written.set_version(version);
    written.mutable_hashes()->Add(hashes->begin(), hashes->end());
  }
  if (!activity.intent) return;
  record.set_intent_writer(Raw(activity.intent->holder.writer));
  record.set_intent_sequence(activity.intent->holder.sequence);
  record.set_intent_exclusive(activity.intent->exclusive);
}

void Load(Catalog& catalog, const Record::Activity& record) {
  Activity activity{.changed_at = record.changed_at(),
                    .horizon = record.horizon(),
                    .listed_after = record.listed_after()};
  for (const Record::Activity::Written& written : record.written()) {
    activity.written.Set(written.version(), std::make_shared<const std::vector<uint64_t>>(
                                                written.hashes().begin(), written.hashes().end()));
    activity.hashes += written.hashes_size();
  }
  if (record.intent_writer() != 0) {
    activity.intent = {{WriterId{record.intent_writer()}, record.intent_sequence()},
                       record.intent_exclusive()};
  }
  catalog.activity.Set(ObjectId{record.table()}, std::move(activity));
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
  record.set_has_lost_parts(tablet.has_lost_parts);
  record.set_last_revision(tablet.last_revision);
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
                                                .next_row_id = record.next_row_id(),
                                                .has_lost_parts = record.has_lost_parts(),
                                                .last_revision = record.last_revision()});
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
    saved.set_may_retry(outcome.may_retry);
    saved.set_attempt(outcome.attempt);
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
    outcome.may_retry = saved.may_retry();
    outcome.attempt = saved.attempt();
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
  for (const auto& [version, name] : ages) labels.by_age.Set({version, *name}, true);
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
    case Record::kPastTable:
      Load(catalog, record.past_table());
      break;
    case Record::kPast:
      Load(catalog, record.past());
      break;
    case Record::kActivity:
      Load(catalog, record.activity());
      break;
    case Record::kAccess:
      Restore(catalog.access, record.access());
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
  for (const auto& [id, dropped] : catalog.dropped) {
    Save(dropped, *record.mutable_object());
    emit();
  }
  for (const auto& [key, past] : catalog.past.tables) {
    Save(past, *record.mutable_past_table());
    emit();
  }
  for (const auto& [table, activity] : catalog.activity) {
    Save(table, activity, *record.mutable_activity());
    emit();
  }
  for (pb::AccessRecord& access : ToRecords(catalog.access)) {
    *record.mutable_access() = std::move(access);
    emit();
  }
  Save(catalog.past, *record.mutable_past());
  emit();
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

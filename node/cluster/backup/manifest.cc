#include "node/cluster/backup/manifest.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "base/checksum.h"
#include "catalog/image.h"
#include "node/cluster/control/protocol.h"
#include "sql/temporary.h"

namespace colonnade::node::backup {
namespace {

using catalog::Catalog;
using catalog::Object;
using catalog::ObjectKind;

constexpr uint32_t kMagic = 0x4B414243;  // "CBAK"
constexpr uint32_t kBackupFormat = 1;

// The image of the catalog follows it.
struct Header {
  uint32_t checksum;  // Of the rest of the file. Later formats keep the first three fields.
  uint32_t magic;
  uint32_t format;
  uint32_t is_of_cluster;
  uint64_t cluster;
  int64_t time_micros;
};

void AddWithChildren(const Catalog& whole, const Object& object, Catalog& excerpt) {
  if (object.kind == ObjectKind::kSchema && object.name.starts_with(sql::kTemporarySchema)) return;
  excerpt.objects.Set(object.id, object);
  excerpt.names.Set({object.parent, object.name}, object.id);
  for (const Object* child : whole.Children(object.id)) AddWithChildren(whole, *child, excerpt);
}

void AddTable(const Catalog& whole, catalog::Table table, Catalog& excerpt) {
  std::erase_if(table.foreign_keys, [&](const catalog::ForeignKey& key) {
    return !excerpt.objects.contains(key.referenced);
  });
  for (const TabletId id : table.tablets()) {
    const catalog::Tablet& with_past = *whole.tablets.at(id);
    auto tablet = std::make_shared<catalog::Tablet>(with_past);
    for (const auto& [place, part] : with_past.parts) {
      if (part->content == catalog::PartContent::kPast) tablet->Unlist(*part);
    }
    excerpt.tablets.Set(id, std::move(tablet));
  }
  const ObjectId id = table.id;
  excerpt.tables.Set(id, std::make_shared<const catalog::Table>(std::move(table)));
}

void AddAccess(const catalog::Access& whole, bool with_logins, Catalog& excerpt) {
  catalog::Access& access = excerpt.access;
  access.role_names = whole.role_names;
  if (with_logins) access.tokens = whole.tokens;
  for (const auto& [id, role] : whole.roles) {
    access.roles.Set(id, with_logins ? role : std::make_shared<catalog::Role>(id, role->name));
  }
  for (const auto& [id, rules] : whole.objects) {
    if (excerpt.objects.contains(id)) access.objects.Set(id, rules);
  }
  for (const auto& [key, grants] : whole.default_grants) {
    if (excerpt.objects.contains(std::get<ObjectId>(key))) access.default_grants.Set(key, grants);
  }
}

// Whether all is there that a restore will look up.
bool IsWhole(const Catalog& catalog, const Object& object) {
  if (object.kind == ObjectKind::kDatabase) return object.parent == catalog::kRoot;
  const Object* parent = catalog.objects.Find(object.parent);
  if (parent == nullptr || parent->kind >= object.kind) return false;
  if (object.kind == ObjectKind::kSchema) return true;
  if (object.kind == ObjectKind::kView) return catalog.views.contains(object.id);
  if (object.kind == ObjectKind::kSequence) return catalog.sequences.contains(object.id);
  const catalog::Table* table = catalog.FindTable(object.id);
  return object.kind <= ObjectKind::kColumnGroup && table != nullptr &&
         std::ranges::all_of(table->tablets(),
                             [&](TabletId id) { return catalog.tablets.contains(id); });
}

bool DescribesOnlyItsObjects(const Catalog& catalog) {
  const auto is_object = [&](const auto& entry) { return catalog.objects.contains(entry.first); };
  const auto is_in_object = [&](const auto& entry) {
    return catalog.objects.contains(std::get<ObjectId>(entry.first));
  };
  const auto all = [](const auto& map, const auto& holds) {
    for (const auto& entry : map) {
      if (!holds(entry)) return false;
    }
    return true;
  };
  return all(catalog.tables, is_object) && all(catalog.views, is_object) &&
         all(catalog.sequences, is_object) && all(catalog.access.default_grants, is_in_object);
}

Error NewerBackup() {
  return Error(sqlstate::kFeatureNotSupported, "the backup was written by a newer release")
      .WithHint("run the release that wrote it, or a later one");
}

}  // namespace

std::string Manifest::database() const {
  return is_of_cluster ? "" : catalog.Children(catalog::kRoot).front()->name;
}

Catalog Excerpt(const Catalog& whole, ObjectId database) {
  const bool is_of_cluster = database == ObjectId{};
  Catalog excerpt{.version = whole.version,
                  .time_micros = whole.time_micros,
                  .feature_level = whole.feature_level};
  for (const Object* one : whole.Children(catalog::kRoot)) {
    if (is_of_cluster || one->id == database) AddWithChildren(whole, *one, excerpt);
  }
  for (const auto& [id, object] : excerpt.objects) {
    if (const catalog::Table* table = whole.FindTable(id)) AddTable(whole, *table, excerpt);
    if (const auto* view = whole.views.Find(id)) excerpt.views.Set(id, *view);
    if (const auto* sequence = whole.sequences.Find(id)) excerpt.sequences.Set(id, *sequence);
  }
  AddAccess(whole.access, is_of_cluster, excerpt);
  if (is_of_cluster) excerpt.settings = whole.settings;
  return excerpt;
}

std::vector<ListedPart> ListParts(const Catalog& catalog) {
  std::vector<ListedPart> parts;
  for (const auto& [id, tablet] : catalog.tablets) {
    for (const auto& [place, part] : tablet->parts) {
      if (!part->is_inline()) parts.push_back({tablet.get(), part.get()});
    }
  }
  return parts;
}

Totals TotalsOf(const Catalog& catalog) {
  Totals totals;
  for (const auto& [id, tablet] : catalog.tablets) totals.bytes += tablet->bytes;
  for (const auto& [id, object] : catalog.objects) {
    if (object.kind != ObjectKind::kTable) continue;
    ++totals.tables;
    totals.rows += catalog.CountRows(*catalog.tables.at(id));
  }
  return totals;
}

std::string EncodeManifest(const Manifest& manifest) {
  Header header{.magic = kMagic,
                .format = kBackupFormat,
                .is_of_cluster = manifest.is_of_cluster,
                .cluster = Raw(manifest.cluster),
                .time_micros = manifest.time_micros};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes += catalog::EncodeImage(manifest.catalog);
  header.checksum = Crc32c(std::string_view(bytes).substr(sizeof header.checksum));
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

Result<Manifest> DecodeManifest(std::string_view bytes) {
  Header header{};
  if (bytes.size() >= sizeof header) std::memcpy(&header, bytes.data(), sizeof header);
  if (header.magic != kMagic || header.checksum != Crc32c(bytes.substr(sizeof header.checksum)))
    return Error(sqlstate::kDataCorrupted, "the manifest fails its checksum");
  if (header.format > kBackupFormat) return NewerBackup();
  Manifest manifest{ClusterId{header.cluster}, header.time_micros, header.is_of_cluster != 0,
                    TRY(catalog::DecodeImage(bytes.substr(sizeof header)))};
  const Catalog& catalog = manifest.catalog;
  if (catalog.feature_level > kFeatureLevel) return NewerBackup();
  bool is_whole = manifest.is_of_cluster || catalog.Children(catalog::kRoot).size() == 1;
  for (const auto& [id, object] : catalog.objects) is_whole = is_whole && IsWhole(catalog, object);
  if (is_whole && DescribesOnlyItsObjects(catalog)) return manifest;
  return Error(sqlstate::kDataCorrupted, "the manifest is malformed");
}

}  // namespace colonnade::node::backup

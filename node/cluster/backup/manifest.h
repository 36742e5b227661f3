#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "catalog/catalog.h"

// What a backup holds (docs/backup.md). The functions take time in proportion to the catalog.
namespace colonnade::node::backup {

struct Manifest {
  // The name of the one database, or empty for a backup of the cluster.
  std::string database() const;

  ClusterId cluster{};
  int64_t time_micros = 0;
  bool is_of_cluster = false;
  catalog::Catalog catalog;  // An Excerpt.
};

// The present definitions and manifests of a database, or of all if it is zero, without history and
// temporary schemas. Only the latter has settings, and more of the roles than their names.
catalog::Catalog Excerpt(const catalog::Catalog& whole, ObjectId database);

// A part of a catalog, which outlives it.
struct ListedPart {
  const catalog::Tablet* tablet = nullptr;
  const catalog::Part* part = nullptr;
};
// Those that have files. An inline batch lies in the manifest, as it does in the catalog.
std::vector<ListedPart> ListParts(const catalog::Catalog& catalog);

struct Totals {
  uint64_t tables = 0;  // Without column groups, as are the rows.
  uint64_t rows = 0;
  uint64_t bytes = 0;
};
Totals TotalsOf(const catalog::Catalog& catalog);

std::string EncodeManifest(const Manifest& manifest);
// kDataCorrupted, or kFeatureNotSupported for a newer format.
Result<Manifest> DecodeManifest(std::string_view bytes);

}  // namespace colonnade::node::backup

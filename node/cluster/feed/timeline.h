#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "catalog/catalog.h"

// What a table's changes of definition mean for a reader of its changes.
namespace colonnade::node {

// The first later version at which one of the table's kept definitions begins or ends.
std::optional<Version> NextTurn(const catalog::Catalog& catalog, ObjectId table, Version after);

struct Turn {
  enum class Rows : uint8_t {
    kMoved,      // Those of the tablets that left are in the ones that came, unless also written.
    kExchanged,  // Those of the tablets that left went, and those of the ones that came are new.
    kEmptied,    // Likewise, and no tablet stayed.
  };

  // Each is null if the table did not exist.
  std::shared_ptr<const catalog::Table> before;
  std::shared_ptr<const catalog::Table> after;
  bool alters_columns = false;
  Rows rows = Rows::kMoved;
  std::vector<TabletId> left;
  std::vector<TabletId> stayed;
  std::vector<TabletId> came;
};

// All that one commit did to the definition.
Turn TurnAt(const catalog::Catalog& catalog, ObjectId table, Version version);

}  // namespace colonnade::node

#include "node/cluster/query/excerpt.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "base/async/promise.h"
#include "base/types/well_formed.h"
#include "catalog/convert.h"
#include "catalog/image.h"
#include "node/cluster/data/data_plane.h"
#include "node/cluster/query/query.pb.h"

namespace colonnade::node {

pb::TableExcerpt ExcerptToRead(const catalog::Catalog& catalog, const catalog::Table& table,
                               std::span<const TabletId> tablets, Version as_of) {
  catalog::Catalog manifests;
  for (const TabletId id : tablets) manifests.tablets.Set(id, catalog.tablets.at(id));
  pb::TableExcerpt excerpt;
  *excerpt.mutable_table() = catalog::ToProto(table);
  excerpt.set_tablets(catalog::EncodeImage(manifests));
  excerpt.set_as_of(as_of);
  return excerpt;
}

pb::TableExcerpt ExcerptToAppendTo(const catalog::Catalog& catalog, ObjectId table) {
  const std::vector<TabletId> tablets = catalog.tables.at(table)->tablets();
  catalog::Catalog emptied;
  for (const TabletId id : tablets) {
    auto tablet = std::make_shared<catalog::Tablet>(*catalog.tablets.at(id));
    tablet->parts = {};
    emptied.tablets.Set(id, std::move(tablet));
  }
  return ExcerptToRead(emptied, *catalog.tables.at(table), tablets, 0);
}

Task<Result<catalog::Catalog>> ReadExcerpt(Services& services, const pb::TableExcerpt& excerpt) {
  constexpr size_t kOnLoopBytes = size_t{16} << 10;
  const auto decode = [&]() -> Result<catalog::Catalog> {
    catalog::Catalog decoded = TRY(catalog::DecodeImage(excerpt.tablets()));
    const auto table = std::make_shared<const catalog::Table>(catalog::FromProto(excerpt.table()));
    if (!decoded.tables.empty() ||
        !std::ranges::all_of(table->columns, IsWellFormed, &catalog::Column::type)) {
      return Error(sqlstate::kDataCorrupted, "malformed excerpt of a table");
    }
    decoded.tables.Set(table->id, table);

    return decoded;
  };
  if (excerpt.tablets().size() <= kOnLoopBytes) co_return decode();
  co_return co_await Offload(services.runtime.executor, Pool::kCompute, decode);
}

Task<Result<tablet::TableSnapshot>> OpenExcerpt(Services& services,
                                                const pb::TableExcerpt& excerpt) {
  const catalog::Catalog sent = CO_TRY(co_await ReadExcerpt(services, excerpt));
  std::vector<const catalog::Tablet*> manifests;
  for (const auto& [id, tablet] : sent.tablets) manifests.push_back(tablet.get());
  co_return co_await services.data->tables.OpenTablets(
      sent.tables.begin()->second, manifests, excerpt.as_of(), Patience(services.runtime.clock));
}

}  // namespace colonnade::node

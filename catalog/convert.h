#pragma once

#include "catalog/catalog.h"
#include "catalog/state.pb.h"

// Between the catalog's structs and their Protobuf forms.
namespace colonnade::catalog {

pb::ColumnType ToProto(Type type);
pb::Index ToProto(const Index& index);
pb::Table ToProto(const Table& table);
pb::Partition ToProto(const Partition& partition);
pb::Sequence ToProto(const Sequence& sequence);
pb::View ToProto(const View& view);
pb::Member ToProto(const Member& member);
pb::Event ToProto(const Event& event);
pb::PartId ToProto(const PartId& id);
pb::Part ToProto(const Part& part);

Type FromProto(const pb::ColumnType& proto);
Index FromProto(const pb::Index& proto);
Table FromProto(const pb::Table& proto);
Partition FromProto(const pb::Partition& proto, Type bound_type);
Sequence FromProto(const pb::Sequence& proto);
View FromProto(const pb::View& proto);
Member FromProto(const pb::Member& proto);
Event FromProto(const pb::Event& proto);
PartId FromProto(const pb::PartId& proto);
Part FromProto(const pb::Part& proto);

template <typename Id, typename Numbers>
std::vector<Id> ToIds(const Numbers& numbers) {
  std::vector<Id> ids;
  ids.reserve(numbers.size());
  for (const auto number : numbers) ids.push_back(Id{number});
  return ids;
}

template <typename Id, typename Numbers>
void AddIds(const std::vector<Id>& ids, Numbers* numbers) {
  for (const Id id : ids) numbers->Add(Raw(id));
}

}  // namespace colonnade::catalog

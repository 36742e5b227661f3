#include "node/cluster/data/node_report.h"

#include "node/cluster/data/data.pb.h"

namespace colonnade::node {

std::string EncodeNodeReport(const tablet::NodeReport& report) {
  pb::NodeReport proto;
  proto.set_version(report.version);
  proto.set_free_bytes(report.free_bytes);
  for (const auto& [tablet, gap] : report.gaps) {
    pb::NodeReport::Gap& added = *proto.add_gaps();
    added.set_tablet(Raw(tablet));
    added.set_oldest(gap.oldest);
    added.set_stuck(gap.stuck);
  }
  return proto.SerializeAsString();
}

std::optional<tablet::NodeReport> DecodeNodeReport(const std::string& bytes) {
  pb::NodeReport proto;
  if (!proto.ParseFromString(bytes)) return std::nullopt;
  tablet::NodeReport report{.version = proto.version(), .free_bytes = proto.free_bytes()};
  for (const auto& gap : proto.gaps())
    report.gaps[TabletId{gap.tablet()}] = {gap.oldest(), gap.stuck()};
  return report;
}

}  // namespace colonnade::node

#include "node/cluster/measurements.h"

#include <algorithm>

#include "base/async/signal.h"
#include "node/cluster/data/data_plane.h"

namespace colonnade::node {
namespace {

// So many parts are looked at between two chances for other work on the event loop.
constexpr size_t kPartsAtOnce = 10'000;

void MeasureConsensus(Consensus& consensus, metrics::Page& page) {
  const NodeStatus status = consensus.status();
  const catalog::Catalog& catalog = *consensus.catalog();
  page.Gauge("raft_is_leader", "Whether this node leads.", status.role == Role::kLeader);
  page.Gauge("raft_has_leader", "Whether this node knows a leader.", status.leader != NodeId{});
  page.Gauge("raft_term", "The term, which each election raises.", status.term);
  page.Gauge("raft_applied_index", "The version of the database on this node.", status.version);
  size_t silent = 0;
  size_t differing = 0;
  for (const auto& [id, member] : catalog.members) {
    if (id == consensus.self()) continue;
    silent += consensus.peers().IsAlive(id) ? 0 : 1;
    differing += consensus.ReportOn(id).catalog_differs ? 1 : 0;
  }
  page.Gauge("members", "Nodes in the cluster.", catalog.members.size());
  page.Gauge("members_unreachable", "Members that this node does not hear from.", silent);
  page.Gauge("members_diverged", "Members whose catalog differs from this node's.", differing);
  page.Gauge("alerts", "Troubles in system.events that have not ended.", catalog.alerts.size());
}

struct Holdings {
  void Add(const catalog::Tablet& tablet, const tablet::PartStore& store);

  uint64_t replicas = 0;
  uint64_t bytes = 0;
  uint64_t batches = 0;
  uint64_t most_parts = 0;
  uint64_t missing_parts = 0;
  uint64_t missing_bytes = 0;
  Version oldest_missing = UINT64_MAX;
};

void Holdings::Add(const catalog::Tablet& tablet, const tablet::PartStore& store) {
  ++replicas;
  batches += tablet.batches;
  most_parts = std::max<uint64_t>(most_parts, tablet.parts.size());
  for (const auto& [first_row, part] : tablet.parts) {
    if (store.Holds(tablet.id, *part)) {
      bytes += part->bytes;
      continue;
    }
    ++missing_parts;
    missing_bytes += part->bytes;
    oldest_missing = std::min(oldest_missing, part->version);
  }
}

Task<> MeasureTablets(Services& services, metrics::Page& page) {
  const catalog::CatalogPtr catalog = services.consensus.catalog();
  const tablet::PartStore& store = services.data->store;
  Holdings held;
  size_t moving = 0;
  size_t since_pause = 0;
  for (const auto& [id, tablet] : catalog->tablets) {
    moving += tablet->move == catalog::MoveReason::kNone ? 0 : 1;
    if (std::ranges::count(tablet->replicas, services.consensus.self()) > 0) {
      held.Add(*tablet, store);
      since_pause += tablet->parts.size();
    }
    if (++since_pause < kPartsAtOnce) continue;
    since_pause = 0;
    co_await Sleep(services.runtime.clock, 1ms);
  }
  page.Gauge("tablets", "Tablets in the cluster.", catalog->tablets.size());
  page.Gauge("tablets_moving", "Tablets that are being repaired or moved.", moving);
  page.Gauge("replicas", "Replicas on this node.", held.replicas);
  page.Gauge("stored_bytes", "The size of the parts in this node's replicas.", held.bytes);
  page.Gauge("unflushed_batches", "Batches on this node that await a flush.", held.batches);
  page.Gauge("most_parts_in_tablet",
             "The most parts in one tablet here, which grows when merges fall behind.",
             held.most_parts);
  page.Gauge("replication_missing_parts", "Parts that this node's replicas lack.",
             held.missing_parts);
  page.Gauge("replication_missing_bytes", "The size of the parts that this node's replicas lack.",
             held.missing_bytes);
  page.Gauge("replication_lag_versions", "Versions since the oldest missing part, with its own.",
             held.missing_parts == 0 ? 0 : catalog->version - held.oldest_missing + 1);
  page.Gauge("disk_free_bytes", "Free space for the data directory.", store.free_bytes());
}

}  // namespace

Task<> Measure(Services& services, metrics::Page& page) {
  MeasureConsensus(services.consensus, page);
  page.Gauge("request_memory_bytes", "Memory that queries and loads hold.", services.memory.used());
  page.Gauge("request_memory_limit_bytes", "The most memory that queries and loads may hold.",
             services.memory.limit());
  co_await MeasureTablets(services, page);
}

}  // namespace colonnade::node

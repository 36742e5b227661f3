#pragma once

#include <memory>
#include <string>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/peers.h"
#include "node/cluster/options.h"
#include "node/cluster/status.h"

namespace colonnade::node {

// What one node has noticed about another.
struct MemberReport {
  // It answers, but has for some time had no leader, or a log that takes no writes.
  bool is_stuck = false;
  Duration silent_for{};  // Or stuck. Counted only while this node ran and had a leader.
  Duration clock_skew{};  // How far its wall clock is ahead.
  // The latest version of which both have an image, and whether the two images differ.
  Version compared_at = 0;
  bool catalog_differs = false;
};

// The control plane as the rest of a node sees it: identity, membership, Raft and images, which
// together keep this node's copy of the catalog current. Event loop only.
class Consensus {
 public:
  static constexpr size_t kMaxEditBytes = size_t{16} << 20;  // Propose refuses a larger one.

  // Recovers identity, image and log, blocking; then founds, joins or rejoins in the background.
  static Result<std::unique_ptr<Consensus>> Start(Runtime runtime, NodeOptions options);
  virtual ~Consensus() = default;

  virtual NodeId self() const = 0;
  virtual NodeStatus status() const = 0;
  virtual Role RoleOf(NodeId member) const = 0;
  virtual MemberReport ReportOn(NodeId member) const = 0;
  virtual Peers& peers() = 0;
  // Whether the member answers and is not stuck. A hint for giving it work, never for safety.
  virtual bool IsWorking(NodeId member) const = 0;
  // This node's wall clock, or the median of the members' clocks if it is far from that. For what
  // is logged or expires, so that one wrong clock ages nothing.
  virtual int64_t AgreedMicros() const = 0;

  // The latest applied catalog. It holds only committed entries, and its version never falls while
  // the node runs, though it may be lower after a restart. Members appear with the founding entry.
  virtual const catalog::CatalogPtr& catalog() const = 0;
  // Notified when the catalog, the leader or the term changes.
  virtual Signal& changed() = 0;

  // Sends a serialised catalog::pb::Edit toward the leader's log, once. It may be lost or repeated:
  // the caller watches the catalog, and proposes it again. False means that it was sent nowhere.
  virtual bool Propose(std::string edit) = 0;

  // A catalog with every entry committed before the call, or kUnavailable at the deadline.
  virtual Task<Result<catalog::CatalogPtr>> ReadStrict(Instant deadline) = 0;
  // The local catalog, once it has reached `min_version`, if it was current within the bound.
  virtual Task<Result<catalog::CatalogPtr>> ReadStale(Duration max_staleness, Version min_version,
                                                      Instant deadline) = 0;

  // The operator's commands, from any node.
  virtual Task<Status> Checkpoint(Instant deadline) = 0;
  virtual Task<Status> TransferLeader(NodeId to, Instant deadline) = 0;
  virtual Task<Status> DropMember(NodeId member, Instant deadline) = 0;

  // If this node leads, passes that on. Returns within about a second either way.
  virtual Task<> StepAside() = 0;
};

}  // namespace colonnade::node

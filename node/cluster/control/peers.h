#pragma once

#include <cstdint>
#include <string>

#include "base/async/task.h"
#include "base/buffer.h"
#include "base/callback.h"
#include "base/ids.h"
#include "base/result.h"
#include "base/runtime/clock.h"
#include "base/runtime/network.h"

namespace colonnade::node {

// Who handles a message. The values travel between nodes, so none may change or be used again.
enum class Service : uint32_t {
  // control/
  kRaft = 1,
  kHello = 2,
  kAnnounce = 3,
  kPing = 4,
  kFetchImage = 5,
  kCheckpoint = 6,
  kTransferLeader = 7,
  kDropMember = 8,
  // data/ and tables/
  kStorePart = 16,
  kPartStored = 17,
  kFetchParts = 18,
  kReportReplicas = 19,
  kNodeReport = 20,
  kKeepParts = 21,
  kListLoads = 22,
  // query/
  kStartQuery = 40,
  kWatchQuery = 41,
  kPullPages = 42,
  kSummarizeColumns = 43,
  // workload/
  kAskWorkload = 48,
  // loads/
  kLoadFile = 56,
  kFileProgress = 57,
};

struct Message {
  std::string body;  // The service's Protobuf message.
  Buffer payload;
};

// Messages between the members of one cluster, by node id. One meant for another cluster, or for
// an earlier owner of this address, never reaches a handler. A node may send to itself. Handlers
// are never called from inside Send or Call. Event loop only.
class Peers {
 public:
  virtual ~Peers() = default;

  // One way, and as unreliable as the network. False if it was dropped at once.
  virtual bool Send(NodeId to, Service service, Lane lane, Message message) = 0;
  virtual void OnMessage(Service service, Callback<void(NodeId from, Message)> handler) = 0;

  // A request, sent once, and the handler's answer or error, on the same lane. kUnavailable if none
  // comes by the deadline or the peer turns out unreachable; the handler may still have run.
  virtual Task<Result<Message>> Call(NodeId to, Service service, Lane lane, Message request,
                                     Instant deadline) = 0;
  virtual void OnCall(Service service,
                      Callback<Task<Result<Message>>(NodeId from, Message)> handler) = 0;

  // Whether the member has been heard from lately, and not found unreachable since. Members ping
  // each other when idle. A hint for choosing whom to ask, never for safety.
  virtual bool IsAlive(NodeId node) const = 0;
};

}  // namespace colonnade::node

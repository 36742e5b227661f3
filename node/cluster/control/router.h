#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/async/promise.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/identity.h"
#include "node/cluster/control/peers.h"

namespace colonnade::node::control {

namespace pb {
class Envelope;
}

// Peers over a Network. It puts each message in an envelope that names the cluster and both nodes,
// keeps the address book, and turns away packets from those who are not who they claim to be.
class Router final : public Peers, private Network::Receiver {
 public:
  static constexpr Duration kAliveFor = 2500ms;

  struct Contact {
    std::string address;
    uint32_t moves = 0;
    Instant alive_until{Instant::min()};
  };

  // Until Open, only kHello passes.
  Router(Runtime runtime, NodeId self, std::string address);
  ~Router() override;
  void Open(const Identity& identity);
  void Close();

  bool Send(NodeId to, Service service, Lane lane, Message message) override;
  void OnMessage(Service service, Callback<void(NodeId, Message)> handler) override;
  Task<Result<Message>> Call(NodeId to, Service service, Lane lane, Message request,
                             Instant deadline) override;
  void OnCall(Service service, Callback<Task<Result<Message>>(NodeId, Message)> handler) override;
  bool IsAlive(NodeId node) const override;

  // To whichever node is there.
  Task<Result<Message>> CallAddress(std::string address, Service service, Message request,
                                    Instant deadline);
  void OnPeerLost(Callback<void(NodeId)> handler) { on_peer_lost_ = std::move(handler); }

  const std::map<NodeId, Contact>& contacts() const { return contacts_; }
  // Notes where a node is, unless something newer is known.
  void Learn(NodeId node, const std::string& address, uint32_t moves);
  // Whether a node may speak from this address: kShutOut if never, kUnavailable if not yet.
  Status CheckClaim(NodeId node, const std::string& address, uint32_t moves) const;
  void ShutOut(const std::vector<NodeId>& removed);

 private:
  struct PendingCall {
    std::string address;
    Promise<Result<Message>> answer;
  };

  void OnPacket(Packet packet) override;
  void OnUnreachable(const std::string& address) override;

  const std::string* AddressOf(NodeId node) const;
  bool Transmit(const std::string& address, pb::Envelope envelope, Message message);
  Task<Result<Message>> Request(std::string address, NodeId to, Service service, Lane lane,
                                Message request, Instant deadline);
  Status Admit(const pb::Envelope& envelope);
  Task<> Serve(pb::Envelope request, Message message);
  void Answer(const pb::Envelope& request, Result<Message> answer);
  void Complain(const std::string& address, const Error& error);

  Runtime runtime_;
  Identity self_;
  std::map<NodeId, Contact> contacts_;
  std::set<NodeId> removed_;
  std::map<Service, Callback<void(NodeId, Message)>> message_handlers_;
  std::map<Service, Callback<Task<Result<Message>>(NodeId, Message)>> call_handlers_;
  Callback<void(NodeId)> on_peer_lost_;
  uint64_t next_call_;  // From a random start, so that no answer to an earlier run matches.
  std::map<uint64_t, PendingCall> calls_;
  Instant quiet_until_{Instant::min()};
  TaskScope tasks_;
};

}  // namespace colonnade::node::control

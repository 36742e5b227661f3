#include "node/cluster/control/router.h"

#include <utility>

#include "base/log.h"
#include "node/cluster/control/control.pb.h"
#include "node/cluster/control/protocol.h"

namespace colonnade::node::control {
namespace {

constexpr Duration kComplaintInterval = 30s;

pb::Envelope Addressed(NodeId to, pb::Envelope::Kind kind, Service service, Lane lane) {
  pb::Envelope envelope;
  envelope.set_to(Raw(to));
  envelope.set_kind(kind);
  envelope.set_service(Raw(service));
  envelope.set_lane(Raw(lane));
  return envelope;
}

// The network would drop it, which looks like a node that is down.
Status CheckSize(const Message& message) {
  constexpr size_t kEnvelopeBytes = 1024;
  if (message.body.size() + message.payload.size() + kEnvelopeBytes <= Packet::kMaxBytes)
    return Ok();
  return Error(sqlstate::kLimitExceeded, "a message between nodes may have at most {} MiB",
               Packet::kMaxBytes >> 20);
}

Message PackFailure(const Error& error) {
  pb::Failure failure;
  failure.set_code(std::string(error.code().code()));
  failure.set_message(error.message());
  failure.set_hint(error.hint());
  return Pack(failure);
}

Result<Message> UnpackFailure(const Message& message) {
  const auto failure = TRY(Parse<pb::Failure>(message.body));
  return Error(SqlState(failure.code()), "{}", failure.message()).WithHint(failure.hint());
}

}  // namespace

Router::Router(Runtime runtime, NodeId self, std::string address)
    : runtime_(runtime),
      self_{.node = self, .address = std::move(address)},
      next_call_(runtime.random.Next()) {
  runtime_.network.SetReceiver(this);
}

Router::~Router() { runtime_.network.SetReceiver(nullptr); }

void Router::Open(const Identity& identity) { self_ = identity; }

void Router::Close() { self_.cluster = {}; }

void Router::OnMessage(Service service, Callback<void(NodeId, Message)> handler) {
  message_handlers_[service] = std::move(handler);
}

void Router::OnCall(Service service, Callback<Task<Result<Message>>(NodeId, Message)> handler) {
  call_handlers_[service] = std::move(handler);
}

bool Router::IsAlive(NodeId node) const {
  if (node == self_.node) return true;
  const auto contact = contacts_.find(node);
  return contact != contacts_.end() && runtime_.clock.Now() < contact->second.alive_until;
}

void Router::Learn(NodeId node, const std::string& address, uint32_t moves) {
  if (node == self_.node || removed_.contains(node)) return;
  const auto [contact, is_new] = contacts_.try_emplace(node);
  if (is_new || moves > contact->second.moves) contact->second = {address, moves};
}

Status Router::CheckClaim(NodeId node, const std::string& address, uint32_t moves) const {
  if (removed_.contains(node)) {
    return Error(kShutOut, "node {} has been removed from the cluster", Hex(node))
        .WithHint("empty its data directory to join as a new node");
  }
  if (node == self_.node && address != self_.address) {
    return Error(kShutOut, "node {} is running at {}", Hex(node), self_.address);
  }
  const auto found = contacts_.find(node);
  if (found == contacts_.end()) return Ok();
  const Contact& known = found->second;
  if (moves == known.moves && address == known.address) return Ok();
  if (moves <= known.moves) {
    return Error(kShutOut, "another copy of node {} has taken its place, at {}", Hex(node),
                 known.address)
        .WithHint("empty this data directory to join as a new node");
  }
  if (!IsAlive(node)) return Ok();
  return Error(sqlstate::kUnavailable, "node {} is still answering at {}", Hex(node),
               known.address);
}

void Router::ShutOut(const std::vector<NodeId>& removed) {
  removed_ = {removed.begin(), removed.end()};
  for (const NodeId node : removed) contacts_.erase(node);
}

const std::string* Router::AddressOf(NodeId node) const {
  if (node == self_.node) return &self_.address;
  const auto contact = contacts_.find(node);
  if (contact == contacts_.end() || self_.cluster == ClusterId{}) return nullptr;
  return &contact->second.address;
}

bool Router::Transmit(const std::string& address, pb::Envelope envelope, Message message) {
  envelope.set_format(kPacketFormat);
  envelope.set_cluster(Raw(self_.cluster));
  envelope.set_from(Raw(self_.node));
  envelope.set_address(self_.address);
  envelope.set_moves(self_.moves);
  envelope.set_body(std::move(message.body));
  Packet packet{Buffer::Allocate(envelope.ByteSizeLong()), std::move(message.payload)};
  envelope.SerializeWithCachedSizesToArray(packet.header.mutable_as<uint8_t>());
  if (address != self_.address) {
    return runtime_.network.Send(address, static_cast<Lane>(envelope.lane()), std::move(packet));
  }
  // A node that was at this address before is not here.
  if (envelope.to() != 0 && NodeId{envelope.to()} != self_.node) return false;
  runtime_.executor.Post(
      [this, packet = std::move(packet)]() mutable { OnPacket(std::move(packet)); });
  return true;
}

bool Router::Send(NodeId to, Service service, Lane lane, Message message) {
  const std::string* address = AddressOf(to);
  return address != nullptr &&
         Transmit(*address, Addressed(to, pb::Envelope::ONE_WAY, service, lane),
                  std::move(message));
}

Task<Result<Message>> Router::Call(NodeId to, Service service, Lane lane, Message request,
                                   Instant deadline) {
  const std::string* address = AddressOf(to);
  if (address == nullptr) {
    co_return Error(sqlstate::kUnavailable, "node {} has no known address", Hex(to));
  }
  co_return co_await Request(*address, to, service, lane, std::move(request), deadline);
}

Task<Result<Message>> Router::CallAddress(std::string address, Service service, Message request,
                                          Instant deadline) {
  return Request(std::move(address), NodeId{}, service, Lane::kControl, std::move(request),
                 deadline);
}

Task<Result<Message>> Router::Request(std::string address, NodeId to, Service service, Lane lane,
                                      Message request, Instant deadline) {
  CO_TRY(CheckSize(request));
  const uint64_t call = next_call_++;
  pb::Envelope envelope = Addressed(to, pb::Envelope::REQUEST, service, lane);
  envelope.set_call(call);
  if (!Transmit(address, std::move(envelope), std::move(request))) {
    co_return Error(sqlstate::kUnavailable, "a request to {} could not be sent", address);
  }
  const Promise<Result<Message>> promise(runtime_.executor);
  calls_.emplace(call, PendingCall{address, promise});
  std::optional<Result<Message>> answer = co_await promise.WaitUntil(runtime_.clock, deadline);
  calls_.erase(call);
  if (answer) co_return *std::move(answer);
  co_return Error(sqlstate::kUnavailable, "{} did not answer in time", address);
}

void Router::OnUnreachable(const std::string& address) {
  for (const auto& [id, call] : calls_) {
    if (call.address != address) continue;
    call.answer.Set(Error(sqlstate::kUnavailable, "{} is unreachable", address));
  }
  for (auto& [node, contact] : contacts_) {
    if (contact.address != address) continue;
    contact.alive_until = Instant::min();
    if (on_peer_lost_) on_peer_lost_(node);
  }
}

Status Router::Admit(const pb::Envelope& envelope) {
  const NodeId from{envelope.from()};
  if (envelope.format() > kPacketFormat) {
    return Error(sqlstate::kFeatureNotSupported, "{} reads packets up to format {}, not {}",
                 self_.address, kPacketFormat, envelope.format());
  }
  if (Service{envelope.service()} == Service::kHello) return Ok();
  if (from == self_.node && envelope.address() == self_.address) return Ok();
  if (self_.cluster == ClusterId{}) {
    return Error(sqlstate::kUnavailable, "{} is not part of a cluster", self_.address);
  }
  if (ClusterId{envelope.cluster()} != self_.cluster) {
    const Error foreign(sqlstate::kUnavailable, "{} belongs to cluster {}, and {} to cluster {}",
                        self_.address, Hex(self_.cluster), envelope.address(),
                        Hex(ClusterId{envelope.cluster()}));
    if (envelope.cluster() != 0) Complain(envelope.address(), foreign);
    return foreign;
  }
  if (Status claim = CheckClaim(from, envelope.address(), envelope.moves()); !claim.ok()) {
    Complain(envelope.address(), claim.error());
    return claim;
  }
  Learn(from, envelope.address(), envelope.moves());
  if (envelope.to() != 0 && NodeId{envelope.to()} != self_.node) {
    return Error(sqlstate::kUnavailable, "node {} is no longer at {}", Hex(NodeId{envelope.to()}),
                 self_.address);
  }
  contacts_[from].alive_until = runtime_.clock.Now() + kAliveFor;
  return Ok();
}

void Router::OnPacket(Packet packet) {
  Result<pb::Envelope> envelope = Parse<pb::Envelope>(packet.header.view());
  if (!envelope.ok() || envelope->lane() > Raw(Lane::kBulk)) return;
  Message message{std::move(*envelope->mutable_body()), std::move(packet.payload)};
  const Status admitted = Admit(*envelope);

  switch (envelope->kind()) {
    case pb::Envelope::ONE_WAY: {
      const auto handler = message_handlers_.find(Service{envelope->service()});
      if (!admitted.ok() || handler == message_handlers_.end()) return;
      return handler->second(NodeId{envelope->from()}, std::move(message));
    }
    case pb::Envelope::REQUEST:
      if (!admitted.ok()) return Answer(*envelope, admitted.error());
      return tasks_.Spawn(Serve(*std::move(envelope), std::move(message)));
    case pb::Envelope::ANSWER:
    case pb::Envelope::FAILURE: {
      const auto call = calls_.find(envelope->call());
      if (call == calls_.end()) return;
      // A refusal is heard from anybody, as it may be the news that this node is the stranger.
      if (envelope->kind() == pb::Envelope::FAILURE) {
        call->second.answer.Set(UnpackFailure(message));
      } else if (admitted.ok()) {
        call->second.answer.Set(std::move(message));
      }
      return;
    }
    default:
      return;
  }
}

Task<> Router::Serve(pb::Envelope request, Message message) {
  const auto handler = call_handlers_.find(Service{request.service()});
  if (handler == call_handlers_.end()) {
    co_return Answer(request, Error(sqlstate::kUnavailable, "{} does not offer service {}",
                                    self_.address, request.service()));
  }
  Answer(request, co_await handler->second(NodeId{request.from()}, std::move(message)));
}

void Router::Answer(const pb::Envelope& request, Result<Message> answer) {
  if (const Status fits = answer.ok() ? CheckSize(*answer) : Ok(); !fits.ok())
    answer = fits.error();
  pb::Envelope envelope =
      Addressed(NodeId{request.from()}, answer.ok() ? pb::Envelope::ANSWER : pb::Envelope::FAILURE,
                Service{request.service()}, static_cast<Lane>(request.lane()));
  envelope.set_call(request.call());
  Transmit(request.address(), std::move(envelope),
           answer.ok() ? *std::move(answer) : PackFailure(answer.error()));
}

void Router::Complain(const std::string& address, const Error& error) {
  const Instant now = runtime_.clock.Now();
  if (now < quiet_until_) return;
  quiet_until_ = now + kComplaintInterval;
  LogWarning("refusing packets from {}: {}", address, error.message());
}

}  // namespace colonnade::node::control

#include "net/peer/transport.h"

#include <utility>

#include "base/async/signal.h"
#include "base/log.h"
#include "net/peer/frame.h"
#include "net/tls/certificates.h"

namespace colonnade::net {
namespace {

constexpr Duration kConnectPatience = 2s;
constexpr Duration kRedialPause = 20ms;
// After a partition, a new connection gets through long before TCP's backed-off retries would.
constexpr Duration kAcknowledgePatience = 10s;
constexpr Duration kPauseAfterRefusal = 500ms;
constexpr Duration kComplaintPause = 30s;
constexpr size_t kMostComplaints = 32;

// TLS, to which the handshake is bound, already does what a seal would.
std::optional<FrameSeal> SealFor(const Stream& stream, std::string_view key) {
  if (stream.has_tls()) return std::nullopt;
  return FrameSeal(key);
}

}  // namespace

void PeerTransport::Secure(const Handshake* handshake, const Certificates* certificates) {
  handshake_ = handshake;
  certificates_ = certificates;
}

void PeerTransport::Link::Write(Packet packet) {
  if (stream) return WriteFrame(*stream, std::move(packet), seal ? &*seal : nullptr);
  waiting_bytes += sizeof(FramePrefix) + packet.header.size() + packet.payload.size();
  waiting.push_back(std::move(packet));
}

bool PeerTransport::Send(const std::string& address, Lane lane, Packet packet) {
  if (packet.header.size() + packet.payload.size() > Packet::kMaxBytes) {
    LogError("a packet for {} is larger than {} bytes, and was dropped", address,
             Packet::kMaxBytes);
    return false;
  }
  auto& [known_address, lanes] = *links_.try_emplace(address).first;
  Link& link = lanes[static_cast<size_t>(lane)];
  if (link.unsent_bytes() >= kQueueBytes[static_cast<size_t>(lane)]) return false;
  link.Write(std::move(packet));
  if (!std::exchange(link.active, true)) tasks_.Spawn(RunLink(known_address, link));
  return true;
}

Task<> PeerTransport::RunLink(const std::string& address, Link& link) {
  co_await Sleep(loop_, 0ns);  // The receiver is never called from inside Send.
  while (!link.waiting.empty()) {
    const Status ended = co_await ConnectAndHold(address, link);
    const bool refused = ended.error().code() == sqlstate::kInvalidAuthorization;
    const std::string reason = fmt::format("link to {}: {}", address, ended.error().message());
    refused ? Complain(reason) : LogDebug("{}", reason);
    link = {.active = true};
    if (receiver_ != nullptr) receiver_->OnUnreachable(address);
    co_await Sleep(loop_, refused ? kPauseAfterRefusal : kRedialPause);
  }
  link.active = false;
}

// Ends only when the connection does, with the reason.
Task<Status> PeerTransport::ConnectAndHold(const std::string& address, Link& link) {
  const Address parsed = CO_TRY(Address::Parse(address));
  const std::shared_ptr<Stream> stream =
      CO_TRY(co_await Stream::Connect(loop_, parsed, kConnectPatience));
  stream->FailWhenUnacknowledged(kAcknowledgePatience);
  if (certificates_ != nullptr)
    CO_TRY(co_await stream->DialTls(certificates_->for_dialling_peers(), parsed.host));
  if (handshake_ != nullptr)
    link.seal = SealFor(*stream, CO_TRY(co_await handshake_->Dial(*stream)));
  link.stream = stream;
  for (Packet& packet : std::exchange(link.waiting, {})) link.Write(std::move(packet));
  CO_TRY(co_await stream->ReadExactly(1, kForever));
  co_return Error(sqlstate::kProtocolViolation, "what listens there is not a node");
}

Task<Status> PeerTransport::Deliver(Stream& stream) {
  if (stream.needs_tls())
    co_return Error(sqlstate::kInvalidAuthorization, "it does not use TLS, and this node does");
  std::optional<FrameSeal> seal;
  if (handshake_ != nullptr) seal = SealFor(stream, CO_TRY(co_await handshake_->Answer(stream)));
  for (;;) {
    Packet packet = CO_TRY(co_await ReadFrame(stream, seal ? &*seal : nullptr));
    if (receiver_ != nullptr) receiver_->OnPacket(std::move(packet));
  }
}

Task<> PeerTransport::Serve(Stream& stream) {
  const Error ended = (co_await Deliver(stream)).error();
  if (ended.code() == sqlstate::kConnectionFailure) co_return;
  Complain(fmt::format("refusing a peer at {}: {}", stream.remote_host(), ended.message()));
  co_await stream.WaitUntilSent();
}

void PeerTransport::Complain(const std::string& message) {
  const Instant now = loop_.Now();
  std::erase_if(complaints_, [now](const auto& old) { return old.second + kComplaintPause < now; });
  if (complaints_.size() < kMostComplaints && complaints_.emplace(message, now).second)
    LogWarning("{}", message);
}

}  // namespace colonnade::net

#include "net/peer/transport.h"

#include <utility>

#include "base/async/signal.h"
#include "base/log.h"
#include "net/peer/frame.h"

namespace colonnade::net {
namespace {

constexpr Duration kConnectPatience = 2s;
constexpr Duration kRedialPause = 20ms;
// After a partition, a new connection gets through long before TCP's backed-off retries would.
constexpr Duration kAcknowledgePatience = 10s;

}  // namespace

void PeerTransport::Link::Write(Buffer bytes) {
  if (stream) return stream->Write(std::move(bytes));
  waiting_bytes += bytes.size();
  waiting.push_back(std::move(bytes));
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
  link.Write(EncodeFrameStart(packet));
  link.Write(std::move(packet.payload));
  if (!std::exchange(link.active, true)) tasks_.Spawn(RunLink(known_address, link));
  return true;
}

Task<> PeerTransport::RunLink(const std::string& address, Link& link) {
  co_await Sleep(loop_, 0ns);  // The receiver is never called from inside Send.
  while (!link.waiting.empty()) {
    const Status ended = co_await ConnectAndHold(address, link);
    LogDebug("link to {}: {}", address, ended.error().message());
    link = {.active = true};
    if (receiver_ != nullptr) receiver_->OnUnreachable(address);
    co_await Sleep(loop_, kRedialPause);
  }
  link.active = false;
}

// Ends only when the connection does, with the reason.
Task<Status> PeerTransport::ConnectAndHold(const std::string& address, Link& link) {
  const Address parsed = CO_TRY(Address::Parse(address));
  link.stream = CO_TRY(co_await Stream::Connect(loop_, parsed, kConnectPatience));
  link.stream->FailWhenUnacknowledged(kAcknowledgePatience);
  for (Buffer& bytes : std::exchange(link.waiting, {})) link.stream->Write(std::move(bytes));
  CO_TRY(co_await link.stream->ReadExactly(1, kForever));
  co_return Error(sqlstate::kProtocolViolation, "what listens there is not a node");
}

Task<> PeerTransport::Serve(Stream& stream) {
  for (;;) {
    Result<Packet> packet = co_await ReadFrame(stream);
    if (!packet.ok()) {
      if (packet.error().code() != sqlstate::kConnectionFailure) {
        LogWarning("closing a peer's connection: {}", packet.error().message());
      }
      co_return;
    }
    if (receiver_ != nullptr) receiver_->OnPacket(*std::move(packet));
  }
}

}  // namespace colonnade::net

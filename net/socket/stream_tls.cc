// The part of a Stream that passes its bytes through a TlsSession.

#include <uv.h>

#include <algorithm>
#include <utility>

#include "net/socket/stream.h"

namespace colonnade::net {
namespace {

constexpr size_t kEncryptedAtOnce = size_t{128} << 10;
constexpr Duration kHandshakeLimit = 10s;

}  // namespace

void Stream::OfferTls(TlsContext context, bool required) {
  tls_offer_ = std::move(context);
  tls_required_ = required;
}

Task<Status> Stream::AcceptTls() {
  return ShakeHands(std::make_unique<TlsSession>(*std::exchange(tls_offer_, std::nullopt)));
}

Task<Status> Stream::DialTls(const TlsContext& context, const std::string& host) {
  return ShakeHands(std::make_unique<TlsSession>(context, host));
}

Task<Status> Stream::ShakeHands(std::unique_ptr<TlsSession> session) {
  tls_ = std::move(session);
  std::string early;
  while (has_input()) early += TakeInput(SIZE_MAX).view();
  Decrypt(early);
  const Instant deadline = loop_.Now() + kHandshakeLimit;
  while (!tls_->established()) {
    if (failed()) co_return *failure_;
    if (input_ended_) co_return Error(sqlstate::kConnectionFailure, "connection closed");
    CO_TRY(co_await WaitForInput(deadline - loop_.Now()));
  }
  co_return Ok();
}

void Stream::Decrypt(std::string_view bytes) {
  thread_local std::string plain;
  plain.clear();
  const Status received = tls_->Receive(bytes, plain);
  AddInput(plain);
  const size_t unsent_before = unsent_bytes_;
  QueueTlsOutput();
  if (!received.ok()) {
    // The alert that tells the other side why.
    if (unsent_before == 0 && !output_.empty()) TrySend(output_.front().view());
    return Fail(received.error());
  }
  if (unsent_bytes_ > unsent_before) {
    // Each message that asks for new keys earns an answer, which its sender may never read.
    if (output_.size() > kBuffersPerWrite) return Fail(UV_ENOBUFS);
    FlushSoon();
  }
  if (tls_->heard_goodbye()) EndInput();
}

// A little at a time, as the kernel takes it, with small pieces gathered into one record.
void Stream::Encrypt() {
  thread_local std::string plain;
  plain.clear();
  while (next_unencrypted_ < unencrypted_.size() && plain.size() < kEncryptedAtOnce) {
    Buffer& piece = unencrypted_[next_unencrypted_];
    const size_t taken = std::min(piece.size(), kEncryptedAtOnce - plain.size());
    plain.append(piece.data(), taken);
    piece = taken < piece.size() ? piece.Slice(taken, piece.size() - taken) : Buffer();
    if (piece.empty()) ++next_unencrypted_;
  }
  if (next_unencrypted_ * 2 >= unencrypted_.size()) {
    unencrypted_.erase(unencrypted_.begin(),
                       unencrypted_.begin() + std::exchange(next_unencrypted_, 0));
  }
  unsent_bytes_ -= plain.size();
  if (const Status sent = tls_->Send(plain); !sent.ok()) return Fail(sent.error());
  QueueTlsOutput();
}

void Stream::QueueTlsOutput() {
  const std::string bytes = tls_->TakeOutput();
  if (bytes.empty() || failed()) return;
  unsent_bytes_ += bytes.size();
  output_.push_back(Buffer::Copy(bytes));
}

// Only after everything else has gone, as it tells the other side that nothing was cut off.
void Stream::SayGoodbye() {
  if (!has_tls() || failed() || unsent_bytes_ > 0) return;
  tls_->SayGoodbye();
  TrySend(tls_->TakeOutput());
}

}  // namespace colonnade::net

#include "net/peer/handshake.h"

#include "base/crypto.h"
#include "net/socket/stream.h"

namespace colonnade::net {
namespace {

constexpr Duration kPatience = 10s;
constexpr uint32_t kStretching = 20'000;
constexpr size_t kNonceBytes = 16;
constexpr std::string_view kMagic(kGreetingMagic.data(), kGreetingMagic.size());

Error Refusal(std::string_view why) { return Error(sqlstate::kInvalidAuthorization, "{}", why); }

}  // namespace

Handshake::Handshake(std::string_view secret)
    : key_(StretchKey(secret, "colonnade cluster secret", kStretching)),
      process_id_(UnguessableBytes(kNonceBytes)) {}

std::string Handshake::KeyFor(std::string_view purpose) const {
  return HmacSha256(key_, std::string("purpose ").append(purpose));
}

Task<Result<std::string>> Handshake::Dial(Stream& stream) const {
  std::string said = std::string(kMagic) + process_id_ + UnguessableBytes(kNonceBytes);
  stream.Write(Buffer::Copy(said));
  said += CO_TRY(co_await stream.ReadExactly(kNonceBytes, kPatience)).view();
  said += stream.shared_key();
  stream.Write(Buffer::Copy(HmacSha256(key_, "dialler" + said)));
  const Buffer proof = CO_TRY(co_await stream.ReadExactly(kDigestBytes, kPatience));
  if (!SameSecret(proof.view(), HmacSha256(key_, "listener" + said)))
    co_return Refusal("it has another cluster secret, or is this very node");
  co_return HmacSha256(key_, "frames" + said);
}

Task<Result<std::string>> Handshake::Answer(Stream& stream) const {
  std::string said(CO_TRY(co_await stream.ReadExactly(kMagic.size(), kPatience)).view());
  if (said != kMagic) co_return Refusal("it has no cluster secret");
  said += CO_TRY(co_await stream.ReadExactly(2 * kNonceBytes, kPatience)).view();
  const bool reflected = said.substr(kMagic.size(), kNonceBytes) == process_id_;
  const std::string nonce = UnguessableBytes(kNonceBytes);
  stream.Write(Buffer::Copy(nonce));
  said += nonce + stream.shared_key();
  const Buffer proof = CO_TRY(co_await stream.ReadExactly(kDigestBytes, kPatience));
  if (reflected || !SameSecret(proof.view(), HmacSha256(key_, "dialler" + said))) {
    stream.Write(Buffer::Zeroed(kDigestBytes));
    co_return Refusal(reflected ? "it is this very node" : "it has another cluster secret");
  }
  stream.Write(Buffer::Copy(HmacSha256(key_, "listener" + said)));
  co_return HmacSha256(key_, "frames" + said);
}

}  // namespace colonnade::net

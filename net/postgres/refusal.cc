#include "net/postgres/refusal.h"

#include <arpa/inet.h>

#include <cstring>
#include <string>

namespace colonnade::net {
namespace {

constexpr Duration kStartupPatience = 10s;
constexpr uint32_t kTlsRequest = 80877103;
constexpr uint32_t kGssRequest = 80877104;
constexpr int kMaxEncryptionRequests = 2;

// Declines encryption, and returns once the client has begun its start-up message.
Task<Status> AwaitStartup(Stream& stream) {
  for (int i = 0; i < kMaxEncryptionRequests; ++i) {
    uint32_t length_and_code[2];
    const Buffer bytes =
        CO_TRY(co_await stream.ReadExactly(sizeof length_and_code, kStartupPatience));
    std::memcpy(length_and_code, bytes.data(), sizeof length_and_code);
    const uint32_t code = ntohl(length_and_code[1]);
    if (code != kTlsRequest && code != kGssRequest) co_return Ok();
    stream.Write(Buffer::Copy("N"));
  }
  CO_TRY(co_await stream.ReadSome(kStartupPatience));
  co_return Ok();
}

Buffer EncodeFatal(const Error& error) {
  const std::string fields = fmt::format("SFATAL{0}VFATAL{0}C{1}{0}M{2}{0}H{3}{0}{0}", '\0',
                                         error.code().code(), error.message(), error.hint());
  const uint32_t length = htonl(sizeof length + fields.size());
  return Buffer::Copy("E" + std::string(reinterpret_cast<const char*>(&length), sizeof length) +
                      fields);
}

}  // namespace

Task<> RefusePostgresClient(Stream& stream) {
  if (!(co_await AwaitStartup(stream)).ok()) co_return;
  stream.Write(
      EncodeFatal(Error(sqlstate::kFeatureNotSupported, "the PostgreSQL protocol is not supported")
                      .WithHint("Send SQL over HTTP to /v1/sql on this port.")));
  co_await stream.CloseGently();
}

}  // namespace colonnade::net

#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/callback.h"
#include "base/result.h"
#include "net/socket/address.h"
#include "net/tls/tls.h"

namespace colonnade::net {

struct HttpAnswer {
  int status = 0;
  std::string content_type;
  std::string body;
};

struct HttpPost {
  std::string target;
  std::optional<uint64_t> size;  // Absent to send the body in chunks.
  std::string content_type;      // Empty to send none.
  // The body's next piece, valid until the next call, or an empty one at the end.
  Callback<Result<std::string_view>()> read;
  // If set, it is called as the answer's body grows, and may take bytes out of it.
  Callback<void(HttpAnswer& so_far)> on_progress;
  std::string authorization;  // The header's value, or empty.
  std::optional<TlsContext> tls;
};

// One blocking request on a connection of its own, for tools and the webhook. An answer that comes
// early ends the upload. Errors are kUnavailable if nothing was sent, kConnectionFailure if the
// transfer broke, kInvalidAuthorization if the TLS handshake is rejected, kQueryCanceled once
// `interrupted` is set, and those of `read`.
Result<HttpAnswer> Send(const Address& server, const HttpPost& post,
                        const std::atomic<bool>& interrupted);

}  // namespace colonnade::net

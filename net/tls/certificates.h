#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/async/task.h"
#include "base/result.h"
#include "net/runtime/event_loop.h"
#include "net/tls/tls.h"

namespace colonnade::net {

// Who may still talk to a node without TLS, once it has a certificate.
enum class Plaintext : uint8_t { kNever, kLoopback, kAlways };

struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string authorities;  // Empty to take any peer's certificate.
};

// A node's TLS files, read again every second. A change holds for new connections; one that cannot
// be used, such as half of a renewal, is logged and changes nothing. Event loop only. Destroy it
// after the pools have stopped.
class Certificates {
 public:
  // Blocks.
  static Result<std::unique_ptr<Certificates>> Load(EventLoop& loop, TlsFiles files);

  const TlsContext& server() const { return current_.server; }
  const TlsContext& for_dialling_peers() const { return current_.client; }

 private:
  struct Contexts {
    TlsContext server;
    TlsContext client;
  };

  Certificates(EventLoop& loop, TlsFiles paths, TlsFiles texts, Contexts contexts);
  static Result<Contexts> Parse(const TlsFiles& texts);
  Task<> Watch();
  Task<Status> Reload();

  EventLoop& loop_;
  const TlsFiles paths_;
  TlsFiles texts_;  // Of `current_`.
  Contexts current_;
  TaskScope tasks_;
};

}  // namespace colonnade::net

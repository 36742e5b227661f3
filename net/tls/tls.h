#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

struct ssl_ctx_st;
struct ssl_st;

// TLS 1.2 and 1.3 through OpenSSL, from bytes to bytes: nothing here touches a socket or a file.
namespace colonnade::net {

// What connections are made from. Copies share it, from any thread. All inputs are PEM text.
class TlsContext {
 public:
  enum class Trust : uint8_t {
    kAnyone,         // The other side is proven in some other way.
    kIssuer,         // Its certificate must come from one of the authorities.
    kIssuerAndName,  // And must name the host that was dialled.
  };

  static Result<TlsContext> ForServer(std::string_view certificates, std::string_view key);
  // With no authorities, those of the operating system.
  static Result<TlsContext> ForClient(Trust trust, std::string_view authorities = {});

  int64_t days_left() const;  // Until a server's certificate expires.

 private:
  friend class TlsSession;
  explicit TlsContext(Trust trust);

  std::shared_ptr<ssl_ctx_st> context_;
  Trust trust_;
};

// One side of one connection. After any call, send what TakeOutput gives. Errors are
// final: kInvalidAuthorization in the handshake, and kConnectionFailure after it.
class TlsSession {
 public:
  // The client's side if there is a host, and otherwise the server's.
  explicit TlsSession(const TlsContext& context, const std::string& host = "");
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;
  ~TlsSession();

  // Takes bytes from the other side, and appends what they decrypt to. A client starts the
  // handshake by giving it none.
  Status Receive(std::string_view bytes, std::string& plain);
  Status Send(std::string_view plain);  // Once established.
  void SayGoodbye();
  std::string TakeOutput();

  bool established() const { return established_; }
  bool heard_goodbye() const;

  // A value that the two ends of this connection share with nobody else (RFC 5705).
  std::string SharedKey() const;
  // The server's "tls-server-end-point" (RFC 5929). Empty if its certificate defines none.
  std::string CertificateHash() const;

 private:
  Error Failure() const;

  ssl_st* ssl_;
  bool established_ = false;
  std::string_view input_;
  std::string output_;
};

}  // namespace colonnade::net

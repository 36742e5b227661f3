#include "net/http/client.h"

#include <llhttp.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/types/ascii.h"

namespace colonnade::net {
namespace {

constexpr int kPollMilliseconds = 100;
constexpr int kConnectPolls = 30;
constexpr int kHandshakePolls = 100;
constexpr int kKeepAliveSeconds = 5;

class Transfer {
 public:
  Transfer(const HttpPost& post, const std::atomic<bool>& interrupted)
      : post_(post), interrupted_(interrupted) {
    static const llhttp_settings_t settings = {
        .on_header_field = [](llhttp_t* parser, const char* text,
                              size_t size) { return Gather(Of(parser).name_, text, size); },
        .on_header_value = [](llhttp_t* parser, const char* text,
                              size_t size) { return Gather(Of(parser).value_, text, size); },
        .on_body = [](llhttp_t* parser, const char* text,
                      size_t size) { return Gather(Of(parser).answer_.body, text, size); },
        .on_message_complete = [](llhttp_t* parser) { return Of(parser).OnEnd(); },
        .on_header_value_complete = [](llhttp_t* parser) { return Of(parser).OnHeader(); },
    };
    llhttp_init(&parser_, HTTP_RESPONSE, &settings);
    parser_.data = this;
  }
  Transfer(const Transfer&) = delete;
  ~Transfer() { close(socket_); }

  Result<HttpAnswer> Run(const Address& server);

 private:
  static Transfer& Of(llhttp_t* parser) { return *static_cast<Transfer*>(parser->data); }
  static int Gather(std::string& into, const char* text, size_t size) {
    into.append(text, size);
    return HPE_OK;
  }
  int OnHeader() {
    if (EqualsIgnoringCase(name_, "content-type")) answer_.content_type = value_;
    name_ = value_ = "";
    return HPE_OK;
  }
  int OnEnd() {
    complete_ = is_final();
    return complete_ ? HPE_PAUSED : HPE_OK;
  }
  // Any number of interim answers, such as 100 Continue, may come first.
  bool is_final() const { return parser_.status_code >= 200; }

  Result<int> Poll(short events) const;
  Status Connect(const Endpoint& endpoint);
  Status ShakeHands(const Address& server);
  Status Upload(const Address& server);
  Status Write(std::string_view bytes);
  Status WriteRaw(std::string_view bytes);
  Status Receive();

  const HttpPost& post_;
  const std::atomic<bool>& interrupted_;
  int socket_ = -1;
  std::optional<TlsSession> tls_;
  bool uploading_ = true;
  llhttp_t parser_{};
  std::string name_;
  std::string value_;
  HttpAnswer answer_;
  bool complete_ = false;
};

// The events that are ready, or none after a short while.
Result<int> Transfer::Poll(short events) const {
  pollfd watched = {.fd = socket_, .events = events};
  poll(&watched, 1, kPollMilliseconds);
  if (interrupted_) return Error(sqlstate::kQueryCanceled, "interrupted");
  return watched.revents;
}

Status Transfer::Connect(const Endpoint& endpoint) {
  close(std::exchange(
      socket_, socket(endpoint.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  // A query may take any time, so only these tell that the node's machine has died.
  setsockopt(socket_, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  for (const int option : {TCP_KEEPIDLE, TCP_KEEPINTVL}) {
    setsockopt(socket_, IPPROTO_TCP, option, &kKeepAliveSeconds, sizeof kKeepAliveSeconds);
  }
  int error = connect(socket_, endpoint.get(), sizeof endpoint.storage) == 0 ? 0 : errno;
  for (int i = 0; i < kConnectPolls && error == EINPROGRESS; ++i) {
    socklen_t size = sizeof error;
    if (TRY(Poll(POLLOUT)) != 0) getsockopt(socket_, SOL_SOCKET, SO_ERROR, &error, &size);
  }
  if (error == 0) return Ok();
  return Error(sqlstate::kUnavailable, "cannot connect to {}: {}", endpoint.ToAddress().ToString(),
               std::strerror(error == EINPROGRESS ? ETIMEDOUT : error));
}

Status Transfer::ShakeHands(const Address& server) {
  std::string nothing;
  TRY(tls_.emplace(*post_.tls, server.host).Receive({}, nothing));
  for (int polls = 0; polls < kHandshakePolls; ++polls) {
    TRY(WriteRaw(tls_->TakeOutput()));
    if (tls_->established()) return Ok();
    if (TRY(Poll(POLLIN)) == 0) continue;
    const Status received = Receive();
    if (!received.ok() && received.error().code() == sqlstate::kConnectionFailure) break;
    if (!received.ok()) return received.error().While(server.ToString());
  }
  return Error(sqlstate::kUnavailable, "{} did not finish the TLS handshake", server.ToString());
}

Status Transfer::Write(std::string_view bytes) {
  if (!tls_ || bytes.empty()) return WriteRaw(bytes);
  TRY(tls_->Send(bytes));
  return WriteRaw(tls_->TakeOutput());
}

// An early answer ends the upload.
Status Transfer::WriteRaw(std::string_view bytes) {
  while (uploading_ && !bytes.empty()) {
    const int ready = TRY(Poll(POLLIN | POLLOUT));
    if ((ready & ~POLLOUT) != 0) TRY(Receive());
    if (ready != POLLOUT) continue;
    const ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) bytes.remove_prefix(sent);
    uploading_ = sent >= 0 || errno == EAGAIN;
  }
  return Ok();
}

Status Transfer::Upload(const Address& server) {
  TRY(Write(fmt::format(
      "POST {} HTTP/1.1\r\nHost: {}\r\n{}{}{}\r\n\r\n", post_.target, server.ToString(),
      post_.authorization.empty() ? "" : "Authorization: " + post_.authorization + "\r\n",
      post_.content_type.empty() ? "" : "Content-Type: " + post_.content_type + "\r\n",
      post_.size ? fmt::format("Content-Length: {}", *post_.size) : "Transfer-Encoding: chunked")));
  while (uploading_) {
    const std::string_view piece = TRY(post_.read());
    TRY(Write(post_.size ? piece : fmt::format("{:x}\r\n{}\r\n", piece.size(), piece)));
    if (piece.empty()) break;
  }
  return Ok();
}

Status Transfer::Receive() {
  char bytes[1 << 16];
  const ssize_t size = recv(socket_, bytes, sizeof bytes, 0);
  if (size < 0 && errno == EAGAIN) return Ok();
  // An answer without a length ends with the connection, but a cut must not pass for that.
  if (size == 0 && (!tls_ || tls_->heard_goodbye())) llhttp_finish(&parser_);
  if (complete_) return Ok();
  if (size <= 0)
    return Error(sqlstate::kConnectionFailure,
                 "the connection broke before the answer was complete");
  std::string_view text(bytes, size);
  std::string plain;
  if (tls_) {
    TRY(tls_->Receive(text, plain));
    text = plain;
  }
  if (text.empty()) return Ok();
  if (llhttp_execute(&parser_, text.data(), text.size()) != HPE_OK && !complete_) {
    return Error(sqlstate::kProtocolViolation, "the answer is not HTTP: {}",
                 llhttp_get_error_reason(&parser_));
  }
  answer_.status = parser_.status_code;
  if (is_final()) uploading_ = false;
  if (post_.on_progress && !answer_.body.empty()) post_.on_progress(answer_);
  return Ok();
}

Result<HttpAnswer> Transfer::Run(const Address& server) {
  const Result<std::vector<Endpoint>> endpoints = ResolveBlocking(server);
  if (!endpoints.ok()) return Error(sqlstate::kUnavailable, "{}", endpoints.error().message());
  Status connected;
  for (const Endpoint& endpoint : *endpoints) {
    connected = Connect(endpoint);
    if (connected.ok()) break;
  }
  TRY(connected);
  if (post_.tls) TRY(ShakeHands(server));
  TRY(Upload(server));
  while (!complete_) {
    if (TRY(Poll(POLLIN)) != 0) TRY(Receive());
  }
  return std::move(answer_);
}

}  // namespace

Result<HttpAnswer> Send(const Address& server, const HttpPost& post,
                        const std::atomic<bool>& interrupted) {
  return Transfer(post, interrupted).Run(server);
}

}  // namespace colonnade::net

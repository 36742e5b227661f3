#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/async/task.h"
#include "base/buffer.h"
#include "base/result.h"
#include "net/http/request.h"
#include "net/http/request_reader.h"
#include "net/socket/stream.h"

namespace colonnade::net {

struct HttpResponseHead {
  int status = 200;
  std::string_view content_type;
  NameValues headers;
  bool close = false;  // End the connection after this response.
};

// One request and its response, which is either given whole with Respond or streamed with Begin,
// Write and End. A streamed one that is left without End is broken off, so that no client takes it
// for whole. What has not been read of the body when the response begins is discarded. Event loop
// only.
class HttpExchange {
 public:
  HttpExchange(Clock& clock, Stream& stream, RequestReader& reader, HttpRequest request);
  HttpExchange(const HttpExchange&) = delete;
  HttpExchange& operator=(const HttpExchange&) = delete;
  ~HttpExchange();

  const HttpRequest& request() const { return request_; }
  const Stream& stream() const { return stream_; }

  // The next piece of the body, or an empty one at its end. The client is told to send it, if it
  // asked to be, only by the first call; and it sends no faster than this is called.
  Task<Result<Buffer>> ReadBody();
  // kLimitExceeded if there is more than `limit`.
  Task<Result<Buffer>> ReadWholeBody(size_t limit);
  // Makes ReadBody fail instead of waiting.
  void InterruptBody(Error reason);

  void Respond(const HttpResponseHead& head, std::span<const Buffer> body);
  void Begin(const HttpResponseHead& head);
  void Write(Buffer piece);
  void End();
  // Back-pressure: runs the job later, once what was written is on its way or the client has gone.
  void WhenSent(Job job) { stream_.WhenSent(std::move(job)); }

  // Runs the job, once and not inside this call, if the client goes away. An empty job ends that.
  void OnClientGone(Job job);

  // After the handler: whether the connection can take another request. If not, it is closed.
  Task<bool> Finish();

 private:
  enum class Progress : uint8_t { kNothingSent, kStreaming, kComplete };

  void WriteHead(const HttpResponseHead& head, std::string_view framing);
  void WriteStatusLine(std::string_view text);
  void WatchClientSoon(Duration delay);
  void WatchClient();

  Clock& clock_;
  Stream& stream_;
  RequestReader& reader_;
  const HttpRequest request_;
  const bool wants_body_;
  bool awaits_continue_;
  bool keep_alive_;
  Progress progress_ = Progress::kNothingSent;
  size_t probe_bytes_ = 0;  // How much of the status line has gone ahead.
  Job on_client_gone_;
  Timer client_watch_;
};

}  // namespace colonnade::net

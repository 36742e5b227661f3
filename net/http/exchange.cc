#include "net/http/exchange.h"

#include <fmt/format.h>

#include <cstring>
#include <ctime>
#include <iterator>
#include <utility>
#include <vector>

#include "base/types/ascii.h"

namespace colonnade::net {
namespace {

constexpr Duration kResetPollInterval = 50ms;

std::string_view ReasonFor(int status) {
  constexpr std::pair<int, std::string_view> kReasons[] = {
      {200, "OK"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {408, "Request Timeout"},
      {409, "Conflict"},
      {410, "Gone"},
      {413, "Content Too Large"},
      {429, "Too Many Requests"},
      {431, "Request Header Fields Too Large"},
      {500, "Internal Server Error"},
      {503, "Service Unavailable"},
      {504, "Gateway Timeout"},
  };
  for (const auto& [code, reason] : kReasons) {
    if (code == status) return reason;
  }
  return "";
}

// The value of the header, which every response needs (RFC 9110, 6.6.1).
std::string_view DateAt(int64_t wall_micros) {
  thread_local std::time_t second = -1;
  thread_local char text[32];
  if (const std::time_t now = wall_micros / 1'000'000; std::exchange(second, now) != now) {
    std::tm utc{};
    std::strftime(text, sizeof text, "%a, %d %b %Y %T GMT", gmtime_r(&now, &utc));
  }
  return text;
}

bool AsksToContinue(const HttpRequest& request) {
  const auto expect = request.header("expect");
  return expect && !request.is_http_1_0 && EqualsIgnoringCase(*expect, "100-continue");
}

Buffer Join(std::span<const Buffer> pieces, size_t size) {
  Buffer whole = Buffer::Allocate(size);
  char* end = whole.mutable_data();
  for (const Buffer& piece : pieces) end += piece.view().copy(end, piece.size());
  return whole;
}

}  // namespace

HttpExchange::HttpExchange(Clock& clock, Stream& stream, RequestReader& reader, HttpRequest request)
    : clock_(clock),
      stream_(stream),
      reader_(reader),
      request_(std::move(request)),
      wants_body_(request_.method != "HEAD"),
      awaits_continue_(AsksToContinue(request_)),
      keep_alive_(request_.keep_alive) {}

HttpExchange::~HttpExchange() { stream_.OnEnd({}); }

Task<Result<Buffer>> HttpExchange::ReadBody() {
  if (std::exchange(awaits_continue_, false) && progress_ == Progress::kNothingSent) {
    WriteStatusLine("HTTP/1.1 100 Continue\r\n\r\n");
  }
  return reader_.ReadBody();
}

Task<Result<Buffer>> HttpExchange::ReadWholeBody(size_t limit) {
  std::vector<Buffer> pieces;
  size_t size = 0;
  for (;;) {
    if (request_.content_length.value_or(size) > limit) {
      co_return Error(sqlstate::kLimitExceeded, "the request's body is larger than {} bytes",
                      limit);
    }
    Buffer piece = CO_TRY(co_await ReadBody());
    if (piece.empty()) break;
    size += piece.size();
    pieces.push_back(std::move(piece));
  }
  co_return pieces.size() == 1 ? pieces.front() : Join(pieces, size);
}

void HttpExchange::InterruptBody(Error reason) { stream_.InterruptReads(std::move(reason)); }

void HttpExchange::WriteStatusLine(std::string_view text) {
  stream_.Write(Buffer::Copy(text.substr(std::exchange(probe_bytes_, 0))));
}

void HttpExchange::WriteHead(const HttpResponseHead& head, std::string_view framing) {
  CHECK(progress_ == Progress::kNothingSent);
  keep_alive_ = keep_alive_ && !head.close && reader_.SkipBody();
  fmt::memory_buffer text;
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "HTTP/1.1 {} {}\r\nDate: {}\r\nContent-Type: {}\r\n{}", head.status,
                 ReasonFor(head.status), DateAt(clock_.WallMicros()), head.content_type, framing);
  for (const auto& [name, value] : head.headers) fmt::format_to(out, "{}: {}\r\n", name, value);
  if (!keep_alive_ || request_.is_http_1_0) {
    fmt::format_to(out, "Connection: {}\r\n", keep_alive_ ? "keep-alive" : "close");
  }
  text.append(std::string_view("\r\n"));
  WriteStatusLine({text.data(), text.size()});
}

void HttpExchange::Respond(const HttpResponseHead& head, std::span<const Buffer> body) {
  size_t size = 0;
  for (const Buffer& piece : body) size += piece.size();
  WriteHead(head, fmt::format("Content-Length: {}\r\n", size));
  progress_ = Progress::kComplete;
  if (!wants_body_) return;
  for (const Buffer& piece : body) stream_.Write(piece);
}

// HTTP/1.0 has no chunks: there, the end of the connection ends the body.
void HttpExchange::Begin(const HttpResponseHead& head) {
  if (request_.is_http_1_0) keep_alive_ = false;
  WriteHead(head, request_.is_http_1_0 ? "" : "Transfer-Encoding: chunked\r\n");
  progress_ = Progress::kStreaming;
}

void HttpExchange::Write(Buffer piece) {
  CHECK(progress_ == Progress::kStreaming);
  if (!wants_body_ || piece.empty()) return;
  if (request_.is_http_1_0) return stream_.Write(std::move(piece));
  stream_.Write(Buffer::Copy(fmt::format("{:x}\r\n", piece.size())));
  stream_.Write(std::move(piece));
  stream_.Write(Buffer::Copy("\r\n"));
}

void HttpExchange::End() {
  CHECK(progress_ == Progress::kStreaming);
  progress_ = Progress::kComplete;
  if (wants_body_ && !request_.is_http_1_0) stream_.Write(Buffer::Copy("0\r\n\r\n"));
}

void HttpExchange::OnClientGone(Job job) {
  on_client_gone_ = std::move(job);
  stream_.OnEnd([this] { WatchClientSoon(0ns); });
  if (stream_.input_ended()) WatchClientSoon(0ns);
}

void HttpExchange::WatchClientSoon(Duration delay) {
  client_watch_ = Timer(clock_, clock_.Now() + delay, [this] { WatchClient(); });
}

// A client that has ended its input may have gone, or may be waiting for the answer. Only a write
// tells them apart, so the first byte of the response goes ahead: one that has gone resets.
void HttpExchange::WatchClient() {
  if (!on_client_gone_) return;
  stream_.CheckForReset();
  if (stream_.failed()) return std::exchange(on_client_gone_, {})();
  if (progress_ == Progress::kNothingSent && probe_bytes_ == 0) {
    stream_.Write(Buffer::Copy("H"));
    probe_bytes_ = 1;
  }
  WatchClientSoon(kResetPollInterval);
}

Task<bool> HttpExchange::Finish() {
  CHECK(progress_ != Progress::kNothingSent);
  on_client_gone_ = {};
  stream_.InterruptReads(std::nullopt);
  // A client that pipelines and does not read must not make responses pile up.
  co_await stream_.WaitUntilSent();
  if (progress_ == Progress::kComplete && keep_alive_) co_return !stream_.failed();
  if (progress_ == Progress::kStreaming && request_.is_http_1_0) {
    stream_.ResetOnClose();
  } else {
    co_await stream_.CloseGently();
  }
  co_return false;
}

}  // namespace colonnade::net

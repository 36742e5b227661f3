#include "net/http/request_reader.h"

#include <llhttp.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/types/ascii.h"

namespace colonnade::net {
namespace {

// A body of known length is read in pieces of this size, straight from the kernel.
constexpr uint64_t kBodyPieceBytes = uint64_t{1} << 20;

Error Malformed(std::string_view reason) {
  return Error(sqlstate::kProtocolViolation, "malformed HTTP request: {}", reason);
}

// What RFC 9110 and 9112 ask, beyond what llhttp checks. A missing Host is let pass, as
// nothing is routed by it.
Status CheckHeaders(const HttpRequest& request) {
  for (const std::string_view name : {"host", "transfer-encoding"}) {
    if (std::ranges::count(request.headers, name, &NameValues::value_type::first) > 1)
      return Malformed(fmt::format("it has more than one {} header", name));
  }
  if (const auto coding = request.header("transfer-encoding")) {
    if (request.is_http_1_0) return Malformed("HTTP/1.0 has no Transfer-Encoding");
    if (!EqualsIgnoringCase(*coding, "chunked"))
      return Malformed("the only Transfer-Encoding is chunked");
  }
  // The rest of a file would pass for the whole.
  if (request.header("content-range")) {
    return Error(sqlstate::kFeatureNotSupported, "an upload cannot be resumed with Content-Range")
        .WithHint("Send the whole file again, under the same label.");
  }
  return Ok();
}

}  // namespace

// llhttp's callbacks and what they gather. It pauses at the end of a head and of a body.
struct RequestReader::Parser {
  enum class Stage : uint8_t { kHead, kBody, kDone };

  Parser() {
    static const llhttp_settings_t settings = {
        .on_message_begin = Event<&Parser::OnBegin>,
        .on_url = Text<&Parser::OnTarget>,
        .on_header_field = Text<&Parser::OnHeaderName>,
        .on_header_value = Text<&Parser::OnHeaderValue>,
        .on_headers_complete = Event<&Parser::OnHeadEnd>,
        .on_body = Text<&Parser::OnBody>,
        .on_message_complete = Event<&Parser::OnBodyEnd>,
        .on_header_value_complete = Event<&Parser::OnHeaderEnd>,
    };
    llhttp_init(&llhttp, HTTP_REQUEST, &settings);
    llhttp.data = this;
  }

  template <void (Parser::*kHandler)(std::string_view)>
  static int Text(llhttp_t* llhttp, const char* text, size_t size) {
    (static_cast<Parser*>(llhttp->data)->*kHandler)({text, size});
    return HPE_OK;
  }
  template <llhttp_errno_t (Parser::*kHandler)()>
  static int Event(llhttp_t* llhttp) {
    return (static_cast<Parser*>(llhttp->data)->*kHandler)();
  }

  llhttp_errno_t OnBegin() {
    stage = Stage::kHead;
    return HPE_OK;
  }
  void OnTarget(std::string_view text) { request.target += text; }
  // Headers after the head are trailers, which mean nothing to us.
  void OnHeaderName(std::string_view text) {
    if (stage == Stage::kHead) name += Lowered(text);
  }
  void OnHeaderValue(std::string_view text) {
    if (stage == Stage::kHead) value += text;
  }
  llhttp_errno_t OnHeaderEnd() {
    if (stage != Stage::kHead) return HPE_OK;
    value.erase(value.find_last_not_of(" \t") + 1);
    request.headers.emplace_back(std::exchange(name, {}), std::exchange(value, {}));
    return HPE_OK;
  }
  llhttp_errno_t OnHeadEnd() {
    request.method = llhttp_method_name(static_cast<llhttp_method_t>(llhttp.method));
    request.is_http_1_0 = llhttp.http_minor == 0;
    request.keep_alive = llhttp_should_keep_alive(&llhttp) != 0;
    chunked = (llhttp.flags & F_TRANSFER_ENCODING) != 0;
    if (!chunked) request.content_length = llhttp.content_length;
    llhttp.upgrade = 0;  // An offer of another protocol is declined by carrying on in this one.
    stage = Stage::kBody;
    return HPE_PAUSED;
  }
  // The chunks in one input are moved together, over the framing between them.
  void OnBody(std::string_view bytes) {
    if (body_start == nullptr) body_start = const_cast<char*>(bytes.data());
    char* end = body_start + body_size;
    if (end != bytes.data()) std::memmove(end, bytes.data(), bytes.size());
    body_size += bytes.size();
  }
  llhttp_errno_t OnBodyEnd() {
    stage = Stage::kDone;
    return HPE_PAUSED;
  }

  llhttp_t llhttp{};
  Stage stage = Stage::kDone;
  HttpRequest request;
  std::string name;
  std::string value;
  bool chunked = false;
  size_t framing_bytes = 0;  // Parsed since the request began or the last byte of its body.
  char* body_start = nullptr;
  size_t body_size = 0;
  Buffer body;  // Parsed and not yet taken.
};

RequestReader::RequestReader(Clock& clock, Stream& stream, const HttpLimits& limits)
    : clock_(clock), stream_(stream), limits_(limits), parser_(std::make_unique<Parser>()) {}

RequestReader::~RequestReader() = default;

Status RequestReader::Parse(Buffer bytes) {
  Parser& parser = *parser_;
  const char* start = bytes.empty() ? "" : bytes.data();
  size_t used = bytes.size();
  const llhttp_errno_t status = llhttp_execute(&parser.llhttp, start, used);
  if (status == HPE_PAUSED) {
    used = llhttp_get_error_pos(&parser.llhttp) - start;
    llhttp_resume(&parser.llhttp);
    stream_.Unread(bytes.Slice(used, bytes.size() - used));
  } else if (status != HPE_OK) {
    return Malformed(llhttp_get_error_reason(&parser.llhttp));
  }

  parser.framing_bytes += used;
  if (const char* body = std::exchange(parser.body_start, nullptr)) {
    parser.body = bytes.Slice(body - start, std::exchange(parser.body_size, 0));
    parser.framing_bytes = 0;
  }
  if (parser.framing_bytes > limits_.head_bytes) {
    return Error(sqlstate::kLimitExceeded, "the request's headers are larger than {} bytes",
                 limits_.head_bytes);
  }
  return Ok();
}

Task<Result<std::optional<HttpRequest>>> RequestReader::ReadHead() {
  Parser& parser = *parser_;
  CHECK(parser.stage == Parser::Stage::kDone);
  parser.framing_bytes = 0;

  // Empty lines, which some clients send after a body, begin no request.
  while (parser.stage == Parser::Stage::kDone) {
    Result<Buffer> first = co_await stream_.ReadSome(limits_.idle);
    if (!first.ok() || first->empty()) co_return std::nullopt;
    CO_TRY(Parse(*std::move(first)));
  }
  const Instant deadline = clock_.Now() + limits_.head;
  while (parser.stage == Parser::Stage::kHead) {
    Result<Buffer> more = co_await stream_.ReadSome(deadline - clock_.Now());
    if (!more.ok()) co_return Error(more.error().code(), "the request's headers did not arrive");
    if (more->empty()) co_return Malformed("it ends within its headers");
    CO_TRY(Parse(*std::move(more)));
  }

  HttpRequest request = std::exchange(parser.request, {});
  if (parser.llhttp.http_major != 1) co_return Malformed("only HTTP/1.0 and HTTP/1.1 are spoken");
  CO_TRY(CheckHeaders(request));
  // Lets the parser go on from its pause, to the end of a request that has no body.
  CO_TRY(Parse({}));
  parser.framing_bytes = 0;
  co_return request;
}

Task<Status> RequestReader::ParseMoreBody() {
  const size_t piece = std::min(parser_->llhttp.content_length, kBodyPieceBytes);
  Result<Buffer> bytes = co_await (parser_->chunked ? stream_.ReadSome(limits_.stall)
                                                    : stream_.Read(piece, piece, limits_.stall));
  if (!bytes.ok()) co_return bytes.error().While("reading the request's body");
  if (bytes->empty())
    co_return Error(sqlstate::kProtocolViolation, "the request's body was cut short");
  co_return Parse(*std::move(bytes));
}

Task<Result<Buffer>> RequestReader::ReadBody() {
  while (!failure_ && parser_->body.empty() && parser_->stage == Parser::Stage::kBody) {
    if (const Status parsed = co_await ParseMoreBody(); !parsed.ok()) failure_ = parsed.error();
  }
  if (failure_) co_return *failure_;
  co_return std::exchange(parser_->body, {});
}

bool RequestReader::SkipBody() {
  while (!failure_ && parser_->stage == Parser::Stage::kBody && stream_.has_input()) {
    if (const Status parsed = Parse(stream_.TakeInput(SIZE_MAX)); !parsed.ok())
      failure_ = parsed.error();
  }
  parser_->body = {};
  return !failure_ && parser_->stage == Parser::Stage::kDone;
}

}  // namespace colonnade::net

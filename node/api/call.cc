#include "node/api/call.h"

#include <utility>

#include "base/async/promise.h"
#include "base/log.h"
#include "base/types/ascii.h"
#include "base/types/utf8.h"
#include "node/api/changes.h"
#include "node/api/options.h"
#include "node/api/responses.h"
#include "node/api/sql_body.h"
#include "node/cluster/feed/feed.h"
#include "node/cluster/services.h"

namespace colonnade::node {
namespace {

constexpr size_t kMaxSqlBodyBytes = size_t{64} << 20;
constexpr size_t kChargedBodyBytes = size_t{1} << 20;
// A larger body is parsed on the compute pool, so that it delays no heartbeat.
constexpr size_t kInlineBodyBytes = size_t{64} << 10;

// Empty unless the body is multipart.
Result<std::string> BoundaryIn(std::string_view content_type) {
  constexpr std::string_view kKey = "boundary=";
  constexpr size_t kLongest = 70;
  const std::string lowered = Lowered(content_type);
  if (!lowered.starts_with("multipart/")) return std::string();
  const size_t key = lowered.find(kKey);
  std::string_view boundary = key == lowered.npos ? "" : content_type.substr(key + kKey.size());
  boundary = boundary.starts_with('"') ? boundary.substr(1, boundary.find('"', 1) - 1)
                                       : boundary.substr(0, boundary.find_first_of("; "));
  if (!boundary.empty() && boundary.size() <= kLongest) return std::string(boundary);
  return Error(sqlstate::kProtocolViolation, "a multipart body needs a boundary of 1 to {} bytes",
               kLongest);
}

class Upload final : public sql::ByteSource {
 public:
  explicit Upload(net::HttpExchange& exchange) : exchange_(exchange) {}
  Task<Result<Buffer>> Next() override { return exchange_.ReadBody(); }

 private:
  net::HttpExchange& exchange_;
};

Result<FeedRequest> ReadFeedRequest(const net::HttpRequest& http, std::string_view encoded_table,
                                    ResultStyle& style) {
  FeedRequest request{.table = TRY(net::PercentDecode(encoded_table))};
  TRY(ValidateUtf8(request.table));
  TRY(ReadChangeOptions(TRY(net::ParseQueryString(http.query())), request, style));
  return request;
}

}  // namespace

Call::Call(Clock& clock, Executor& executor, Node& node, net::HttpExchange& exchange,
           catalog::Login login)
    : clock_(clock),
      executor_(executor),
      node_(node),
      exchange_(exchange),
      login_(std::move(login)),
      start_(clock.Now()) {}

Call::~Call() { exchange_.OnClientGone({}); }

void Call::Cancel(Error reason) {
  if (cancellation_) return;
  cancellation_ = reason;
  *cancelled_ = true;
  if (rows_) rows_->Interrupt(reason);
  if (changes_ != nullptr) changes_->Interrupt(reason);
  exchange_.InterruptBody(std::move(reason));
}

// The node keeps the timeout too, but cannot end a wait for the client.
void Call::Watch(RequestOptions& options) {
  options.login = login_;
  options.cancelled = cancelled_;
  exchange_.OnClientGone(
      [this] { Cancel(Error(sqlstate::kQueryCanceled, "the client has gone")); });
  if (!options.timeout) return;
  timeout_ = Timer(clock_, clock_.Now() + *options.timeout, [this] {
    Cancel(Error(sqlstate::kQueryCanceled, "canceling statement due to statement timeout"));
  });
}

const Error& Call::Explain(const Error& failure) const {
  if (HttpStatusOf(failure.code()) == 500) LogError("a request failed: {}", failure.ToString());
  return cancellation_ && failure.code() == sqlstate::kQueryCanceled ? *cancellation_ : failure;
}

Task<Status> Call::ReadSqlRequest(SqlRequest& request, ResultStyle& style) {
  net::NameValues options = CO_TRY(net::ParseQueryString(exchange_.request().query()));
  // It is held as pieces, as a whole, and as text.
  constexpr size_t kCopies = 3;
  std::optional<MemoryAccount> copies;
  if (const uint64_t size = exchange_.request().content_length.value_or(0);
      size > kChargedBodyBytes && size <= kMaxSqlBodyBytes) {
    CO_TRY(copies.emplace(MemoryAccount::kUnlimited, &node_.services().memory)
               .Reserve(kCopies * size));
  }
  const Buffer bytes = CO_TRY(co_await exchange_.ReadWholeBody(kMaxSqlBodyBytes));
  const auto parse = [&bytes] { return ParseSqlBody(bytes); };
  SqlBody body =
      CO_TRY(bytes.size() <= kInlineBodyBytes ? parse()
                                              : co_await Offload(executor_, Pool::kCompute, parse));
  request.sql = std::move(body.sql);
  request.parameters = std::move(body.parameters);
  options.insert(options.end(), body.options.begin(), body.options.end());
  co_return ReadSqlOptions(options, request.options, style);
}

Task<> Call::RunSql() {
  SqlRequest request;
  ResultStyle style;
  Status read = co_await ReadSqlRequest(request, style);
  if (read.ok() && cancellation_) read = *cancellation_;
  if (!read.ok()) co_return RespondError(exchange_, read.error());

  rows_ = std::make_shared<ResultStream>(executor_, exchange_, style);
  Watch(request.options);
  const Result<Response> response = co_await node_.Execute(request, *rows_);
  if (!response.ok()) co_return rows_->Fail(Explain(response.error()), request.sql);
  JsonObject json;
  json.Number("row_count", response->row_count);
  if (response->in_transaction) json.String("transaction", request.options.transaction);
  rows_->Finish(json.Outcome(*response, request.options.label, clock_.Now() - start_));
}

Result<LoadRequest> Call::ReadLoadRequest(std::string_view encoded_table) const {
  const net::HttpRequest& http = exchange_.request();
  LoadRequest request{.table = TRY(net::PercentDecode(encoded_table))};
  TRY(ValidateUtf8(request.table));
  request.file.boundary = TRY(BoundaryIn(http.header("content-type").value_or("")));
  TRY(ReadLoadOptions(TRY(net::ParseQueryString(http.query())), request));
  return request;
}

Task<> Call::RunLoad(std::string_view encoded_table) {
  Result<LoadRequest> request = ReadLoadRequest(encoded_table);
  if (!request.ok()) co_return RespondError(exchange_, request.error());

  Upload upload(exchange_);
  Watch(request->options);
  const Result<Response> response = co_await node_.Load(*request, upload);
  if (!response.ok()) co_return RespondError(exchange_, Explain(response.error()));
  JsonObject json;
  json.Number("rows_loaded", response->row_count).Number("rows_rejected", response->rows_rejected);
  if (!response->create_table.empty()) json.String("create_table", response->create_table);
  if (!response->first_rows.empty())
    json.Raw("dry_run", "true").Raw("first_rows", response->first_rows);
  RespondJson(exchange_, json.Outcome(*response, request->options.label, clock_.Now() - start_));
}

Task<> Call::RunChanges(std::string_view encoded_table) {
  ResultStyle style;
  Result<FeedRequest> request = ReadFeedRequest(exchange_.request(), encoded_table, style);
  if (!request.ok()) co_return RespondError(exchange_, request.error());

  ChangeStream changes(clock_, executor_, exchange_, style);
  changes_ = &changes;
  is_following_ = request->follow;
  Watch(request->options);
  const Status outcome = co_await RunFeed(node_.services(), *std::move(request), changes);
  changes_ = nullptr;
  changes.Finish(outcome.ok() ? outcome : Explain(outcome.error()));
}

}  // namespace colonnade::node

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/async/task.h"
#include "base/callback.h"
#include "net/postgres/channel.h"
#include "node/cluster/node.h"
#include "node/postgres/portals.h"

namespace colonnade::node::postgres {

// Serves a client that has logged in. Event loop only.
class Session {
 public:
  static constexpr size_t kMaxPreparedStatements = 10'000;

  // `on_state` hears what pg_stat_activity should say.
  Session(Clock& clock, Executor& executor, Node& node, net::postgres::Channel& channel,
          std::unique_ptr<Connection> connection, Callback<void(std::string_view)> on_state)
      : clock_(clock),
        executor_(executor),
        node_(node),
        channel_(channel),
        connection_(std::move(connection)),
        on_state_(std::move(on_state)) {}

  // Until the client leaves. An error is why the session ends instead.
  Task<Status> Run();

  // Stops the statement that is running, if any.
  void Cancel(const Error& reason);
  // Ends the session once that statement is over.
  void Terminate(const Error& reason);

 private:
  // Beyond this, text is parsed or decoded on the compute pool.
  static constexpr size_t kOnLoopBytes = size_t{16} << 10;
  static constexpr uint64_t kAllRows = INT64_MAX;

  struct Request {
    uint64_t rows = kAllRows;
    bool simple = false;  // It comes from a simple query, so the rows need describing.
    bool last = false;    // Of its implicit transaction.
  };

  // session.cc
  Task<Status> Converse();
  Task<Status> Handle(const net::postgres::Message& message);
  Task<> Report(const Error& error);
  Task<> Synchronize();
  void AnnounceReady();
  Duration IdlePatience() const;
  Task<Status> SimpleQuery(std::string_view body);
  Task<Result<std::vector<ParsedStatement>>> ParseText(std::string_view text);
  bool transaction_failed() const { return connection_->state() == Connection::State::kFailed; }
  Status CheckTransaction(const Prepared& statement) const;
  // What a client has sent in the wrong shape ends its session.
  template <typename T>
  Result<T> Checked(Result<T> decoded) {
    if (!decoded.ok() && decoded.error().code() == sqlstate::kProtocolViolation)
      fatal_ = decoded.error();
    return decoded;
  }

  // extended_query.cc
  Task<Status> Parse(std::string_view body);
  Task<Status> Bind(std::string_view body);
  Status Describe(std::string_view body);
  Task<Status> Execute(std::string_view body);
  Task<Status> Close(std::string_view body);
  Task<Result<std::shared_ptr<const Prepared>>> Prepare(std::shared_ptr<const std::string> text,
                                                        ParsedStatement parsed,
                                                        std::vector<Type> types);
  Status AddStatement(std::string_view name, std::shared_ptr<const Prepared> statement);
  Result<std::shared_ptr<const Prepared>> GetStatement(std::string_view name) const;
  const Columns* ColumnsOf(const Prepared& statement) const;

  // running.cc
  Task<Status> RunPortal(Portal& portal, Request request);
  Task<Status> RunCopy(Portal& portal, Request request);
  Task<Status> Start(Portal& portal, Request request, sql::ByteSource* input = nullptr);
  Task<Result<uint64_t>> Fetch(Portal& portal, uint64_t rows, RowEncoder* writer);
  Task<Status> Send(const std::vector<Batch>& batches, RowEncoder& writer);
  void Complete(const Response& response, uint64_t rows);

  // session_statements.cc
  Task<Status> RunSessionStatement(Portal& portal, Request request);
  Task<Status> RunInstead(Portal& portal, std::shared_ptr<const Prepared> statement,
                          std::vector<Value> parameters, Request request);
  Task<Status> Declare(const Portal& portal, Request request);
  Task<Status> FetchFromCursor(Portal& portal, Request request);

  Clock& clock_;
  Executor& executor_;
  Node& node_;
  net::postgres::Channel& channel_;
  const std::unique_ptr<Connection> connection_;
  const Callback<void(std::string_view)> on_state_;

  std::map<std::string, std::shared_ptr<const Prepared>, std::less<>> statements_;
  Portals portals_;
  std::vector<std::string> reported_;        // The values of the settings that the client was told.
  std::shared_ptr<const std::string> text_;  // That an error's position would lie in.
  bool skips_to_sync_ = false;
  bool synchronized_ = true;

  std::optional<Error> cancellation_;  // Of the messages that are being handled.
  Execution* awaited_ = nullptr;
  bool copies_in_ = false;
  std::optional<Error> fatal_;
  TaskScope executions_;
};

}  // namespace colonnade::node::postgres

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "base/async/task.h"
#include "node/cluster/request.h"
#include "node/cluster/request_context.h"
#include "sql/row_sink.h"

namespace colonnade::node {

// Holds back what statements answer, so that their transaction can be run again after a conflict
// without the client seeing it. Only the RowSink's functions may be called off the event loop.
class HeldAnswers final : public sql::RowSink {
 public:
  enum class Hold : uint8_t {
    kNothing,
    kFewRows,  // With more, everything goes out.
    kAllRows,  // As far as memory allows.
  };

  HeldAnswers(RequestContext& request, ResultSink& client)
      : request_(request),
        client_(client),
        memory_(MemoryAccount::kUnlimited, &request.memory),
        unread_(MemoryAccount::kUnlimited, &request.memory) {}

  // Before a statement's rows, and after a statement.
  Task<Status> Begin(const std::vector<sql::ResultColumn>& columns, const sql::Session& session,
                     Hold hold);
  void Complete(Response response);

  // Gives the client all that is held, as fast as it takes it.
  Task<Status> Deliver();
  // Drops what is held: everything, or that of a statement that did not complete.
  void Clear();
  void DropIncomplete();

  // Since the last Clear: whether the client has had a Begin, and whether it has had more.
  bool has_begun() const { return has_begun_; }
  bool has_sent() const { return has_sent_; }

  bool needs_order() const override { return true; }
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override;
  void WhenNotFull(Job resume) override;

 private:
  struct Heading {
    std::vector<sql::ResultColumn> columns;
    sql::Session session;
  };

  Status SendFirst();
  void StopHolding();

  RequestContext& request_;
  ResultSink& client_;

  mutable std::mutex mutex_;  // Guards the rest while a query runs.
  MemoryAccount memory_;
  MemoryAccount unread_;  // For what a client that has fallen behind keeps waiting.
  Hold hold_ = Hold::kAllRows;
  std::deque<std::variant<Heading, Batch, Response>> held_;
  std::optional<Error> failure_;
  bool has_begun_ = false;
  bool has_sent_ = false;
};

}  // namespace colonnade::node

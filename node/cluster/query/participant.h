#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "node/cluster/query/calls.h"
#include "node/cluster/query/part_sink.h"
#include "node/cluster/services.h"
#include "sql/distributed/exchanges.h"
#include "sql/distributed/fragment_runner.h"

namespace colonnade::node {

namespace pb {
class PullPages;
}

// One node's part in a query: it starts each of its fragments when the receivers ask for the rows,
// and fetches the pages that they read. The coordinator is one too. Event loop only.
class Participant : public std::enable_shared_from_this<Participant> {
 public:
  struct Role {
    uint64_t query = 0;
    std::vector<NodeId> nodes;  // By site.
    sql::distributed::Site self = 0;
    sql::distributed::Fragments fragments;
    bool measures = false;
    bool may_compress = false;
  };

  static std::shared_ptr<Participant> Make(Services& services, TaskScope& tasks, Role role);

  // Ends when none of its fragments runs or will run. The context's `cancelled` is stopped().
  Task<> Run(const sql::QueryContext& context, sql::RowSink* result);
  // The same for a share of a write. Empty if the query has failed or was stopped.
  Task<std::optional<StagedParts>> RunAndWrite(const sql::QueryContext& context, PartSink& sink);
  // Its tablets are ready to be read.
  void NoteOpened() { has_opened_ = true; }

  // Each ends the work soon, and frees the pages. Only the first of them counts.
  void Fail(QueryFailure failure);
  void Stop();

  Task<Message> AnswerPull(NodeId from, const pb::PullPages& pull, Buffer filters);

  // Whether it can do nothing until another node does.
  bool is_waiting() const;
  bool has_scanned_all() const;

  const Role& role() const { return role_; }
  const std::atomic<bool>& stopped() const { return stopped_; }
  const std::optional<QueryFailure>& failure() const { return failure_; }
  // Set once this node's share of the result has gone to its sink.
  std::optional<uint64_t> result_rows() const { return result_rows_; }
  const sql::exec::Measures& measures() const { return measures_; }  // After Run.
  // Notified when any of those changes.
  Signal& changed() { return changed_; }

 private:
  using Offer = sql::exec::Outbox::Offer;

  Participant(Services& services, TaskScope& tasks, Role role);

  Task<> RunFragment(uint32_t number, const sql::QueryContext& context,
                     sql::distributed::FragmentRunner& runner, sql::RowSink* result);
  bool AwaitsCte(uint32_t number) const;
  void NoteError(const Error& error, const sql::QueryContext& context);
  // `self` keeps the participant for as long as a call is under way.
  Task<> Receive(std::shared_ptr<Participant> self, uint32_t fragment, size_t sender);
  // Without `next` they close the channel.
  Task<std::optional<Offer>> Pull(sql::distributed::Site from, uint32_t fragment,
                                  std::optional<uint64_t> next, Buffer filters);
  Task<Offer> Supply(sql::distributed::Site to, uint32_t fragment, std::optional<uint64_t> next,
                     Buffer filters);

  Services& services_;
  TaskScope& tasks_;
  const Role role_;
  std::optional<sql::distributed::Exchanges> exchanges_;
  std::deque<Signal> news_;    // Of each fragment's exchange.
  std::vector<bool> unended_;  // By fragment.
  std::set<uint32_t> running_;
  bool has_opened_ = false;
  Signal changed_;
  std::atomic<bool> stopped_ = false;
  std::optional<QueryFailure> failure_;
  std::optional<uint64_t> result_rows_;
  sql::exec::Measures measures_;
};

}  // namespace colonnade::node

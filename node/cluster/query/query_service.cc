#include "node/cluster/query/query_service.h"

#include <algorithm>

#include "catalog/convert.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/control/protocol.h"
#include "node/cluster/query/excerpt.h"
#include "node/cluster/query/part_sink.h"
#include "node/cluster/query/query.pb.h"
#include "node/cluster/workload/workload.h"
#include "sql/distributed/plan_codec.h"

namespace colonnade::node {

// A query that this node runs a part of for another.
struct QueryService::Work {
  pb::StartQuery start;
  sql::Session session;
  std::shared_ptr<Participant> participant;
  uint64_t run = 0;
  Instant watched_at;
  bool has_begun = false;
  bool has_ended = false;
  bool is_dismissed = false;
  std::optional<StagedParts> written;
  const Activity* activity = nullptr;  // From its beginning to its end.
};

QueryService::QueryService(Services& services)
    : services_(services), summarizer_(services), slow_nodes_(services.runtime.clock) {
  Peers& peers = services.consensus.peers();
  peers.OnCall(Service::kStartQuery,
               [this](NodeId from, Message message) { return OnStart(from, std::move(message)); });
  peers.OnCall(Service::kWatchQuery,
               [this](NodeId, Message message) { return OnWatch(std::move(message)); });
  peers.OnCall(Service::kPullPages,
               [this](NodeId from, Message message) { return OnPull(from, std::move(message)); });
}

// A peer's call that is still being answered may keep a participant for longer than the node's
// memory account, so the pages go now, once no fragment waits for them.
QueryService::~QueryService() {
  tasks_.reset();
  for (const auto& [query, participant] : coordinated_) participant->Stop();
  for (const auto& [query, work] : works_) work->participant->Stop();
}

std::shared_ptr<Participant> QueryService::Join(Participant::Role role) {
  const auto participant = Participant::Make(services_, *tasks_, std::move(role));
  coordinated_[participant->role().query] = participant;
  tasks_->Spawn(ForgetWhenStopped(participant));
  return participant;
}

Task<> QueryService::ForgetWhenStopped(std::shared_ptr<Participant> participant) {
  while (!participant->stopped()) co_await participant->changed().Wait();
  coordinated_.erase(participant->role().query);
}

Task<Result<Message>> QueryService::OnStart(NodeId from, Message message) {
  auto work = std::make_shared<Work>(Work{CO_TRY(control::Parse<pb::StartQuery>(message.body))});
  const pb::StartQuery& start = work->start;
  std::vector<NodeId> nodes = catalog::ToIds<NodeId>(start.nodes());
  const size_t site = std::ranges::find(nodes, services_.consensus.self()) - nodes.begin();
  if (start.work_format() != WorkFormat() || site == nodes.size() || nodes[0] != from) {
    co_return Error(sqlstate::kFeatureNotSupported, "this node cannot run that plan");
  }
  constexpr size_t kOnLoopBytes = size_t{16} << 10;
  const auto decode = [&] { return sql::distributed::DecodeOrders(message.payload.view()); };
  std::optional<Result<sql::distributed::Orders>> decoded;
  if (message.payload.size() <= kOnLoopBytes) decoded = decode();
  if (!decoded) decoded = co_await Offload(services_.runtime.executor, Pool::kCompute, decode);
  sql::distributed::Orders orders = CO_TRY(*std::move(decoded));

  const auto [entry, is_new] = works_.try_emplace(start.query(), work);
  if (is_new) {
    work->session = std::move(orders.session);
    work->session.random_seed += site * 0x9E3779B97F4A7C15;
    work->participant = Participant::Make(
        services_, *tasks_,
        {start.query(), std::move(nodes), static_cast<sql::distributed::Site>(site),
         std::move(orders.fragments), start.measures(), start.may_compress()});
    work->run = services_.runtime.random.Next();
    work->watched_at = services_.runtime.clock.Now();
    tasks_->Spawn(Supervise(work));
  }
  pb::QueryStarted started;
  started.set_run(entry->second->run);
  co_return control::Pack(started);
}

Task<> QueryService::Supervise(std::shared_ptr<Work> work) {
  // The coordinator calls twice a second, unless it is waiting for another worker to start.
  constexpr Duration kSilenceOfTheDead = 2s;
  constexpr Duration kLongestSilence = 20s;
  Participant& participant = *work->participant;
  const Clock& clock = services_.runtime.clock;
  while (!work->is_dismissed) {
    co_await participant.changed().Wait(clock.Now() + kQueryPollTime);
    const bool is_alive = services_.consensus.peers().IsAlive(participant.role().nodes[0]);
    if (clock.Now() - work->watched_at > (is_alive ? kLongestSilence : kSilenceOfTheDead)) break;
  }
  participant.Stop();
  works_.erase(work->start.query());
}

Task<Result<Message>> QueryService::OnWatch(Message message) {
  const auto watch = CO_TRY(control::Parse<pb::WatchQuery>(message.body));
  pb::QueryState state;
  const auto found = works_.find(watch.query());
  if (watch.probe()) {
    if (found != works_.end()) {
      const Work& work = *found->second;
      state.set_is_waiting(!work.has_begun || work.participant->is_waiting());
      state.set_has_scanned_all(work.participant->has_scanned_all());
    }
    co_return control::Pack(state);
  }
  if (found == works_.end() || found->second->run != watch.run()) {
    LossOf(services_, services_.consensus.self()).ToProto(*state.mutable_failure());
    co_return control::Pack(state);
  }
  const std::shared_ptr<Work> work = found->second;
  Participant& participant = *work->participant;
  work->watched_at = services_.runtime.clock.Now();

  if (watch.stop()) {
    participant.Stop();
    while (work->has_begun && !work->has_ended) co_await participant.changed().Wait();
    for (const sql::exec::Measure& measure : participant.measures()) {
      pb::QueryState::Measure& told = *state.add_measures();
      told.set_rows(measure.rows);
      told.set_bytes(measure.bytes);
      told.set_nanoseconds(measure.nanoseconds);
    }
    work->is_dismissed = true;
    participant.changed().NotifyAll();
    co_return control::Pack(state);
  }

  if (!participant.stopped() && !std::exchange(work->has_begun, true)) tasks_->Spawn(Carry(work));
  const Instant deadline = work->watched_at + kQueryPollTime;
  while (!participant.stopped() && !(watch.awaits_parts() && work->written)) {
    if (!co_await participant.changed().Wait(deadline)) break;
  }
  if (work->activity != nullptr) {
    state.set_jobs(work->activity->work_done());
    state.set_is_large(work->activity->has_grown_large());
  }
  if (participant.stopped()) {
    participant.failure()
        .value_or(LossOf(services_, services_.consensus.self()))
        .ToProto(*state.mutable_failure());
  } else if (watch.awaits_parts() && work->written) {
    state.set_has_written(true);
    for (const auto& [tablet, part] : *work->written) {
      pb::QueryState::Part& told = *state.add_parts();
      told.set_tablet(Raw(tablet));
      *told.mutable_part() = catalog::ToProto(part);
    }
  }
  co_return control::Pack(state);
}

Task<Result<Message>> QueryService::OnPull(NodeId from, Message message) {
  const auto pull = CO_TRY(control::Parse<pb::PullPages>(message.body));
  std::shared_ptr<Participant> participant;
  if (const auto own = coordinated_.find(pull.query()); own != coordinated_.end()) {
    participant = own->second;
  } else if (const auto work = works_.find(pull.query()); work != works_.end()) {
    participant = work->second->participant;
  } else {
    co_return Error(sqlstate::kUndefinedObject, "this node is not running that query");
  }
  co_return co_await participant->AnswerPull(from, pull, std::move(message.payload));
}

Task<> QueryService::Carry(std::shared_ptr<Work> work) {
  const pb::StartQuery& start = work->start;
  MemoryAccount memory(MemoryAccount::kUnlimited, &services_.memory);
  services_.workload->budget().ApplyCaps(memory, *services_.consensus.catalog(),
                                         catalog::RoleId{start.role()}, start.database());
  Activity activity(*services_.workload,
                    {start.activity(), ActivityRecord::Kind::kFragment,
                     catalog::RoleId{start.role()}, start.user(), start.database()},
                    memory, /*cancelled=*/nullptr);
  work->activity = &activity;
  const Status opened = co_await OpenAndRun(*work, memory, activity.workspace());
  work->activity = nullptr;
  activity.Finish(0);
  if (!opened.ok()) {
    // Parts that were merged away, or history that was forgotten, are gone from every node.
    const SqlState code = opened.error().code();
    const bool is_own_trouble =
        code != sqlstate::kSerializationFailure && code != sqlstate::kSnapshotTooOld;
    work->participant->Fail(
        {opened.error(), is_own_trouble ? services_.consensus.self() : NodeId{}});
  }
  work->has_ended = true;
  work->participant->changed().NotifyAll();
}

Task<Status> QueryService::OpenAndRun(Work& work, MemoryAccount& memory,
                                      sql::Workspace& workspace) {
  const Runtime& runtime = services_.runtime;
  Participant& participant = *work.participant;
  sql::QueryContext context{runtime.executor, runtime.clock, memory, work.session,
                            participant.stopped()};
  context.workspace = &workspace;
  for (const pb::TableExcerpt& share : work.start.shares()) {
    context.shares.emplace_back();
    if (participant.stopped()) co_return Ok();
    if (share.has_table()) context.shares.back() = CO_TRY(co_await OpenExcerpt(services_, share));
  }
  participant.NoteOpened();
  if (!work.start.has_append()) {
    co_await participant.Run(context, nullptr);
    co_return Ok();
  }
  const pb::StartQuery::Append& append = work.start.append();
  catalog::Catalog catalog = CO_TRY(co_await ReadExcerpt(services_, append.table()));
  const ObjectId table = catalog.tables.begin()->first;
  PartSink sink(services_, memory, std::move(catalog), table,
                catalog::FromProto(append.first_part()), append.first_tablet());
  work.written = co_await participant.RunAndWrite(context, sink);
  co_return Ok();
}

}  // namespace colonnade::node

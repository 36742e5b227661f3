#include "node/cluster/query/dispatch.h"

#include <algorithm>
#include <map>
#include <memory>

#include "catalog/convert.h"
#include "node/cluster/control/protocol.h"
#include "node/cluster/query/excerpt.h"
#include "node/cluster/query/query.pb.h"
#include "node/cluster/query/query_service.h"
#include "node/cluster/workload/activity.h"
#include "sql/distributed/plan_codec.h"
#include "sql/plan/walk.h"

namespace colonnade::node {

using sql::distributed::Contains;
using sql::distributed::kCoordinator;
using sql::distributed::Site;
using sql::distributed::Sites;

// What the coordinator has heard from the workers. The calls to them may outlast the request.
struct Crew {
  Services& services;
  std::shared_ptr<Participant> participant;
  size_t unstarted = 0;
  size_t undismissed = 0;
  std::map<Site, StagedParts> written;
  std::vector<sql::exec::Measures> measures;
  bool own_run_has_ended = false;
  std::map<Site, uint64_t> jobs;
  bool is_large = false;  // On some worker.
};

namespace {

Error Abandoned() { return Error(sqlstate::kQueryCanceled, "the attempt was abandoned"); }

struct Probe {
  size_t unanswered = 0;
  std::map<NodeId, bool> unwaiting;  // For each, whether it may have tablets left to read.
};

// For each share that a fragment on the site scans, the tablets to read there.
std::map<uint32_t, std::vector<TabletId>> SharesOn(const sql::distributed::DistributedPlan& plan,
                                                   Site site) {
  std::map<uint32_t, std::vector<TabletId>> shares;
  for (const sql::distributed::Fragment& fragment : plan.fragments) {
    if (!Contains(fragment.sites, site)) continue;
    sql::ForEachOperation<sql::op::Scan>(fragment.plan, [&](const sql::op::Scan& scan) {
      const sql::distributed::Share& share = plan.shares[*scan.share];
      std::vector<TabletId>& tablets = shares[*scan.share];
      for (const auto& tablet : share.tablets) {
        if (share.Reads(tablet, site)) tablets.push_back(tablet.id);
      }
    });
  }
  return shares;
}

const sql::distributed::TableLayout& LayoutOf(const Dispatch& dispatch, uint32_t share) {
  const sql::distributed::Share& read = dispatch.plan.shares[share];
  return dispatch.survey.layouts.at({read.table, read.as_of});
}

bool Writes(const Dispatch& dispatch, Site site) {
  return dispatch.append && Contains(dispatch.plan.fragments.back().sites, site);
}

// The writers have ids of their own, and begin in different tablets.
std::pair<catalog::PartId, uint64_t> FirstIdAndTablet(const Dispatch& dispatch, Site site) {
  const Sites& writers = dispatch.plan.fragments.back().sites;
  const size_t place = sql::distributed::PlaceAmong(writers, site);
  catalog::PartId id = dispatch.append->first_id;
  id.ordinal += place * kPartsOfOneWriter;
  const catalog::Table& table = *dispatch.catalog.tables.at(dispatch.append->table);
  const size_t tablets = table.partitions.empty() ? 1 : table.partitions[0].tablets.size();
  return {id, dispatch.catalog.version + place * tablets / writers.size()};
}

Message StartMessage(const RequestContext& request, const Dispatch& dispatch,
                     const Participant::Role& role, Site site, Buffer orders) {
  pb::StartQuery start;
  start.set_query(role.query);
  start.set_work_format(WorkFormat());
  catalog::AddIds(role.nodes, start.mutable_nodes());
  start.set_measures(role.measures);
  start.set_may_compress(role.may_compress);
  start.set_user(dispatch.context.session.session_user);
  start.set_database(dispatch.context.session.database);
  start.set_role(Raw(request.options.login.user));
  if (request.activity != nullptr) start.set_activity(request.activity->id());
  for (size_t i = 0; i < dispatch.plan.shares.size(); ++i) start.add_shares();
  for (const auto& [share, tablets] : SharesOn(dispatch.plan, site)) {
    *start.mutable_shares(share) = ExcerptToRead(dispatch.catalog, *LayoutOf(dispatch, share).table,
                                                 tablets, dispatch.plan.shares[share].as_of);
  }
  if (Writes(dispatch, site)) {
    pb::StartQuery::Append& append = *start.mutable_append();
    *append.mutable_table() = ExcerptToAppendTo(dispatch.catalog, dispatch.append->table);
    const auto [id, tablet] = FirstIdAndTablet(dispatch, site);
    *append.mutable_first_part() = catalog::ToProto(id);
    append.set_first_tablet(tablet);
  }
  return {start.SerializeAsString(), std::move(orders)};
}

Task<Result<pb::QueryState>> AskAfter(Crew& crew, Site site, const pb::WatchQuery& watch) {
  const Participant& participant = *crew.participant;
  co_return control::ParseAnswer<pb::QueryState>(co_await CallUntilLost(
      crew.services, participant.role().nodes[site], Service::kWatchQuery, Lane::kData,
      control::Pack(watch), watch.stop() ? nullptr : &participant.stopped()));
}

// Keeps the worker going, and hears of its failure or of what it has written.
Task<> WatchWorker(std::shared_ptr<Crew> crew, Site site, pb::WatchQuery watch) {
  Participant& participant = *crew->participant;
  while (!participant.stopped() && crew->unstarted > 0) co_await participant.changed().Wait();
  while (!participant.stopped()) {
    const Result<pb::QueryState> state = co_await AskAfter(*crew, site, watch);
    if (state.ok()) {
      crew->jobs[site] = state->jobs();
      crew->is_large |= state->is_large();
    }
    if (!state.ok()) {
      participant.Fail(LossOf(crew->services, participant.role().nodes[site]));
    } else if (state->has_failure()) {
      participant.Fail(QueryFailure::FromProto(state->failure()));
    } else if (state->has_written()) {
      StagedParts& parts = crew->written[site];
      for (const pb::QueryState::Part& part : state->parts()) {
        parts.emplace_back(TabletId{part.tablet()}, catalog::FromProto(part.part()));
      }
      watch.set_awaits_parts(false);
      participant.changed().NotifyAll();
    }
  }
}

Task<> ProbeWorker(std::shared_ptr<Crew> crew, NodeId node, Instant deadline,
                   std::shared_ptr<Probe> probe) {
  pb::WatchQuery watch;
  watch.set_query(crew->participant->role().query);
  watch.set_probe(true);
  const auto state =
      control::ParseAnswer<pb::QueryState>(co_await crew->services.consensus.peers().Call(
          node, Service::kWatchQuery, Lane::kData, control::Pack(watch), deadline));
  if (!state.ok() || !state->is_waiting()) {
    probe->unwaiting[node] = !state.ok() || !state->has_scanned_all();
  }
  if (--probe->unanswered == 0) crew->participant->changed().NotifyAll();
}

// A statement keeps its place among those admitted for the work that others do for it.
void PassOnWork(const Crew& crew, Activity& activity) {
  uint64_t jobs = 0;
  for (const auto& [site, count] : crew.jobs) jobs += count;
  activity.NoteWorkElsewhere(jobs, crew.is_large);
}

// From the worker's start to its dismissal.
Task<> EmployWorker(std::shared_ptr<Crew> crew, Site site, Message start, bool writes) {
  Participant& participant = *crew->participant;
  const NodeId node = participant.role().nodes[site];
  const Result<pb::QueryStarted> started = control::ParseAnswer<pb::QueryStarted>(
      co_await CallUntilLost(crew->services, node, Service::kStartQuery, Lane::kData,
                             std::move(start), &participant.stopped()));
  if (started.ok()) {
    pb::WatchQuery watch;
    watch.set_query(participant.role().query);
    watch.set_run(started->run());
    watch.set_awaits_parts(writes);
    if (--crew->unstarted == 0) participant.changed().NotifyAll();
    crew->services.queries->tasks().Spawn(WatchWorker(crew, site, watch));

    while (!participant.stopped()) co_await participant.changed().Wait();
    watch.set_stop(true);
    if (const Result<pb::QueryState> last = co_await AskAfter(*crew, site, watch); last.ok()) {
      for (const pb::QueryState::Measure& measure : last->measures()) {
        crew->measures[site].push_back({measure.rows(), measure.bytes(), measure.nanoseconds()});
      }
    }
  } else if (started.error().code() == sqlstate::kLimitExceeded) {
    participant.Fail({started.error()});
  } else if (started.error().code() == sqlstate::kFeatureNotSupported) {
    participant.Fail({.error = started.error(), .suspect = node, .is_other_release = true});
  } else {
    participant.Fail(LossOf(crew->services, node));
  }
  --crew->undismissed;
  participant.changed().NotifyAll();
}

Task<Status> OpenAndRunOwnPart(RequestContext& request, const Dispatch& dispatch, Crew& crew,
                               sql::RowSink& sink) {
  Participant& participant = *crew.participant;
  const sql::QueryContext& given = dispatch.context;
  sql::QueryContext context{given.executor, given.clock, given.memory, given.session,
                            participant.stopped()};
  context.system_tables = given.system_tables;
  context.workspace = given.workspace;
  context.shares.resize(dispatch.plan.shares.size());
  const catalog::Catalog& catalog = dispatch.catalog;
  for (const auto& [share, tablets] : SharesOn(dispatch.plan, kCoordinator)) {
    TableRead read{LayoutOf(dispatch, share).table, tablets, dispatch.plan.shares[share].as_of};
    context.shares[share] =
        CO_TRY(co_await request.data.tables.Open(catalog, std::move(read), request.patience));
  }
  participant.NoteOpened();
  while (!participant.stopped() && crew.unstarted > 0) co_await participant.changed().Wait();
  if (!Writes(dispatch, kCoordinator)) {
    co_await participant.Run(context, &sink);
    co_return Ok();
  }
  const auto [id, tablet] = FirstIdAndTablet(dispatch, kCoordinator);
  PartSink parts(request.services, context.memory, catalog, dispatch.append->table, id, tablet);
  std::optional<StagedParts> written = co_await participant.RunAndWrite(context, parts);
  if (written) crew.written[kCoordinator] = *std::move(written);
  co_return Ok();
}

Task<> RunOwnPart(RequestContext& request, const Dispatch& dispatch, std::shared_ptr<Crew> crew,
                  sql::RowSink& sink) {
  const Status opened = co_await OpenAndRunOwnPart(request, dispatch, *crew, sink);
  if (!opened.ok()) crew->participant->Fail({opened.error()});
  crew->own_run_has_ended = true;
  crew->participant->changed().NotifyAll();
}

}  // namespace

void Attempt::Abandon() {
  is_abandoned_ = true;
  if (crew_ != nullptr) crew_->participant->Fail({Abandoned()});
}

Task<NodeId> Attempt::FindLaggard(Instant deadline) {
  if (crew_ == nullptr || !crew_->participant->is_waiting()) co_return NodeId{};
  Participant& participant = *crew_->participant;
  const Sites sites = sql::distributed::SitesOf(participant.role().fragments);
  const auto probe = std::make_shared<Probe>(Probe{sites.size() - 1});
  for (const Site site : std::span(sites).subspan(1)) {
    crew_->services.queries->tasks().Spawn(
        ProbeWorker(crew_, participant.role().nodes[site], deadline, probe));
  }
  while (probe->unanswered > 0 && !participant.stopped()) co_await participant.changed().Wait();
  if (participant.stopped() || probe->unwaiting.size() != 1) co_return NodeId{};
  const auto [node, is_reading] = *probe->unwaiting.begin();
  co_return is_reading ? node : NodeId{};
}

Task<Dispatch::Outcome> Attempt::Run(RequestContext& request, const Dispatch& dispatch,
                                     sql::RowSink& sink) {
  const sql::distributed::Fragments& fragments = dispatch.plan.fragments;
  const Sites sites = sql::distributed::SitesOf(fragments);
  Participant::Role role{request.runtime.random.Next(),
                         dispatch.survey.nodes,
                         kCoordinator,
                         fragments,
                         dispatch.measures,
                         !dispatch.survey.is_one_machine};
  std::vector<Message> starts;
  co_await request.Compute(sites.size() == 1, [&] {
    if (sites.size() == 1) return;
    const Buffer orders = sql::distributed::EncodeOrders(fragments, dispatch.context.session);
    for (const Site site : std::span(sites).subspan(1)) {
      starts.push_back(StartMessage(request, dispatch, role, site, orders));
    }
  });

  if (is_abandoned_) co_return Dispatch::Outcome{QueryFailure{Abandoned()}};

  QueryService& service = *request.services.queries;
  const auto crew = std::make_shared<Crew>(
      Crew{request.services, service.Join(std::move(role)), starts.size(), starts.size()});
  crew_ = crew;
  crew->measures.resize(dispatch.survey.nodes.size());
  for (size_t i = 1; i < sites.size(); ++i) {
    service.tasks().Spawn(
        EmployWorker(crew, sites[i], std::move(starts[i - 1]), Writes(dispatch, sites[i])));
  }
  TaskScope own;
  own.Spawn(RunOwnPart(request, dispatch, crew, sink));

  Participant& participant = *crew->participant;
  const auto is_complete = [&] {
    return dispatch.append ? crew->written.size() == fragments.back().sites.size()
                           : participant.result_rows().has_value();
  };
  while (!participant.stopped() && !is_complete()) {
    if (request.activity != nullptr) PassOnWork(*crew, *request.activity);
    if (const Status live = request.CheckNotStopped(); !live.ok()) {
      participant.Fail({live.error()});
    } else {
      co_await participant.changed().Wait(request.runtime.clock.Now() + kStopCheckInterval);
    }
  }
  const bool has_succeeded = is_complete();
  participant.Stop();
  while (!crew->own_run_has_ended ||
         (has_succeeded && dispatch.measures && crew->undismissed > 0)) {
    co_await participant.changed().Wait();
  }
  if (!has_succeeded) co_return Dispatch::Outcome{participant.failure()};

  Dispatch::Outcome outcome{.rows = dispatch.append ? 0 : *participant.result_rows()};
  for (const auto& [site, parts] : crew->written) {
    for (const auto& [tablet, part] : parts) outcome.rows += part.rows;
    outcome.parts.insert(outcome.parts.end(), parts.begin(), parts.end());
  }
  if (dispatch.measures) {
    outcome.measures = crew->measures;
    outcome.measures[kCoordinator] = participant.measures();
  }
  co_return outcome;
}

}  // namespace colonnade::node

#include "node/cluster/query/participant.h"

#include <algorithm>

#include "base/async/promise.h"
#include "base/metrics.h"
#include "node/cluster/control/protocol.h"
#include "node/cluster/data/data_plane.h"
#include "node/cluster/query/query.pb.h"
#include "sql/plan/walk.h"
#include "tablet/encoding/bytes.h"

namespace colonnade::node {
namespace {

using sql::distributed::Contains;
using sql::distributed::Fragment;
using sql::distributed::PlaceAmong;
using sql::distributed::Site;
using sql::exec::Inbox;
using sql::exec::Page;

metrics::Counter exchanged_bytes("exchange_sent_bytes_total",
                                 "Bytes of rows sent to other nodes for queries.");

// What one end of an exchange may hold.
size_t ExchangeBytes(const MemoryAccount& memory) {
  return std::clamp(memory.LeastLimit() / 256, size_t{128} << 10, size_t{8} << 20);
}

Message PackOffer(const sql::exec::Outbox::Offer& offer) {
  pb::Pages pages;
  pages.set_is_last(offer.is_last);
  size_t bytes = 0;
  for (const Page& page : offer.pages) {
    pb::Pages::Page& listed = *pages.add_pages();
    listed.set_size(page.size);
    listed.set_continues(page.continues);
    bytes += page.size;
  }
  exchanged_bytes.Add(bytes);
  if (offer.pages.size() == 1) return {pages.SerializeAsString(), offer.pages[0].bytes};
  tablet::ByteWriter payload(bytes);
  for (const Page& page : offer.pages) payload.Bytes(page.bytes.view());
  return {pages.SerializeAsString(), payload.Finish()};
}

std::optional<sql::exec::Outbox::Offer> UnpackOffer(const pb::Pages& pages, const Buffer& payload) {
  sql::exec::Outbox::Offer offer{.is_last = pages.is_last()};
  size_t offset = 0;
  for (const pb::Pages::Page& page : pages.pages()) {
    if (page.size() > payload.size() - offset) return std::nullopt;
    offer.pages.push_back({{}, payload.Slice(offset, page.size()), page.size(), page.continues()});
    offset += page.size();
  }
  return offer;
}

}  // namespace

Participant::Participant(Services& services, TaskScope& tasks, Role role)
    : services_(services),
      tasks_(tasks),
      role_(std::move(role)),
      changed_(services.runtime.executor, services.runtime.clock) {
  for (const Fragment& fragment : role_.fragments) {
    news_.emplace_back(services.runtime.executor, services.runtime.clock);
    unended_.push_back(Contains(fragment.sites, role_.self));
  }
}

std::shared_ptr<Participant> Participant::Make(Services& services, TaskScope& tasks, Role role) {
  const std::shared_ptr<Participant> made(new Participant(services, tasks, std::move(role)));
  // Pages outlast the fragment that made them, so they are charged to the node and not to the
  // query.
  made->exchanges_.emplace(
      made->role_.fragments, made->role_.self,
      sql::distributed::Exchanges::Options{ExchangeBytes(services.memory),
                                           made->role_.may_compress},
      services.memory,
      [&executor = services.runtime.executor, weak = std::weak_ptr(made)](uint32_t fragment) {
        executor.Post([weak, fragment] {
          if (const auto participant = weak.lock()) participant->news_[fragment].NotifyAll();
        });
      });
  return made;
}

Task<> Participant::Run(const sql::QueryContext& context, sql::RowSink* result) {
  sql::distributed::FragmentRunner runner(role_.fragments, *exchanges_, context, role_.measures);
  for (uint32_t number = 0; number < role_.fragments.size(); ++number) {
    if (unended_[number]) tasks_.Spawn(RunFragment(number, context, runner, result));
    const std::shared_ptr<Inbox>& inbox = exchanges_->inboxes()[number];
    for (size_t sender = 0; inbox != nullptr && sender < inbox->senders(); ++sender) {
      tasks_.Spawn(Receive(shared_from_this(), number, sender));
    }
  }
  while (std::ranges::count(unended_, true) > 0) co_await changed_.Wait();
  measures_ = runner.Measure(role_.self);
}

Task<std::optional<StagedParts>> Participant::RunAndWrite(const sql::QueryContext& context,
                                                          PartSink& sink) {
  co_await Run(context, &sink);
  Result<StagedParts> parts = co_await sink.Close(/*is_complete=*/!stopped_);
  if (!parts.ok()) Fail({parts.error()});
  if (stopped_) co_return std::nullopt;
  co_return *std::move(parts);
}

bool Participant::is_waiting() const {
  return has_opened_ && std::ranges::all_of(running_, [&](uint32_t number) {
           const sql::exec::Outbox* outbox = exchanges_->outbox(number);
           bool waits = outbox != nullptr && outbox->IsFull();
           sql::ForEachOperation<sql::op::Receive>(
               role_.fragments[number].plan, [&](const sql::op::Receive& receive) {
                 waits |= exchanges_->inboxes()[receive.fragment]->is_awaited();
               });
           return waits;
         });
}

bool Participant::has_scanned_all() const {
  bool scans = false;
  for (size_t number = 0; number < unended_.size(); ++number) {
    sql::ForEachOperation<sql::op::Scan>(role_.fragments[number].plan,
                                         [&](const sql::op::Scan&) { scans |= unended_[number]; });
  }
  return !scans;
}

bool Participant::AwaitsCte(uint32_t number) const {
  for (uint32_t earlier = 0; earlier < number; ++earlier) {
    if (unended_[earlier] && role_.fragments[earlier].target == Fragment::Target::kCte) return true;
  }
  return false;
}

Task<> Participant::RunFragment(uint32_t number, const sql::QueryContext& context,
                                sql::distributed::FragmentRunner& runner, sql::RowSink* result) {
  const Fragment& fragment = role_.fragments[number];
  const sql::exec::Outbox* outbox = exchanges_->outbox(number);
  const auto is_wanted = [&] { return !stopped_ && (outbox == nullptr || !outbox->all_closed()); };
  while (is_wanted() && outbox != nullptr && !outbox->all_have_spoken()) {
    co_await news_[number].Wait();
  }
  while (is_wanted() && AwaitsCte(number)) co_await changed_.Wait();

  if (is_wanted()) {
    const Promise<Result<uint64_t>> done(services_.runtime.executor);
    running_.insert(number);
    runner.Start(number, result,
                 [done](Result<uint64_t> rows) { done.SetFromAnyThread(std::move(rows)); });
    const Result<uint64_t> rows = co_await done.Wait();
    running_.erase(number);
    if (!rows.ok() && is_wanted()) NoteError(rows.error(), context);
    if (rows.ok() && fragment.target == Fragment::Target::kResult) result_rows_ = *rows;
  }
  exchanges_->CloseInputsOf(fragment.plan);
  unended_[number] = false;
  changed_.NotifyAll();
}

void Participant::NoteError(const Error& error, const sql::QueryContext& context) {
  bool met_damage = false;
  for (const tablet::TableSnapshot& share : context.shares) {
    met_damage |= services_.data->store.NoteDamage(share.parts);
  }
  Fail({error, met_damage ? role_.nodes[role_.self] : NodeId{}, met_damage});
}

void Participant::Fail(QueryFailure failure) {
  if (!stopped_) failure_ = std::move(failure);
  Stop();
}

void Participant::Stop() {
  if (stopped_.exchange(true)) return;
  exchanges_->CloseAll();
  for (Signal& signal : news_) signal.NotifyAll();
  changed_.NotifyAll();
}

Task<> Participant::Receive(std::shared_ptr<Participant>, uint32_t fragment, size_t sender) {
  Inbox& inbox = *exchanges_->inboxes()[fragment];
  const Site from = role_.fragments[fragment].sites[sender];
  bool has_opened = false;
  for (uint64_t next = 0; inbox.state() != Inbox::State::kClosed;) {
    if (inbox.state() == Inbox::State::kSilent || !inbox.HasRoom(sender)) {
      co_await news_[fragment].Wait();
      continue;
    }
    std::optional<Offer> offer = co_await Pull(
        from, fragment, next, std::exchange(has_opened, true) ? Buffer() : inbox.filters());
    if (!offer) co_return;
    if (offer->pages.empty() && !offer->is_last) continue;
    next += offer->pages.size();
    inbox.Deliver(sender, std::move(offer->pages), offer->is_last);
    if (offer->is_last) break;
  }
  if (!stopped_) co_await Pull(from, fragment, std::nullopt, {});
}

// Empty if the query has failed.
auto Participant::Pull(Site from, uint32_t fragment, std::optional<uint64_t> next, Buffer filters)
    -> Task<std::optional<Offer>> {
  if (from == role_.self) co_return co_await Supply(from, fragment, next, std::move(filters));
  pb::PullPages pull;
  pull.set_query(role_.query);
  pull.set_fragment(fragment);
  pull.set_next(next.value_or(0));
  pull.set_close(!next);
  const NodeId node = role_.nodes[from];
  const Result<Message> answer =
      co_await CallUntilLost(services_, node, Service::kPullPages, Lane::kBulk,
                             {pull.SerializeAsString(), std::move(filters)}, &stopped_);
  const Result<pb::Pages> pages = control::ParseAnswer<pb::Pages>(answer);
  if (pages.ok() && pages->has_failure()) {
    Fail(QueryFailure::FromProto(pages->failure()));
    co_return std::nullopt;
  }
  std::optional<Offer> offer = pages.ok() ? UnpackOffer(*pages, answer->payload) : std::nullopt;
  // Of two workers that cannot reach each other either will do, but the coordinator must stay.
  if (!offer) Fail(LossOf(services_, from == 0 ? role_.nodes[role_.self] : node));
  co_return offer;
}

auto Participant::Supply(Site to, uint32_t fragment, std::optional<uint64_t> next, Buffer filters)
    -> Task<Offer> {
  sql::exec::Outbox& outbox = *exchanges_->outbox(fragment);
  const size_t receiver = PlaceAmong(role_.fragments[fragment].receivers, to);
  const bool had_all_spoken = outbox.all_have_spoken();
  next ? outbox.Open(receiver, std::move(filters)) : outbox.Close(receiver);
  if (!had_all_spoken) news_[fragment].NotifyAll();
  const Instant deadline = services_.runtime.clock.Now() + kQueryPollTime;
  while (next && !stopped_) {
    Offer offer = outbox.Take(receiver, *next);
    if (!offer.pages.empty() || offer.is_last) co_return offer;
    if (!co_await news_[fragment].Wait(deadline)) break;
  }
  co_return Offer();
}

Task<Message> Participant::AnswerPull(NodeId from, const pb::PullPages& pull, Buffer filters) {
  const Site site = std::ranges::find(role_.nodes, from) - role_.nodes.begin();
  const uint32_t fragment = pull.fragment();
  const bool is_receiver = fragment < role_.fragments.size() &&
                           exchanges_->outbox(fragment) != nullptr &&
                           Contains(role_.fragments[fragment].receivers, site);
  if (is_receiver) {
    const Offer offer =
        co_await Supply(site, fragment, pull.close() ? std::nullopt : std::optional(pull.next()),
                        std::move(filters));
    if (!stopped_) co_return PackOffer(offer);
  }
  pb::Pages refusal;
  failure_.value_or(LossOf(services_, role_.nodes[role_.self])).ToProto(*refusal.mutable_failure());
  co_return control::Pack(refusal);
}

}  // namespace colonnade::node

#include "node/cluster/tables/sequence_stocks.h"

#include <algorithm>
#include <utility>

#include "base/types/physical.h"

namespace colonnade::node {
namespace {

using catalog::Sequence;

constexpr Duration kIdleStock = 200ms;
constexpr uint64_t kReservationsBeforeRanges = 32;
constexpr uint64_t kMostAhead = 8192;

// How many values lie from this one to the end of the sequence.
Int128 CountFrom(Int128 value, const Sequence& sequence) {
  if (value < sequence.least || value > sequence.most) return 0;
  return ((sequence.increment > 0 ? sequence.most : sequence.least) - value) / sequence.increment +
         1;
}

Int128 Following(const Sequence& sequence) {
  return Int128{sequence.last_value} + (sequence.is_called ? sequence.increment : 0);
}

// Near its end, one node must not hoard what another needs.
uint64_t SpareOf(const Sequence& sequence, uint64_t wanted) {
  return std::min<Int128>(wanted, CountFrom(Following(sequence), sequence) / 64);
}

}  // namespace

uint64_t Advance(Sequence& sequence, uint64_t count) {
  Int128 first = Following(sequence);
  Int128 steps = count;
  if (const Int128 left = CountFrom(first, sequence); steps > left && sequence.cycle) {
    first = sequence.increment > 0 ? sequence.least : sequence.most;
    steps = (steps - left - 1) % CountFrom(first, sequence) + 1;
  } else if (steps > left) {
    steps = count = static_cast<uint64_t>(left);
  }
  if (count == 0) return 0;
  sequence.last_value = static_cast<int64_t>(first + (steps - 1) * sequence.increment);
  sequence.is_called = true;
  return count;
}

Error Exhausted(std::string_view name, const Sequence& sequence) {
  const bool rises = sequence.increment > 0;
  return Error(sqlstate::kSequenceLimitExceeded,
               "nextval: reached {} value of sequence \"{}\" ({})", rises ? "maximum" : "minimum",
               name, rises ? sequence.most : sequence.least);
}

void ReservedValues::Append(const Sequence& position, uint64_t count) {
  if (count > 0) runs_.push_back({position, count});
  size_ += count;
}

void ReservedValues::Append(ReservedValues later) {
  runs_.insert(runs_.end(), later.runs_.begin(), later.runs_.end());
  size_ += later.size_;
}

ReservedValues ReservedValues::TakeFirst(uint64_t count) {
  ReservedValues taken;
  while (taken.size_ < count && size_ > 0) {
    Run& run = runs_.front();
    const uint64_t part = std::min(run.count, count - taken.size_);
    taken.runs_.push_back({run.position, part, run.ends_reservation && part == run.count});
    taken.size_ += part;
    size_ -= part;
    Advance(run.position, part);
    if ((run.count -= part) == 0) runs_.pop_front();
  }
  return taken;
}

int64_t ReservedValues::Pop() {
  Run& run = runs_.front();
  Advance(run.position, 1);
  const int64_t value = run.position.last_value;
  --size_;
  if (--run.count == 0) runs_.pop_front();
  return value;
}

std::optional<Sequence> ReservedValues::Rewound(const Sequence& latest) const {
  if (runs_.empty() || !runs_.back().ends_reservation ||
      runs_.back().position.revision != latest.revision)
    return std::nullopt;
  return runs_.back().position;
}

bool ReservedValues::IsVoid(const Sequence& latest) const {
  return std::ranges::any_of(
      runs_, [&](const Run& run) { return run.position.generation != latest.generation; });
}

SequenceStocks::SequenceStocks(Runtime runtime, Consensus& consensus, Committer& committer)
    : runtime_(runtime),
      consensus_(consensus),
      committer_(committer),
      reserved_(runtime.executor, runtime.clock) {}

bool SequenceStocks::Has(ObjectId sequence) const { return stocks_.contains(sequence); }

// False if another change came first. A revision of zero comes first whatever happens.
Task<Result<bool>> SequenceStocks::Move(ObjectId id, const Sequence& position, Patience patience) {
  catalog::pb::Commit record;
  catalog::pb::MoveSequence& move = *record.add_changes()->mutable_move_sequence();
  move.set_id(Raw(id));
  move.set_revision(position.revision);
  move.set_last_value(position.last_value);
  move.set_is_called(position.is_called);
  const Result<catalog::Outcome> moved =
      co_await committer_.CommitAlone(std::move(record), patience);
  if (moved.ok() || moved.error().code() == sqlstate::kSerializationFailure) co_return moved.ok();
  co_return NoLeaderToCommit();
}

// A client that goes from node to node never finds one busy, and so gets its values in order.
void SequenceStocks::Pace(Stock& stock, const Sequence& latest, bool is_contended) {
  stock.streak = stock.revision == latest.revision ? stock.streak + 1 : 0;
  const bool is_busy = is_contended || stock.streak >= kReservationsBeforeRanges;
  stock.ahead = is_busy ? std::min(2 * stock.ahead + 8, kMostAhead) : stock.ahead / 2;
}

Task<Result<ReservedValues>> SequenceStocks::Reserve(const Demand& demand, Stock* stock,
                                                     Patience patience) {
  for (int failures = 0;; ++failures) {
    // The first may only be this node's catalog lagging.
    const bool is_contended = failures > 1;
    const Sequence* found = consensus_.catalog()->sequences.Find(demand.sequence);
    if (found == nullptr) co_return Error(sqlstate::kUndefinedTable, "the sequence was dropped");
    if (patience.exhausted()) co_return Error(sqlstate::kQueryCanceled, "the request timed out");
    Sequence before = demand.own_rules.value_or(*found);
    before.last_value = found->last_value;
    before.is_called = found->is_called;
    before.revision = found->revision;
    uint64_t needed = demand.needed;
    uint64_t extra = demand.extra;
    if (stock != nullptr) {
      Pace(*stock, before, is_contended || stock->demanded > needed);
      needed = stock->demanded - std::min(stock->demanded, stock->values.size());
      extra += std::max<uint64_t>(stock->ahead, before.cache - 1);
    }
    Sequence after = before;
    const uint64_t count = Advance(after, needed + SpareOf(before, extra));
    if (count == 0) {
      // It may have been restarted, which this node has yet to hear.
      const catalog::CatalogPtr current = CO_TRY(co_await consensus_.ReadStrict(patience.For()));
      const Sequence* now = current->sequences.Find(demand.sequence);
      if (now != nullptr && now->revision == before.revision) co_return ReservedValues();
    } else if (CO_TRY(co_await Move(demand.sequence, after, patience))) {
      ++before.revision;
      if (stock != nullptr) stock->revision = before.revision;
      ReservedValues values;
      values.Append(before, count);
      co_return values;
    }
  }
}

Task<Result<ReservedValues>> SequenceStocks::Take(Demand demand, Patience patience) {
  if (demand.own_rules) co_return co_await Reserve(demand, nullptr, patience);
  const auto [entry, is_new] = stocks_.try_emplace(demand.sequence);
  Stock& stock = entry->second;
  stock.demanded += demand.needed;
  if (is_new) tasks_.Spawn(GiveBackWhenIdle(demand.sequence));
  Status supplied;
  for (bool has_more = true; has_more;) {
    const Sequence* latest = consensus_.catalog()->sequences.Find(demand.sequence);
    if (latest == nullptr || stock.values.IsVoid(*latest)) stock.values = {};
    if (stock.values.size() >= demand.needed) break;
    if (stock.is_reserving) {
      co_await reserved_.Wait();
      continue;
    }
    stock.is_reserving = true;
    Result<ReservedValues> more = co_await Reserve(demand, &stock, patience);
    stock.is_reserving = false;
    reserved_.NotifyAll();
    has_more = more.ok() && more->size() > 0;
    if (!more.ok()) supplied = more.error();
    if (more.ok()) stock.values.Append(*std::move(more));
  }
  stock.demanded -= demand.needed;
  stock.used_at = runtime_.clock.Now();
  CO_TRY(supplied);
  co_return stock.values.TakeFirst(demand.needed + demand.extra);
}

Task<> SequenceStocks::PutBack(ObjectId sequence, ReservedValues values, bool are_shared) {
  const auto entry = stocks_.find(sequence);
  if (!are_shared || entry == stocks_.end())
    co_return co_await GiveBack(sequence, std::move(values));
  Stock& stock = entry->second;
  values.Append(std::exchange(stock.values, {}));
  if (stock.demanded == 0 && (stock.ahead == 0 || values.size() > stock.ahead))
    co_return co_await GiveBack(sequence, std::move(values));
  stock.values = std::move(values);
}

// If it is too late for that, the values are a gap.
Task<> SequenceStocks::GiveBack(ObjectId id, ReservedValues values) {
  const Sequence* latest = consensus_.catalog()->sequences.Find(id);
  const std::optional<Sequence> position =
      latest == nullptr ? std::nullopt : values.Rewound(*latest);
  if (position) (void)co_await Move(id, *position, Patience(runtime_.clock));
}

Task<> SequenceStocks::GiveBackWhenIdle(ObjectId id) {
  Stock& stock = stocks_.at(id);
  do {
    co_await Sleep(runtime_.clock, kIdleStock);
  } while (stock.demanded > 0 || runtime_.clock.Now() < stock.used_at + kIdleStock);
  ReservedValues rest = std::move(stock.values);
  stocks_.erase(id);
  co_await GiveBack(id, std::move(rest));
}

Task<Status> SequenceStocks::SetPosition(ObjectId sequence, Sequence position, Patience patience) {
  position.revision = 0;
  if (CO_TRY(co_await Move(sequence, position, patience))) co_return Ok();
  co_return Error(sqlstate::kUndefinedTable, "the sequence was dropped");
}

}  // namespace colonnade::node

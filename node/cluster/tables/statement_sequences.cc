#include "node/cluster/tables/statement_sequences.h"

#include <algorithm>
#include <utility>

#include "base/async/promise.h"
#include "catalog/privileges.h"
#include "sql/table_work.h"

namespace colonnade::node {
namespace {

namespace privilege = catalog::privilege;

constexpr catalog::Privileges kToDraw = privilege::kUsage | privilege::kUpdate;
constexpr catalog::Privileges kToRead = privilege::kUsage | privilege::kSelect;

constexpr std::string_view kShortage = "too few values of a sequence are at hand";

// A bulk statement reserves as many more as it has drawn, up to this.
constexpr uint64_t kMostExtra = 1 << 20;

std::vector<ObjectId> RestartedBy(const Transaction& transaction) {
  std::vector<ObjectId> restarted;
  for (const catalog::pb::Change& change : transaction.record().changes()) {
    if (change.has_put_sequence() && !change.put_sequence().keep_position())
      restarted.push_back(ObjectId{change.put_sequence().id()});
  }
  return restarted;
}

Error NotYetDrawn(std::string_view what) {
  return Error(sqlstate::kNotInPrerequisiteState, "{} is not yet defined in this session", what);
}

}  // namespace

StatementSequences::StatementSequences(RequestContext& request, Transaction& transaction,
                                       sql::Session& session, DrawnValues& drawn,
                                       bool on_old_catalog)
    : request_(request),
      transaction_(transaction),
      session_(session),
      drawn_(drawn),
      restarted_(RestartedBy(transaction)),
      snapshot_(transaction.snapshot().sequences),
      later_access_(request.consensus.catalog()->access.changed_at > transaction.snapshot_version()
                        ? request.consensus.catalog()
                        : nullptr),
      on_old_catalog_(on_old_catalog) {
  session.sequences = this;
}

Task<> StatementSequences::Prepare(const sql::Statement& statement) {
  sql::Draws draws;
  const auto count = [&](const sql::Statement& one) {
    if (one.query != nullptr) sql::CountDraws(*one.query, draws);
  };
  count(statement);
  std::ranges::for_each(statement.steps, count);
  if (statement.table_work != nullptr) {
    for (const sql::RowPass& pass : statement.table_work->passes)
      sql::CountDraws(*pass.rows, draws);
  }
  is_drawing_ = !draws.empty();
  for (const auto& [name, calls] : draws) {
    const std::lock_guard lock(mutex_);
    // A call that fails will say so itself, if it is reached.
    if (const Result<Use*> use = Find(name, kToDraw); use.ok())
      OrderLocked(**use, (*use)->calls = calls);
  }
  co_await WaitForOrders();
}

Status StatementSequences::CheckAccess(const Use& use, catalog::Privileges needed) const {
  if (needed != kToRead && session_.read_only)
    return Error(sqlstate::kReadOnlyTransaction,
                 "cannot move a sequence in a read-only transaction");
  if (later_access_ != nullptr && later_access_->sequences.contains(use.id))
    TRY(CheckAccessIn(*later_access_, use, needed));
  return CheckAccessIn(*session_.catalog, use, needed);
}

// Whoever may insert into a table may draw its identities.
Status StatementSequences::CheckAccessIn(const catalog::Catalog& catalog, const Use& use,
                                         catalog::Privileges needed) const {
  const catalog::RoleId role = TRY(catalog::RoleNamed(catalog.access, session_.user))->id;
  const catalog::Table* table = catalog.FindTable(use.sequence.owner_table);
  const auto column =
      table == nullptr ? std::nullopt : table->FindColumn(use.sequence.owner_column);
  if (needed == kToDraw && column && table->columns[*column].identity != catalog::Identity::kNone &&
      catalog::CheckNeed(catalog, role, {table->id, privilege::kInsert | privilege::kUpdate})
          .ok()) {
    return Ok();
  }
  return catalog::CheckNeed(catalog, role, {use.id, needed});
}

Result<StatementSequences::Use*> StatementSequences::Find(std::string_view name,
                                                          catalog::Privileges needed) {
  auto known = names_.find(name);
  if (known == names_.end()) {
    const catalog::Object& object = *TRY(sql::ResolveSequence(name, *session_.catalog, session_));
    const auto [entry, is_new] = uses_.try_emplace(object.id);
    if (is_new) {
      const catalog::Sequence& sequence = session_.catalog->sequences.at(object.id);
      const catalog::Sequence* committed = snapshot_.Find(object.id);
      entry->second = {
          .id = object.id,
          .name = object.name,
          .sequence = sequence,
          .is_own = committed == nullptr || std::ranges::count(restarted_, object.id) > 0,
          .is_altered = committed != nullptr && committed->generation != sequence.generation};
    }
    known = names_.emplace(name, &entry->second).first;
  }
  Use& use = *known->second;
  if (use.checked != needed) TRY(CheckAccess(use, needed));
  use.checked = needed;
  return &use;
}

Status StatementSequences::Next(std::string_view name, std::span<int64_t> values) {
  const std::lock_guard lock(mutex_);
  Use& use = *TRY(Find(name, kToDraw));
  if (values.empty()) return Ok();
  if (use.is_own || use.has_moved) {
    use.has_moved = true;
    for (int64_t& value : values) {
      if (Advance(use.sequence, 1) == 0) return Exhausted(use.name, use.sequence);
      value = use.sequence.last_value;
    }
  } else if (use.values.size() >= values.size()) {
    for (int64_t& value : values) value = use.values.Pop();
    use.drawn += values.size();
  } else {
    if (use.failure) return *use.failure;
    // The caller will start its batch again, and the other sequences had better not run out then.
    for (auto& [id, other] : uses_) {
      if (other.checked == kToDraw) OrderLocked(other, values.size() * other.calls);
    }
    return Error(sqlstate::kSerializationFailure, "{}", kShortage);
  }
  const std::lock_guard session_lock(drawn_.mutex);
  drawn_.current[use.id] = values.back();
  drawn_.last = use.id;
  return Ok();
}

Status StatementSequences::Order(std::string_view name, size_t count) {
  const std::lock_guard lock(mutex_);
  OrderLocked(*TRY(Find(name, kToDraw)), count);
  return Ok();
}

void StatementSequences::OrderLocked(Use& use, uint64_t count) {
  if (use.is_own || use.has_moved || use.is_ordered || use.failure || use.values.size() >= count)
    return;
  use.is_ordered = true;
  ++orders_;
  const SequenceStocks::Demand demand{use.id, count - use.values.size(),
                                      std::min(use.drawn, kMostExtra),
                                      use.is_altered ? std::optional(use.sequence) : std::nullopt};
  request_.runtime.executor.Post([this, &use, demand] { tasks_.Spawn(Deliver(use, demand)); });
}

Task<Result<ReservedValues>> StatementSequences::Obtain(SequenceStocks::Demand demand) {
  SequenceStocks& stocks = *request_.services.sequences;
  if (on_old_catalog_ && stocks.Has(demand.sequence))
    CO_TRY(co_await request_.consensus.ReadStrict(request_.patience.For()));
  co_return co_await stocks.Take(demand, request_.patience);
}

Task<> StatementSequences::Deliver(Use& use, SequenceStocks::Demand demand) {
  Result<ReservedValues> values = co_await Obtain(demand);
  std::vector<Job> resumed;
  {
    const std::lock_guard lock(mutex_);
    if (!values.ok()) {
      use.failure = values.error();
    } else {
      if (values->size() < demand.needed) use.failure = Exhausted(use.name, use.sequence);
      use.values.Append(*std::move(values));
    }
    use.is_ordered = false;
    if (--orders_ == 0) resumed.swap(waiting_);
  }
  for (const Job& resume : resumed) resume();
}

void StatementSequences::WhenStocked(Job resume) {
  if (const std::lock_guard lock(mutex_); orders_ > 0) return waiting_.push_back(std::move(resume));
  resume();
}

Task<> StatementSequences::WaitForOrders() {
  if (!is_short()) co_return;
  const Promise<bool> stocked(request_.runtime.executor);
  WhenStocked([stocked] { stocked.SetFromAnyThread(true); });
  co_await stocked.Wait();
}

Status StatementSequences::Set(std::string_view name, int64_t value, bool is_called) {
  const std::lock_guard lock(mutex_);
  Use& use = *TRY(Find(name, privilege::kUpdate));
  if (value < use.sequence.least || value > use.sequence.most) {
    return Error(sqlstate::kNumericOutOfRange,
                 "setval: value {} is out of bounds for sequence \"{}\" ({}..{})", value, use.name,
                 use.sequence.least, use.sequence.most);
  }
  use.sequence.last_value = value;
  use.sequence.is_called = is_called;
  use.has_moved = true;
  const std::lock_guard session_lock(drawn_.mutex);
  if (is_called) drawn_.current[use.id] = value;
  return Ok();
}

Result<int64_t> StatementSequences::Current(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const Use& use = *TRY(Find(name, kToRead));
  const std::lock_guard session_lock(drawn_.mutex);
  const auto value = drawn_.current.find(use.id);
  if (value != drawn_.current.end()) return value->second;
  return NotYetDrawn(fmt::format("currval of sequence \"{}\"", use.name));
}

Result<int64_t> StatementSequences::Last() {
  const std::lock_guard session_lock(drawn_.mutex);
  if (!session_.catalog->sequences.contains(drawn_.last)) return NotYetDrawn("lastval");
  return drawn_.current.at(drawn_.last);
}

Task<Status> StatementSequences::Settle(Use& use) {
  SequenceStocks& stocks = *request_.services.sequences;
  if (!use.has_moved) {
    if (use.values.size() > 0)
      co_await stocks.PutBack(use.id, std::move(use.values), !use.is_altered);
    co_return Ok();
  }
  if (!use.is_own) co_return co_await stocks.SetPosition(use.id, use.sequence, request_.patience);
  catalog::pb::Change change;
  catalog::pb::MoveSequence& move = *change.mutable_move_sequence();
  move.set_id(Raw(use.id));
  move.set_last_value(use.sequence.last_value);
  move.set_is_called(use.sequence.is_called);
  CO_TRY(co_await transaction_.Define(request_, std::move(change)));
  co_return Ok();
}

Task<Status> StatementSequences::Finish(Status outcome) {
  co_await WaitForOrders();
  if (!outcome.ok() && outcome.error().message() == kShortage) {
    outcome = Error(sqlstate::kFeatureNotSupported, "nextval is not supported in this place")
                  .WithHint("call it in a select list");
  }
  for (auto& [id, use] : uses_) {
    if (use.is_own && !outcome.ok()) continue;
    const Status settled = co_await Settle(use);
    if (outcome.ok()) outcome = settled;
  }
  co_return outcome;
}

}  // namespace colonnade::node

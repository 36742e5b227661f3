#include "test/sim/fragile_table.h"

#include <string>
#include <utility>

namespace colonnade::sim {
namespace {

// Zero if it names none.
uint64_t TabletNamedBy(const Error& error) {
  constexpr std::string_view kWord = "tablet ";
  const size_t place = error.message().find(kWord);
  return place == std::string::npos ? 0 : Number(error.message().substr(place + kWord.size()));
}

}  // namespace

Task<> FragileTable::Prepare() {
  co_await Insist("creation", fmt::format("CREATE TABLE fragile (id bigint) DISTRIBUTED BY (id) "
                                          "WITH (tablets = 3, replicas = {}, ack_quorum = 1)",
                                          replicas_));
}

void FragileTable::Start() {
  if (replicas_ > 1) first_id_at_risk_ = next_id_;
  Clients::Start();
}

Task<> FragileTable::Act(size_t /*client*/) {
  if (random_.Chance(0.6)) co_return co_await Insert();
  (void)co_await Read();
}

Task<> FragileTable::Insert() {
  const int64_t first = std::exchange(next_id_, next_id_ + random_.Between(1, 4));
  const int64_t last = next_id_ - 1;
  co_await Insist("insert", fmt::format("INSERT INTO fragile SELECT * FROM generate_series({}, {})",
                                        first, last));
  for (int64_t id = first; id <= last; ++id) acknowledged_.insert(id);
}

Task<Status> FragileTable::Read() {
  std::set<int64_t> expected = acknowledged_;
  const Result<Answer> answer =
      co_await Ask("read", fmt::format("SET distribution = {}; SELECT id FROM fragile",
                                       stage_.Pick({"auto", "auto", "always", "never"})));
  if (answer.ok()) {
    CheckRows(std::move(expected), *answer);
    co_return Ok();
  }
  const Error& error = answer.error();
  const bool is_loss = error.code() == sqlstate::kDataCorrupted && stage_.has_lost_data;
  if (!is_loss || TabletNamedBy(error) == 0) Explain(error);
  co_return error;
}

void FragileTable::CheckRows(std::set<int64_t> missing, const Answer& answer) {
  std::set<int64_t> seen;
  for (const std::vector<std::string>& row : answer.rows) {
    const int64_t id = Number(row[0]);
    if (id >= next_id_ || !seen.insert(id).second) findings_.Violate("row {} is one too many", id);
    missing.erase(id);
  }
  if (given_up_ && missing.size() != *given_up_) {
    findings_.Violate("{} fragile rows are missing, and {} were given up", missing.size(),
                      *given_up_);
  }
  if (!missing.empty() && *missing.begin() < first_id_at_risk_) {
    findings_.Violate("fragile row {} is lost, though it had {} copies", *missing.begin(),
                      replicas_);
  }
  for (const int64_t id : missing) acknowledged_.erase(id);
  given_up_ = 0;
}

Task<> FragileTable::Prove() {
  const Duration deadline = stage_.world.now() + kLongestOutage;
  for (Status read; !(read = co_await Read()).ok();) {
    if (read.error().code() == sqlstate::kDataCorrupted)
      co_await AcceptLoss(TabletNamedBy(read.error()));
    co_await WaitToRetry(deadline, "a read of the fragile table");
  }
}

Task<> FragileTable::AcceptLoss(uint64_t tablet) {
  const Result<Answer> answer =
      co_await Ask("ACCEPT LOSS", fmt::format("ALTER SYSTEM ACCEPT LOSS OF TABLET {}", tablet));
  if (answer.ok()) {
    if (given_up_) *given_up_ += Number(answer->Text());
    if (replicas_ > 1) findings_.Count("fragile ACCEPT LOSS: of a table with several replicas");
  } else if (Explain(answer.error()) && answer.error().code() == sqlstate::kOutcomeUnknown) {
    given_up_.reset();
  }
}

}  // namespace colonnade::sim

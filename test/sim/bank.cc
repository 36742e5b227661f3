#include "test/sim/bank.h"

#include <algorithm>
#include <set>
#include <utility>

#include "catalog/guards.h"

namespace colonnade::sim {
namespace {

constexpr int64_t kBusyAccounts = 5;
constexpr int64_t kLargeWrite = catalog::kMaxGuardHashes + 100;
constexpr int64_t kOpeningBalance = 100;

std::string RecordMove(int64_t id, int64_t from, int64_t to, int64_t amount) {
  return fmt::format("INSERT INTO moves VALUES ({}, {}, {}, {})", id, from, to, amount);
}

}  // namespace

Bank::Bank(Stage& stage)
    : Clients(stage, "bank", stage.random.Between(3, 6)),
      accounts_(random_.Chance(0.1) ? kLargeWrite : kBusyAccounts) {}

Task<> Bank::Prepare() {
  const std::string with = fmt::format("WITH (tablets = {})", stage_.Pick({1, 2, 3}));
  co_await Insist(
      "opening",
      fmt::format("CREATE TABLE accounts (id bigint {1}, balance bigint NOT NULL) {0};"
                  "INSERT INTO accounts SELECT i, {2} FROM generate_series(0, {3}) i;"
                  "CREATE TABLE moves (id bigint, source bigint, target bigint, amount bigint) {0};"
                  "CREATE TABLE claims (key bigint PRIMARY KEY, owner bigint) {0};"
                  "CREATE TABLE tallies (key int PRIMARY KEY, n bigint) {0};"
                  "CREATE TABLE duty (id int PRIMARY KEY, is_on boolean) {0};"
                  "INSERT INTO duty VALUES (0, true), (1, true)",
                  with, stage_.Pick({"PRIMARY KEY", "PRIMARY KEY", ""}), kOpeningBalance,
                  accounts_ - 1));
}

Task<> Bank::Act(size_t /*client*/) {
  const uint64_t choice = random_.Below(100);
  if (choice < 15) {
    co_await TransferInOneRequest();
  } else if (choice < 30) {
    co_await TransferInSteps();
  } else if (choice < 33) {
    co_await RewriteAccounts();
  } else if (choice < 39) {
    co_await AddUpInSteps();
  } else if (choice < 57) {
    co_await Claim();
  } else if (choice < 60) {
    co_await ClaimByLoad();
  } else if (choice < 72) {
    co_await Tally();
  } else if (choice < 88) {
    co_await SwitchDuty();
  } else if (choice < 93) {
    co_await CheckAccounts();
  } else if (choice < 97) {
    co_await CheckClaims();
  } else {
    co_await CheckTallies();
  }
}

Task<bool> Bank::TransferInOneRequest() {
  const int64_t id = NewId(), amount = random_.Between(1, 9);
  const int64_t from = random_.Between(0, kBusyAccounts - 1);
  const int64_t to = random_.Between(0, kBusyAccounts - 1);
  // The second kind deletes a row that the transaction itself has added.
  const std::string credit =
      random_.Chance(0.7)
          ? fmt::format("UPDATE accounts SET balance = balance + {} WHERE id = {}", amount, to)
          : fmt::format(
                "WITH gone AS (DELETE FROM accounts WHERE id = {} RETURNING *) "
                "INSERT INTO accounts SELECT id, balance + {} FROM gone",
                to, amount);
  moves_[id] = Fate::kUnknown;
  const Result<Answer> answer = co_await Transact(
      fmt::format("UPDATE accounts SET balance = balance - {} WHERE id = {}; {}; {}", amount, from,
                  credit, RecordMove(id, from, to, amount)));
  moves_[id] = FateOf(answer);
  co_return answer.ok();
}

// The client works out the new balances, so an update that is lost shows.
Task<> Bank::TransferInSteps() {
  const int64_t id = NewId(), amount = random_.Between(1, 9);
  const int64_t from = random_.Between(0, kBusyAccounts - 1);
  const int64_t to = (from + random_.Between(1, kBusyAccounts - 1)) % kBusyAccounts;
  moves_[id] = Fate::kUnknown;
  Dialogue dialogue = Begin();
  for (const auto& change : {std::pair(from, -amount), std::pair(to, amount)}) {
    const auto read = co_await Say(
        dialogue, fmt::format("SELECT balance FROM accounts WHERE id = {}", change.first));
    if (!read) break;
    if (read->rows.size() != 1) {
      co_return findings_.Violate("account {} has {} rows", change.first, read->rows.size());
    }
    if (random_.Chance(0.2)) {
      co_await Say(dialogue, fmt::format("SAVEPOINT s; DELETE FROM accounts WHERE id = {}; "
                                         "SELECT count(*) FROM accounts; ROLLBACK TO s",
                                         random_.Between(0, kBusyAccounts - 1)));
    }
    co_await Say(dialogue, fmt::format("UPDATE accounts SET balance = {} WHERE id = {}",
                                       Number(read->rows[0][0]) + change.second, change.first));
  }
  const uint64_t ending = random_.Below(10);
  if (ending == 0) co_await Say(dialogue, "ROLLBACK");
  if (ending <= 1) dialogue.fate = Fate::kRefused;  // The other is abandoned.
  if (co_await Say(dialogue, RecordMove(id, from, to, amount) + "; COMMIT"))
    dialogue.fate = Fate::kCommitted;
  moves_[id] = dialogue.fate;
}

Task<> Bank::RewriteAccounts() { (void)co_await Transact("UPDATE accounts SET balance = balance"); }

Task<> Bank::AddUpInSteps() {
  Dialogue dialogue = Begin();
  int64_t total = 0;
  for (int64_t id = 0; id < kBusyAccounts; ++id) {
    const auto read =
        co_await Say(dialogue, fmt::format("SELECT sum(balance) FROM accounts WHERE id = {}", id));
    if (!read) co_return;
    total += Number(read->rows[0][0]);
    co_await stage_.Nap(0ms, stage_.Pick({1ms, 400ms}));
  }
  if (total != kBusyAccounts * kOpeningBalance)
    findings_.Violate("read skew: one transaction saw balances that add up to {}", total);
  co_await Say(dialogue, "COMMIT");
}

Task<> Bank::Claim() {
  const int64_t owner = NewId(), key = next_key_;
  const bool was_taken = owner_of_key_.contains(key);
  const bool yields = random_.Chance(0.3);
  claimants_[owner] = Fate::kUnknown;
  const Result<Answer> answer = co_await Transact(fmt::format(
      "INSERT INTO claims VALUES ({}, {}){}", key, owner, yields ? " ON CONFLICT DO NOTHING" : ""));
  const bool has_won = answer.ok() && answer->response.row_count == 1;
  claimants_[owner] = answer.ok() && !has_won ? Fate::kRefused : FateOf(answer);
  if (has_won && (was_taken || owner_of_key_.emplace(key, owner).first->second != owner))
    findings_.Violate("key {} was given to {} and to {}", key, owner_of_key_[key], owner);
  if (key == next_key_ && random_.Chance(0.7)) ++next_key_;
}

// All but the last of its keys are its own.
Task<> Bank::ClaimByLoad() {
  const int64_t owner = NewId(), key = next_key_ + random_.Between(0, 1);
  const int64_t rows = accounts_ == kLargeWrite ? kLargeWrite : random_.Between(0, 20);
  Upload upload{.request = {.table = "claims", .file = {.header = false}}, .piece_bytes = 256};
  for (int64_t row = 0; row < rows; ++row)
    upload.file += fmt::format("{},{}\n", -(owner * kLargeWrite + row), owner);
  upload.file += fmt::format("{},{}\n", key, owner);
  claimants_[owner] = Fate::kUnknown;
  const Result<Answer> answer = co_await Transact(stage_.SomeMachine(), std::move(upload));
  claimants_[owner] = FateOf(answer);
  if (answer.ok() && owner_of_key_.emplace(key, owner).first->second != owner)
    findings_.Violate("key {} was given to {} and to {}", key, owner_of_key_[key], owner);
}

Task<> Bank::Tally() {
  ++tallies_possible_;
  const Fate fate = FateOf(co_await Transact(fmt::format(
      "INSERT INTO tallies VALUES ({}, 1) ON CONFLICT (key) DO UPDATE SET n = tallies.n + 1",
      random_.Below(2))));
  tallies_committed_ += fate == Fate::kCommitted;
  tallies_possible_ -= fate == Fate::kRefused;
}

Task<> Bank::SwitchDuty() {
  const uint64_t own = random_.Below(2);
  Dialogue dialogue = Begin();
  const auto other =
      co_await Say(dialogue, fmt::format("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; "
                                         "SELECT is_on FROM duty WHERE id {} {}",
                                         stage_.Pick({"= 1 -", "<>"}), own));
  if (!other) co_return;
  const auto mine = co_await Say(
      dialogue,
      fmt::format("UPDATE duty SET is_on = NOT (is_on AND {}) WHERE id = {} RETURNING is_on",
                  other->Text() == "t", own));
  if (!mine) co_return;
  co_await stage_.Nap(0ms, stage_.Pick({0ms, 300ms}));
  if (co_await Say(dialogue, "COMMIT") && mine->Text() == "f") co_await CheckDuty();
}

Task<bool> Bank::CheckAccounts() {
  const std::map<int64_t, Fate> before = moves_;
  const Result<Answer> answer = co_await Transact(
      fmt::format("SELECT 0, id, balance, 0, 0 FROM accounts WHERE id < {} UNION ALL "
                  "SELECT 1, * FROM moves UNION ALL SELECT 2, count(*), 0, 0, 0 FROM accounts",
                  kBusyAccounts));
  if (!answer.ok()) co_return false;
  std::map<int64_t, int64_t> unexplained;
  std::set<int64_t> moves;
  for (const std::vector<std::string>& row : answer->rows) {
    const int64_t id = Number(row[1]);
    if (row[0] == "0") {
      unexplained[id] += Number(row[2]) - kOpeningBalance;
    } else if (row[0] == "1") {
      unexplained[Number(row[2])] += Number(row[4]);
      unexplained[Number(row[3])] -= Number(row[4]);
      if (!moves.insert(id).second) findings_.Violate("move {} was made twice", id);
      if (moves_.at(id) == Fate::kRefused) findings_.Violate("move {} was refused, yet made", id);
    } else if (id != accounts_) {
      findings_.Violate("there are {} accounts instead of {}", id, accounts_);
    }
  }
  for (const auto& [id, amount] : unexplained) {
    if (amount != 0) findings_.Violate("account {} is {} off its moves", id, amount);
  }
  for (const auto& [id, fate] : before) {
    if (fate == Fate::kCommitted && !moves.contains(id)) findings_.Violate("move {} is lost", id);
  }
  co_return true;
}

Task<bool> Bank::CheckClaims() {
  std::map<int64_t, int64_t> missing = owner_of_key_;
  const Result<Answer> answer = co_await Transact("SELECT key, owner FROM claims WHERE key >= 0");
  if (!answer.ok()) co_return false;
  for (const std::vector<std::string>& row : answer->rows) {
    const int64_t key = Number(row[0]), owner = Number(row[1]);
    if (owner_of_key_.emplace(key, owner).first->second != owner)
      findings_.Violate("key {} belongs to {} and to {}", key, owner_of_key_[key], owner);
    if (claimants_.at(owner) == Fate::kRefused)
      findings_.Violate("claim {} was refused, yet has key {}", owner, key);
    missing.erase(key);
  }
  if (!missing.empty()) findings_.Violate("key {} is lost", missing.begin()->first);
  co_return true;
}

Task<bool> Bank::CheckTallies() {
  const int64_t least = tallies_committed_;
  const Result<Answer> answer =
      co_await Transact("SELECT coalesce(sum(n), 0), count(*) - count(DISTINCT key) FROM tallies");
  if (!answer.ok()) co_return false;
  const int64_t sum = Number(answer->rows[0][0]);
  if (sum < least || sum > tallies_possible_ || answer->rows[0][1] != "0") {
    findings_.Violate("the tallies and their repeated keys are {}, and not {} to {} and 0",
                      answer->Text(), least, tallies_possible_);
  }
  co_return true;
}

Task<bool> Bank::CheckDuty() {
  const Result<Answer> answer = co_await Transact("SELECT bool_or(is_on), count(*) FROM duty");
  if (answer.ok() && answer->Text() != "t|2")
    findings_.Violate("write skew: nobody is on duty ({})", answer->Text());
  co_return answer.ok();
}

Task<> Bank::Prove() {
  const Duration deadline = stage_.world.now() + kLongestOutage;
  while (!(co_await TransferInOneRequest() && co_await CheckAccounts() && co_await CheckClaims() &&
           co_await CheckTallies() && co_await CheckDuty())) {
    co_await WaitToRetry(deadline, "the bank");
  }
}

Bank::Dialogue Bank::Begin() {
  return {stage_.SomeMachine(), fmt::format("transaction-{}", NewId())};
}

Task<std::optional<Answer>> Bank::Say(Dialogue& dialogue, std::string sql) {
  if (dialogue.fate != Fate::kUnknown) co_return std::nullopt;
  const bool commits = sql.ends_with("COMMIT");
  node::SqlRequest request{std::move(sql)};
  request.options.transaction = dialogue.name;
  request.options.begins_transaction = !std::exchange(dialogue.has_begun, true);
  Result<Answer> answer = co_await Transact(dialogue.node, std::move(request));
  if (answer.ok()) co_return std::move(*answer);
  dialogue.fate = commits ? FateOf(answer) : Fate::kRefused;
  co_return std::nullopt;
}

Task<Result<Answer>> Bank::Transact(std::string sql) {
  return Transact(stage_.SomeMachine(), node::SqlRequest{std::move(sql)});
}

Task<Result<Answer>> Bank::Transact(size_t node, Request request) {
  const auto* sql = std::get_if<node::SqlRequest>(&request);
  const bool claims = sql == nullptr || sql->sql.starts_with("INSERT INTO claims");
  const bool is_in_dialogue = !OptionsOf(request).transaction.empty();
  Result<Answer> answer =
      co_await Send(is_in_dialogue ? "step" : "request", node, std::move(request));
  if (answer.ok()) co_return answer;
  const SqlState code = answer.error().code();
  const bool is_expected = (code == sqlstate::kNoActiveTransaction && is_in_dialogue) ||
                           (code == sqlstate::kUniqueViolation && claims);
  if (!is_expected) Explain(answer.error());
  co_return answer;
}

Bank::Fate Bank::FateOf(const Result<Answer>& answer) {
  if (answer.ok()) return Fate::kCommitted;
  return answer.error().code() == sqlstate::kOutcomeUnknown ? Fate::kUnknown : Fate::kRefused;
}

}  // namespace colonnade::sim

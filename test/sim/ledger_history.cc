#include "test/sim/ledger_history.h"

#include <algorithm>
#include <utility>

namespace colonnade::sim {

LedgerModel::Lines LedgerModel::Show(View view) const {
  Lines lines;
  if (is_dropped) return lines;
  for (const auto& [id, row] : rows) {
    if (view == View::kAmounts) {
      lines.insert(fmt::format("{}|{}", id, row.amount));
      continue;
    }
    std::string line = view == View::kVersions ? fmt::format("{}|", row.version) : "";
    line += fmt::format("{}|{}|{}", id, row.day, row.amount);
    for (const int64_t extra : row.extras) line += fmt::format("|{}", extra);
    lines.insert(std::move(line));
  }
  return lines;
}

void LedgerModel::Insert(int64_t id, int64_t day, int64_t amount) {
  rows[id] = {version, day, amount, defaults};
}

std::map<int64_t, LedgerModel::Row> LedgerModel::TakeDay(int64_t day) {
  std::map<int64_t, Row> taken;
  for (auto row = rows.begin(); row != rows.end();) {
    const auto candidate = row++;
    if (candidate->second.day == day) taken.insert(rows.extract(candidate));
  }
  return taken;
}

void LedgerHistory::Saw(std::string witness, Version version, LedgerModel::View view,
                        LedgerModel::Lines lines) {
  Expect(version,
         [witness = std::move(witness), view, seen = std::move(lines)](const LedgerModel& model) {
           const LedgerModel::Lines wanted = model.Show(view);
           if (seen == wanted) return std::string();
           const auto [has, wants] = std::ranges::mismatch(seen, wanted);
           return fmt::format("{} has {} rows of {}, with {} where {} belongs", witness,
                              seen.size(), wanted.size(), has == seen.end() ? "nothing" : *has,
                              wants == wanted.end() ? "nothing" : *wants);
         });
}

void LedgerHistory::Verify() {
  LedgerModel model;
  auto change = changes_.begin();
  for (const auto& [version, objection] : std::exchange(objections_, {})) {
    for (; change != changes_.end() && change->first <= version; ++change) {
      model.version = change->first;
      change->second(model);
    }
    const std::string wrong = objection(model);
    if (!wrong.empty()) findings_.Violate("the ledger at version {}: {}", version, wrong);
  }
}

}  // namespace colonnade::sim

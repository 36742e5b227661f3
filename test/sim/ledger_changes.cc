// The changes of the ledger's definition. One client makes them all, one after another.
#include <utility>

#include "test/sim/ledger.h"

namespace colonnade::sim {

Task<> Ledger::Alter() {
  const uint64_t choice = random_.Below(100);
  if (choice < 25 && is_partitioned_ && !has_group_) {
    co_await AlterPartitions();
  } else if (choice < 55) {
    co_await AlterColumns();
  } else if (choice < 85) {
    co_await AlterLayout();
  } else if (choice < 89) {
    co_await Define("truncate", "TRUNCATE ledger", [](LedgerModel& model) { model.rows.clear(); });
  } else if (choice < 95 && stage_.keeps_history) {
    co_await Obstruct("drop", "DROP TABLE ledger",
                      [](LedgerModel& model) { model.is_dropped = true; });
    co_await Restore("undrop", "UNDROP TABLE ledger",
                     [](LedgerModel& model) { model.is_dropped = false; });
  } else {
    co_await Obstruct("seal", "ALTER TABLE ledger SET READ ONLY",
                      [](LedgerModel& model) { model.is_sealed = true; });
    co_await Restore("unseal", "ALTER TABLE ledger SET READ WRITE",
                     [](LedgerModel& model) { model.is_sealed = false; });
  }
  co_await stage_.Nap(0ms, 300ms);
}

Task<> Ledger::AlterColumns() {
  const uint64_t choice = random_.Below(100);
  const int64_t value = random_.Between(1, 99);
  const std::string_view type = stage_.Pick({"int", "bigint"});
  if (choice < 15 && !has_group_) {
    co_return co_await Define(
        "type change",
        fmt::format("ALTER TABLE ledger ALTER amount TYPE {} USING amount + {}", type, value),
        [value](LedgerModel& model) {
          for (auto& [id, row] : model.rows) row.amount += value;
        });
  }
  if (choice < 40 || extras_.empty()) {
    extras_.push_back(NewColumnName());
    co_return co_await Define(
        "add column",
        fmt::format("ALTER TABLE ledger ADD {} {} DEFAULT {}", extras_.back(), type, value),
        [value](LedgerModel& model) {
          model.defaults.push_back(value);
          for (auto& [id, row] : model.rows) row.extras.push_back(value);
        });
  }
  const auto place = static_cast<ptrdiff_t>(random_.Below(extras_.size()));
  const std::string name = extras_[place];
  if (choice < 60) {
    co_await Define(
        "type change",
        fmt::format("ALTER TABLE ledger ALTER {} TYPE {} USING id + {}", name, type, value),
        [place, value](LedgerModel& model) {
          for (auto& [id, row] : model.rows) row.extras.at(place) = id + value;
        });
  } else if (choice < 80) {
    extras_[place] = NewColumnName();
    co_await Define("rename column",
                    fmt::format("ALTER TABLE ledger RENAME COLUMN {} TO {}", name, extras_[place]));
  } else {
    extras_.erase(extras_.begin() + place);
    co_await Define("drop column", "ALTER TABLE ledger DROP " + name, [place](LedgerModel& model) {
      model.defaults.erase(model.defaults.begin() + place);
      for (auto& [id, row] : model.rows) row.extras.erase(row.extras.begin() + place);
    });
  }
}

Task<> Ledger::AlterLayout() {
  const uint64_t choice = random_.Below(100);
  if (choice < 30) {
    has_key_ = !has_key_;
    co_await (has_key_ ? Define("add key", "ALTER TABLE ledger ADD CONSTRAINT k PRIMARY KEY (id)")
                       : Define("drop key", "ALTER TABLE ledger DROP CONSTRAINT k"));
  } else if (choice < 60) {
    has_group_ = !has_group_;
    co_await (has_group_ ? Define("add column group",
                                  "CREATE COLUMN GROUP g ON ledger (id, amount) "
                                  "DISTRIBUTED BY (amount) ORDER BY (amount) WITH (tablets = 2)")
                         : Define("drop column group", "DROP COLUMN GROUP g ON ledger"));
  } else if (choice < 80 && !splits_) {
    co_await Define("tablets change",
                    fmt::format("ALTER TABLE ledger SET (tablets = {})", random_.Between(1, 3)));
  } else if (choice < 90) {
    co_await Define("order change", fmt::format("ALTER TABLE ledger SET ORDER BY ({})",
                                                stage_.Pick({"id", "day, id"})));
  } else {
    const Result<Answer> answer = co_await Ask("OPTIMIZE", "OPTIMIZE TABLE ledger");
    if (!answer.ok()) Explain(answer.error());
  }
}

Task<> Ledger::AlterPartitions() {
  const uint64_t choice = random_.Below(100);
  const int64_t day = random_.Between(0, kDays - 1);
  if (choice < 20) {
    co_return co_await Define("truncate partition",
                              fmt::format("ALTER TABLE ledger TRUNCATE PARTITION day{}", day),
                              [day](LedgerModel& model) { model.TakeDay(day); });
  }
  if (choice < 45 && next_id_ < kMostIds) {
    const int64_t id = next_id_++;
    const std::string staged = fmt::format("staged{}", id);
    co_await Define("swap partition",
                    fmt::format("ALTER TABLE ledger ADD TEMPORARY PARTITION {0} LIKE day{1};"
                                "INSERT INTO {0} (id, day, amount) VALUES ({2}, {1}, 0);"
                                "ALTER TABLE ledger REPLACE PARTITION day{1} WITH {0}",
                                staged, day, id),
                    [day, id](LedgerModel& model) {
                      model.TakeDay(day);
                      model.Insert(id, day, 0);
                    });
    co_return;
  }
  co_await Obstruct("drop partition", fmt::format("ALTER TABLE ledger DROP PARTITION day{}", day),
                    [day](LedgerModel& model) { model.dropped_rows = model.TakeDay(day); });
  // A co-located table that has split meanwhile cannot take a partition back (docs/tables.md).
  if (choice < 80 && stage_.keeps_history && !splits_) {
    co_await Restore("undrop partition",
                     fmt::format("ALTER TABLE ledger UNDROP PARTITION day{}", day),
                     [](LedgerModel& model) { model.rows.merge(model.dropped_rows); });
  } else {
    co_await Restore(
        "add partition",
        fmt::format("ALTER TABLE ledger ADD PARTITION day{0} FOR VALUES IN ({0})", day), {});
  }
}

Task<> Ledger::Define(std::string_view kind, std::string sql, Change change) {
  const Answer answer = co_await Insist(kind, std::move(sql));
  if (change) history_.Record(answer.response.version, std::move(change));
}

Task<> Ledger::Obstruct(std::string_view kind, std::string sql, Change change) {
  ++obstructions_;
  co_await Define(kind, std::move(sql), std::move(change));
  co_await stage_.Nap(0ms, stage_.Pick({5ms, 500ms}));
}

Task<> Ledger::Restore(std::string_view kind, std::string sql, Change change) {
  co_await Define(kind, std::move(sql), std::move(change));
  ++obstructions_;
}

}  // namespace colonnade::sim

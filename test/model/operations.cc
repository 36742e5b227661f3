#include "test/model/operations.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

namespace colonnade::model {
namespace {

constexpr int64_t kIds = 150;
constexpr const char* kSpreads[] = {"DISTRIBUTED BY (id)", "DISTRIBUTED BY (v)",
                                    "DISTRIBUTED RANDOMLY", ""};
constexpr const char* kOrders[] = {"ORDER BY (v)", "ORDER BY (u, day)", "ORDER BY ()", ""};

struct Condition {
  std::string sql;
  std::function<bool(const Row&)> holds;
};

// Each of its statements changes `after`, and adds to the request.
class Script {
 public:
  Script(Random& random, const Table& table) : random_(random), done_{.after = table} {}

  Operation Finish() { return std::move(done_); }

  void Create() {
    t().partitioning = static_cast<Table::Partitioning>(random_.Below(3));
    t().has_primary_key = random_.Chance(0.75);
    t().has_unique_u = random_.Chance(0.3);
    const char* const kMethods[] = {"", "PARTITION BY RANGE (day)", "PARTITION BY LIST (day)"};
    t().keys_have_day = random_.Chance(0.5);
    t().splits = t().is_partitioned() && random_.Chance(0.4);
    Say("CREATE TABLE t (id bigint, day int, u text, v int CHECK (v >= 0){}{}) {} {} {} {}",
        t().has_primary_key ? ", CONSTRAINT one_id PRIMARY KEY " + t().KeySql("id") : "",
        t().has_unique_u ? ", CONSTRAINT one_u UNIQUE " + t().KeySql("u") : "",
        kMethods[Raw(t().partitioning)], kSpreads[random_.Below(4)], kOrders[random_.Below(4)],
        t().splits ? "" : fmt::format("WITH (tablets = {})", random_.Between(1, 3)));
    for (int k = 0; t().is_partitioned() && k < kPartitions; ++k) AddPartition(k);
  }

  void Any() {
    if (!t().exists) return Undrop();
    if (t().read_only) return random_.Chance(0.5) ? SetReadOnly(false) : ChangeRows();
    const uint64_t choice = random_.Below(100);
    if (choice < 58) return ChangeRows();
    if (choice < 63) return Load();
    if (choice < 80) return Transaction();
    if (choice < 96) return Define();
    if (choice < 98) return SetReadOnly(true);
    Say("DROP TABLE {}", t().name);
    t().exists = false;
  }

 private:
  Table& t() { return done_.after; }

  template <typename... Args>
  void Say(fmt::format_string<Args...> text, Args&&... args) {
    done_.sql += fmt::format(text, std::forward<Args>(args)...) + "; ";
    done_.row_count.reset();
  }

  // The first statement that fails ends the request.
  void Judge(std::optional<uint64_t> row_count = {}) {
    if (done_.errors.empty()) done_.errors = t().Violations();
    if (t().read_only) done_.errors = {"25006"};
    done_.row_count = row_count;
  }

  Row RandomRow(int64_t id, int64_t day) {
    std::optional<std::string> u;
    if (random_.Chance(0.7)) u = fmt::format("a long enough name {}", random_.Below(20 * kIds));
    return t().NewRow(id, day, u, random_.Chance(0.005) ? -1 : random_.Between(0, 20));
  }

  int64_t RandomDay() {
    const int64_t day = random_.Between(0, 10 * kPartitions - 1);
    const bool is_placed = !t().is_partitioned() || t().partitions.contains(day / 10);
    return is_placed || t().partitions.empty() || random_.Chance(0.1) ? day : RandomDay();
  }

  // With distinct ids, and some with the key of a present row.
  std::vector<Row> RandomRows(double repeats) {
    std::vector<Row> rows;
    for (int64_t left = random_.Between(1, random_.Chance(0.2) ? 25 : 3); left > 0; --left) {
      Row row = RandomRow(random_.Between(0, 20 * kIds), RandomDay());
      if (!t().rows.empty() && random_.Chance(repeats)) {
        const Row& present = t().rows[random_.Below(t().rows.size())];
        row = RandomRow(present.id, present.day);
      }
      if (std::ranges::count(rows, row.id, &Row::id) == 0) rows.push_back(std::move(row));
    }
    return rows;
  }

  static std::string ValuesSql(const std::vector<Row>& rows) {
    std::vector<std::string> tuples;
    for (const Row& row : rows) {
      tuples.push_back(fmt::format("({}, {}, {}, {})", row.id, row.day,
                                   row.u ? "'" + *row.u + "'" : "NULL", row.v));
    }
    return fmt::format("(id, day, u, v) VALUES {}", fmt::join(tuples, ", "));
  }

  Condition RandomCondition() {
    const Row some = t().rows.empty() ? Row() : t().rows[random_.Below(t().rows.size())];
    const int64_t step = random_.Between(2, 9);
    switch (random_.Below(5)) {
      case 0:
        return {fmt::format("id % {} = 0", step), [=](const Row& at) { return at.id % step == 0; }};
      case 1:
        return {fmt::format("day BETWEEN {} AND {}", some.day, some.day + step),
                [=](const Row& at) { return at.day >= some.day && at.day <= some.day + step; }};
      case 2:
        return {fmt::format("v = {}", some.v), [=](const Row& at) { return at.v == some.v; }};
      default:
        return {fmt::format("id = {} AND day = {}", some.id, some.day),
                [=](const Row& at) { return at.id == some.id && at.day == some.day; }};
    }
  }

  void ChangeRows() {
    const uint64_t choice = random_.Below(100);
    if (choice < 30) return Insert();
    if (choice < 45) return t().has_primary_key ? Upsert() : Insert();
    return choice < 80 ? Update() : Delete();
  }

  void Insert() {
    const std::vector<Row> rows = RandomRows(0.03);
    Say("INSERT INTO {} {}", t().name, ValuesSql(rows));
    t().rows.insert(t().rows.end(), rows.begin(), rows.end());
    Judge(rows.size());
  }

  Row* FindKey(const Row& row) {
    const auto found =
        std::ranges::find_if(t().rows, [&](const Row& at) { return t().HaveSameKey(at, row); });
    return found == t().rows.end() ? nullptr : &*found;
  }

  void Upsert() {
    std::vector<Row> rows = RandomRows(0.5);
    for (Row& row : rows) row.v = std::max<int64_t>(row.v, 0);
    const bool updates = random_.Chance(0.7);
    Say("INSERT INTO {0} {1} ON CONFLICT {2} DO {3}", t().name, ValuesSql(rows), t().KeySql("id"),
        updates ? fmt::format("UPDATE SET v = {}.v + excluded.v", t().name) : "NOTHING");
    uint64_t changed = 0;
    for (const Row& row : rows) {
      Row* present = FindKey(row);
      changed += present == nullptr || updates;
      if (present == nullptr) {
        t().rows.push_back(row);
      } else if (updates) {
        present->v += row.v;
        present->version = 0;
      }
    }
    Judge(changed);
  }

  void Load() {
    done_.upserts = t().has_primary_key && random_.Chance(0.6);
    const std::vector<Row> rows = RandomRows(done_.upserts ? 0.5 : 0.03);
    done_.csv = fmt::format("{}\n", fmt::join(t().contents().columns, ","));
    for (Row row : rows) {
      row.v = std::max<int64_t>(row.v, 0);
      std::ranges::fill(row.added, "loaded");
      done_.csv += fmt::format("{},{},{},{}{}{}\n", row.id, row.day, row.u.value_or(""), row.v,
                               row.added.empty() ? "" : ",", fmt::join(row.added, ","));
      Row* present = done_.upserts ? FindKey(row) : nullptr;
      (present == nullptr ? t().rows.emplace_back() : *present) = row;
    }
    Judge(rows.size());
  }

  void Update() {
    const Condition where = RandomCondition();
    const int64_t number = random_.Between(1, kIds);
    const int64_t day = RandomDay();
    std::function<void(Row&)> change = [](Row& row) { ++row.v; };
    std::string set = "v = v + 1";
    const uint64_t choice = random_.Below(7);
    if (choice == 0) {
      set = fmt::format("day = {}", day);
      change = [=](Row& row) { row.day = day; };
    } else if (choice == 1) {
      // Above every id so far, so that the order of the rows cannot matter.
      int64_t shift = number;
      for (const Row& row : t().rows) shift = std::max(shift, row.id + 1);
      set = fmt::format("id = id + {}", shift);
      change = [=](Row& row) { row.id += shift; };
    } else if (choice == 2) {
      set = fmt::format("u = 'u{}'", number);
      change = [=](Row& row) { row.u = fmt::format("u{}", number); };
    } else if (choice == 3 && !t().added.empty()) {
      set = fmt::format("{} = 'set {}'", t().added.back().name, number);
      change = [=](Row& row) { row.added.back() = fmt::format("set {}", number); };
    } else if (choice == 4) {
      set = fmt::format("v = x FROM (VALUES ({})) AS other (x)", number);
      change = [=](Row& row) { row.v = number; };
    }
    Say("UPDATE {} SET {} WHERE {}{}", t().name, set, where.sql,
        random_.Chance(0.2) ? " RETURNING id" : "");
    uint64_t changed = 0;
    for (Row& row : t().rows) {
      if (!where.holds(row)) continue;
      change(row);
      row.version = 0;
      ++changed;
    }
    Judge(changed);
  }

  void Delete() {
    const Condition where = RandomCondition();
    Say("DELETE FROM {} {}WHERE {}", t().name,
        random_.Chance(0.2) ? "USING generate_series(1, 2) " : "", where.sql);
    Judge(std::erase_if(t().rows, where.holds));
  }

  void Transaction() {
    const Table before = t();
    std::optional<Table> savepoint;
    Say("BEGIN{}", random_.Chance(0.2) ? " ISOLATION LEVEL SERIALIZABLE" : "");
    for (int64_t left = random_.Between(2, 7); left > 0 && done_.errors.empty(); --left) {
      const uint64_t choice = random_.Below(20);
      if (choice < 2) {
        Say("SAVEPOINT s");
        savepoint = t();
      } else if (choice < 6 && savepoint) {
        Say("ROLLBACK TO s");
        t() = *savepoint;
      } else if (choice < 18) {
        ChangeRows();
      } else {
        Define(true);
      }
    }
    const bool commits = random_.Chance(0.85);
    Say("{}", commits ? "COMMIT" : "ROLLBACK");
    if (!commits) t() = before;
  }

  void Define(bool in_transaction = false) {
    const uint64_t choice = random_.Below(t().is_partitioned() ? 20 : 12);
    if (choice >= 12) return ChangePartition(in_transaction);
    t().dropped_partitions.clear();
    const std::string name = fmt::format("c{}", random_.Below(1'000'000'000));
    const size_t column = random_.Below(t().added.size());
    if (choice < 2 || (choice < 4 && t().added.empty())) {
      const bool has_default = random_.Chance(0.6);
      Say("ALTER TABLE {} ADD COLUMN {} text{}", t().name, name,
          has_default ? " DEFAULT 'was " + name + "'" : "");
      t().added.push_back({name, has_default ? "was " + name : "NULL"});
      for (Row& row : t().rows) row.added.push_back(t().added.back().default_text);
    } else if (choice == 2) {
      Say("ALTER TABLE {} DROP COLUMN {}", t().name, t().added[column].name);
      t().added.erase(t().added.begin() + column);
      for (Row& row : t().rows) row.added.erase(row.added.begin() + column);
    } else if (choice == 3) {
      Say("ALTER TABLE {} RENAME {} TO {}", t().name, t().added[column].name, name);
      t().added[column].name = name;
    } else if (choice == 4) {
      Say("ALTER TABLE {} RENAME TO {}", t().name, name);
      t().name = name;
    } else if (choice == 5) {
      t().is_v_bigint = !t().is_v_bigint;
      Say("ALTER TABLE {} ALTER v TYPE {} USING v + 1", t().name,
          t().is_v_bigint ? "bigint" : "int");
      for (Row& row : t().rows) ++row.v;
    } else if (choice == 6) {
      t().has_unique_u = !t().has_unique_u;
      Say("ALTER TABLE {} {}", t().name,
          t().has_unique_u ? "ADD CONSTRAINT one_u UNIQUE " + t().KeySql("u")
                           : "DROP CONSTRAINT one_u");
    } else if (choice == 7) {
      Say("ALTER TABLE {} SET (tablets = {})", t().name, random_.Between(1, 4));
    } else if (choice == 8) {
      Say("ALTER TABLE {} SET (replicas = {})", t().name, random_.Between(2, 3));
    } else if (choice == 9) {
      t().has_primary_key = !t().has_primary_key;
      Say("ALTER TABLE {} {}", t().name,
          t().has_primary_key ? "ADD CONSTRAINT one_id PRIMARY KEY " + t().KeySql("id")
                              : "DROP CONSTRAINT one_id");
    } else if (choice == 10) {
      Say("ALTER TABLE {} SET {}", t().name,
          (random_.Chance(0.5) ? kSpreads : kOrders)[random_.Below(3)]);
    } else {
      Say("TRUNCATE {}", t().name);
      t().rows.clear();
    }
    Judge();
  }

  void AddPartition(int k) {
    Say("ALTER TABLE {} ADD PARTITION p{} {}", t().name, k, t().BoundsSql(k));
    t().partitions.insert(k);
  }

  std::vector<Row> TakeRowsOf(int k) {
    const auto taken =
        std::ranges::stable_partition(t().rows, [&](const Row& at) { return at.partition() != k; });
    std::vector<Row> rows(taken.begin(), taken.end());
    t().rows.erase(taken.begin(), taken.end());
    return rows;
  }

  void ChangePartition(bool in_transaction) {
    int k = static_cast<int>(random_.Below(kPartitions));
    for (int other = 0; other < kPartitions; ++other) {
      if (!t().partitions.contains(other) && random_.Chance(0.6)) k = other;
    }
    const auto dropped = t().dropped_partitions.extract(k);
    const uint64_t choice = random_.Below(3);
    if (dropped && choice > 0) {
      Say("ALTER TABLE {} UNDROP PARTITION p{}", t().name, k);
      t().partitions.insert(k);
      t().rows.insert(t().rows.end(), dropped.mapped().begin(), dropped.mapped().end());
    } else if (!t().partitions.contains(k)) {
      AddPartition(k);
    } else if (choice == 0) {
      Say("ALTER TABLE {} DROP PARTITION p{}", t().name, k);
      t().partitions.erase(k);
      std::vector<Row> rows = TakeRowsOf(k);
      if (!in_transaction && !t().splits) t().dropped_partitions[k] = std::move(rows);
    } else if (choice == 1) {
      Say("ALTER TABLE {} TRUNCATE PARTITION p{}", t().name, k);
      TakeRowsOf(k);
    } else {
      std::vector<Row> rows = RandomRows(0);
      for (Row& row : rows) row.day = 10 * k + row.day % 10;
      Say("ALTER TABLE {} ADD TEMPORARY PARTITION stage LIKE p{}", t().name, k);
      Say("INSERT INTO stage {}", ValuesSql(rows));
      Say("ALTER TABLE {} REPLACE PARTITION p{} WITH stage", t().name, k);
      TakeRowsOf(k);
      t().rows.insert(t().rows.end(), rows.begin(), rows.end());
    }
    Judge();
  }

  void SetReadOnly(bool read_only) {
    Say("ALTER TABLE {} SET READ {}", t().name, read_only ? "ONLY" : "WRITE");
    t().read_only = read_only;
  }

  void Undrop() {
    Say("UNDROP TABLE {}", t().name);
    t().exists = true;
  }

  Random& random_;
  Operation done_;
};

}  // namespace

Operation CreateTable(Random& random) {
  Script script(random, {});
  script.Create();
  return script.Finish();
}

Operation RandomOperation(Random& random, const Table& table) {
  Script script(random, table);
  script.Any();
  return script.Finish();
}

}  // namespace colonnade::model

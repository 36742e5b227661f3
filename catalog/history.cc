#include "catalog/history.h"

#include <algorithm>
#include <chrono>

#include "base/types/calendar.h"
#include "catalog/changes.h"
#include "catalog/settings.h"

namespace colonnade::catalog {
namespace {

constexpr uint64_t kExactTimes = 100'000;

// Folds the oldest exact time into the next, if they lie in one second.
void ThinOne(Past& past) {
  auto entry = past.times.LowerBound(past.thinned == 0 ? INT64_MIN : past.thinned_through + 1);
  const auto [time, version] = *entry;
  const int64_t next_time = (++entry)->first;
  if (time / kMicrosPerSecond == next_time / kMicrosPerSecond) {
    past.times.Erase(time);
    past.times.Set(next_time, version);
  } else {
    past.thinned_through = time;
    ++past.thinned;
  }
}

Version LastVersionBy(const Catalog& catalog, int64_t time_micros) {
  if (time_micros >= catalog.time_micros) return catalog.version;
  const auto later = catalog.past.times.LowerBound(time_micros + 1);
  return later == catalog.past.times.end() ? catalog.version : later->second - 1;
}

Error TooOld(const Catalog& catalog, std::string_view what) {
  return Error(sqlstate::kSnapshotTooOld, "{} is older than the history that is kept", what)
      .WithHint(
          fmt::format("history_retention is {}", SettingText(catalog, setting::kHistoryRetention)));
}

}  // namespace

void NoteTime(Catalog& catalog) {
  Past& past = catalog.past;
  if (past.times.contains(catalog.time_micros)) return;
  past.times.Set(catalog.time_micros, catalog.version);
  if (past.times.size() - past.thinned > kExactTimes) ThinOne(past);
}

void NoteChanged(Catalog& catalog, ObjectId table) {
  const Activity* known = catalog.activity.Find(table);
  if (known != nullptr && known->changed_at == catalog.version) return;
  Activity activity = ActivityOf(catalog, table);
  activity.changed_at = catalog.version;
  catalog.activity.Set(table, std::move(activity));
  NoteTime(catalog);
}

Status CheckReadable(const Catalog& catalog, ObjectId table, Version version) {
  if (version > catalog.version) {
    return Error(sqlstate::kInvalidParameterValue, "version {} is yet to come", version);
  }
  if (version >= std::max(catalog.past.horizon, ActivityOf(catalog, table).horizon)) return Ok();
  return TooOld(catalog, fmt::format("version {}", version));
}

std::shared_ptr<const Table> TableAt(const Catalog& catalog, ObjectId table, Version version) {
  const auto* present = catalog.tables.Find(table);
  if (present != nullptr && (*present)->since <= version) return *present;
  for (const PastTable* past : PastOf(catalog, table)) {
    if (past->table->since <= version && version < past->until) return past->table;
  }
  return nullptr;
}

std::vector<const PastTable*> PastOf(const Catalog& catalog, ObjectId table) {
  std::vector<const PastTable*> definitions;
  for (auto past = catalog.past.tables.LowerBound({table, 0});
       past != catalog.past.tables.end() && past->first.first == table; ++past) {
    definitions.push_back(&past->second);
  }
  return definitions;
}

Result<Version> VersionAt(const Catalog& catalog, int64_t time_micros) {
  if (time_micros < catalog.past.horizon_micros) return TooOld(catalog, "that time");
  return LastVersionBy(catalog, time_micros);
}

std::shared_ptr<const Table> StoredTable(const Catalog& catalog, const Tablet& tablet) {
  std::shared_ptr<const Table> stored = catalog.TableOf(tablet);
  const std::vector<const PastTable*> definitions = PastOf(catalog, tablet.table);
  for (auto past = definitions.rbegin(); past != definitions.rend(); ++past) {
    const Table& table = *(*past)->table;
    std::vector<Column> dropped = table.columns;
    std::erase_if(dropped, [&](const Column& column) { return stored->FindColumn(column.id); });
    if (dropped.empty() || std::ranges::count(table.tablets(), tablet.id) == 0) continue;
    auto wider = std::make_shared<Table>(*stored);
    wider->columns.insert(wider->columns.end(), dropped.begin(), dropped.end());
    stored = std::move(wider);
  }
  return stored;
}

Version NextHorizon(const Catalog& catalog, int64_t now_micros) {
  const std::chrono::microseconds kept = SettingDuration(catalog, setting::kHistoryRetention);
  const int64_t cutoff = now_micros - kept.count();
  const Past& past = catalog.past;
  if (past.times.empty() || past.times.begin()->first > cutoff) return 0;
  return LastVersionBy(catalog, cutoff);
}

}  // namespace colonnade::catalog

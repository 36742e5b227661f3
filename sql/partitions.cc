#include "sql/partitions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/types/datetime.h"
#include "base/types/interval.h"
#include "base/types/text_output.h"
#include "base/types/type_name.h"
#include "sql/parser/sql_text.h"
#include "tablet/routing.h"

// Moments here are timestamps in UTC, whatever the type of the partitioning column.
namespace colonnade::sql {
namespace {

using catalog::Partition;
using catalog::Table;

Type BoundType(const Table& table) {
  return table.columns[*table.FindColumn(table.partitioning.column)].type;
}

Result<Interval> ParseStep(std::string_view text) {
  return ParseInterval(text == kImpliedInterval ? "1 month" : text);
}

// A date beyond the range of timestamps counts as infinite.
int64_t MomentOf(const Value& value) {
  if (!value.type().is(TypeId::kDate)) return value.get<int64_t>();
  const Result<int64_t> moment = DateToTimestamp(value.get<int32_t>());
  return moment.ok() ? *moment : kInfinity<int64_t>;
}

Value BoundAt(int64_t moment, Type type) {
  return type.is(TypeId::kDate) ? Value::Of(type, TimestampToDate(moment))
                                : Value::Of(type, moment);
}

// Months count from a January, and weeks from a Monday.
Result<int64_t> StartOfStep(int64_t moment, const Interval& step) {
  if (step.months == 0) {
    const int64_t monday = (MondayOf(kTimestampEpochDay) - kTimestampEpochDay) * kMicrosPerDay;
    return CheckedTimestamp(moment -
                            FloorModulo(moment - monday, static_cast<int64_t>(SpanOf(step))));
  }
  const CivilDate date = ToCivil(DayOf(moment));
  const int64_t month = FloorDivide(date.year * 12 + date.month - 1, step.months) * step.months;
  return MakeTimestamp(
      ToDays({FloorDivide(month, 12), static_cast<int32_t>(FloorModulo(month, 12) + 1), 1}), 0);
}

std::string NameFor(const Table& table, int64_t start, const Interval& step) {
  const CivilDate date = ToCivil(DayOf(start));
  std::string ending = fmt::format("_p{:04}{:02}{:02}", date.year, date.month, date.day);
  if (step.micros % kMicrosPerDay != 0 || TimeOf(start) != 0) {
    const int64_t minute = TimeOf(start) / kMicrosPerMinute;
    ending += fmt::format("_{:02}{:02}", minute / 60, minute % 60);
  }
  return ChooseName(table.name, ending.substr(1),
                    [&](std::string_view name) { return FindPartition(table, name) != nullptr; });
}

// The step that holds the moment, less what other partitions have of it.
Result<Partition> PartitionAround(const Table& table, int64_t moment, const Interval& step) {
  int64_t from = TRY(StartOfStep(moment, step));
  int64_t to = TRY(AddToTimestamp(from, step));
  for (const Partition& other : table.partitions) {
    if (other.to && MomentOf(*other.to) <= moment) from = std::max(from, MomentOf(*other.to));
    if (other.from && MomentOf(*other.from) > moment) to = std::min(to, MomentOf(*other.from));
  }
  const Type type = BoundType(table);
  return Partition{
      .name = NameFor(table, from, step), .from = BoundAt(from, type), .to = BoundAt(to, type)};
}

std::string Literal(const Value& value) {
  if (value.is_null()) return "NULL";
  return IsInteger(value.type()) ? ToText(value) : QuoteLiteral(ToText(value));
}

}  // namespace

bool IsTimeRange(const Table& table) {
  if (table.partitioning.method != catalog::PartitionMethod::kRange) return false;
  const Type type = BoundType(table);
  return type.is(TypeId::kDate) || type.is(TypeId::kTimestamp) || type.is(TypeId::kTimestampTz);
}

Status CheckPartitionInterval(std::string_view text, const Table& table) {
  constexpr Int128 kLongest = Int128{1000} * 366 * kMicrosPerDay;
  const Interval step = TRY(ParseStep(text));
  const int64_t unit = BoundType(table).is(TypeId::kDate) ? kMicrosPerDay : kMicrosPerMinute;
  const bool is_mixed = step.months != 0 && (step.days != 0 || step.micros != 0);
  const Int128 span = SpanOf(step);
  if (!is_mixed && span > 0 && span <= kLongest && span % unit == 0) return Ok();
  return Error(sqlstate::kInvalidParameterValue,
               "partition_interval must be a positive whole number of months or of {}, "
               "up to {} days",
               unit == kMicrosPerDay ? "days" : "minutes",
               static_cast<int64_t>(kLongest / kMicrosPerDay));
}

Status CheckPartitionRetention(std::string_view text) {
  const Interval retention = TRY(ParseInterval(text));
  if (SpanOf(retention) > 0 && retention.months >= 0 && retention.days >= 0) return Ok();
  return Error(sqlstate::kInvalidParameterValue, "partition_retention must be positive");
}

const Partition* FindPartition(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table.partitions, name, &Partition::name);
  return found == table.partitions.end() ? nullptr : &*found;
}

std::string DescribeBounds(const Partition& partition) {
  if (partition.is_default) return "DEFAULT";
  if (partition.values.empty()) {
    return fmt::format("FOR VALUES FROM ({}) TO ({})",
                       partition.from ? Literal(*partition.from) : "MINVALUE",
                       partition.to ? Literal(*partition.to) : "MAXVALUE");
  }
  std::vector<std::string> values;
  for (const Value& value : partition.values) values.push_back(Literal(value));
  return fmt::format("FOR VALUES IN ({})", fmt::join(values, ", "));
}

uint32_t TabletsForNewPartition(const catalog::Catalog& catalog, const Table& table) {
  const auto of_last = [](const Table& one) {
    const auto last = std::find_if(one.partitions.rbegin(), one.partitions.rend(),
                                   [](const Partition& some) { return !some.tablets.empty(); });
    return static_cast<uint32_t>(last == one.partitions.rend() ? 0 : last->tablets.size());
  };
  if (table.fixed_tablets != 0) return table.fixed_tablets;
  if (table.colocation != ObjectId{}) {
    for (const auto& [id, other] : catalog.tables) {
      if (other->colocation == table.colocation && of_last(*other) != 0) return of_last(*other);
    }
  }
  if (of_last(table) != 0) return of_last(table);
  if (table.everywhere) return 1;
  // There will be many partitions, so each is only spread over the nodes.
  const bool is_partitioned = table.partitioning.method != catalog::PartitionMethod::kNone;
  return is_partitioned ? std::max<uint32_t>(catalog.members.size(), 1) : 0;
}

Result<std::vector<Partition>> MissingPartitions(const Table& table, const Vector& values,
                                                 size_t most) {
  const Interval step = TRY(ParseStep(table.partitioning.interval));
  const std::vector<uint32_t> places = tablet::FindPartitions(table, values);
  std::map<int64_t, Partition> missing;  // By their ends.
  for (size_t row = 0; row < places.size(); ++row) {
    if (places[row] != tablet::kNoPartition) continue;
    const Value value = values.Get(row);
    if (value.is_null() || IsInfinite(MomentOf(value)))
      return tablet::NoPartitionError(table, value);
    const int64_t moment = MomentOf(value);
    const auto next = missing.upper_bound(moment);
    if (next != missing.end() && MomentOf(*next->second.from) <= moment) continue;
    if (missing.size() == most) {
      return Error(sqlstate::kLimitExceeded,
                   "a transaction may make at most {} partitions of table \"{}\"",
                   kMaxPartitionsPerTransaction, table.name)
          .WithHint("look for wrong dates in the rows, or set a longer partition_interval");
    }
    Partition partition = TRY(PartitionAround(table, moment, step));
    const int64_t end = MomentOf(*partition.to);
    missing.emplace(end, std::move(partition));
  }
  std::vector<Partition> partitions;
  for (auto& [end, partition] : missing) partitions.push_back(std::move(partition));
  return partitions;
}

bool HasExpired(const Table& table, const Partition& partition, int64_t now_micros) {
  if (table.partitioning.retention.empty() || !partition.to) return false;
  const Result<Interval> retention = ParseInterval(table.partitioning.retention);
  if (!retention.ok()) return false;
  const Result<int64_t> expiry = AddToTimestamp(MomentOf(*partition.to), *retention);
  return expiry.ok() && *expiry <= now_micros - kTimestampEpochMicros;
}

}  // namespace colonnade::sql

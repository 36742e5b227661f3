#include "test/support/random_columns.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include "base/types/composite.h"
#include "tablet/encoding/simd.h"

namespace colonnade::test {
namespace {

// Numbers from which the values of any type are made.
std::vector<int64_t> RandomSeeds(Random& random, size_t rows) {
  const uint64_t spread = uint64_t{1} << random.Below(random.Chance(0.5) ? 12 : 64);
  const uint64_t step = random.Chance(0.3) ? random.Below(100'000) + 1 : 1;
  const uint64_t base = random.Chance(0.3) ? random.Next() : random.Between(-50, 50);
  const double repeats = random.Chance(0.3) ? 1 - std::exp2(-10 * random.Fraction()) : 0;
  const uint64_t pattern = random.Below(6);
  std::vector<uint64_t> pool(random.Below(300) + 1);
  for (uint64_t& member : pool) member = random.Next();

  std::vector<int64_t> seeds(rows);
  uint64_t seed = base;
  for (int64_t& slot : seeds) {
    if (!random.Chance(repeats)) {
      const uint64_t offset = random.Below(spread) * step;
      if (pattern <= 1) seed = base + offset;
      if (pattern == 2) seed += offset;
      if (pattern == 3) seed = pool[random.Below(pool.size())];
      if (pattern == 4) seed = random.Chance(0.01) ? INT64_MAX + random.Below(2) : base + offset;
      if (pattern == 5) seed -= step;
    }
    slot = seed;
  }
  return seeds;
}

template <std::floating_point T>
T FloatFrom(int64_t seed, uint64_t style) {
  using Limits = std::numeric_limits<T>;
  constexpr T kOdd[] = {Limits::quiet_NaN(),  Limits::infinity(), -Limits::infinity(), -0.0, 0.0,
                        Limits::denorm_min(), Limits::max()};
  if (style % 2 == 1 && seed % 23 == 0) return kOdd[static_cast<uint64_t>(seed) / 23 % 7];
  if (style < 6) return static_cast<double>(seed % 10'000'000) / std::pow(10, style);
  return std::sqrt(std::abs(static_cast<double>(seed)));
}

std::string TextFrom(int64_t seed, uint64_t style) {
  const auto bits = static_cast<uint64_t>(seed);
  if (style == 0) return std::string(bits % 30, 'a' + bits % 3);
  if (style == 1)
    return fmt::format("https://example.org/päge/{}?{}", seed,
                       bits % 97 == 0 ? std::string(200, 'x') : "");
  return fmt::format("{:x}", style < 5 ? bits % 4096 : bits);
}

template <typename T>
T ValueFrom(int64_t seed, uint64_t style, Type type) {
  if constexpr (std::is_same_v<T, uint8_t>) {
    return seed & 1;
  } else if constexpr (std::floating_point<T>) {
    return FloatFrom<T>(seed, style);
  } else if constexpr (std::is_same_v<T, Interval>) {
    return {static_cast<int32_t>(seed % 3), static_cast<int32_t>(seed % 61),
            seed % 5 * (seed % 1000)};
  } else if constexpr (std::is_same_v<T, Numeric>) {
    if (seed % 41 == 0) return {.kind = static_cast<Numeric::Kind>(style % 4)};
    return {.coefficient = seed, .scale = static_cast<int32_t>(seed & 3)};
  } else if constexpr (std::is_same_v<T, Int128>) {
    return Int128{seed} * (style < 4 ? 1 : 1'000'000'000'000'000'003);
  } else {
    return type.is_decimal() ? seed % 1'000'000'000'000 : seed;
  }
}

}  // namespace

std::vector<Type> StorageTypes() {
  using enum TypeId;
  return {kBoolean,
          kSmallint,
          kInteger,
          kBigint,
          Type::Decimal(12, 2),
          Type::Decimal(38, 4),
          kUuid,
          kReal,
          kDouble,
          kInterval,
          kNumeric,
          kText,
          Type(kText).WithArray()};
}

Vector RandomColumn(Random& random, Type type, size_t rows) {
  const std::vector<int64_t> seeds = RandomSeeds(random, rows);
  const uint64_t style = random.Below(8);
  Vector column = Vector::Allocate(type, rows);
  VisitPhysical(type.physical(), [&]<typename T>() {
    for (size_t row = 0; row < rows; ++row) {
      if constexpr (std::is_same_v<T, StringRef>) {
        std::string text = TextFrom(seeds[row], style);
        if (type.array) {
          ArrayBuilder array;
          array.Add(text);
          text = array.Finish();
        }
        column.SetString(row, text);
      } else {
        column.mutable_values<T>()[row] = ValueFrom<T>(seeds[row], style, type);
      }
    }
  });
  constexpr double kNullShares[] = {0, 0, 0, 0, 0.0005, 0.1, 0.9, 1};
  const double null_share = kNullShares[random.Below(std::size(kNullShares))];
  for (size_t row = 0; row < rows && null_share > 0; ++row) {
    column.mutable_nulls()[row] = random.Chance(null_share);  // Its slot keeps a stray value.
  }
  return column;
}

Batch RandomRows(Random& random, const catalog::Table& table, size_t rows) {
  Batch batch = {.rows = rows};
  for (const catalog::Column& column : table.columns) {
    batch.columns.push_back(RandomColumn(random, column.type, rows));
  }
  return batch;
}

std::shared_ptr<catalog::Table> MakeTable(std::span<const Type> types, size_t tablets) {
  auto table = std::make_shared<catalog::Table>();
  table->name = "t";
  for (uint32_t i = 1; i <= types.size(); ++i) {
    table->columns.push_back({ColumnId{i}, fmt::format("c{}", i), types[i - 1]});
  }
  catalog::Partition& partition = table->partitions.emplace_back();
  for (uint32_t i = 0; i < tablets; ++i) {
    partition.tablets.emplace_back(TabletId{101 + i}, i * catalog::kSlotCount / tablets);
  }
  return table;
}

std::string Difference(const Vector& a, const Vector& b) {
  if (a.type() != b.type()) return "the types differ";
  if (a.size() != b.size()) return fmt::format("{} rows against {}", a.size(), b.size());
  for (size_t row = 0; row < a.size(); ++row) {
    if (DatumAt(a, row) != DatumAt(b, row)) return fmt::format("row {} differs", row);
  }
  return "";
}

std::string Difference(const Batch& a, const Batch& b) {
  if (a.rows != b.rows) return fmt::format("{} rows against {}", a.rows, b.rows);
  if (a.columns.size() != b.columns.size()) return "the numbers of columns differ";
  for (size_t i = 0; i < a.columns.size(); ++i) {
    const std::string difference = Difference(a.columns[i], b.columns[i]);
    if (!difference.empty()) return fmt::format("column {}: {}", i, difference);
  }
  return "";
}

std::vector<SimdLevel> SimdLevels() {
  std::vector<SimdLevel> levels;
  for (const SimdLevel level : {SimdLevel::kPlain, SimdLevel::kAvx2, SimdLevel::kAvx512}) {
    if (level <= DetectSimd()) levels.push_back(level);
  }
  return levels;
}

ScopedSimdLevel::ScopedSimdLevel(SimdLevel level) { tablet::kernel_level = level; }
ScopedSimdLevel::~ScopedSimdLevel() { tablet::kernel_level = DetectSimd(); }

}  // namespace colonnade::test

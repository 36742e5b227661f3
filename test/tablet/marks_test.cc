#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/random.h"
#include "catalog/catalog.h"
#include "tablet/history/change_reader.h"
#include "tablet/history/versions.h"
#include "tablet/integers.h"
#include "tablet/marks/mark_writer.h"
#include "tablet/marks/tablet_view.h"
#include "tablet/merge.h"
#include "tablet/scan/row_set.h"
#include "tablet/scan/statistics.h"
#include "tablet/store/part_store.h"
#include "tablet/table_writer.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"
#include "test/tablet/parts.h"

namespace colonnade::tablet {
namespace {

using catalog::PartContent;
using test::Must;
using Numbers = std::vector<int64_t>;

constexpr TabletId kMarkedTablet{101};
constexpr ColumnId kNumber{1};

Vector VectorOf(const Numbers& numbers) {
  Vector vector = Vector::Allocate(TypeId::kBigint, numbers.size());
  std::ranges::copy(numbers, vector.mutable_values<int64_t>());
  return vector;
}

Numbers NumbersIn(const TableSnapshot& snapshot) {
  Numbers numbers = IntegersOf(Must(ScanAll(snapshot, {kNumber})).columns[0]);
  std::ranges::sort(numbers);
  EXPECT_EQ(CountRows(snapshot), numbers.size());
  return numbers;
}

// One tablet of a table whose rows are distinct numbers.
class MarkedTablet {
 public:
  struct State {
    catalog::Tablet manifest = {.id = kMarkedTablet};
    Numbers live;
  };

  explicit MarkedTablet(uint64_t seed) : random_(seed) {
    if (seed % 2 == 0) table->sort_key = {kNumber};
  }

  // A transaction of a few statements, not yet committed. The numbers of an update's two rows
  // agree in their low 32 bits.
  State Write(const State& snapshot, size_t most_rows) {
    State overlay = snapshot;
    const Version version = ++overlay.manifest.version;
    for (int64_t left = random_.Between(1, 3); left > 0; --left) {
      const Batch rows = Must(ScanAll(Must(RowsAt(table, Open(overlay.manifest))),
                                      {kNumber, catalog::kRowIdColumn, catalog::kVersionColumn}));
      Numbers marked;
      Numbers mark_changes;
      Numbers added;
      const double share = random_.Fraction() * 0.3;
      overlay.live.clear();
      for (size_t row = 0; row < rows.rows; ++row) {
        const int64_t number = rows.columns[0].values<int64_t>()[row];
        if (!random_.Chance(share)) {
          overlay.live.push_back(number);
          continue;
        }
        marked.push_back(rows.columns[1].values<int64_t>()[row]);
        mark_changes.push_back(number & UINT32_MAX);
        if (random_.Chance(0.5)) added.push_back(++serial_ << 32 | (number & UINT32_MAX));
      }
      for (size_t more = random_.Below(most_rows); more > 0; --more) {
        added.push_back(static_cast<int64_t>(random_.Below(1000) << 52) + ++serial_);
      }
      MarkWriter marks(CatalogOf(snapshot), CatalogOf(overlay), Appender(overlay, version));
      marks.Append({{Vector::Constant(Value::Bigint(Raw(kMarkedTablet)), marked.size()),
                     VectorOf(marked), ChangesOf(mark_changes)},
                    marked.size()});
      marks.Finish();
      TableWriter writer(table, 0, Appender(overlay, version), {{catalog::kChangeColumn}});
      Must(writer.Append({{VectorOf(added), ChangesOf(added)}, added.size()}));
      writer.Finish();
      overlay.live.insert(overlay.live.end(), added.begin(), added.end());
    }
    std::ranges::sort(overlay.live);
    return overlay;
  }

  // Some of the parts, whatever they are.
  State Merge(State state) {
    std::vector<OpenPart> inputs = Open(state.manifest);
    std::erase_if(inputs, [&](const OpenPart&) { return random_.Chance(0.4); });
    if (inputs.empty()) return state;
    std::array<Version, 3> versions{};
    for (const OpenPart& input : inputs) {
      versions[Raw(input.content)] = std::max(versions[Raw(input.content)], input.version);
      state.manifest.Unlist(catalog::Part(*state.manifest.parts.at(input.first_row_id)));
    }
    versions[2] = std::max(versions[1], versions[2]);
    for (const NewPart& output : Must(MergeParts(*table, inputs))) {
      Append(state, output, versions[Raw(output.content)]);
    }
    ++state.manifest.version;
    return state;
  }

  std::vector<OpenPart> Open(const catalog::Tablet& manifest) const {
    std::vector<OpenPart> parts;
    for (const auto& [first_row_id, part] : manifest.parts) parts.push_back(open_.at(part->id));
    return parts;
  }

  // As a node's cache of views would.
  TableSnapshot View(const catalog::Tablet& manifest, const catalog::Tablet& committed) {
    ViewUpdate update(manifest, &committed, recent);
    if (update.unchanged() != nullptr) return SnapshotOf(table, update.unchanged()->parts);
    std::vector<OpenPart> opened;
    for (const catalog::Part* part : update.parts_to_open()) opened.push_back(open_.at(part->id));
    parts_opened += opened.size();
    update.SetOpened(std::move(opened));
    const TabletViewPtr view = Must(update.Finish());
    recent.Add(view);
    return SnapshotOf(table, view->parts);
  }

  const std::shared_ptr<catalog::Table> table = test::MakeTable(std::array{Type(TypeId::kBigint)});
  RecentViews recent;
  size_t parts_opened = 0;

 private:
  static catalog::Catalog CatalogOf(const State& state) {
    catalog::Catalog catalog;
    catalog.tablets.Set(kMarkedTablet, std::make_shared<const catalog::Tablet>(state.manifest));
    return catalog;
  }

  // Odd numbers go without, as plain inserts and deletes do.
  static Vector ChangesOf(Numbers numbers) {
    for (int64_t& number : numbers) number &= UINT32_MAX;
    Vector changes = VectorOf(numbers);
    for (size_t row = 0; row < numbers.size(); ++row) {
      if (numbers[row] % 2 == 1) changes.SetNull(row);
    }
    return changes;
  }

  TableWriter::PartHandler Appender(State& state, Version version) {
    return [this, &state, version](const NewPart& part) { Append(state, part, version); };
  }

  void Append(State& state, const NewPart& made, Version version) {
    const catalog::Part part = {.id = {.ordinal = static_cast<uint32_t>(open_.size())},
                                .kind = made.kind,
                                .rows = made.rows,
                                .version = version,
                                .first_row_id = state.manifest.next_row_id,
                                .content = made.content};
    state.manifest.next_row_id += part.rows;
    state.manifest.List(part);
    open_[part.id] = Must(OpenInMemory(kMarkedTablet, part, made.bytes));
  }

  Random random_;
  int64_t serial_ = 0;
  std::map<catalog::PartId, OpenPart> open_;
};

Numbers Without(const Numbers& all, const Numbers& some) {
  Numbers rest;
  std::ranges::set_difference(all, some, std::back_inserter(rest));
  return rest;
}

// The states of a tablet, by version.
std::vector<MarkedTablet::State> Evolve(MarkedTablet& tablet, Random& random, int steps,
                                        size_t most_rows) {
  std::vector<MarkedTablet::State> states(1);
  while (steps-- > 0) {
    states.push_back(random.Chance(0.3) ? tablet.Merge(states.back())
                                        : tablet.Write(states.back(), most_rows));
    if (states.back().manifest.version + 1 < states.size()) states.pop_back();
  }
  return states;
}

TEST(RowSet, CountsAndListsAnyRangeAsSingleLookupsDo) {
  Random random(5);
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < 210'000; ++row) {
    if ((row < 70'000 || row > 196'700) && random.Chance(0.3)) rows.push_back(row);
  }
  RowSet set;
  set.Add(rows);
  for (int trial = 0; trial < 300; ++trial) {
    const uint64_t first = trial % 2 == 0 ? random.Below(270'000) : 65'536 - random.Below(2000);
    const size_t count = random.Between(1, trial % 3 == 0 ? 140'000 : 2048);
    std::vector<uint64_t> bits((count + 63) / 64);
    const size_t inside =
        std::ranges::lower_bound(rows, first + count) - std::ranges::lower_bound(rows, first);
    ASSERT_EQ(set.CountAmong(first, count), inside);
    ASSERT_EQ(set.FindAbsent(first, count, bits.data()), count - inside);
    size_t wrong = 0;
    for (size_t i = 0; i < count; ++i)
      wrong += (bits[i / 64] >> i % 64 & 1) == set.Contains(first + i);
    ASSERT_EQ(wrong, 0);
  }
}

TEST(RowSet, CopiesDoNotShareWhatIsAddedAcrossPages) {
  RowSet first;
  first.Add(std::array<uint32_t, 3>{3, 65'535, 200'000});
  RowSet second = first;
  second.Add(std::array<uint32_t, 3>{3, 65'536, 65'600});
  EXPECT_EQ(first.size(), 3);
  EXPECT_FALSE(first.Contains(65'536));
  EXPECT_EQ(second.size(), 5);
  std::array<uint64_t, 2> bits{};
  EXPECT_EQ(second.FindAbsent(65'533, 70, bits.data()), 67);
  EXPECT_EQ(bits, (std::array<uint64_t, 2>{~uint64_t{0b1100}, 0b110111}));
  const RowSet others = second.Complement(200'001, &first);
  EXPECT_EQ(others.size(), 199'999);
  EXPECT_TRUE(others.Contains(200'000) && others.Contains(140'000) && !others.Contains(65'600));
}

TEST(Marks, ViewsOfOldSnapshotsAndOverlaysNeverMix) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    MarkedTablet tablet(seed);
    const auto states = Evolve(tablet, random, 25, 20);
    for (size_t latest = 0; latest < states.size(); ++latest) {
      for (int read = 0; read < 6; ++read) {
        MarkedTablet::State state =
            states[latest - random.Below(std::min(latest + 1, 1UL << read))];
        if (random.Chance(0.4)) state = tablet.Write(state, 5);
        ASSERT_EQ(NumbersIn(tablet.View(state.manifest, states[latest].manifest)), state.live)
            << seed;
        if (random.Chance(0.1)) tablet.recent.Release();
      }
      ASSERT_LE(tablet.recent.views().size(), 12);
    }
  }
}

TEST(Marks, AStreamOfWritesOpensEachPartOnce) {
  MarkedTablet tablet(1);
  MarkedTablet::State state;
  for (int write = 0; write < 50; ++write) {
    state = tablet.Write(state, 10);
    ASSERT_EQ(NumbersIn(tablet.View(state.manifest, state.manifest)), state.live);
  }
  EXPECT_EQ(tablet.parts_opened, state.manifest.parts.size());
}

void CheckReplay(MarkedTablet& tablet, const std::vector<MarkedTablet::State>& states,
                 Version after, size_t window) {
  std::map<Version, std::pair<Numbers, Numbers>> told;  // What went, and what came.
  const auto reader = ChangeReader::OfCommits(tablet.table, tablet.Open(states.back().manifest),
                                              after, states.size() - 1, window);
  while (const std::optional<ChangeBatch> batch = Must(reader->Next())) {
    size_t next_old = 0;
    size_t next_new = 0;
    for (const auto& [version, kind] : batch->changes) {
      ASSERT_TRUE(version > after && (told.empty() || version >= told.rbegin()->first));
      auto& [went, came] = told[version];
      if (kind != ChangeKind::kInsert)
        went.push_back(batch->old_rows.columns[0].values<int64_t>()[next_old++]);
      if (kind != ChangeKind::kDelete)
        came.push_back(batch->new_rows.columns[0].values<int64_t>()[next_new++]);
      if (kind == ChangeKind::kUpdate)
        ASSERT_EQ(went.back() & UINT32_MAX, came.back() & UINT32_MAX);
    }
  }
  for (Version version = after + 1; version < states.size(); ++version) {
    auto& [went, came] = told[version];
    std::ranges::sort(went);
    std::ranges::sort(came);
    ASSERT_EQ(went, Without(states[version - 1].live, states[version].live)) << version;
    ASSERT_EQ(came, Without(states[version].live, states[version - 1].live)) << version;
  }
}

TEST(Marks, EveryVersionAndEveryChangeOutlivesMerges) {
  for (uint64_t seed = 0; seed < 11; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    MarkedTablet tablet(seed);
    const bool is_large = seed == 10;
    const auto states = Evolve(tablet, random, is_large ? 4 : 20, is_large ? 30'000 : 40);
    const std::vector<OpenPart> parts = tablet.Open(states.back().manifest);
    for (Version version = 0; version < states.size(); ++version) {
      ASSERT_EQ(NumbersIn(Must(RowsAt(tablet.table, parts, version))), states[version].live);
      const TableChanges changes = Must(ChangesAfter(tablet.table, parts, version));
      ASSERT_EQ(NumbersIn(changes.added), Without(states.back().live, states[version].live));
      ASSERT_EQ(NumbersIn(changes.removed), Without(states[version].live, states.back().live));
    }
    CheckReplay(tablet, states, random.Below(3), is_large ? 10'000 : 8);
    CheckReplay(tablet, states, states.size() - 2, 1 << 20);
  }
}

TEST(Marks, ATransactionLearnsThatAnotherDeletedItsRow) {
  MarkedTablet tablet(3);
  MarkedTablet::State snapshot;
  while (snapshot.live.size() < 200) snapshot = tablet.Write(snapshot, 100);
  int conflicts = 0;
  for (int round = 0; round < 30; ++round) {
    const MarkedTablet::State own = tablet.Write(snapshot, 5);
    const MarkedTablet::State latest =
        tablet.Merge(round == 0 ? snapshot : tablet.Write(snapshot, 5));
    std::vector<OpenPart> marks = tablet.Open(own.manifest);
    std::erase_if(marks, [&](const OpenPart& part) {
      return part.content != PartContent::kMarks || part.version <= snapshot.manifest.version;
    });
    const bool are_live = Without(Without(snapshot.live, own.live), latest.live).empty();
    conflicts += !are_live;
    const TableSnapshot rows = Must(RowsAt(tablet.table, tablet.Open(latest.manifest)));
    ASSERT_EQ(Must(AreMarkedRowsLive(rows, marks)), are_live);
  }
  EXPECT_GT(conflicts, 0);
}

}  // namespace
}  // namespace colonnade::tablet

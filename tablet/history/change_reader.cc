#include "tablet/history/change_reader.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "tablet/history/tablet_parts.h"
#include "tablet/integers.h"
#include "tablet/marks/marks.h"
#include "tablet/scan/part_scan.h"
#include "tablet/scan/row_set.h"

// Changes are first listed by where their rows lie, a window at a time, and put in order. Only then
// are the rows read, a batch at a time.
namespace colonnade::tablet {
namespace {

using catalog::PartContent;

struct RowPlace {
  friend auto operator<=>(const RowPlace&, const RowPlace&) = default;

  const OpenPart* part = nullptr;
  uint32_t position = 0;
};

struct PlacedChange {
  Change change;
  RowPlace old_row;
  RowPlace new_row;
};

class PlacedChangeReader : public ChangeReader {
 public:
  PlacedChangeReader(std::shared_ptr<const catalog::Table> table, std::vector<OpenPart> parts)
      : table_(std::move(table)),
        columns_(ColumnsOf(*table_, AllColumnIds(*table_))),
        parts_(std::move(parts)) {}

  Result<std::optional<ChangeBatch>> Next() final {
    constexpr size_t kMostBytes = size_t{2} << 20;
    while (next_ == listed_.size()) {
      listed_.clear();
      next_ = 0;
      if (!TRY(ListMore(listed_))) return std::optional<ChangeBatch>();
    }
    for (size_t count = std::min(listed_.size() - next_, kBatchRows);; count /= 2) {
      const std::span<const PlacedChange> some = std::span(listed_).subspan(next_, count);
      ChangeBatch batch = {.old_rows = TRY(Read(some, &PlacedChange::old_row)),
                           .new_rows = TRY(Read(some, &PlacedChange::new_row))};
      if (count > 1 &&
          batch.old_rows.EstimateBytes() + batch.new_rows.EstimateBytes() > kMostBytes) {
        continue;
      }
      for (const PlacedChange& placed : some) batch.changes.push_back(placed.change);
      next_ += count;
      return std::optional(std::move(batch));
    }
  }

 protected:
  std::vector<OpenPart>& parts() { return parts_; }

 private:
  // False at the end. Otherwise it may list none.
  virtual Result<bool> ListMore(std::vector<PlacedChange>& listed) = 0;

  Result<Batch> Read(std::span<const PlacedChange> changes, RowPlace PlacedChange::* side) const {
    std::vector<std::pair<RowPlace, uint32_t>> wanted;
    for (const PlacedChange& placed : changes) {
      if ((placed.*side).part != nullptr) wanted.emplace_back(placed.*side, wanted.size());
    }
    if (wanted.empty()) return Batch();
    std::ranges::sort(wanted);
    std::vector<Batch> pieces;
    std::vector<uint32_t> positions;
    std::vector<uint32_t> order(wanted.size());
    for (size_t i = 0; i < wanted.size(); ++i) {
      const auto& [place, index] = wanted[i];
      order[index] = i;
      positions.push_back(place.position);
      if (i + 1 < wanted.size() && wanted[i + 1].first.part == place.part) continue;
      pieces.push_back(TRY(ReadRows(*place.part, columns_, std::exchange(positions, {}))));
    }
    return Concatenate(pieces).Gather(order);
  }

  const std::shared_ptr<const catalog::Table> table_;
  const std::vector<ScanColumn> columns_;
  std::vector<OpenPart> parts_;
  std::vector<PlacedChange> listed_;
  size_t next_ = 0;
};

class AllRowsReader final : public PlacedChangeReader {
 public:
  AllRowsReader(TableSnapshot snapshot, Change each)
      : PlacedChangeReader(std::move(snapshot.table), std::move(snapshot.parts)), each_(each) {}

 private:
  Result<bool> ListMore(std::vector<PlacedChange>& listed) override {
    if (part_ == parts().size()) return false;
    const OpenPart& part = parts()[part_];
    for (; row_ < CountRows(part) && listed.size() < kBatchRows; ++row_) {
      if (part.skipped != nullptr && part.skipped->Contains(row_)) continue;
      PlacedChange& placed = listed.emplace_back(PlacedChange{each_});
      (each_.kind == ChangeKind::kInsert ? placed.new_row : placed.old_row) = {&part, row_};
    }
    if (row_ == CountRows(part)) std::tie(part_, row_) = std::pair(part_ + 1, 0);
    return true;
  }

  const Change each_;
  size_t part_ = 0;
  uint32_t row_ = 0;
};

class CommitsReader final : public PlacedChangeReader {
 public:
  CommitsReader(std::shared_ptr<const catalog::Table> table, std::vector<OpenPart> all,
                IntegerBounds versions, size_t window)
      : PlacedChangeReader(std::move(table), std::move(all)),
        versions_(versions),
        window_(window),
        tablets_(GroupByTablet(parts())),
        windows_{{.versions = versions}} {
    for (const OpenPart& part : parts()) {
      if (!IsRecent(part, versions)) continue;
      if (part.content != PartContent::kMarks) sources_.push_back({&part, false});
      if (part.content != PartContent::kRows) sources_.push_back({&part, true});
    }
    std::ranges::stable_sort(sources_, {}, [](const Source& source) {
      return std::pair(source.part->version, source.part->id);
    });
  }

 private:
  // Where the beginnings or the ends of some rows are told. A past part tells both.
  struct Source {
    bool is_past_end() const { return is_end && part->content == PartContent::kPast; }
    ColumnId version_column() const {
      return is_past_end() ? catalog::kEndVersionColumn : catalog::kVersionColumn;
    }
    ColumnId change_column() const {
      return is_past_end() ? catalog::kEndChangeColumn : catalog::kChangeColumn;
    }

    const OpenPart* part = nullptr;
    bool is_end = false;
  };
  // All of some versions; or the updates of one that have certain numbers; or its other changes in
  // a stretch of one source.
  struct Window {
    IntegerBounds versions;
    std::optional<IntegerBounds> numbers;
    const Source* source = nullptr;
    IntegerBounds positions;
  };
  // The beginning or the end of a row.
  struct Event {
    auto pairing() const { return std::pair(version, number); }

    RowPlace row;
    Version version = 0;
    std::optional<int64_t> number;
  };

  static bool IsRecent(const OpenPart& part, IntegerBounds versions) {
    return static_cast<int64_t>(part.version) >= versions.low;
  }

  static std::vector<ColumnFilter> FiltersOf(const Window& window, const Source& source) {
    std::vector<ColumnFilter> filters = {Between(source.version_column(), window.versions)};
    if (window.numbers) filters.push_back(Between(source.change_column(), *window.numbers));
    if (window.source != nullptr) {
      filters.push_back(Between(kPositionColumn, window.positions));
      filters.push_back(ColumnFilter::IsNull(source.change_column()));
    }
    return filters;
  }

  std::span<const Source> SourcesOf(const Window& window) const {
    if (window.source != nullptr) return {window.source, 1};
    return {std::ranges::partition_point(
                sources_, [&](const Source& at) { return !IsRecent(*at.part, window.versions); }),
            sources_.end()};
  }

  Result<bool> ListMore(std::vector<PlacedChange>& listed) override {
    if (!std::exchange(has_begun_, true)) TRY(SkipRowsThatNeverLived());
    if (windows_.empty()) return false;
    const Window window = windows_.back();
    windows_.pop_back();
    const bool can_split = window.source == nullptr &&
                           !(window.numbers && window.numbers->low == window.numbers->high);
    if (can_split && TRY(IsTooLarge(window))) {
      Split(window);
    } else {
      TRY(List(window, listed));
    }
    return true;
  }

  // Those that the commit which wrote them also deleted. Merges leave them out of the past.
  Status SkipRowsThatNeverLived() {
    const std::array<ScanColumn, 2> columns = {
        {{catalog::kRowIdColumn}, {catalog::kVersionColumn}}};
    for (const auto& entry : tablets_) {
      const TabletParts& tablet = entry.second;
      const auto skip = [&](std::span<const Mark> marks) -> Status {
        for (OpenPart* part : tablet.rows) {
          if (!IsRecent(*part, versions_)) continue;
          const std::vector<uint32_t> marked = TRY(FindMarkedRows(*part, marks));
          if (marked.empty()) continue;
          const Batch rows = TRY(ReadRows(*part, columns, marked));
          const std::vector<int64_t> ids = IntegersOf(rows.columns[0]);
          const std::vector<int64_t> versions = IntegersOf(rows.columns[1]);
          std::vector<uint32_t> skipped;
          for (size_t i = 0; i < marked.size(); ++i) {
            const auto end = static_cast<int64_t>(MarkOn(marks, ids[i]).version);
            if (end <= versions[i]) skipped.push_back(marked[i]);
          }
          SkipRows(*part, skipped);
        }
        return Ok();
      };
      TRY(ReadMarks(tablet.marks, {Between(catalog::kVersionColumn, versions_)}, {}, skip));
    }
    return Ok();
  }

  Result<bool> IsTooLarge(const Window& window) const {
    size_t most = 0;
    for (const Source& source : SourcesOf(window)) most += CountRows(*source.part);
    if (most <= window_) return false;
    size_t events = 0;
    for (const Source& source : SourcesOf(window)) {
      TRY(ScanPart(*source.part, {}, FiltersOf(window, source), [&](const Batch& rows) {
        events += rows.rows;
        return Ok();
      }));
      if (events > window_) return true;
    }
    return false;
  }

  // The last to be pushed comes first.
  void Split(Window window) {
    IntegerBounds& range = window.numbers ? *window.numbers : window.versions;
    if (range.low < range.high) {
      const IntegerBounds whole = range;
      const int64_t middle = std::midpoint(whole.low, whole.high);
      for (const IntegerBounds half :
           {IntegerBounds{middle + 1, whole.high}, {whole.low, middle}}) {
        range = half;
        windows_.push_back(window);
      }
      return;
    }
    PushUnpaired(window, false);
    windows_.push_back({.versions = window.versions, .numbers = IntegerBounds()});
    PushUnpaired(window, true);
  }

  void PushUnpaired(const Window& version, bool ends) {
    const size_t before = windows_.size();
    const auto step = static_cast<int64_t>(window_);
    for (const Source& source : SourcesOf(version)) {
      if (source.is_end != ends ||
          !BoundsOf(*source.part, source.version_column()).Overlaps(version.versions)) {
        continue;
      }
      for (int64_t first = 0; std::cmp_less(first, CountRows(*source.part)); first += step) {
        windows_.push_back({version.versions, std::nullopt, &source, {first, first + step - 1}});
      }
    }
    std::reverse(windows_.begin() + before, windows_.end());
  }

  static Status ReadEvents(const Window& window, const Source& source, std::vector<Event>& events) {
    const std::array<ScanColumn, 3> columns = {
        {{kPositionColumn}, {source.version_column()}, {source.change_column()}}};
    return ScanPart(*source.part, columns, FiltersOf(window, source), [&](const Batch& rows) {
      const auto positions = rows.columns[0].view<int64_t>();
      const auto versions = rows.columns[1].view<int64_t>();
      const auto numbers = rows.columns[2].view<int64_t>();
      for (size_t i = 0; i < rows.rows; ++i) {
        events.push_back({{source.part, static_cast<uint32_t>(positions[i])},
                          static_cast<Version>(versions[i]),
                          numbers.is_null(i) ? std::nullopt : std::optional(numbers[i])});
      }
      return Ok();
    });
  }

  Status ReadMarkedEnds(const Window& window, std::span<const OpenPart* const> marks_parts,
                        std::vector<Event>& ends) const {
    const TabletParts& tablet = tablets_.at(marks_parts[0]->tablet);
    const std::array<ScanColumn, 1> id = {{{catalog::kRowIdColumn}}};
    const auto find = [&](std::span<const Mark> marks) -> Status {
      for (const OpenPart* part : tablet.rows) {
        const std::vector<uint32_t> marked = TRY(FindMarkedRows(*part, marks));
        if (marked.empty()) continue;
        const std::vector<int64_t> ids = IntegersOf(TRY(ReadRows(*part, id, marked)).columns[0]);
        for (size_t i = 0; i < marked.size(); ++i) {
          if (part->skipped != nullptr && part->skipped->Contains(marked[i])) continue;
          const Mark& mark = MarkOn(marks, ids[i]);
          ends.push_back({{part, marked[i]}, mark.version, mark.change});
        }
      }
      return Ok();
    };
    return ReadMarks(marks_parts, FiltersOf(window, {marks_parts[0], true}), {}, find);
  }

  Status List(const Window& window, std::vector<PlacedChange>& listed) const {
    std::vector<Event> beginnings;
    std::vector<Event> ends;
    std::map<TabletId, std::vector<const OpenPart*>> marks;
    for (const Source& source : SourcesOf(window)) {
      if (source.part->content == PartContent::kMarks) {
        marks[source.part->tablet].push_back(source.part);
      } else {
        TRY(ReadEvents(window, source, source.is_end ? ends : beginnings));
      }
    }
    for (const auto& [tablet, marks_parts] : marks) TRY(ReadMarkedEnds(window, marks_parts, ends));

    std::ranges::stable_sort(ends, {}, &Event::pairing);
    for (const Event& beginning : beginnings) {
      listed.push_back({{beginning.version, ChangeKind::kInsert}, {}, beginning.row});
      if (!beginning.number) continue;
      const auto end = std::ranges::lower_bound(ends, beginning.pairing(), {}, &Event::pairing);
      if (end == ends.end() || end->pairing() != beginning.pairing() || end->row.part == nullptr) {
        continue;
      }
      listed.back().change.kind = ChangeKind::kUpdate;
      listed.back().old_row = std::exchange(end->row, {});
    }
    for (const Event& end : ends) {
      if (end.row.part != nullptr) listed.push_back({{end.version, ChangeKind::kDelete}, end.row});
    }
    std::ranges::stable_sort(listed, {}, [](const PlacedChange& placed) {
      return std::pair(placed.change.version, placed.change.kind);
    });
    return Ok();
  }

  const IntegerBounds versions_;
  const size_t window_;
  const std::map<TabletId, TabletParts> tablets_;
  std::vector<Source> sources_;  // By their parts' versions.
  std::vector<Window> windows_;
  bool has_begun_ = false;
};

}  // namespace

std::unique_ptr<ChangeReader> ChangeReader::OfCommits(std::shared_ptr<const catalog::Table> table,
                                                      std::vector<OpenPart> parts, Version after,
                                                      Version until, size_t window) {
  const IntegerBounds versions = {static_cast<int64_t>(after) + 1, static_cast<int64_t>(until)};
  return std::make_unique<CommitsReader>(std::move(table), std::move(parts), versions, window);
}

std::unique_ptr<ChangeReader> ChangeReader::OfRows(TableSnapshot snapshot, Change each) {
  return std::make_unique<AllRowsReader>(std::move(snapshot), each);
}

}  // namespace colonnade::tablet

#include "sql/exec/join/join_table.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace colonnade::sql::exec {
namespace {

constexpr size_t kPrefetchDistance = 16;

uint64_t BloomBits(uint64_t hash) {
  return (uint64_t{1} << (32 + (hash >> 16 & 31))) | (uint64_t{1} << (32 + (hash >> 21 & 31)));
}

}  // namespace

JoinTable::JoinTable(std::vector<Type> types, std::vector<Key> keys, Environment& environment)
    : StoringSink(environment, kIndexRowBytes),
      types_(std::move(types)),
      keys_(std::move(keys)),
      layout_(std::span(types_).first(keys_.size()), std::ranges::any_of(keys_, &Key::null_safe)),
      environment_(environment),
      charge_(environment.memory()),
      columns_(types_.size()) {}

Result<Stages> JoinTable::Finalize() {
  store()->Seal();
  if (store()->is_spilled()) return Spill();
  TRY(SetRows(store()->rows()));
  if (rows_ <= kBatchRows) {  // Not worth waking another thread for.
    for (size_t i = 0; i < types_.size(); ++i) TRY(AssembleColumn(i));
    return Index();
  }
  return StagesOf(ForEach(types_.size(), [this](size_t i) { return AssembleColumn(i); }),
                  Then([this] { return Index(); }));
}

Status JoinTable::SetRows(uint64_t rows) {
  TRY(CheckRowCount(rows));
  rows_ = rows;
  TRY(charge_.Grow(rows_));
  matched_ = Buffer::Zeroed(rows_);
  return Ok();
}

Stages JoinTable::Spill() {
  rows_ = store()->rows();
  const size_t bytes = store()->bytes() + rows_ * kIndexRowBytes;
  const size_t partitions = keys_.empty() ? 1 : Scatter::PartitionsFor(bytes, environment_);
  spilled_.reset(new Spilled{{keys_.size(), partitions, kFirstLevel, environment_},
                             {keys_.size(), partitions, kFirstLevel, environment_},
                             {0, 1, kFirstLevel, environment_}});
  const auto chunks = ChunksOf(store()->batches(), kMorselRows, MemoryAccount::kUnlimited);
  const auto deal_chunk = [this, chunks](size_t chunk) -> Status {
    for (StoredBatch& batch : chunks[chunk]) TRY(Deal(TRY(std::exchange(batch, {}).Load())));
    return Ok();
  };
  return StagesOf(ForEach(chunks.size(), deal_chunk), Then([this]() -> Result<Stages> {
                    store()->Clear();
                    for (const size_t key : spilled_->keys_with_nulls) keys_[key].range = {};
                    TRY(spilled_->build.Flush());
                    return Stages();
                  }));
}

Status JoinTable::Deal(const Batch& rows) {
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (!IsIntegerLike(types_[i])) continue;
    const IntegerRange seen = RangeOf(rows.columns[i]);
    const std::lock_guard lock(spilled_->mutex);
    IntegerRange& range = keys_[i].range;
    range = {std::min(range.low, seen.low), std::max(range.high, seen.high)};
    if (keys_[i].null_safe && rows.columns[i].nulls() != nullptr)
      spilled_->keys_with_nulls.insert(i);
  }
  const Selection matchable = Matchable(rows);
  if (matchable.count < rows.rows) {
    has_null_key_ = true;
    std::vector<uint8_t> can_match(rows.rows);
    for (const uint32_t row : matchable.rows()) can_match[row] = 1;
    TRY(spilled_->unmatchable.Add(
        KeepRows(rows, SelectFlagged(can_match.data(), rows.rows, false))));
  }
  return spilled_->build.Add(KeepRows(rows, matchable));
}

Result<std::unique_ptr<JoinTable>> JoinTable::BuildPiece(std::span<const StoredBatch> rows) const {
  std::vector<Key> keys;
  for (const Key& key : keys_) keys.push_back({key.null_safe});
  auto piece = std::make_unique<JoinTable>(types_, std::move(keys), environment_);
  TRY(piece->charge_.Grow(BytesIn(rows)));
  TRY(piece->SetRows(RowsIn(rows)));
  const Batch loaded = rows.empty() ? EmptyBatch(types_) : TRY(LoadTogether(rows));
  for (size_t i = 0; i < types_.size(); ++i) {
    piece->columns_[i] = std::make_shared<const Vector>(loaded.columns[i].WithType(types_[i]));
  }
  for (size_t morsel = TRY(piece->PlanIndex()); morsel-- > 0;) piece->IndexMorsel(morsel);
  return piece;
}

Status JoinTable::AssembleColumn(size_t position) {
  std::vector<Vector> pieces;
  for (StoredBatch& batch : store()->batches())
    pieces.push_back(std::move(batch.in_memory().columns[position]));
  columns_[position] = std::make_shared<const Vector>(Concatenate(types_[position], pieces));
  if (position >= keys_.size() || !IsIntegerLike(types_[position])) return Ok();
  Key& key = keys_[position];
  if (key.null_safe && columns_[position]->nulls() != nullptr) return Ok();
  key.range = RangeOf(*columns_[position]);
  if (KeyBitmap::Suits(key.range, rows_)) {
    TRY(charge_.Grow(key.range.span() / 8));
    key.bitmap = std::make_shared<const KeyBitmap>(*columns_[position], key.range);
  }
  return Ok();
}

Result<size_t> JoinTable::PlanIndex() {
  if (keys_.empty() || rows_ == 0) return 0;
  constexpr uint64_t kSlotsPerRow = 8;
  constexpr uint64_t kCheapSlots = 1 << 18;
  const uint64_t span = keys_[0].range.span();
  TRY(charge_.Grow(rows_ * sizeof(uint32_t)));
  successors_ = Buffer::Allocate(rows_ * sizeof(uint32_t));
  if (keys_.size() == 1 && keys_[0].bitmap != nullptr &&
      span < std::max(rows_ * kSlotsPerRow, std::min(kCheapSlots, rows_ * 256))) {
    TRY(charge_.Grow(span * sizeof(uint32_t)));
    direct_heads_.resize(span + 2);
  } else {
    const size_t buckets = std::bit_ceil(rows_ + rows_ / 2 + 1);
    TRY(charge_.Grow((buckets + rows_ * layout_.words()) * sizeof(uint64_t)));
    hashed_heads_.resize(buckets);
    hash_shift_ = std::countl_zero(buckets - 1);
    packed_ = Buffer::Allocate(rows_ * layout_.words() * sizeof(uint64_t));
    packed_strings_.resize(CountMorsels(rows_));
  }
  return CountMorsels(rows_);
}

Result<Stages> JoinTable::Index() {
  const size_t morsels = TRY(PlanIndex());
  if (morsels == 0) return Stages();
  return StagesOf(ForEach(morsels, [this](size_t morsel) {
    IndexMorsel(morsel);
    return Ok();
  }));
}

Selection JoinTable::Matchable(const Batch& keys) const {
  std::vector<uint8_t> has_null;
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (keys.columns[i].nulls() == nullptr) continue;
    if (keys_[i].null_safe && direct_heads_.empty()) continue;
    has_null.resize(keys.rows);
    const VectorView<char> view = keys.columns[i].view<char>();
    for (size_t row = 0; row < keys.rows; ++row) has_null[row] |= view.is_null(row);
  }
  return has_null.empty() ? Selection::All(keys.rows)
                          : SelectFlagged(has_null.data(), keys.rows, false);
}

// Rows go in from the last, so that a chain lists them in their order.
void JoinTable::IndexMorsel(size_t morsel) {
  Batch keys{.rows = rows_};
  for (size_t i = 0; i < keys_.size(); ++i) keys.columns.push_back(*columns_[i]);
  keys = MorselOf(keys, morsel);
  const size_t first = morsel * kMorselRows;
  const Selection rows = Matchable(keys);
  if (rows.count < keys.rows) has_null_key_ = true;
  uint32_t* successors = successors_.mutable_as<uint32_t>() + first;
  uint32_t chained = 0;

  if (!direct_heads_.empty()) {
    const bool unique = keys_[0].bitmap->distinct() == rows_;
    VisitInteger(types_[0], [&]<typename T>() {
      const T* values = keys.columns[0].values<T>();
      for (size_t i = rows.count; i-- > 0;) {
        uint32_t& head = direct_heads_[static_cast<uint64_t>(values[rows[i]]) - keys_[0].range.low];
        const uint32_t link = first + rows[i] + 1;
        if (unique) {
          head = link;
        } else {
          chained |= successors[rows[i]] =
              std::atomic_ref(head).exchange(link, std::memory_order_relaxed);
        }
      }
    });
  } else {
    PackedKeys packed = layout_.Pack(keys.columns, keys.rows);
    std::memcpy(packed_.mutable_as<uint64_t>() + first * layout_.words(), packed.words.data(),
                packed.words.size());
    std::vector<uint64_t> hashes(keys.rows);
    layout_.Hash(packed.words.as<uint64_t>(), keys.rows, hashes.data());
    packed_strings_[morsel] = std::move(packed.strings);
    for (size_t i = rows.count; i-- > 0;) {
      if (i >= kPrefetchDistance) {
        __builtin_prefetch(&hashed_heads_[hashes[rows[i - kPrefetchDistance]] >> hash_shift_], 1);
      }
      const uint64_t hash = hashes[rows[i]];
      const std::atomic_ref head(hashed_heads_[hash >> hash_shift_]);
      uint64_t old = head.load(std::memory_order_relaxed);
      while (!head.compare_exchange_weak(
          old, (old >> 32 << 32) | BloomBits(hash) | (first + rows[i] + 1),
          std::memory_order_relaxed)) {
      }
      chained |= successors[rows[i]] = static_cast<uint32_t>(old);
    }
  }
  if (chained != 0) has_chains_ = true;
}

void JoinTable::MarkMatched(std::span<const uint32_t> rows) {
  auto* flags = matched_.mutable_as<uint8_t>();
  for (const uint32_t row : rows) std::atomic_ref(flags[row]).store(1, std::memory_order_relaxed);
}

void JoinTable::Cursor::Start(const Batch& keys) {
  next_ = 0;
  candidates_ = table_.rows_ == 0 ? Selection() : table_.Matchable(keys);
  if (candidates_.count == 0) return;
  if (table_.keys_.empty()) return links_.assign(keys.rows, 1);

  links_.resize(keys.rows);
  uint32_t* __restrict rows = candidates_.data();
  uint32_t* __restrict links = links_.data();
  const size_t count = candidates_.count;
  size_t kept = 0;
  const auto keep = [&](uint32_t row, uint32_t link) {
    rows[kept] = row;
    links[kept] = link;
    kept += link != 0;
  };
  if (!table_.direct_heads_.empty()) {
    VisitInteger(table_.types_[0], [&]<typename T>() {
      const VectorView<T> values = keys.columns[0].view<T>();
      const uint64_t low = table_.keys_[0].range.low;
      const uint64_t outside = table_.direct_heads_.size() - 1;
      const uint32_t* heads = table_.direct_heads_.data();
      for (size_t i = 0; i < count; ++i) {
        keep(rows[i], heads[std::min(static_cast<uint64_t>(values[rows[i]]) - low, outside)]);
      }
    });
  } else {
    keys_ = table_.layout_.Pack(keys.columns, keys.rows);
    std::vector<uint64_t> hashes(keys.rows + kPrefetchDistance);
    table_.layout_.Hash(keys_.words.as<uint64_t>(), keys.rows, hashes.data());
    const uint64_t* heads = table_.hashed_heads_.data();
    const int shift = table_.hash_shift_;
    for (size_t i = 0; i < count; ++i) {
      __builtin_prefetch(&heads[hashes[rows[i] + kPrefetchDistance] >> shift]);
      const uint64_t hash = hashes[rows[i]];
      const uint64_t head = heads[hash >> shift];
      keep(rows[i], (BloomBits(hash) & ~head) == 0 ? static_cast<uint32_t>(head) : 0);
    }
    for (size_t i = 0; i < kept; ++i) {
      __builtin_prefetch(table_.packed_.as<uint64_t>() + (links[i] - 1) * table_.layout_.words());
      __builtin_prefetch(table_.successors_.as<uint32_t>() + links[i] - 1);
    }
  }
  candidates_.count = kept;
}

template <typename Matches, typename Successor>
RowPairs JoinTable::Cursor::Walk(bool first_match_only, const uint8_t* settled, Matches matches,
                                 Successor successor) {
  RowPairs pairs{Selection::WithRoom(kBatchRows), Selection::WithRoom(kBatchRows)};
  uint32_t* __restrict probe = pairs.probe.data();
  uint32_t* __restrict build = pairs.build.data();
  size_t count = 0;
  size_t next = next_;
  for (const size_t end = candidates_.count; next < end; ++next) {
    const uint32_t row = candidates_[next];
    uint32_t link = settled != nullptr && settled[row] == 1 ? 0 : links_[next];
    while (link != 0 && count < kBatchRows) {
      const bool match = matches(row, link - 1);
      probe[count] = row;
      build[count] = link - 1;
      count += match;
      link = match && first_match_only ? 0 : successor(link);
    }
    if (link != 0) {
      links_[next] = link;
      break;
    }
  }
  next_ = next;
  pairs.probe.count = pairs.build.count = count;
  return pairs;
}

RowPairs JoinTable::Cursor::Next(bool first_match_only, const uint8_t* settled) {
  const auto always = [](uint32_t, uint32_t) { return true; };
  const auto in_chain = [successors = table_.successors_.as<uint32_t>()](uint32_t link) {
    return successors[link - 1];
  };
  if (table_.keys_.empty()) {
    return Walk(first_match_only, settled, always,
                [rows = table_.rows_](uint32_t link) { return link == rows ? 0 : link + 1; });
  }
  if (!table_.direct_heads_.empty()) {
    if (table_.has_chains_ && !first_match_only) return Walk(false, settled, always, in_chain);
    // Each candidate has exactly its one match.
    next_ = candidates_.count;
    RowPairs pairs{candidates_, Selection::WithRoom(next_)};
    pairs.build.count = next_;
    std::ranges::transform(std::span(links_).first(next_), pairs.build.data(),
                           [](uint32_t link) { return link - 1; });
    return pairs;
  }
  const KeyLayout& layout = table_.layout_;
  return layout.VisitWords([&]<size_t kWords>() {
    const auto equal = [&layout, words = kWords == 0 ? layout.words() : kWords,
                        probe = keys_.words.as<uint64_t>(),
                        build = table_.packed_.as<uint64_t>()](uint32_t a, uint32_t b) {
      return layout.Equal<kWords>(probe + a * words, build + b * words);
    };
    return Walk(first_match_only, settled, equal, in_chain);
  });
}

}  // namespace colonnade::sql::exec

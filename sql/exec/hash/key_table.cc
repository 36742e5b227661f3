#include "sql/exec/hash/key_table.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sql/exec/rows/row_store.h"
#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {
namespace {

constexpr uint64_t kTagMask = ~uint64_t{0} << 32;
constexpr size_t kPrefetchDistance = 16;

bool HasNull(const Vector& column) {
  if (column.nulls() == nullptr) return false;
  const VectorView<char> view = column.view<char>();
  for (size_t row = 0; row < column.size(); ++row) {
    if (view.is_null(row)) return true;
  }
  return false;
}

uint32_t NumberIn(uint64_t slot) { return static_cast<uint32_t>(slot) - 1; }

}  // namespace

KeyTable::KeyTable(std::vector<Type> types)
    : types_(std::move(types)), layout_(types_, false), originals_(types_.size()) {
  MakeRoom(1);
}

void KeyTable::Insert(std::span<const Vector> columns, size_t rows, uint32_t* numbers) {
  if (!direct_.Locate(columns, rows, numbers)) return InsertHashed(columns, rows, numbers);

  uint32_t* cells = direct_.cells();
  size_t row = 0;
  for (; row < rows && cells[numbers[row]] != DirectIndex::kUnknown; ++row) {
    numbers[row] = cells[numbers[row]];
  }
  if (row == rows) return;

  // Only the first row for each unknown cell goes to the hash table.
  constexpr uint32_t kAsked = DirectIndex::kUnknown - 1;
  Selection unknown = Selection::WithRoom(rows - row);
  for (size_t i = row; i < rows; ++i) {
    if (cells[numbers[i]] != DirectIndex::kUnknown) continue;
    cells[numbers[i]] = kAsked;
    unknown.data()[unknown.count++] = i;
  }
  std::vector<Vector> asked;
  for (const Vector& column : columns) asked.push_back(column.Gather(unknown.rows()));
  std::vector<uint32_t> answers(unknown.count);
  InsertHashed(asked, unknown.count, answers.data());
  for (size_t i = 0; i < unknown.count; ++i) cells[numbers[unknown[i]]] = answers[i];
  for (; row < rows; ++row) numbers[row] = cells[numbers[row]];
}

template <size_t kWords>
[[gnu::always_inline]] inline size_t KeyTable::Probe(const uint64_t* key, uint64_t hash) const {
  const size_t words = kWords == 0 ? layout_.words() : kWords;
  for (size_t at = hash >> home_shift_;; at = (at + 1) & (slots_.size() - 1)) {
    const uint64_t slot = slots_[at];
    if (slot == 0) return at;
    if (((slot ^ hash) & kTagMask) == 0 &&
        layout_.Equal<kWords>(key, keys_.as<uint64_t>() + NumberIn(slot) * words)) {
      return at;
    }
  }
}

void KeyTable::InsertHashed(std::span<const Vector> columns, size_t rows, uint32_t* numbers) {
  if (!nullable_ && std::ranges::any_of(columns, HasNull)) AllowNulls();
  MakeRoom(rows);
  const PackedKeys packed = layout_.Pack(columns, rows);
  std::vector<uint64_t> hashes(rows + kPrefetchDistance);
  layout_.Hash(packed.words.as<uint64_t>(), rows, hashes.data());

  Selection fresh = Selection::WithRoom(rows);
  layout_.VisitWords([&]<size_t kWords>() {
    const size_t words = kWords == 0 ? layout_.words() : kWords;
    const auto* key = packed.words.as<uint64_t>();
    for (size_t row = 0; row < rows; ++row, key += words) {
      __builtin_prefetch(&slots_[hashes[row + kPrefetchDistance] >> home_shift_]);
      uint64_t& slot = slots_[Probe<kWords>(key, hashes[row])];
      if (slot == 0) {
        std::memcpy(keys_.mutable_as<uint64_t>() + size_ * words, key, words * sizeof *key);
        slot = (hashes[row] & kTagMask) | ++size_;
        fresh.data()[fresh.count++] = row;
      }
      numbers[row] = NumberIn(slot);
    }
  });
  if (fresh.count > 0) KeepNewKeys(columns, fresh.rows());
}

void KeyTable::Find(std::span<const Vector> columns, size_t rows, uint32_t* numbers) const {
  const PackedKeys packed = layout_.Pack(columns, rows);
  const auto* keys = packed.words.as<uint64_t>();
  std::vector<uint64_t> hashes(rows);
  layout_.Hash(keys, rows, hashes.data());
  for (size_t row = 0; row < rows; ++row) {
    numbers[row] = NumberIn(slots_[Probe<0>(keys + row * layout_.words(), hashes[row])]);
  }
}

void KeyTable::KeepNewKeys(std::span<const Vector> columns, std::span<const uint32_t> new_rows) {
  for (size_t number = size_ - new_rows.size(); layout_.strings() > 0 && number < size_; ++number) {
    auto* strings =
        reinterpret_cast<StringRef*>(keys_.mutable_as<uint64_t>() + number * layout_.words());
    for (StringRef& text : std::span(strings, layout_.strings())) {
      if (!text.is_inline()) text = heap_->Add(text.view());
    }
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (layout_.CanUnpack(i)) continue;
    originals_[i].push_back(Compact(columns[i].Gather(new_rows)));
    original_bytes_ += originals_[i].back().EstimateBytes() + sizeof(Vector);
  }
}

void KeyTable::MakeRoom(size_t more) {
  const size_t key_bytes = layout_.words() * sizeof(uint64_t);
  const size_t needed = size_ + more;
  if (keys_.size() < needed * key_bytes) {
    Buffer larger = Buffer::Allocate(std::max(needed, 2 * size_) * key_bytes);
    if (size_ > 0) std::memcpy(larger.mutable_data(), keys_.data(), size_ * key_bytes);
    keys_ = std::move(larger);
  }
  if (slots_.size() >= 2 * needed) return;
  const std::vector<uint64_t> old =
      std::exchange(slots_, std::vector<uint64_t>(std::bit_ceil(2 * needed)));
  home_shift_ = std::countl_zero(slots_.size() - 1);
  for (const uint64_t slot : old) {
    if (slot == 0) continue;
    size_t at = slot >> home_shift_;
    while (slots_[at] != 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

// Most keys have no NULLs, and are a word shorter without flags for them.
void KeyTable::AllowNulls() {
  const Batch known = keys();
  KeyTable wider(types_);
  wider.nullable_ = true;
  wider.layout_ = KeyLayout(types_, true);
  std::vector<uint32_t> numbers(known.rows);
  if (known.rows > 0) wider.InsertHashed(known.columns, known.rows, numbers.data());
  wider.direct_ = std::move(direct_);
  *this = std::move(wider);
}

size_t KeyTable::bytes() const {
  return slots_.size() * sizeof(uint64_t) + keys_.size() + heap_->allocated_bytes() +
         original_bytes_ + direct_.bytes();
}

Batch KeyTable::keys() const {
  Batch batch{.rows = size_};
  const auto heap = heap_->allocated_bytes() > 0 ? heap_ : nullptr;
  for (size_t i = 0; i < types_.size(); ++i) {
    batch.columns.push_back(layout_.CanUnpack(i)
                                ? layout_.Unpack(i, keys_.as<uint64_t>(), size_, heap)
                                : Concatenate(types_[i], originals_[i]));
  }
  return batch;
}

}  // namespace colonnade::sql::exec

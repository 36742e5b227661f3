#include <bit>
#include <cstring>
#include <type_traits>
#include <vector>

#include "base/ids.h"
#include "base/vector/hash.h"
#include "tablet/encoding/encodings.h"

namespace colonnade::tablet {
namespace {

// Only the high bits are well mixed.
uint64_t HashWords(uint64_t first, uint64_t second) {
  return (first ^ std::rotl(second * 0xD6E8FEB86659FD93, 32)) * 0x9E3779B97F4A7C15;
}

template <typename Key>
uint64_t HashKey(const Key& key) {
  if constexpr (std::is_same_v<Key, StringRef>) {
    // Mixed again, as the rows of one tablet share the high bits of their key's hash.
    return key.is_inline() ? HashWords(key.head(), key.tail())
                           : HashWords(HashString(key.view()), 0);
  } else {
    return HashWords(key, static_cast<UInt128>(key) >> 64);
  }
}

// Numbers keys in the order of their first appearance.
template <typename Key>
class KeyNumbering {
 public:
  // Numbers below `reserved` are given to no key.
  explicit KeyNumbering(size_t reserved) : reserved_(reserved), keys_(reserved) { Rebuild(); }

  const std::vector<Key>& keys() const { return keys_; }

  int32_t NumberOf(const Key& key) {
    for (size_t slot = HashKey(key) >> shift_;; slot = (slot + 1) & (slots_.size() - 1)) {
      const int32_t number = slots_[slot];
      if (number == kEmpty) [[unlikely]]
        return Add(key, slot);
      if (keys_[number] == key) [[likely]]
        return number;
    }
  }

 private:
  static constexpr int32_t kEmpty = -1;

  [[gnu::noinline]] int32_t Add(const Key& key, size_t slot) {
    slots_[slot] = keys_.size();
    keys_.push_back(key);
    // A sparse table makes the first probe right nearly always, which keeps the branch predictable.
    if (keys_.size() * (slots_.size() <= 16384 ? 16 : 4) > slots_.size()) Rebuild();
    return keys_.size() - 1;
  }

  void Rebuild() {
    shift_ -= 2;
    slots_.assign(size_t{1} << (64 - shift_), kEmpty);
    for (size_t number = reserved_; number < keys_.size(); ++number) {
      size_t slot = HashKey(keys_[number]) >> shift_;
      while (slots_[slot] != kEmpty) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = number;
    }
  }

  size_t reserved_;
  int shift_ = 56;
  std::vector<int32_t> slots_;
  std::vector<Key> keys_;
};

template <typename Key>
std::optional<Dictionary> Build(const Vector& values, size_t max_entries) {
  // If nearly all of this many rows differ, the rest are not worth looking at.
  constexpr size_t kTrialRows = 4 * kBlockRows;
  const size_t rows = values.size();
  const Key* keys = values.values<Key>();
  const uint8_t* nulls = values.nulls();
  KeyNumbering<Key> numbering(nulls == nullptr ? 0 : 1);
  Buffer code_bytes = Buffer::Allocate(rows * sizeof(int32_t));
  int32_t* codes = code_bytes.mutable_as<int32_t>();
  for (size_t row = 0; row < rows;) {
    for (const size_t end = std::min(rows, row + kBlockRows); row < end; ++row) {
      codes[row] = nulls != nullptr && nulls[row] != 0 ? 0 : numbering.NumberOf(keys[row]);
    }
    const size_t found = numbering.keys().size();
    if (found > max_entries || (row == kTrialRows && found * 10 > row * 9)) return std::nullopt;
  }
  const std::vector<Key>& found = numbering.keys();
  Buffer bytes =
      Buffer::Copy({reinterpret_cast<const char*>(found.data()), found.size() * sizeof(Key)});
  Vector entries = Vector::Flat(values.type(), found.size(), std::move(bytes), {}, values.heap());
  if (nulls != nullptr) entries.SetNull(0);
  return Dictionary{std::move(entries), std::move(code_bytes)};
}

class DictionaryChunk final : public Chunk {
  const PackedInts* codes() const override { return &codes_; }
  const Vector* entries() const override { return entries_.get(); }

  void ParseValues(ByteReader& in) override {
    const size_t count = in.VarintUpTo(rows());
    const std::string_view inner = in.Bytes(in.Varint());
    if (!in.Require(!inner.empty() && inner[0] != Raw(Encoding::kDictionary))) return;
    const auto entry_chunk =
        Chunk::Parse(type(), count, bytes().Slice(inner.data() - bytes().data(), inner.size()));
    if (!in.Require(entry_chunk.ok())) return;
    entries_ = std::make_shared<const Vector>((*entry_chunk)->ReadAll());
    codes_ = PackedInts::Read(in, rows(), 0, count - 1);
  }

  Vector ReadValues(size_t block, Selection selection) const override {
    if (entries_->size() == 1) return entries_->Repeat(0, selection.count);
    Buffer codes = Buffer::Allocate(selection.count * sizeof(int32_t));
    codes_.Decode(block, selection, codes.mutable_as<int32_t>());
    if (type().physical() != Physical::kString) {
      return entries_->Gather({codes.as<uint32_t>(), selection.count});
    }
    return Vector::Dictionary(entries_, std::move(codes), selection.count);
  }

  size_t ParsedBytes() const override {
    return codes_.memory_bytes() + entries_->value_buffer().size();
  }

  std::shared_ptr<const Vector> entries_;
  PackedInts codes_;
};

}  // namespace

std::optional<Dictionary> BuildDictionary(const Vector& values, size_t max_entries) {
  if (values.type().physical() == Physical::kString) return Build<StringRef>(values, max_entries);
  switch (WidthOf(values.type().physical())) {
    case 4:
      return Build<uint32_t>(values, max_entries);
    case 8:
      return Build<uint64_t>(values, max_entries);
    case 16:
      return Build<UInt128>(values, max_entries);
    default:
      return std::nullopt;
  }
}

void WriteDictionary(const Dictionary& dictionary, std::string_view entry_chunk, Packing packing,
                     ByteWriter& out) {
  out.Varint(dictionary.entries.size());
  out.Varint(entry_chunk.size());
  out.Bytes(entry_chunk);
  PackInts(dictionary.codes.as<int32_t>(), dictionary.codes.size() / sizeof(int32_t), packing, out);
}

std::unique_ptr<Chunk> NewDictionaryChunk() { return std::make_unique<DictionaryChunk>(); }

}  // namespace colonnade::tablet

#include <cstddef>
#include <cstring>
#include <vector>

#include "tablet/encoding/encodings.h"

namespace colonnade::tablet {
namespace {

// Calls the visitor with the integer type whose sequences hold values of this width.
template <typename Visitor>
void VisitWord(size_t width, Visitor visit) {
  switch (width) {
    case 1:
      return visit.template operator()<uint8_t>();
    case 2:
      return visit.template operator()<int16_t>();
    case 4:
      return visit.template operator()<int32_t>();
    default:
      return visit.template operator()<int64_t>();
  }
}

size_t CountWords(size_t width) { return (width + 7) / 8; }

class WordsChunk final : public Chunk {
  const PackedInts* integers() const override {
    return type().physical() <= Physical::kInt64 ? words_.data() : nullptr;
  }

  void ParseValues(ByteReader& in) override {
    const Physical physical = type().physical();
    width_ = WidthOf(physical);
    for (size_t word = 0; word < CountWords(width_); ++word) {
      if (physical == Physical::kBool) {
        words_.push_back(PackedInts::Read(in, rows(), 0, 1));
      } else if (physical == Physical::kNumeric && word == offsetof(Numeric, kind) / 8) {
        constexpr int64_t kKinds = static_cast<int64_t>(Numeric::Kind::kMinusInfinity) + 1;
        words_.push_back(PackedInts::Read(in, rows(), 0, (kKinds << 32) - 1));
      } else {
        VisitWord(width_,
                  [&]<typename T>() { words_.push_back(PackedInts::ReadAs<T>(in, rows())); });
      }
    }
  }

  Vector ReadValues(size_t block, Selection selection) const override {
    Buffer values = Buffer::Allocate(selection.count * width_);
    if (words_.size() == 1) {
      VisitWord(width_,
                [&]<typename T>() { words_[0].Decode(block, selection, values.mutable_as<T>()); });
    } else {
      BlockArray<int64_t> decoded;
      for (size_t word = 0; word < words_.size(); ++word) {
        words_[word].Decode(block, selection, decoded.values);
        char* into = values.mutable_data() + word * 8;
        const size_t width = width_;
        for (size_t i = 0; i < selection.count; ++i) std::memcpy(into + i * width, &decoded[i], 8);
      }
    }
    return Vector::Flat(type(), selection.count, std::move(values));
  }

  size_t ParsedBytes() const override { return words_.size() * words_[0].memory_bytes(); }

  size_t width_ = 0;
  std::vector<PackedInts> words_;
};

}  // namespace

void WriteWords(const Vector& values, Packing packing, ByteWriter& out) {
  const size_t width = WidthOf(values.type().physical());
  const size_t words = CountWords(width);
  VisitWord(width, [&]<typename T>() {
    for (size_t word = 0; word < words; ++word) {
      PackInts(values.values<T>() + word, values.size(), packing, out, words);
    }
  });
}

std::unique_ptr<Chunk> NewWordsChunk() { return std::make_unique<WordsChunk>(); }

}  // namespace colonnade::tablet

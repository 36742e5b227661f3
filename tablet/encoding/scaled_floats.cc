#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>
#include <vector>

#include "tablet/encoding/encodings.h"
#include "tablet/encoding/simd.h"

// A float such as 12.75 is stored as 1275 and the chunk's number of decimals. The writer decodes
// every value again, and stores those whose bits would change as exceptions.
namespace colonnade::tablet {
namespace {

constexpr size_t kMaxDecimals = 18;
constexpr auto kScales = [] {
  std::array<double, kMaxDecimals + 1> scales = {1};
  for (size_t i = 1; i < scales.size(); ++i) scales[i] = scales[i - 1] * 10;
  return scales;
}();

// Adding this leaves a small number, rounded, in the low bits. Unlike a cast that is defined for
// every input, and AVX2 can do it.
constexpr double kRounder = 0x1.8p52;

int64_t ToScaled(double value, double scale) {
  return std::bit_cast<uint64_t>(value * scale + kRounder) - std::bit_cast<uint64_t>(kRounder);
}

template <typename T>
T FromScaled(int64_t scaled, double scale) {
  return (std::bit_cast<double>(scaled + std::bit_cast<uint64_t>(kRounder)) - kRounder) / scale;
}

template <typename T>
bool Survives(T value, double scale) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const double product = value * scale;
  return (product > -0x1p51) & (product < 0x1p51) &
         (std::bit_cast<Bits>(FromScaled<T>(ToScaled(value, scale), scale)) ==
          std::bit_cast<Bits>(value));
}

// The number of decimals that would store a sample in the fewest bits.
template <typename T>
std::optional<size_t> ChooseDecimals(const T* values, size_t rows) {
  const size_t stride = (rows / 256) | 1;
  const size_t samples = (rows + stride - 1) / stride;
  std::optional<size_t> best;
  double best_bits = 0;
  for (size_t decimals = 0; decimals <= kMaxDecimals; ++decimals) {
    size_t misses = 0;
    for (size_t row = 0; row < rows; row += stride) {
      misses += !Survives(values[row], kScales[decimals]);
    }
    const double bits = 3.33 * decimals * samples + misses * (8.0 * sizeof(T) + 16);
    if (misses * 4 <= samples && (!best || bits < best_bits)) {
      best = decimals;
      best_bits = bits;
    }
    if (misses == 0) break;
  }
  return best;
}

template <typename T>
bool Write(const T* values, size_t rows, Packing packing, ByteWriter& out) {
  const std::optional<size_t> decimals = ChooseDecimals(values, rows);
  if (!decimals) return false;
  Buffer scaled_bytes = Buffer::Allocate(rows * sizeof(int64_t));
  Buffer survives_bytes = Buffer::Allocate(rows);
  int64_t* scaled = scaled_bytes.mutable_as<int64_t>();
  uint8_t* survives = survives_bytes.mutable_as<uint8_t>();
  Vectorized([=, scale = kScales[*decimals]] {
    for (size_t row = 0; row < rows; ++row) scaled[row] = ToScaled(values[row], scale);
    for (size_t row = 0; row < rows; ++row) survives[row] = Survives(values[row], scale);
  });

  std::vector<int32_t> exceptions;
  const size_t first_good = std::find(survives, survives + rows, 1) - survives;
  for (size_t row = 0; row < rows; ++row) {
    if (survives[row] != 0) continue;
    exceptions.push_back(row);
    scaled[row] = scaled[row > first_good ? row - 1 : first_good];
  }

  const size_t start = out.size();
  out.Byte(*decimals);
  PackInts(scaled, rows, packing, out);
  out.Varint(exceptions.size());
  PackInts(exceptions.data(), exceptions.size(), packing, out);
  for (const int32_t row : exceptions) out.Fixed(values[row]);
  if (out.size() - start < rows * sizeof(T)) return true;
  out.Truncate(start);
  return false;
}

class ScaledFloatsChunk final : public Chunk {
  void ParseValues(ByteReader& in) override {
    scale_ = kScales[in.VarintUpTo(kMaxDecimals)];
    scaled_ = PackedInts::ReadAs<int64_t>(in, rows());
    const size_t count = in.VarintUpTo(rows());
    const PackedInts positions = PackedInts::Read(in, count, 0, rows() - 1);
    exception_values_ = in.Bytes(count * WidthOf(type().physical())).data();
    if (!in.ok()) return;
    BlockArray<int32_t> decoded;
    for (size_t block = 0; block < CountBlocks(count); ++block) {
      const size_t size = RowsInBlock(count, block);
      positions.Decode(block, {size}, decoded.values);
      exception_rows_.insert(exception_rows_.end(), decoded.values, decoded.values + size);
    }
    in.Require(std::ranges::is_sorted(exception_rows_));
  }

  Vector ReadValues(size_t block, Selection selection) const override {
    Vector values = Vector::Allocate(type(), selection.count);
    if (type().is(TypeId::kReal)) {
      Decode(block, selection, values.mutable_values<float>());
    } else {
      Decode(block, selection, values.mutable_values<double>());
    }
    return values;
  }

  template <typename T>
  void Decode(size_t block, Selection selection, T* out) const {
    BlockArray<int64_t> scaled;
    scaled_.Decode(block, selection, scaled.values);
    Vectorized([=, from = scaled.values, scale = scale_] {
      for (size_t i = 0; i < selection.count; ++i) out[i] = FromScaled<T>(from[i], scale);
    });
    const size_t first_row = block * kBlockRows;
    size_t exception =
        std::ranges::lower_bound(exception_rows_, first_row) - exception_rows_.begin();
    for (size_t i = 0; exception < exception_rows_.size(); ++exception) {
      const size_t row = exception_rows_[exception] - first_row;
      if (selection.is_all()) i = row;
      while (i < selection.count && selection[i] < row) ++i;
      if (i >= selection.count) break;
      for (; i < selection.count && selection[i] == row; ++i) {
        out[i] = LoadUnaligned<T>(exception_values_ + exception * sizeof(T));
      }
    }
  }

  size_t ParsedBytes() const override {
    return scaled_.memory_bytes() + exception_rows_.size() * sizeof(uint32_t);
  }

  double scale_ = 1;
  PackedInts scaled_;
  std::vector<uint32_t> exception_rows_;
  const char* exception_values_ = nullptr;
};

}  // namespace

bool WriteScaledFloats(const Vector& values, Packing packing, ByteWriter& out) {
  return values.type().is(TypeId::kReal)
             ? Write(values.values<float>(), values.size(), packing, out)
             : Write(values.values<double>(), values.size(), packing, out);
}

std::unique_ptr<Chunk> NewScaledFloatsChunk() { return std::make_unique<ScaledFloatsChunk>(); }

}  // namespace colonnade::tablet

#include "sql/load/csv/scanner.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <bit>

#include "sql/load/rows/column_names.h"
#include "tablet/encoding/simd.h"

namespace colonnade::sql::load {
namespace {

constexpr size_t kWordBytes = 64;

// A bit for each of 64 bytes.
struct Classes {
  uint64_t quotes = 0;
  uint64_t delimiters = 0;
  uint64_t feeds = 0;
  uint64_t returns = 0;
  uint64_t ascii = 0;  // From 1 to 127.
};

void ClassifyPlainly(const char* text, size_t words, char delimiter, Classes* out) {
  for (size_t word = 0; word < words; ++word) {
    Classes classes;
    for (size_t bit = 0; bit < kWordBytes; ++bit) {
      const auto byte = static_cast<signed char>(*text++);
      classes.quotes |= uint64_t{byte == '"'} << bit;
      classes.delimiters |= uint64_t{byte == delimiter} << bit;
      classes.feeds |= uint64_t{byte == '\n'} << bit;
      classes.returns |= uint64_t{byte == '\r'} << bit;
      classes.ascii |= uint64_t{byte > 0} << bit;
    }
    out[word] = classes;
  }
}

#if defined(__x86_64__)
TARGET_AVX2 uint64_t BitsOf(__m256i low, __m256i high) {
  return static_cast<uint32_t>(_mm256_movemask_epi8(low)) |
         static_cast<uint64_t>(_mm256_movemask_epi8(high)) << 32;
}

TARGET_AVX2 uint64_t BitsEqualTo(__m256i low, __m256i high, char wanted) {
  const __m256i all = _mm256_set1_epi8(wanted);
  return BitsOf(_mm256_cmpeq_epi8(low, all), _mm256_cmpeq_epi8(high, all));
}

TARGET_AVX2 void ClassifyWithAvx2(const char* text, size_t words, char delimiter, Classes* out) {
  const __m256i zero = _mm256_setzero_si256();
  for (size_t word = 0; word < words; ++word, text += kWordBytes) {
    const __m256i low = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text));
    const __m256i high = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text + 32));
    out[word] = {BitsEqualTo(low, high, '"'), BitsEqualTo(low, high, delimiter),
                 BitsEqualTo(low, high, '\n'), BitsEqualTo(low, high, '\r'),
                 BitsOf(_mm256_cmpgt_epi8(low, zero), _mm256_cmpgt_epi8(high, zero))};
  }
}
#endif

void Classify(const char* text, size_t words, char delimiter, Classes* out) {
#if defined(__x86_64__)
  if (tablet::kernel_level >= SimdLevel::kAvx2)
    return ClassifyWithAvx2(text, words, delimiter, out);
#endif
  ClassifyPlainly(text, words, delimiter, out);
}

// Sets each bit that has an odd number of set bits at or below it.
uint64_t RunningParity(uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Follows the quotes through the words of a text.
class QuoteTracker {
 public:
  QuoteTracker(std::string_view text, const Dialect& dialect) : text_(text), dialect_(dialect) {}

  // The bytes of the next word that lie within quotes.
  uint64_t Inside(size_t offset, uint64_t quotes, uint64_t separators) {
    uint64_t inside = all_inside_;
    if (quotes != 0) {
      const uint64_t may_open = (separators | quotes) << 1 | may_open_first_;
      inside ^= RunningParity(quotes);
      if ((quotes & inside & ~may_open) != 0) [[unlikely]] {
        quotes = WithoutOrdinary(offset, quotes, separators);
        inside = all_inside_ ^ RunningParity(quotes);
      }
    }
    all_inside_ = -(inside >> 63);
    may_open_first_ = (separators | quotes) >> 63;
    return inside;
  }

 private:
  [[gnu::noinline]] uint64_t WithoutOrdinary(size_t offset, uint64_t quotes,
                                             uint64_t separators) const {
    uint64_t kept = 0;
    bool inside = all_inside_ != 0;
    for (; quotes != 0; quotes &= quotes - 1) {
      const int bit = std::countr_zero(quotes);
      const bool may_open = (((separators | kept) << 1 | may_open_first_) >> bit & 1) != 0;
      if (!inside && !may_open && !FollowsOnlySpaces(offset + bit)) continue;
      kept |= uint64_t{1} << bit;
      inside = !inside;
    }
    return kept;
  }

  bool FollowsOnlySpaces(size_t offset) const {
    if (!dialect_.trim) return false;
    const size_t before = text_.substr(0, offset).find_last_not_of(' ');
    return before == std::string_view::npos || text_[before] == dialect_.delimiter ||
           text_[before] == '\n' || text_[before] == '\r';
  }

  std::string_view text_;
  Dialect dialect_;
  uint64_t all_inside_ = 0;  // Every bit is set if the last word ended within quotes.
  uint64_t may_open_first_ = 1;
};

struct Word {
  size_t offset = 0;
  uint64_t line_ends = 0;  // Within quotes too.
  uint64_t record_ends = 0;
  uint64_t field_ends = 0;  // The records' ends are among them.
  uint64_t quotes = 0;
  uint64_t not_ascii = 0;
};

// Calls `visit(state, word)` for each word, and returns the state.
template <typename State, typename Visit>
State ScanWords(std::string_view text, const Dialect& dialect, Visit visit) {
  return tablet::Vectorized([=] {
    State state;
    QuoteTracker tracker(text, dialect);
    Classes classes[64];
    for (size_t offset = 0; offset < text.size();) {
      const size_t words =
          std::min((text.size() - offset - 1) / kWordBytes + 1, std::size(classes));
      Classify(text.data() + offset, words, dialect.delimiter, classes);
      for (size_t i = 0; i < words; ++i, offset += kWordBytes) {
        const size_t left = text.size() - offset;
        const uint64_t in_text = left >= kWordBytes ? ~uint64_t{0} : (uint64_t{1} << left) - 1;
        const uint64_t quotes = dialect.quoting ? classes[i].quotes & in_text : 0;
        const uint64_t delimiters = classes[i].delimiters & in_text;
        uint64_t line_ends = classes[i].feeds & in_text;
        if (classes[i].returns != 0) {
          const uint64_t feed_is_next = left > kWordBytes && text[offset + kWordBytes] == '\n';
          line_ends |= classes[i].returns & in_text & ~(line_ends >> 1 | feed_is_next << 63);
        }
        const uint64_t outside = ~tracker.Inside(offset, quotes, delimiters | line_ends);
        visit(state, Word{offset, line_ends, line_ends & outside,
                          (delimiters | line_ends) & outside, quotes, ~classes[i].ascii & in_text});
      }
    }
    return state;
  });
}

std::string_view TrimBlanks(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

}  // namespace

Records FindCsvRecords(std::string_view text, const Dialect& dialect) {
  struct State {
    Records whole;
    uint64_t lines = 0;
  };
  if (text.ends_with('\r')) text.remove_suffix(1);  // An LF may follow.
  if (text.find('"') == std::string_view::npos) return FindLines(text);
  const State found = ScanWords<State>(text, dialect, [](State& state, const Word& word) {
    if (word.record_ends != 0) {
      const int after = std::countl_zero(word.record_ends);
      state.whole = {word.offset + kWordBytes - after,
                     state.lines + std::popcount(word.line_ends << after)};
    }
    state.lines += std::popcount(word.line_ends);
  });
  return found.whole;
}

FieldEnds FindFieldEnds(std::string_view text, const Dialect& dialect, uint32_t* offsets) {
  return ScanWords<FieldEnds>(
      text, dialect, [offsets](FieldEnds& found, const Word& word) __attribute__((always_inline)) {
        uint32_t* out = offsets + found.count;
        uint64_t ends = word.field_ends;
        found.count += std::popcount(ends);
        found.records += std::popcount(word.record_ends);
        found.has_quotes |= word.quotes != 0;
        found.is_ascii &= word.not_ascii == 0;
        // Writing too many is cheaper than a loop whose length changes from word to word.
        do {
#pragma unroll
          for (int i = 0; i < 12; ++i, ends &= ends - 1)
            *out++ = word.offset + std::countr_zero(ends);
        } while (ends != 0);
      });
}

Result<CsvField> Unquote(std::string_view raw, const Dialect& dialect, StringHeap& heap) {
  if (dialect.trim) raw = TrimBlanks(raw);
  if (!dialect.quoting || !raw.starts_with('"')) return CsvField{raw};
  std::string_view inner = TrimBlanks(raw).substr(1);
  const auto malformed = [&] {
    return Error(sqlstate::kBadFileFormat, "text follows a closing quote: {}", Quoted(raw))
        .WithHint("Double the quotes within a quoted field, or add quote=none.");
  };
  if (!inner.ends_with('"')) return malformed();
  inner.remove_suffix(1);
  if (inner.find('"') == std::string_view::npos) return CsvField{inner, true};
  char* text = heap.Allocate(inner.size());
  size_t size = 0;
  for (size_t at = 0; at < inner.size(); ++at) {
    if (inner[at] == '"' && (++at == inner.size() || inner[at] != '"')) return malformed();
    text[size++] = inner[at];
  }
  return CsvField{{text, size}, true};
}

}  // namespace colonnade::sql::load

#include <algorithm>
#include <array>
#include <string>

#include "base/types/ascii.h"
#include "base/types/utf8.h"
#include "sql/load/input/decoder.h"

namespace colonnade::sql::load {
namespace {

constexpr size_t kStepBytes = size_t{1} << 20;

// What Windows-1252 has at 0x80 to 0x9F, or zero. Above that it is Latin-1.
constexpr std::u16string_view kWindowsPunctuation = {u"€\0‚ƒ„…†‡ˆ‰Š‹Œ\0Ž\0\0‘’“”•–—˜™š›œ\0žŸ", 32};

char32_t FromWindows1252(uint8_t byte) {
  return byte >= 0x80 && byte < 0xA0 ? kWindowsPunctuation[byte - 0x80] : byte;
}

std::string_view TakeStep(std::string_view& input) {
  const std::string_view step = input.substr(0, kStepBytes);
  input.remove_prefix(step.size());
  return step;
}

class Windows1252 final : public Decoder {
  Result<Buffer> Step(std::string_view& input) override {
    out_.clear();
    for (const char byte : TakeStep(input)) {
      const char32_t point = FromWindows1252(byte);
      // A byte with no meaning stays as it is, so that its row is refused as invalid UTF-8.
      if (point < 0x80) {
        out_ += byte;
      } else {
        AppendCodePoint(point, out_);
      }
    }
    return Buffer::Copy(out_);
  }
  Status Finish() override { return Ok(); }

  std::string out_;
};

class Utf16 final : public Decoder {
 public:
  explicit Utf16(bool big_endian) : big_endian_(big_endian) {}

 private:
  Result<Buffer> Step(std::string_view& input) override {
    out_.clear();
    for (const uint8_t byte : TakeStep(input)) {
      if ((has_first_byte_ = !has_first_byte_)) {
        first_byte_ = byte;
      } else {
        Add(big_endian_ ? first_byte_ << 8 | byte : byte << 8 | first_byte_);
      }
    }
    return Buffer::Copy(out_);
  }

  // Half a pair is written as it is, so that its row is refused as invalid UTF-8.
  void Add(char32_t unit) {
    const char32_t high = std::exchange(high_surrogate_, 0);
    if (high != 0 && (unit & 0xFC00) == 0xDC00) {
      return AppendCodePoint(0x10000 + ((high & 0x3FF) << 10 | (unit & 0x3FF)), out_);
    }
    if (high != 0) AppendCodePoint(high, out_);
    if ((unit & 0xFC00) == 0xD800) {
      high_surrogate_ = unit;
    } else {
      AppendCodePoint(unit, out_);
    }
  }

  Status Finish() override {
    if (!has_first_byte_ && high_surrogate_ == 0) return Ok();
    return Error(sqlstate::kInvalidByteSequence, "the UTF-16 file ends inside a character");
  }

  const bool big_endian_;
  bool has_first_byte_ = false;
  uint8_t first_byte_ = 0;
  char32_t high_surrogate_ = 0;
  std::string out_;
};

// Western text has a few accented letters within words, and some signs. Other scripts make long
// runs of high bytes, and damaged UTF-8 has whole characters too.
bool LooksLikeWindows1252(std::string_view sample) {
  const auto is_high = [](char byte) { return (byte & 0x80) != 0; };
  size_t run = 0;
  size_t in_runs = 0;
  size_t high = 0;
  for (size_t at = 0; at < sample.size(); ++at) {
    run = is_high(sample[at]) ? run + 1 : 0;
    if (run == 0) continue;
    const auto byte = static_cast<uint8_t>(sample[at]);
    const std::string_view character = sample.substr(at, CharacterBytes(sample[at]));
    const bool may_be_cut = byte >= 0xC2 && character.size() < CharacterBytes(sample[at]);
    const bool is_broken_lead = byte == 0xC3 && (may_be_cut || !IsLetter(sample[at + 1]));
    if (run > 3 || byte >= 0xFE || FromWindows1252(byte) == 0 || is_broken_lead ||
        IsValidUtf8(character)) {
      return false;
    }
    high += !may_be_cut;
    in_runs += run == 3;
  }
  return high > 0 && in_runs * 20 <= high;
}

// In UTF-16, every other byte of ASCII text is zero.
std::optional<TextEncoding> GuessUtf16(std::string_view sample) {
  std::array<size_t, 2> zeros = {};
  const size_t size = std::min<size_t>(sample.size(), 512);
  for (size_t at = 0; at < size; ++at) zeros[at % 2] += sample[at] == '\0';
  if (zeros[1] > size / 4 && zeros[0] * 8 < zeros[1]) return TextEncoding::kUtf16Little;
  if (zeros[0] > size / 4 && zeros[1] * 8 < zeros[0]) return TextEncoding::kUtf16Big;
  return std::nullopt;
}

}  // namespace

DetectedEncoding DetectEncoding(std::string_view sample, std::optional<TextEncoding> given) {
  using enum TextEncoding;
  constexpr std::pair<std::string_view, TextEncoding> kMarks[] = {
      {"\xEF\xBB\xBF", kUtf8}, {"\xFF\xFE", kUtf16Little}, {"\xFE\xFF", kUtf16Big}};
  for (const auto& [mark, encoding] : kMarks) {
    if (sample.starts_with(mark) && given.value_or(encoding) == encoding) {
      return {encoding, mark.size()};
    }
  }
  if (!given) given = GuessUtf16(sample);
  if (!given && !IsValidUtf8(sample) && LooksLikeWindows1252(sample)) given = kWindows1252;
  return {given.value_or(kUtf8)};
}

std::unique_ptr<Decoder> NewTranscoder(TextEncoding from) {
  if (from == TextEncoding::kWindows1252) return std::make_unique<Windows1252>();
  return std::make_unique<Utf16>(from == TextEncoding::kUtf16Big);
}

}  // namespace colonnade::sql::load

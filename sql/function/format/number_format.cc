// to_char of numbers, and to_number.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/types/ascii.h"
#include "base/types/numeric.h"
#include "base/types/type_name.h"
#include "sql/function/builtins.h"
#include "sql/function/format/template.h"
#include "sql/function/kernel.h"
#include "sql/function/text/strings.h"

namespace colonnade::sql {
namespace {

using Text = std::string_view;

struct NumberTemplate {
  // A keyword in capitals, or else a literal. "9" stands for both kinds of digit, "." for D, ","
  // for G.
  struct Token {
    Text keyword;
    std::string text;
  };

  static Result<NumberTemplate> Parse(Text text);
  bool Has(Text keyword) const { return std::ranges::count(tokens, keyword, &Token::keyword) > 0; }

  std::vector<Token> tokens;
  int whole_digits = 0;
  int decimals = 0;
  int first_zero = std::numeric_limits<int>::max();  // From this whole digit on, zeros are shown.
  int kept_decimals = 0;                             // FM does not trim these.
};

Result<NumberTemplate> NumberTemplate::Parse(Text text) {
  constexpr Text kKeywords[] = {"9",  "0",  ".",  ",", "D",  "G", "FM", "MI",  "PL",
                                "PR", "RN", "SG", "S", "TH", "L", "V",  "EEEE"};
  NumberTemplate result;
  for (bool after_point = false; !text.empty();) {
    const auto* found = std::ranges::find_if(kKeywords, [&](Text keyword) {
      return text.starts_with(keyword) || text.starts_with(Lowered(keyword));
    });
    if (found == std::end(kKeywords)) {
      result.tokens.push_back({"", ConsumeLiteral(text)});
      continue;
    }
    const Text keyword = *found == "0" ? "9" : *found == "D" ? "." : *found == "G" ? "," : *found;
    if (keyword == "V")
      return Error(sqlstate::kFeatureNotSupported, "V in a number's template is not supported");
    if ((keyword == "." && std::exchange(after_point, true)) ||
        (keyword == "S" && result.Has("S")) ||
        (keyword == "9" && (result.Has("PR") || result.Has("EEEE")))) {
      return Error(sqlstate::kSyntaxError, "\"{}\" is out of place in the number's template",
                   *found);
    }
    if (*found == "0" && !after_point)
      result.first_zero = std::min(result.first_zero, result.whole_digits);
    if (keyword == "9") ++(after_point ? result.decimals : result.whole_digits);
    if (*found == "0" && after_point) result.kept_decimals = result.decimals;
    result.tokens.push_back({keyword, std::string(text.substr(0, found->size()))});
    text.remove_prefix(found->size());
    if (result.tokens.size() > 1000)
      return Error(sqlstate::kLimitExceeded, "the number's template is too long");
  }
  return result;
}

// Lays the digits of one rounded number into a template.
class NumberPrinter {
 public:
  NumberPrinter(const NumberTemplate& format, Text number)
      : format_(format),
        trimmed_(format.Has("FM")),
        negative_(Consume(number, '-')),
        whole_(ConsumeWhile(number, [](char c) { return c != '.'; })),
        decimals_(number.substr(!number.empty())) {
    const bool has_point = format.Has(".");
    if (std::ssize(whole_) > format.whole_digits || whole_.starts_with('I') ||
        whole_.starts_with('i')) {
      whole_.assign(format.whole_digits, '#');
      decimals_.assign(format.decimals, '#');
    }
    while (trimmed_ && std::ssize(decimals_) > format.kept_decimals && decimals_.back() == '0')
      decimals_.pop_back();
    const int zeros = format.whole_digits - std::min(format.first_zero, format.whole_digits);
    if (whole_ == "0" && !decimals_.empty() && zeros == 0) whole_.clear();
    whole_.insert(0, std::max<int64_t>(zeros - std::ssize(whole_), 0), '0');
    blanks_ = format.whole_digits - static_cast<int>(whole_.size());
    digits_ = whole_ + (has_point ? "." : "") + decimals_;
  }

  std::string Print() {
    for (const auto& [keyword, text] : format_.tokens) {
      if (keyword == "9" || keyword == ".") {
        PrintPlace();
      } else if (keyword == "S") {
        // Unless whole digits follow it, the sign goes after the number.
        sign_leads_ = place_ < format_.whole_digits;
      } else if (keyword == ",") {
        Put(printed_ > 0 && digits_[printed_ - 1] != '.', ',');
      } else if (keyword == "MI" || keyword == "PL" || keyword == "SG") {
        Put(keyword == "SG" || negative_ == (keyword == "MI"), negative_ ? '-' : '+');
      } else if (keyword == "TH" && !negative_ && !format_.Has(".") && !whole_.empty() &&
                 IsDigit(whole_[0])) {
        out_ += InCaseOf(text, OrdinalSuffix(DigitsValue(
                                   Text(whole_).substr(std::max<size_t>(whole_.size(), 2) - 2))));
      } else if (keyword == "L" || keyword.empty()) {
        out_ += keyword.empty() ? text : " ";
      }
    }
    return std::move(out_);
  }

 private:
  void Put(bool shown, char c) {
    if (shown || !trimmed_) out_ += shown ? c : ' ';
  }

  void PrintPlace() {
    if (place_++ < blanks_) return Put(false, ' ');
    if (printed_ == digits_.size()) return;
    if (printed_ == 0 && format_.Has("S")) {
      if (sign_leads_) out_ += negative_ ? '-' : '+';
    } else if (printed_ == 0 && !format_.Has("MI") && !format_.Has("SG")) {
      Put(negative_, format_.Has("PR") ? '<' : '-');
    }
    out_ += digits_[printed_++];
    if (printed_ == digits_.size()) Close();
  }

  void Close() {
    if (format_.Has("PR")) Put(negative_, '>');
    if (format_.Has("S") && !sign_leads_) out_ += negative_ ? '-' : '+';
  }

  const NumberTemplate& format_;
  const bool trimmed_;
  const bool negative_;
  std::string whole_;
  std::string decimals_;
  std::string digits_;
  int blanks_ = 0;

  int place_ = 0;
  size_t printed_ = 0;
  bool sign_leads_ = false;
  std::string out_;
};

// A float shows no more digits than it is sure to have.
std::string FloatDigits(double value, int sure_digits, int decimals) {
  if (std::isnan(value)) return "NaN";
  const auto whole = static_cast<int>(fmt::formatted_size("{:.0f}", std::abs(value)));
  return fmt::format("{:.{}f}", value, std::clamp(sure_digits - whole, 0, decimals));
}

Result<std::string> ExactDigits(const Numeric& value, int decimals) {
  const Numeric rounded = TRY(Round(value, decimals));
  std::string digits;
  AppendNumeric(rounded, digits);
  if (IsFinite(rounded) && rounded.scale < decimals)
    digits.append(rounded.scale == 0, '.').append(decimals - rounded.scale, '0');
  return digits;
}

Result<Vector> ToChar(const Call& call) {
  const NumberTemplate format = TRY(NumberTemplate::Parse(Operand<Text>(call[1])[0]));
  const Type type = call[0].type();
  return MapRows(call, [&](size_t row) -> Result<std::string> {
    const Text bytes = *DatumAt(call[0], row);
    const Numeric exact = IsFloat(type) ? Numeric{} : NumericFromBytes(type, bytes);
    const double rough = !IsFloat(type)             ? ToDouble(exact)
                         : type.id == TypeId::kReal ? FromBytes<float>(bytes)
                                                    : FromBytes<double>(bytes);
    if (format.Has("EEEE")) return fmt::format("{: .{}e}", rough, format.decimals);
    if (format.Has("RN")) {
      const double whole = IsFloat(type) ? std::rint(rough) : std::round(rough);
      const std::string numeral = whole >= 1 && whole < 4000
                                      ? RomanNumeral(static_cast<int64_t>(whole))
                                      : std::string(15, '#');
      const auto token = std::ranges::find(format.tokens, "RN", &NumberTemplate::Token::keyword);
      return fmt::format("{:>{}}", InCaseOf(token->text, numeral), format.Has("FM") ? 1 : 15);
    }
    return NumberPrinter(
               format, IsFloat(type)
                           ? FloatDigits(rough, type.id == TypeId::kReal ? 6 : 15, format.decimals)
                           : TRY(ExactDigits(exact, format.decimals)))
        .Print();
  });
}

Result<Numeric> ScanNumber(const NumberTemplate& format, Text text) {
  std::string digits;
  bool negative = false;
  int decimals = -1;
  for (const auto& [keyword, literal] : format.tokens) {
    if (keyword == "RN" || keyword == "EEEE") {
      return Error(sqlstate::kFeatureNotSupported, "\"{}\" is not supported for input", keyword);
    }
    if (text.empty() || keyword == "FM") continue;
    if (keyword == "9" || keyword == ".") {
      Consume(text, ' ');
      if (digits.empty()) negative |= ConsumeSign(text) || Consume(text, '<');
      const char c = text.empty() ? ' ' : ConsumeCharacter(text)[0];
      if (IsDigit(c) && decimals < format.decimals) digits += c;
      if (IsDigit(c) && decimals >= 0) ++decimals;
      if (c == '.' && decimals < 0 && format.Has(".")) {
        digits += c;
        decimals = 0;
      }
      negative |=
          text.starts_with('-') && (format.Has("S") || format.Has("MI") || format.Has("SG"));
    } else if (keyword == ",") {
      Consume(text, ',');
    } else if (keyword == "S" || keyword == "MI" || keyword == "SG" || keyword == "PL") {
      negative |= ConsumeSign(text);
    } else if (keyword.empty() || text.find_first_of("0123456789.,+-") != 0) {
      text.remove_prefix(PrefixBytes(text, keyword == "L" ? 1 : CountCharacters(literal)));
    }
  }
  const Numeric value = TRY(ParseNumeric(digits));
  return negative ? Negate(value) : value;
}

Result<Vector> ToNumber(const Call& call) {
  const NumberTemplate format = TRY(NumberTemplate::Parse(Operand<Text>(call[1])[0]));
  return Map(call, [&](Text text) -> Result<std::optional<Numeric>> {
    if (format.tokens.empty()) return std::nullopt;
    return TRY(ScanNumber(format, text));
  });
}

}  // namespace

void RegisterNumberFormat(FunctionRegistry& registry) {
  FunctionRegistry::Definition to_char =
      registry.Define("to_char", "The number by a template such as 'FM999,990.00'.");
  for (const Text type : {"int4", "int8", "numeric", "float4", "float8"}) {
    to_char.Add(fmt::format("{}, text -> text", type), WithConstant<1, ToChar>);
  }
  registry.Define("to_number", "The number in a text, read by a template.")
      .Add("text, text -> numeric", WithConstant<1, ToNumber>);
}

}  // namespace colonnade::sql

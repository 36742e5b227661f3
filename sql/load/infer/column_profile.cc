#include "sql/load/infer/column_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "base/ids.h"
#include "base/types/ascii.h"
#include "base/types/calendar.h"
#include "base/types/text_input.h"

namespace colonnade::sql::load {
namespace {

constexpr uint32_t kBoolean = 1;
constexpr uint32_t kNumber = 2;
constexpr uint32_t kDate = 4;
constexpr uint32_t kTimestamp = 8;
constexpr uint32_t kTimestampTz = 16;
constexpr uint32_t kTime = 32;
constexpr uint32_t kUuid = 64;

constexpr char kMarks[] = {'.', ','};

bool Parses(std::string_view text, Type type) { return ParseValue(text, type).ok(); }

// Without sign, point, exponent, or zeros at either end.
std::string SignificantDigits(std::string_view number) {
  std::string digits;
  std::ranges::copy_if(number.substr(0, number.find_first_of("eE")), std::back_inserter(digits),
                       IsDigit);
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

bool SurvivesAsDouble(std::string_view number) {
  constexpr size_t kDigitsOfAnyDouble = 15;
  if (number.size() <= kDigitsOfAnyDouble && number.find_first_of("eE") == std::string_view::npos)
    return true;
  const std::string digits = SignificantDigits(number);
  double value = 0;
  if (!digits.empty() && !TryParseDouble(number, value)) return false;
  return digits.empty() ||
         digits == SignificantDigits(fmt::format("{:.{}e}", value, digits.size() - 1));
}

// 007, +4930123, 12 345 and 0E8 are more likely codes, which a number would not give back.
bool LooksLikeCode(std::string_view text) {
  if (!Consume(text, '-')) Consume(text, '(');
  if (text.starts_with('+') || (text.size() > 1 && text[0] == '0' && IsDigit(text[1]))) return true;
  if (text.find(' ') != std::string_view::npos) return text.find(',') == std::string_view::npos;
  return text.find_first_of("eE") != std::string_view::npos &&
         text.find_first_of(".,+-") == std::string_view::npos;
}

bool IsPlainNumber(std::string_view text) {
  Consume(text, '-');
  if (ConsumeWhile(text, IsDigit).empty()) return false;
  return text.empty() ||
         (Consume(text, '.') && !ConsumeWhile(text, IsDigit).empty() && text.empty());
}

// The text with each digit as 9 and each letter as a.
std::string ShapeOf(std::string_view text) {
  std::string shape(text);
  for (char& c : shape) c = IsDigit(c) ? '9' : IsLetter(c) ? 'a' : c;
  return shape;
}

// Whether it begins with a date that PostgreSQL reads in one way only: with the year first, or with
// the month's name and a year of four digits.
bool BeginsWithEvidentDate(std::string_view text, std::string_view shape) {
  if (shape.starts_with("9999-99-99") || shape.starts_with("9999/99/99")) return true;
  const std::string_view date = shape.substr(0, shape.find(':'));
  const size_t word = date.find("aaa");
  return word <= 3 && date.find("9999") != std::string_view::npos &&
         std::ranges::count(date, '9') > 4 &&
         std::ranges::any_of(kMonthNames, [&](std::string_view month) {
           return EqualsIgnoringCase(text.substr(word, 3), month.substr(0, 3));
         });
}

// The kinds of a text that begins with a date.
uint32_t KindsOfMoment(std::string_view text) {
  const std::string shape = ShapeOf(text);
  const size_t colon = shape.find(':');
  if (colon == std::string::npos) {
    return std::ranges::count(shape, '9') <= 8 && Parses(text, TypeId::kDate) ? kDate | kTimestamp
                                                                              : 0;
  }
  std::string_view rest = text.substr(std::min(text.size(), shape.find_first_not_of("9:.", colon)));
  rest = TrimSpace(rest);
  const bool has_zone =
      !rest.empty() && !EqualsIgnoringCase(rest, "am") && !EqualsIgnoringCase(rest, "pm");
  const bool is_finer_than_micros = shape.find(".9999999", colon) != std::string::npos;
  if (is_finer_than_micros || !Parses(text, TypeId::kTimestampTz)) return 0;
  return has_zone ? kTimestampTz : kTimestamp;
}

}  // namespace

void ColumnProfile::Numbers::Add(std::string_view plain) {
  has_digits = true;
  const bool is_whole = std::ranges::all_of(plain.substr(plain.starts_with('-')), IsDigit);
  are_whole &= is_whole;
  most_digits = std::max(most_digits, plain.size() - plain.starts_with('-'));
  if (is_whole && plain.size() > 18) fit_bigint &= Parses(plain, TypeId::kBigint);
  fit_double = fit_double && SurvivesAsDouble(plain);
  if (plain.size() > Type::kMaxNumericDigits ||
      plain.find_first_of("eE") != std::string_view::npos) {
    fit_numeric = fit_numeric && SignificantDigits(plain).size() <= Type::kMaxNumericDigits &&
                  Parses(plain, TypeId::kNumeric);
  }
}

void ColumnProfile::Numbers::Merge(const Numbers& other) {
  fit &= other.fit;
  has_digits |= other.has_digits;
  are_whole &= other.are_whole;
  fit_bigint &= other.fit_bigint;
  fit_double &= other.fit_double;
  fit_numeric &= other.fit_numeric;
  most_digits = std::max(most_digits, other.most_digits);
}

Type ColumnProfile::Numbers::type() const {
  if (!fit || !has_digits) return TypeId::kText;
  if (are_whole && fit_bigint) return TypeId::kBigint;
  if (are_whole) {
    return most_digits <= Type::kMaxNumericDigits ? Type::Decimal(Type::kMaxNumericDigits, 0)
                                                  : TypeId::kText;
  }
  return fit_double ? TypeId::kDouble : fit_numeric ? TypeId::kNumeric : TypeId::kText;
}

uint32_t ColumnProfile::NumberKinds(std::string_view text) {
  const bool is_plain = IsPlainNumber(text);
  if (!is_plain) {
    const std::string word = Lowered(text.substr(text.starts_with('-')));
    if (word == "nan" || word == "inf" || word == "infinity") {
      for (Numbers& numbers : numbers_) numbers.are_whole = false;
      return kNumber;
    }
  }
  if (LooksLikeCode(text)) return 0;
  for (size_t i = 0; i < numbers_.size(); ++i) {
    if (!numbers_[i].fit) continue;
    if (is_plain && (kMarks[i] == '.' || text.find('.') == std::string_view::npos)) {
      numbers_[i].Add(text);
      continue;
    }
    const auto plain = Respell(text, TypeId::kNumeric, {.decimal_mark = kMarks[i]});
    numbers_[i].fit = plain.ok() && plain->has_value();
    if (numbers_[i].fit) numbers_[i].Add((*plain)->text);
  }
  return numbers_[0].fit || numbers_[1].fit ? kNumber : 0;
}

uint32_t ColumnProfile::CalendarKinds(std::string_view text) {
  if (int64_t moment = 0; TryParseTimestamp(text, moment))
    return text.size() == 10 ? kDate | kTimestamp : kTimestamp;
  const std::string shape = ShapeOf(text);
  if (BeginsWithEvidentDate(text, shape)) return KindsOfMoment(text);
  // 1.2.10 may be a version, and 10-11-12 a code.
  if (shape.substr(0, 10).find("9999") == std::string::npos && std::ranges::count(shape, '/') != 2)
    return 0;
  uint32_t kinds = 0;
  for (const DateOrder order : {DateOrder::kDayFirst, DateOrder::kMonthFirst}) {
    const auto plain = Respell(text, TypeId::kDate, {.date_order = order});
    const uint32_t found = plain.ok() && plain->has_value() ? KindsOfMoment((*plain)->text) : 0;
    orders_[Raw(order)] &= found != 0;
    kinds |= found;
  }
  return orders_[0] || orders_[1] ? kinds : 0;
}

uint32_t ColumnProfile::OtherKinds(std::string_view text) {
  constexpr size_t kLongest = 48;
  if (text.size() > kLongest) return 0;
  if ((kinds_ & (kDate | kTimestamp | kTimestampTz)) != 0) {
    if (const uint32_t kinds = CalendarKinds(text)) return kinds;
  }
  const std::string shape = ShapeOf(text);
  if (shape.starts_with("99:99:99") && shape.size() <= 15 &&
      shape.find_first_not_of("9.", 8) == std::string::npos) {
    return Parses(text, TypeId::kTime) ? kTime : 0;
  }
  return text.size() == 36 && text[8] == '-' && Parses(text, TypeId::kUuid) ? kUuid : 0;
}

void ColumnProfile::AddText(std::string_view text) {
  text = TrimSpace(text);
  if ((kinds_ & kBoolean) != 0 &&
      (EqualsIgnoringCase(text, "true") || EqualsIgnoringCase(text, "false"))) {
    kinds_ = kBoolean;
  } else if ((kinds_ & kNumber) != 0 && NumberKinds(text) != 0) {
    kinds_ = kNumber;
  } else {
    AddString(text);
  }
}

void ColumnProfile::AddString(std::string_view text) {
  if (!is_text()) kinds_ &= OtherKinds(text);
}

void ColumnProfile::AddNumber(std::string_view text) {
  kinds_ &= kNumber;
  numbers_[0].Add(text);
}

void ColumnProfile::Merge(const ColumnProfile& other) {
  kinds_ &= other.kinds_;
  for (size_t i = 0; i < numbers_.size(); ++i) numbers_[i].Merge(other.numbers_[i]);
  for (size_t i = 0; i < orders_.size(); ++i) orders_[i] &= other.orders_[i];
}

Spelling ColumnProfile::evidence() const {
  Spelling spelling;
  if (kinds_ == kNumber && numbers_[0].fit != numbers_[1].fit)
    spelling.decimal_mark = kMarks[numbers_[1].fit];
  if ((kinds_ & (kTimestamp | kTimestampTz)) != 0 && orders_[0] != orders_[1]) {
    spelling.date_order = orders_[0] ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  return spelling;
}

Type ColumnProfile::TypeFor(const Spelling& spelling) const {
  if (kinds_ == kNumber) {
    if (spelling.decimal_mark) return numbers_[spelling.decimal_mark == ','].type();
    // In doubt, the type with decimals makes the load ask which mark is meant.
    return numbers_[numbers_[0].are_whole && numbers_[1].has_digits].type();
  }
  if (!orders_[0] && !orders_[1]) return TypeId::kText;
  constexpr std::pair<uint32_t, TypeId> kTypes[] = {
      {kBoolean, TypeId::kBoolean},     {kDate | kTimestamp, TypeId::kDate},
      {kTimestamp, TypeId::kTimestamp}, {kTimestampTz, TypeId::kTimestampTz},
      {kTime, TypeId::kTime},           {kUuid, TypeId::kUuid}};
  for (const auto& [kinds, type] : kTypes) {
    if (kinds_ == kinds) return type;
  }
  return TypeId::kText;
}

}  // namespace colonnade::sql::load

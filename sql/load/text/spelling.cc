#include "sql/load/text/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "base/types/ascii.h"
#include "base/types/type_name.h"
#include "sql/load/rows/column_names.h"

namespace colonnade::sql::load {
namespace {

bool IsNumber(Type type) { return CategoryOf(type) == TypeCategory::kNumber; }
bool HasDate(Type type) {
  return type.is(TypeId::kDate) || type.is(TypeId::kTimestamp) || type.is(TypeId::kTimestampTz);
}

bool ConsumeText(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Runs of digits with marks between them.
struct WrittenNumber {
  static std::optional<WrittenNumber> Read(std::string_view text);

  // Whether the runs are a well-formed number with this decimal mark.
  bool Fits(char decimal_mark) const {
    const size_t whole = runs.size() - (marks.ends_with(decimal_mark) ? 1 : 0);
    if (whole == 1) return true;
    const bool has_one_separator =
        marks[0] != decimal_mark && marks.find_first_not_of(marks[0]) >= whole - 1;
    if (!has_one_separator || runs[0].empty() || runs[0].size() > 3 || runs[0][0] == '0')
      return false;
    // In India, all groups but the last have two digits.
    const size_t middle = marks[0] == ',' && runs[0].size() < 3 && runs[1].size() == 2 ? 2 : 3;
    return runs[whole - 1].size() == 3 &&
           std::all_of(runs.begin() + 1, runs.begin() + whole - 1,
                       [&](std::string_view run) { return run.size() == middle; });
  }
  bool has_mark() const { return marks.find_first_of(".,") != std::string::npos; }

  bool negative = false;
  bool has_odd_sign = false;
  std::vector<std::string_view> runs;
  std::string marks;  // A point, a comma, or a space for any other separator.
  std::string_view exponent;
};

std::optional<WrittenNumber> WrittenNumber::Read(std::string_view text) {
  WrittenNumber number;
  text = TrimSpace(text);
  if (text.ends_with('-') || (text.ends_with(')') && Consume(text, '('))) {
    text.remove_suffix(1);
    number.has_odd_sign = true;
  } else {
    number.has_odd_sign = ConsumeText(text, "\u2212");
  }
  number.negative = number.has_odd_sign || ConsumeSign(text);
  constexpr std::string_view kSeparators[] = {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"};
  while (number.runs.size() < 16) {
    number.runs.push_back(ConsumeWhile(text, IsDigit));
    if (Consume(text, '.')) {
      number.marks += '.';
    } else if (Consume(text, ',')) {
      number.marks += ',';
    } else if (std::ranges::any_of(kSeparators,
                                   [&](auto mark) { return ConsumeText(text, mark); })) {
      number.marks += ' ';
    } else {
      number.exponent = text;
      const bool has_exponent = Consume(text, 'e') || Consume(text, 'E');
      if (has_exponent) ConsumeSign(text);
      const bool has_power = !ConsumeWhile(text, IsDigit).empty();
      if (!text.empty() || has_exponent != has_power || number.runs.back().empty()) break;
      return number;
    }
  }
  return std::nullopt;
}

// The mark to read a number with, or nothing if either would do and they differ.
std::optional<char> MarkFor(const WrittenNumber& number, Type type, const Spelling& spelling) {
  if (spelling.decimal_mark == ',' && spelling.is_mark_guessed && !spelling.doubts_points &&
      number.marks == "." && number.Fits(',')) {
    return std::nullopt;
  }
  if (spelling.decimal_mark) return spelling.decimal_mark;
  if (!number.has_mark() || !number.Fits(',')) return '.';
  if (!number.Fits('.')) return ',';
  if (number.marks == "." ? !spelling.doubts_points : IsInteger(type)) return '.';
  return std::nullopt;
}

Result<std::optional<Respelled>> RespellNumber(std::string_view text, Type type,
                                               const Spelling& spelling) {
  const std::optional<WrittenNumber> number = WrittenNumber::Read(text);
  if (!number) return std::nullopt;
  const std::optional<char> mark = MarkFor(*number, type, spelling);
  if (!mark) {
    return Error(sqlstate::kInvalidTextRepresentation,
                 "{} may have a decimal mark or a thousands separator", Quoted(text))
        .WithHint("Add decimal=point or decimal=comma.");
  }
  if (!number->Fits(*mark)) {
    return Error(sqlstate::kInvalidTextRepresentation, "invalid input syntax for type {}: {}",
                 TypeName(type), Quoted(text))
        .WithHint(fmt::format("Numbers here are read with a decimal {}; see the option decimal.",
                              *mark == '.' ? "point" : "comma"));
  }
  const bool has_fraction = number->marks.ends_with(*mark);
  const size_t whole = number->runs.size() - has_fraction;
  Respelled plain = {number->negative ? "-" : ""};
  for (size_t i = 0; i < whole; ++i) plain.text += number->runs[i];
  if (has_fraction) {
    // Spreadsheets write 12 as 12.0, but 12.000 may well be twelve thousand.
    const std::string_view fraction = number->runs.back();
    const bool is_idle = IsInteger(type) && fraction.size() != 3 && !number->runs[0].empty() &&
                         fraction.find_first_not_of('0') == std::string_view::npos;
    if (!is_idle) plain.text += fmt::format(".{}", fraction);
  }
  plain.text += number->exponent;
  if (number->has_odd_sign) plain.guess = "brackets or an unusual minus sign as negative";
  if (whole > 1) plain.guess = "thousands separators";
  if (has_fraction && mark == ',') plain.guess = "decimal commas (decimal=point overrides)";
  return plain;
}

// Three numbers of which the first is not a year of four digits: 3/4/2024, 03.04.24.
struct WrittenDate {
  static std::optional<WrittenDate> Read(std::string_view text) {
    WrittenDate date;
    text = TrimSpace(text);
    for (size_t i = 0; i < 3; ++i) {
      const std::string_view digits = ConsumeWhile(text, IsDigit);
      date.has_century = i == 2 && digits.size() == 4;
      if (digits.empty() || (digits.size() > 2 && !date.has_century)) return std::nullopt;
      date.numbers[i] = DigitsValue(digits);
      if (i == 0 && !text.empty()) date.separator = text[0];
      if (i < 2 && !Consume(text, date.separator)) return std::nullopt;
    }
    date.rest = text;
    if (IsAlphanumeric(date.separator) || date.separator == ':') return std::nullopt;
    return date;
  }

  // What the numbers themselves show.
  std::optional<DateOrder> evident_order() const {
    if (!has_century && numbers[0] > 31) return DateOrder::kYearFirst;
    if (numbers[1] > 12) return DateOrder::kMonthFirst;
    const bool may_begin_with_year = !has_century && separator == '-' && numbers[2] <= 31;
    if (numbers[0] > 12 && !may_begin_with_year) return DateOrder::kDayFirst;
    return std::nullopt;
  }

  std::optional<DateOrder> OrderFor(const Spelling& spelling) const {
    if (spelling.date_order) return spelling.date_order;
    if (const std::optional<DateOrder> order = evident_order()) return order;
    // Nobody who writes dates with points puts the month first.
    if (separator == '.' || (numbers[0] == numbers[1] && (has_century || separator == '/'))) {
      return DateOrder::kDayFirst;
    }
    return std::nullopt;
  }

  std::array<int, 3> numbers = {};
  char separator = '/';
  bool has_century = false;
  std::string_view rest;
};

Result<std::optional<Respelled>> RespellDate(std::string_view text, const Spelling& spelling) {
  const std::optional<WrittenDate> date = WrittenDate::Read(text);
  if (!date) return std::nullopt;
  const std::optional<DateOrder> order = date->OrderFor(spelling);
  if (!order) {
    return Error(sqlstate::kInvalidDatetimeFormat, "date {} can be read in more than one order",
                 Quoted(text))
        .WithHint("Add date_order=dmy, date_order=mdy or date_order=ymd.");
  }
  auto [day, month, year] = date->numbers;
  std::string_view guess = "dates as day, month, year (date_order overrides)";
  if (order == DateOrder::kMonthFirst) {
    std::swap(day, month);
    guess = "dates as month, day, year (date_order overrides)";
  } else if (order == DateOrder::kYearFirst) {
    std::swap(day, year);
    guess = "dates as year, month, day (date_order overrides)";
  }
  if (!date->has_century) year += year < 70 ? 2000 : 1900;  // As in PostgreSQL.
  if (month > 12 || day > 31) {
    return Error(sqlstate::kDatetimeOverflow, "date/time field value out of range: {}",
                 Quoted(text))
        .WithHint(fmt::format("This column is read with {}.", guess));
  }
  return Respelled{fmt::format("{:04}-{:02}-{:02}{}", year, month, day, date->rest), guess};
}

}  // namespace

bool Spelling::Observe(std::string_view text, Type type) {
  if (IsNumber(type) && !decimal_mark) {
    const std::optional<WrittenNumber> number = WrittenNumber::Read(text);
    if (!number || !number->has_mark()) return true;
    if (number->Fits('.') != number->Fits(',')) decimal_mark = number->Fits('.') ? '.' : ',';
    return MarkFor(*number, type, *this).has_value();
  }
  if (HasDate(type) && !date_order) {
    const std::optional<WrittenDate> date = WrittenDate::Read(text);
    if (date) date_order = date->evident_order();
    return !date || date_order.has_value();
  }
  return true;
}

void Spelling::Share(std::span<Spelling* const> columns) {
  const auto share = [&]<typename T>(std::optional<T> Spelling::* trait) {
    std::set<T> known;
    for (const Spelling* column : columns) {
      if (column->*trait) known.insert(*(column->*trait));
    }
    if (known.size() != 1) return;
    for (Spelling* column : columns) column->*trait = *known.begin();
  };
  share(&Spelling::decimal_mark);
  share(&Spelling::date_order);
}

Result<std::optional<Respelled>> Respell(std::string_view text, Type type,
                                         const Spelling& spelling) {
  if (IsNumber(type)) return RespellNumber(text, type, spelling);
  if (HasDate(type)) return RespellDate(text, spelling);
  return std::nullopt;
}

bool IsUsualNullMarker(std::string_view text) {
  constexpr std::string_view kMarkers[] = {"", "null", "\\N", "NA", "N/A", "#N/A", "None"};
  return std::ranges::any_of(kMarkers, [trimmed = TrimSpace(text)](std::string_view marker) {
    return EqualsIgnoringCase(trimmed, marker);
  });
}

}  // namespace colonnade::sql::load

// Reads the many ways to write a date or time, with month before day where the order is open.
#include <algorithm>
#include <cmath>

#include "base/types/ascii.h"
#include "base/types/datetime.h"
#include "base/types/type_name.h"

namespace colonnade {
namespace {

// From 1, or 0 if the word is neither a name nor its first three letters.
template <size_t kCount>
int FindName(const std::array<std::string_view, kCount>& names, std::string_view word) {
  constexpr std::string_view kLongerForms[] = {"sept", "tues", "weds", "thur", "thurs"};
  if (std::ranges::count(kLongerForms, word) > 0) word = word.substr(0, 3);
  for (size_t i = 0; i < kCount; ++i) {
    if (EqualsIgnoringCase(word, word.size() == 3 ? names[i].substr(0, 3) : names[i])) {
      return static_cast<int>(i) + 1;
    }
  }
  return 0;
}

class DateTimeReader {
 public:
  DateTimeReader(std::string_view text, TypeId type, const TimeZone& zone,
                 std::optional<int64_t> now)
      : text_(text),
        lowered_(Lowered(TrimSpace(text))),
        rest_(lowered_),
        type_(type),
        session_zone_(zone),
        now_(now) {}

  Result<int64_t> Read() {
    if (type_ != TypeId::kTime && (rest_ == "infinity" || rest_ == "-infinity")) {
      const int32_t date = rest_[0] == '-' ? kMinusInfinity<int32_t> : kInfinity<int32_t>;
      return type_ == TypeId::kDate ? date : *DateToTimestamp(date);
    }
    while (!rest_.empty()) {
      if (IsDigit(rest_[0])) {
        TRY(ReadNumber());
      } else if (IsLetter(rest_[0])) {
        TRY(ReadWord());
      } else if (rest_[0] == '+' || rest_[0] == '-') {
        TRY(ReadOffset());
      } else if (!Consume(rest_, ',') && ConsumeWhile(rest_, IsSpace).empty()) {
        return Malformed();
      }
    }
    return Finish();
  }

 private:
  Error Malformed() const {
    const bool zoned = type_ == TypeId::kTimestampTz;
    return {sqlstate::kInvalidDatetimeFormat, "invalid input syntax for type {}: \"{:.200}\"",
            zoned ? TypeName(type_) : std::string(ShortTypeName(type_)), text_};
  }
  Error OutOfRange() const {
    return {sqlstate::kDatetimeOverflow, "date/time field value out of range: \"{:.200}\"", text_};
  }
  bool has_date() const { return year_ && month_ && day_; }

  // A separator inside a date such as 2001-02-03 or 3/Feb/2001.
  bool ConsumeDateSeparator() {
    return !has_date() && rest_.size() > 1 && IsAlphanumeric(rest_[1]) &&
           (Consume(rest_, '-') || Consume(rest_, '/') || Consume(rest_, '.'));
  }

  Status ReadNumber() {
    const std::string_view digits = ConsumeWhile(rest_, IsDigit);
    if (Consume(rest_, ':')) return ReadClock(digits);
    const bool separated = rest_.starts_with('-') || rest_.starts_with('/');
    if (has_date() ||
        (type_ == TypeId::kTime && !year_ && !month_ && digits.size() <= 6 && !separated)) {
      if (digits.size() != 4 && digits.size() != 6) return Malformed();
      return SetClock(digits.substr(0, 2), digits.substr(2, 2), digits.substr(4));
    }
    if (digits.size() >= 6 && !year_ && !month_ && !day_ && !separated) {
      SetYear(digits.substr(0, digits.size() - 4));
      month_ = DigitsValue(digits.substr(digits.size() - 4, 2));
      day_ = DigitsValue(digits.substr(digits.size() - 2));
      return Ok();
    }
    AddDatePart(digits);
    ConsumeDateSeparator();
    return Ok();
  }

  void SetYear(std::string_view digits) {
    year_ = DigitsValue(digits);
    short_year_ = digits.size() <= 2;
  }

  void AddDatePart(std::string_view digits) {
    const int value = DigitsValue(digits);
    if (digits.size() == 3 && year_ && !month_ && !day_ && value >= 1 && value <= 366) {
      month_ = day_ = 1;
      extra_days_ = value - 1;
    } else if (!year_ && ((month_ && day_) || (digits.size() >= 3 && (!month_ || named_month_)))) {
      SetYear(digits);
    } else if (!month_) {
      month_ = value;
    } else {
      day_ = value;
    }
  }

  Status ReadClock(std::string_view hours) {
    const std::string_view minutes = ConsumeWhile(rest_, IsDigit);
    if (rest_.starts_with('.')) return SetClock("", hours, minutes);
    return SetClock(hours, minutes, Consume(rest_, ':') ? ConsumeWhile(rest_, IsDigit) : "");
  }

  Status SetClock(std::string_view hours, std::string_view minutes, std::string_view seconds) {
    if (time_) return Malformed();
    const int64_t fraction = Consume(rest_, '.') ? FractionMicros(ConsumeWhile(rest_, IsDigit)) : 0;
    if (DigitsValue(hours) > 24 || DigitsValue(minutes) > 59 || DigitsValue(seconds) > 60) {
      return OutOfRange();
    }
    time_ = DigitsValue(hours) * kMicrosPerHour + DigitsValue(minutes) * kMicrosPerMinute +
            DigitsValue(seconds) * kMicrosPerSecond + fraction;
    return *time_ > kMicrosPerDay ? OutOfRange() : Ok();
  }

  Status ReadOffset() {
    const int sign = ConsumeSign(rest_) ? -1 : 1;
    ConsumeWhile(rest_, IsSpace);
    const std::string_view digits = ConsumeWhile(rest_, IsDigit);
    if (digits.empty() || zone_) return Malformed();
    int hours = DigitsValue(digits);
    int minutes = 0;
    int seconds = 0;
    if (Consume(rest_, ':')) {
      minutes = DigitsValue(ConsumeWhile(rest_, IsDigit));
      if (Consume(rest_, ':')) seconds = DigitsValue(ConsumeWhile(rest_, IsDigit));
    } else if (digits.size() > 2) {
      minutes = hours % 100;
      hours /= 100;
    }
    if (hours > 15 || minutes > 59 || seconds > 59) {
      return Error(sqlstate::kInvalidTimeZoneDisplacement,
                   "time zone displacement out of range: \"{:.200}\"", text_);
    }
    zone_ = TimeZone::Fixed(sign * (hours * 3600 + minutes * 60 + seconds));
    return Ok();
  }

  Status ReadWord() {
    const std::string_view from_word = rest_;
    const std::string_view word = ConsumeWhile(rest_, IsLetter);
    if (const int month = FindName(kMonthNames, word)) return SetNamedMonth(month);
    if (FindName(kDayNames, word) != 0 || word == "at" || word == "on" || word == "ad") return Ok();
    if (word == "t" && !rest_.empty() && IsDigit(rest_[0])) return Ok();
    if (word == "am" || word == "pm") {
      afternoon_ = word == "pm";
    } else if (word == "bc") {
      before_christ_ = true;
    } else if (word == "allballs") {
      time_ = 0;
    } else if (word == "epoch" && type_ != TypeId::kTime) {
      SetDay(0);
      zone_ = TimeZone();
    } else if (now_ && word == "now") {
      zone_ = TimeZone::Fixed(session_zone_.OffsetAt(*now_));
      const int64_t local = TRY(ToLocal(*now_, *zone_));
      SetDay(DayOf(local));
      time_ = TimeOf(local);
    } else if (now_ && (word == "today" || word == "tomorrow" || word == "yesterday")) {
      SetDay(DayOf(TRY(ToLocal(*now_, session_zone_))) + (word == "tomorrow") -
             (word == "yesterday"));
    } else {
      rest_ = from_word;
      return ReadZoneName();
    }
    return Ok();
  }

  Status SetNamedMonth(int month) {
    // A number before the name was the day.
    if (month_ && (named_month_ || day_)) return Malformed();
    if (month_) day_ = month_;
    month_ = month;
    named_month_ = true;
    ConsumeDateSeparator();
    return Ok();
  }

  void SetDay(int64_t days) {
    const CivilDate date = ToCivil(days);
    year_ = date.year;
    month_ = date.month;
    day_ = date.day;
  }

  Status ReadZoneName() {
    const std::string_view name = ConsumeWhile(rest_, [](char c) { return !IsSpace(c); });
    const Result<TimeZone> found = TimeZone::Find(name);
    if (!found.ok() && name.find('/') != std::string_view::npos) return found.error();
    if (!found.ok() || zone_) return Malformed();
    zone_ = *found;
    return Ok();
  }

  Result<int64_t> Days() const {
    if (!has_date()) return Malformed();
    int64_t year = *year_;
    if (short_year_ && !before_christ_) year += year < 70 ? 2000 : 1900;
    const CivilDate date = {before_christ_ ? 1 - year : year, *month_, *day_};
    if (year == 0 || !IsValid(date)) return OutOfRange();
    return ToDays(date) + extra_days_;
  }

  Result<int64_t> Finish() const {
    int64_t time = time_.value_or(0);
    if (afternoon_) {
      if (time >= 13 * kMicrosPerHour) return OutOfRange();
      time = time % (12 * kMicrosPerHour) + (*afternoon_ ? 12 * kMicrosPerHour : 0);
    }
    if (type_ == TypeId::kTime) {
      if (year_ || month_ || day_) TRY(Days());
      if (!time_) return Malformed();
      return time;
    }
    const int64_t days = TRY(Days());
    if (type_ == TypeId::kDate) return TRY(CheckedDate(days));
    const Result<int64_t> local = MakeTimestamp(days, time);
    if (type_ == TypeId::kTimestamp) return local;
    const TimeZone zone = zone_.value_or(session_zone_);
    if (local.ok()) return ToUtc(*local, zone);
    // At either end of the range, the instant may lie within it although its local time does not.
    const int64_t inward = days > 0 ? -2 : 2;
    const int64_t shifted = TRY(ToUtc(TRY(MakeTimestamp(days + inward, time)), zone));
    return CheckedTimestamp(Int128{shifted} - Int128{inward} * kMicrosPerDay);
  }

  const std::string_view text_;
  const std::string lowered_;
  std::string_view rest_;
  const TypeId type_;
  const TimeZone& session_zone_;
  const std::optional<int64_t> now_;

  std::optional<int64_t> year_;
  std::optional<int32_t> month_;
  std::optional<int32_t> day_;
  int32_t extra_days_ = 0;
  bool short_year_ = false;
  bool named_month_ = false;
  bool before_christ_ = false;
  std::optional<int64_t> time_;
  std::optional<bool> afternoon_;
  std::optional<TimeZone> zone_;
};

}  // namespace

int64_t FractionMicros(std::string_view digits) {
  double numerator = 0;
  double denominator = 1;
  for (const char digit : digits.substr(0, 15)) {
    numerator = numerator * 10 + (digit - '0');
    denominator *= 10;
  }
  return std::llrint(numerator / denominator * kMicrosPerSecond);
}

Result<int64_t> ParseDateTime(std::string_view text, TypeId type, const TimeZone& zone,
                              std::optional<int64_t> now) {
  return DateTimeReader(text, type, zone, now).Read();
}

}  // namespace colonnade

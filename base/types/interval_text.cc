// The text forms of an interval: PostgreSQL's own, the SQL standard's and ISO 8601's.
#include <cmath>
#include <cstdlib>
#include <vector>

#include "base/types/ascii.h"
#include "base/types/datetime.h"
#include "base/types/interval.h"
#include "base/types/time_unit.h"

namespace colonnade {
namespace {

struct Quantity {
  Int128 whole = 0;
  double fraction = 0;  // With the sign of the whole.
};

// Digits with an optional sign and point.
std::optional<Quantity> ConsumeQuantity(std::string_view& text) {
  const int sign = ConsumeSign(text) ? -1 : 1;
  ConsumeWhile(text, IsSpace);
  const std::string_view whole = ConsumeWhile(text, IsDigit);
  const std::string_view decimals = Consume(text, '.') ? ConsumeWhile(text, IsDigit) : "";
  if (whole.empty() && decimals.empty()) return std::nullopt;
  Quantity quantity;
  for (const char digit : whole) {
    quantity.whole = std::min(quantity.whole * 10 + (digit - '0'), Int128{1} << 64);
  }
  double denominator = 1;
  for (const char digit : decimals.substr(0, 15)) {
    quantity.fraction = quantity.fraction * 10 + (digit - '0');
    denominator *= 10;
  }
  return Quantity{sign * quantity.whole, sign * quantity.fraction / denominator};
}

class IntervalReader {
 public:
  IntervalReader(std::string_view text, IntervalField last)
      : text_(text), lowered_(Lowered(TrimSpace(text))), rest_(lowered_), last_(last) {}

  Result<Interval> Read() {
    TRY(Consume(rest_, 'p') ? ReadIso() : ReadFields());
    if (seen_ == 0) return Malformed();
    if (last_ == IntervalField::kYear) months_ -= months_ % 12;
    if (last_ < IntervalField::kDay) days_ = 0;
    if (last_ <= IntervalField::kDay) micros_ = 0;
    if (last_ == IntervalField::kHour) micros_ -= micros_ % kMicrosPerHour;
    if (last_ == IntervalField::kMinute) micros_ -= micros_ % kMicrosPerMinute;
    const Result<Interval> value = CheckedInterval(sign_ * months_, sign_ * days_, sign_ * micros_);
    return value.ok() ? value : OutOfRange();
  }

 private:
  Error Malformed() const {
    return {sqlstate::kInvalidDatetimeFormat, "invalid input syntax for type interval: \"{:.200}\"",
            text_};
  }
  Error OutOfRange() const {
    return {sqlstate::kIntervalOverflow, "interval field value out of range: \"{:.200}\"", text_};
  }

  Status Add(Quantity quantity, TimeUnit unit) {
    const uint32_t bit = 1U << static_cast<int>(unit);
    if (unit > TimeUnit::kMillennium || unit == TimeUnit::kQuarter || (seen_ & bit) != 0) {
      return Malformed();
    }
    seen_ |= bit;
    if (unit < TimeUnit::kDay) {
      micros_ += quantity.whole * MicrosIn(unit) +
                 std::llrint(quantity.fraction * static_cast<double>(MicrosIn(unit)));
    } else if (unit > TimeUnit::kMonth) {
      months_ += quantity.whole * MonthsIn(unit) + std::llrint(quantity.fraction * MonthsIn(unit));
    } else {
      const int days_in_unit = unit == TimeUnit::kMonth ? 30 : unit == TimeUnit::kWeek ? 7 : 1;
      if (unit == TimeUnit::kMonth) months_ += quantity.whole;
      if (unit != TimeUnit::kMonth) days_ += quantity.whole * days_in_unit;
      const double days = quantity.fraction * days_in_unit;
      days_ += static_cast<int>(days);
      micros_ += std::llrint((days - std::trunc(days)) * kMicrosPerDay);
    }
    return Ok();
  }

  Status ReadIso() {
    for (bool in_time = false; !rest_.empty();) {
      if (Consume(rest_, 't')) in_time = true;
      const std::optional<Quantity> quantity = ConsumeQuantity(rest_);
      const size_t place = std::string_view(in_time ? "    hms" : "ymwd").find(rest_.substr(0, 1));
      if (!quantity || rest_.empty() || !IsLetter(rest_[0]) || place == std::string_view::npos) {
        return Malformed();
      }
      constexpr TimeUnit kUnits[] = {TimeUnit::kYear,  TimeUnit::kMonth, TimeUnit::kWeek,
                                     TimeUnit::kDay,   TimeUnit::kHour,  TimeUnit::kMinute,
                                     TimeUnit::kSecond};
      TRY(Add(*quantity, kUnits[place]));
      rest_.remove_prefix(1);
    }
    return Ok();
  }

  void SkipSeparators() {
    ConsumeWhile(rest_, [](char c) { return IsSpace(c) || c == ',' || c == '@'; });
  }

  Status ReadFields() {
    for (SkipSeparators(); !rest_.empty(); SkipSeparators()) {
      if (rest_ == "ago") {
        sign_ = -1;
        break;
      }
      const int sign = rest_[0] == '-' ? -1 : 1;
      const std::optional<Quantity> quantity = ConsumeQuantity(rest_);
      if (!quantity) return Malformed();
      if (Consume(rest_, ':')) {
        TRY(ReadClock(*quantity, sign));
      } else if (Consume(rest_, '-')) {
        const std::string_view months = ConsumeWhile(rest_, IsDigit);
        if (months.empty() || rest_.starts_with('-')) return Malformed();
        if (DigitsValue(months) > 11) return OutOfRange();
        TRY(Add({quantity->whole * 12 + sign * DigitsValue(months)}, TimeUnit::kMonth));
      } else {
        TRY(Add(*quantity, TRY(ReadUnit())));
      }
    }
    return Ok();
  }

  Result<TimeUnit> ReadUnit() {
    SkipSeparators();
    if (rest_.empty() || rest_ == "ago") {
      constexpr TimeUnit kUnits[] = {TimeUnit::kYear, TimeUnit::kMonth,  TimeUnit::kDay,
                                     TimeUnit::kHour, TimeUnit::kMinute, TimeUnit::kSecond};
      return kUnits[static_cast<size_t>(last_)];
    }
    const std::string_view word = ConsumeWhile(rest_, IsLetter);
    if (const std::optional<TimeUnit> unit = FindTimeUnit(word)) return *unit;
    // A bare number before a clock or before hours counts days.
    std::string_view ahead = rest_;
    if (!word.empty() || !ConsumeQuantity(ahead)) return Malformed();
    ahead = TrimSpace(ahead);
    const bool hours = ahead.starts_with(':') || ahead.starts_with('h') ||
                       (ahead.empty() && last_ == IntervalField::kHour);
    if (!hours) return Malformed();
    return TimeUnit::kDay;
  }

  // After "first:", which is hours unless the form is minutes:seconds.fraction.
  Status ReadClock(Quantity first, int sign) {
    std::vector<Quantity> parts = {first};
    do {
      if (rest_.empty() || !IsDigit(rest_[0])) return Malformed();
      const Quantity part = *ConsumeQuantity(rest_);
      parts.push_back({sign * part.whole, sign * part.fraction});
    } while (parts.size() < 3 && Consume(rest_, ':'));
    if (parts.size() == 2) parts.emplace(parts[1].fraction != 0 ? parts.begin() : parts.end());
    if (sign * parts[1].whole > 59 || sign * parts[2].whole > 60) return OutOfRange();
    TRY(Add(parts[0], TimeUnit::kHour));
    TRY(Add(parts[1], TimeUnit::kMinute));
    return Add(parts[2], TimeUnit::kSecond);
  }

  const std::string_view text_;
  const std::string lowered_;
  std::string_view rest_;
  const IntervalField last_;

  uint32_t seen_ = 0;  // A bit for each TimeUnit.
  int sign_ = 1;
  Int128 months_ = 0;
  Int128 days_ = 0;
  Int128 micros_ = 0;
};

}  // namespace

Result<Interval> ParseInterval(std::string_view text, IntervalField last) {
  return IntervalReader(text, last).Read();
}

void AppendInterval(const Interval& value, std::string& out) {
  const size_t start = out.size();
  bool after_negative = false;
  const auto begin_part = [&](int64_t amount) {
    if (out.size() > start) out += ' ';
    if (amount < 0 || after_negative) out += amount < 0 ? '-' : '+';
    after_negative = amount < 0;
  };
  const auto append_part = [&](int64_t amount, std::string_view unit) {
    if (amount == 0) return;
    begin_part(amount);
    out += fmt::format("{} {}{}", std::abs(amount), unit, amount == 1 ? "" : "s");
  };
  append_part(value.months / 12, "year");
  append_part(value.months % 12, "mon");
  append_part(value.days, "day");
  if (value.micros == 0 && out.size() > start) return;
  begin_part(value.micros);
  const auto bits = static_cast<uint64_t>(value.micros);
  AppendTime(value.micros < 0 ? -bits : bits, out);
}

}  // namespace colonnade

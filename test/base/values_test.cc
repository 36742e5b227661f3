// What SQL scripts cannot see of values: hashes, keys, and the loader's quick readers.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/random.h"
#include "base/types/big_decimal.h"
#include "base/types/composite.h"
#include "base/types/datetime.h"
#include "base/types/text_input.h"
#include "base/types/text_output.h"
#include "base/types/utf8.h"
#include "base/vector/compare.h"
#include "base/vector/hash.h"
#include "base/vector/key_encoding.h"
#include "test/support/results.h"

namespace colonnade {
namespace {

using test::Must;

// Groups of equal values, in rising order.
struct Ladder {
  Type type;
  std::vector<std::vector<std::string>> rungs;
};

std::vector<Ladder> Ladders() {
  return {
      {TypeId::kBoolean, {{"f"}, {"t"}}},
      {TypeId::kSmallint, {{"-32768"}, {"-1"}, {"0"}, {"256"}}},
      {TypeId::kReal, {{"-inf"}, {"-1"}, {"0", "-0"}, {"1e-45"}, {"inf"}, {"nan"}}},
      {TypeId::kDouble, {{"-inf"}, {"-2"}, {"-1"}, {"0", "-0"}, {"inf"}, {"nan"}}},
      {Type::Decimal(38, 2), {{"-1e30"}, {"-0.01"}, {"0"}, {"1e30"}}},
      {TypeId::kNumeric,
       {{"-inf"},
        {"-10"},
        {"-9.5"},
        {"-1e-90"},
        {"0", "0.00"},
        {"1", "1.00"},
        {"1e37"},
        {"inf"},
        {"nan"}}},
      {TypeId::kInterval, {{"-1 day"}, {"1 day", "24 h"}, {"1 mon", "30 days"}}},
      {TypeId::kText,
       {{""}, {"a"}, {"a "}, {"a string that is long"}, {"a string that is lung"}, {"é"}}},
      {TypeId::kChar, {{"", " "}, {"a", "a  "}, {"ab"}}},
      {TypeId::kBytea, {{"\\x"}, {"\\x00"}, {"\\x0000"}, {"\\x01"}, {"\\x02"}, {"\\xff"}}},
      {TypeId::kJsonb, {{"null"}, {"\"a\""}, {"-2"}, {"1", "1.0"}, {"[1]", "[1.0]"}, {"{}"}}},
      {Type(TypeId::kNumeric).WithArray(), {{"{}"}, {"{1}", "{1.0}"}, {"{1,2}"}, {"{1,NULL}"}}},
  };
}

int SignOf(int64_t value) { return (value > 0) - (value < 0); }

TEST(Values, OrderHashesAndKeysAgree) {
  for (const auto& [type, rungs] : Ladders()) {
    std::vector<Value> values;
    std::vector<int64_t> ranks;
    for (size_t rank = 0; rank < rungs.size(); ++rank) {
      for (const std::string& text : rungs[rank]) values.push_back(Must(ParseValue(text, type)));
      ranks.resize(values.size(), rank);
    }
    values.push_back(Value::Null(type));
    ranks.push_back(rungs.size());
    const Vector vector = Vector::FromValues(type, values);
    const KeyOrder reverse = {.descending = true, .nulls_first = true};
    const Vector rising = EncodeKeys({&vector, 1}, {}, values.size());
    const Vector falling = EncodeKeys({&vector, 1}, {&reverse, 1}, values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      for (size_t j = 0; j < values.size(); ++j) {
        SCOPED_TRACE(ToText(values[i]) + " against " + ToText(values[j]));
        const int expected = SignOf(ranks[i] - ranks[j]);
        EXPECT_EQ(SignOf(CompareRows(vector, i, vector, j)), expected);
        EXPECT_EQ(SignOf(CompareRows(rising, i, rising, j)), expected);
        EXPECT_EQ(SignOf(CompareRows(falling, i, falling, j)), -expected);
        EXPECT_EQ(HashValue(values[i]) == HashValue(values[j]), expected == 0);
      }
    }
  }
}

// Rows are placed by these, so a change would lose track of stored data.
TEST(Values, HashesNeverChange) {
  EXPECT_EQ(HashValue(Value::Integer(42)), HashValue(Value::Bigint(42)));
  EXPECT_EQ(HashValue(Value::Bigint(42)), 0x63EB4D090E3C46F3U);
  EXPECT_EQ(HashValue(Value::Text("ORD")), 0x3E343C2BFB481EDDU);
  EXPECT_EQ(HashValue(Value::Text("a string that is long")), 0x6EDE8A27094AA7E0U);
}

TEST(Values, TheCalendarCountsEveryDay) {
  for (const int64_t year : {-4712, -1, 1899, 1999, 5'874'890}) {
    int64_t days = ToDays({year, 1, 1});
    for (CivilDate date = {year, 1, 1}; date.year < year + 6; ++days) {
      ASSERT_EQ(ToDays(date), days);
      ASSERT_EQ(ToDays(ToCivil(days)), days);
      ASSERT_EQ(ToCivil(days).day, date.day);
      if (++date.day > DaysInMonth(date.year, date.month))
        date = {date.year + date.month / 12, date.month % 12 + 1, 1};
    }
  }
  EXPECT_EQ(ToDays({1970, 1, 1}), 0);
}

TEST(Values, QuickReadersAgreeWithTheGeneralOnes) {
  Random random(1);
  const auto damaged = [&](std::string text) {
    text[random.Below(text.size())] = "0123456789-:. T"[random.Below(15)];
    return text.substr(0, text.size() - random.Below(std::min<size_t>(text.size(), 12)));
  };
  int quick_reads = 0;
  for (int i = 0; i < 3000; ++i) {
    int64_t value = 0;
    if (const std::string text = damaged("2024-02-29 23:59:50.12345");
        TryParseTimestamp(text, value)) {
      EXPECT_EQ(value, Must(ParseDateTime(text, TypeId::kTimestamp, {}))) << text;
      ++quick_reads;
    }
    if (const std::string text = damaged("-1234.567");
        TryParseDecimal(text, Type::Decimal(7, 3), value)) {
      EXPECT_EQ(value, Must(ParseValue(text, Type::Decimal(7, 3))).get<int64_t>()) << text;
      ++quick_reads;
    }
  }
  EXPECT_GT(quick_reads, 1000);
}

TEST(Values, LongDivisionUndoesMultiplication) {
  Random random(2);
  const auto number = [&] {
    return BigDecimal((Int128{random.Next()} << 60 | random.Next()) >> random.Below(120) | 1);
  };
  for (int i = 0; i < 500; ++i) {
    const BigDecimal divisor = number() * number();
    const BigDecimal quotient = number();
    const BigDecimal dividend = quotient * divisor + (divisor - 1);
    ASSERT_EQ((dividend.DividedBy(divisor, 0, Rounding::kTowardZero) - quotient).sign(), 0);
  }
}

TEST(Values, OnlyWellFormedUtf8IsText) {
  EXPECT_TRUE(IsValidUtf8("plain text, é, € and \xF0\x9F\x98\x80"));
  for (const std::string bad :
       {"\xC0\x80", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xC3", "\x80"}) {
    EXPECT_EQ(test::CodeOf(ValidateUtf8("eight or more" + bad)), "22021");
  }
  EXPECT_FALSE(IsValidUtf8(std::string_view("zero \0 inside", 13)));
}

}  // namespace
}  // namespace colonnade

// Random values of every type leave through /v1/sql and return through /v1/load.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <functional>

#include "base/random.h"
#include "test/process/processes.h"

namespace colonnade::test {
namespace {

class RandomValues {
 public:
  using Maker = std::function<std::string()>;

  explicit RandomValues(uint64_t seed) : random_(seed) {}

  // Each type with a maker of its text form.
  std::vector<std::pair<std::string, Maker>> Types() {
    return {
        {"boolean", [this] { return OneOf({"true", "false"}); }},
        {"smallint", [this] { return Integer(16); }},
        {"integer", [this] { return Integer(32); }},
        {"bigint", [this] { return Integer(64); }},
        {"real", [this] { return Float(std::bit_cast<float>(uint32_t(random_.Next()))); }},
        {"double precision", [this] { return Float(std::bit_cast<double>(random_.Next())); }},
        {"numeric(9,3)", [this] { return Decimal(6, 3); }},
        {"numeric(38,10)", [this] { return Decimal(28, 10); }},
        {"numeric", [this] { return Or({"NaN", "Infinity"}, Decimal(19, random_.Below(19))); }},
        {"text", [this] { return Text(); }},
        {"varchar(80)", [this] { return Text(); }},
        {"char(80)", [this] { return Text(); }},
        {"bytea", [this] { return Or({""}, fmt::format("\\x{:016x}", random_.Next())); }},
        {"date", [this] { return Or({"infinity", "0044-03-15 BC", "5874897-12-31"}, Date()); }},
        {"time", [this] { return Or({"00:00", "24:00"}, Time()); }},
        {"timestamp", [this] { return Or({"-infinity", "0001-01-01 BC"}, Date() + " " + Time()); }},
        {"timestamptz", [this] { return Or({"infinity"}, Date() + " " + Time() + "-03:30"); }},
        {"interval",
         [this] { return fmt::format("{} mons {} days {}", Integer(16), Integer(16), Time()); }},
        {"uuid", [this] { return fmt::format("{:016x}{:016x}", random_.Next(), random_.Next()); }},
        {"json", [this] { return Json(); }},
        {"jsonb", [this] { return Json(); }},
    };
  }

  std::string Literal(const Maker& make, const std::string& type) {
    if (random_.Chance(0.1)) return "NULL::" + type;
    std::string literal = "'";
    for (const char c : make()) literal.append(c == '\'' ? 2 : 1, c);
    return literal + "'::" + type;
  }

  std::string Array(const Maker& make, const std::string& type) {
    if (random_.Chance(0.1)) return "NULL";
    std::vector<std::string> elements(random_.Below(4));
    for (std::string& element : elements) element = Literal(make, type);
    return fmt::format("ARRAY[{}]::{}[]", fmt::join(elements, ", "), type);
  }

 private:
  std::string OneOf(const std::vector<std::string>& choices) {
    return choices[random_.Below(choices.size())];
  }
  std::string Or(const std::vector<std::string>& rare, std::string usual) {
    return random_.Chance(0.2) ? OneOf(rare) : usual;
  }
  std::string Integer(int bits) {
    const int64_t edge = random_.Chance(0.5) ? INT64_MIN : INT64_MAX;
    const int64_t value = random_.Chance(0.2) ? edge : static_cast<int64_t>(random_.Next());
    return std::to_string(value >> (64 - bits));
  }
  template <typename T>
  std::string Float(T value) {
    return Or({"NaN", "-Infinity", "-0", "1.234", "1000"},
              std::isnormal(value) ? fmt::format("{}", value) : "0");
  }
  std::string Decimal(size_t whole, size_t scale) {
    std::string text = OneOf({"0", "-0"});
    for (size_t i = random_.Below(whole + 1); i > 0; --i) text += char('0' + random_.Below(10));
    text += '.';
    for (size_t i = 0; i < scale; ++i) text += char('0' + random_.Below(10));
    return text;
  }
  std::string Text() {
    std::string text;
    for (size_t i = random_.Below(4); i > 0; --i) {
      text += OneOf({" ",    ",",  ";",      "\t",   "\"", "'",     "\n",   "\r\n",
                     "\r",   "\\", "\\N",    "NULL", "NA", "007",   "=1+1", "é",
                     "日本", "😀", "\uFEFF", "{",    "}",  "sep=;", "\x01"});
    }
    return text;
  }
  std::string Date() {
    return fmt::format("{:04}-{:02}-{:02}", random_.Between(1, 9999), random_.Between(1, 12),
                       random_.Between(1, 28));
  }
  std::string Time() {
    return fmt::format("{:02}:{:02}:{:02}.{:06}", random_.Below(24), random_.Below(60),
                       random_.Below(60), random_.Below(1'000'000));
  }
  std::string Json() {
    return OneOf({"1.50", "true", R"("a,\"b\n")", "[]", R"([1,null,{"k":"é"}])",
                  R"({"b":{},"a":12345678901234567890123})"});
  }

  Random random_;
};

TEST(RoundTrip, EveryTypeSurvivesEveryFormat) {
  constexpr int kRows = 60;
  Cluster cluster(1);
  const NodeProcess& node = cluster[0];
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    RandomValues values(seed);
    const auto types = values.Types();
    std::string columns = "id int";
    for (size_t i = 0; i < types.size(); ++i)
      columns += fmt::format(", v{0} {1}, a{0} {1}[]", i, types[i].first);
    std::vector<std::string> rows;
    for (int id = 0; id < kRows; ++id) {
      std::string& row = rows.emplace_back(std::to_string(id));
      for (const auto& [type, make] : types)
        row += ", " + values.Literal(make, type) + ", " + values.Array(make, type);
    }
    const HttpReply made = node.Sql(
        fmt::format("DROP TABLE IF EXISTS t; CREATE TABLE t ({}); INSERT INTO t VALUES ({})",
                    columns, fmt::join(rows, "), (")));
    ASSERT_EQ(made.status, 200) << made.body;

    for (const std::string_view format : {"csv", "tsv", "jsonl", "json_array", "parquet"}) {
      SCOPED_TRACE(fmt::format("seed {}, {}", seed, format));
      ASSERT_EQ(Outcome(node.Sql("DROP TABLE IF EXISTS u; CREATE TABLE u (" + columns + ")")),
                "200");
      const HttpReply file = node.Post(fmt::format("/v1/sql?format={}", format), "TABLE t");
      const HttpReply loaded = node.Post("/v1/load/u", file.body);
      ASSERT_EQ(At(loaded, "/rows_loaded"), std::to_string(kRows)) << loaded.body;
      std::vector<std::string> checks;
      for (size_t i = 0; i < types.size(); ++i) {
        for (const char kind : {'v', 'a'}) {
          checks.push_back(fmt::format(
              "(SELECT '{0}{1}', t.{0}{1}::text, u.{0}{1}::text FROM t FULL JOIN u USING (id) "
              "WHERE t.{0}{1}::text IS DISTINCT FROM u.{0}{1}::text LIMIT 1)",
              kind, i));
        }
      }
      EXPECT_EQ(node.Rows(fmt::format("{}", fmt::join(checks, " UNION ALL "))), "[]");
    }
  }
}

}  // namespace
}  // namespace colonnade::test

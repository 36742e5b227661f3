#include "node/api/row_encoder.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/types/text_input.h"
#include "test/support/results.h"

namespace colonnade::node {
namespace {

Value Read(Type type, std::string_view text) { return test::Must(ParseValue(text, type)); }

std::string Encode(const Value& value, ResultStyle style = {}) {
  std::string out;
  RowEncoder(style, {{"c", value.type()}}).AppendRows({{Vector::Constant(value, 1)}, 1}, out);
  return out;
}

TEST(RowEncoder, WritesEachTypeAsJson) {
  const std::tuple<Type, const char*, const char*> cases[] = {
      {TypeId::kSmallint, "-32768", "[-32768]"},
      {TypeId::kBigint, "-9223372036854775808", "[-9223372036854775808]"},
      {TypeId::kBoolean, "yes", "[true]"},
      {TypeId::kReal, "0.1", "[0.1]"},
      {TypeId::kDouble, "1e300", "[1e+300]"},
      {TypeId::kDouble, "nan", R"(["NaN"])"},
      {TypeId::kReal, "-inf", R"(["-Infinity"])"},
      {Type::Decimal(12, 2), "1.5", R"(["1.50"])"},
      {TypeId::kNumeric, "0.100", R"(["0.100"])"},
      {TypeId::kText, "a\"\\\n\x01é", R"(["a\"\\\n\u0001é"])"},
      {TypeId::kBytea, "\\x00ff", R"(["\\x00ff"])"},
      {TypeId::kDate, "2024-02-29", R"(["2024-02-29"])"},
      {TypeId::kTimestamp, "2024-02-29T01:02:03.5", R"(["2024-02-29 01:02:03.5"])"},
      {TypeId::kJson, "{\"a\":\n1}", R"([{"a": 1}])"},
      {Type(TypeId::kInteger).WithArray(), "{1,NULL}", "[[1,null]]"},
      {Type(TypeId::kNumeric).WithArray(), "{1.0}", R"([["1.0"]])"},
  };
  for (const auto& [type, text, json] : cases) EXPECT_EQ(Encode(Read(type, text)), json);
  EXPECT_EQ(Encode(Value::Null(TypeId::kDate)), "[null]");
  EXPECT_EQ(Encode(Value::Bigint(7), {.bigint_as_string = true}), R"(["7"])");
}

TEST(RowEncoder, WritesEachFormat) {
  const std::vector<Value> texts = {Value::Text("a,\"b\""), Value::Text(""),
                                    Value::Null(TypeId::kText)};
  const Batch batch{
      {Vector::Constant(Value::Integer(-1), 3), Vector::FromValues(TypeId::kText, texts)}, 3};
  const auto encode = [&](ResultFormat format) {
    RowEncoder encoder({format}, {{"n", TypeId::kInteger}, {"x,y", TypeId::kText}});
    std::string out = encoder.Preamble();
    encoder.AppendRows(batch.Slice(0, 1), out);
    encoder.AppendRows(batch.Slice(1, 2), out);
    return out;
  };
  EXPECT_EQ(
      encode(ResultFormat::kJson),
      R"({"columns":[{"name":"n","type":"integer"},{"name":"x,y","type":"text"}],"rows":[[-1,"a,\"b\""],[-1,""],[-1,null])");
  EXPECT_EQ(
      encode(ResultFormat::kJsonLines),
      "{\"n\":-1,\"x,y\":\"a,\\\"b\\\"\"}\n{\"n\":-1,\"x,y\":\"\"}\n{\"n\":-1,\"x,y\":null}\n");
  EXPECT_EQ(encode(ResultFormat::kCsv), "n,\"x,y\"\n-1,\"a,\"\"b\"\"\"\n-1,\"\"\n-1,\n");
  EXPECT_EQ(encode(ResultFormat::kTsv), "n\tx,y\n-1\t\"a,\"\"b\"\"\"\n-1\t\"\"\n-1\t\n");
}

TEST(RowEncoder, GivesAnObjectNoKeyTwice) {
  std::vector<sql::ResultColumn> columns;
  for (const char* name : {"a", "a", "a_2", "a"}) columns.push_back({name, TypeId::kInteger});
  std::string out;
  RowEncoder({ResultFormat::kJsonLines}, columns)
      .AppendRows({std::vector(4, Vector::Constant(Value::Integer(1), 1)), 1}, out);
  EXPECT_EQ(out, "{\"a\":1,\"a_3\":1,\"a_2\":1,\"a_4\":1}\n");
}

TEST(RowEncoder, KeepsFormulasTextOnRequest) {
  const ResultStyle style{.format = ResultFormat::kCsv, .escape_formulas = true};
  EXPECT_EQ(Encode(Value::Text("=1+1"), style), "\"'=1+1\"\n");
  EXPECT_EQ(Encode(Value::Integer(-1), style), "-1\n");
  EXPECT_EQ(Encode(Value::Text("=1+1"), {ResultFormat::kCsv}), "=1+1\n");
}

}  // namespace
}  // namespace colonnade::node

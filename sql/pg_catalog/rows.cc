#include "sql/pg_catalog/rows.h"

#include <algorithm>

#include "base/overloaded.h"
#include "base/types/composite.h"

namespace colonnade::sql::pg_catalog {
namespace {

Value NumberAs(Type type, int64_t number) {
  if (type.is(TypeId::kReal)) return Value::Of(type, static_cast<float>(number));
  return Value::OfBytes(type, std::string(BytesOf(number).substr(0, WidthOf(type.physical()))));
}

Value ContentAs(const Cell::Content& content, const Value& fallback) {
  const Type type = fallback.type();
  ArrayBuilder array;
  return std::visit(Overloaded{[&](std::monostate) { return fallback; },
                               [&](int64_t number) { return NumberAs(type, number); },
                               [&](const std::string& text) { return Value::OfBytes(type, text); },
                               [&](const Cell::Numbers& numbers) {
                                 for (const int64_t number : numbers)
                                   array.Add(NumberAs(type.element(), number).bytes());
                                 return Value::OfBytes(type, array.Finish());
                               },
                               [&](const Cell::Texts& texts) {
                                 for (const std::string& text : texts) array.Add(text);
                                 return Value::OfBytes(type, array.Finish());
                               },
                               [](const Value& value) { return value; }},
                    content);
}

}  // namespace

void Rows::Add(std::initializer_list<Cell> cells) {
  for (size_t i = 0; i < values_.size(); ++i) values_[i].push_back(table_.defaults[i]);
  for (const Cell& cell : cells) {
    const auto column = std::ranges::find(table_.columns, cell.column, &ResultColumn::name);
    CHECK(column != table_.columns.end());
    Value& value = values_[column - table_.columns.begin()].back();
    value = ContentAs(cell.content, value);
  }
}

Batch Rows::Finish() const {
  Batch batch = {.rows = values_[0].size()};
  for (size_t i = 0; i < values_.size(); ++i) {
    batch.columns.push_back(Vector::FromValues(table_.columns[i].type, values_[i]));
  }
  return batch;
}

}  // namespace colonnade::sql::pg_catalog

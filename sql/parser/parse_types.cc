#include <algorithm>
#include <utility>

#include "sql/parser/parser.h"

namespace colonnade::sql {
namespace {

// The standard's names that take no modifiers.
constexpr std::pair<std::string_view, std::string_view> kPlainTypes[] = {
    {"int", "int4"},    {"integer", "int4"}, {"smallint", "int2"},
    {"bigint", "int8"}, {"real", "float4"},  {"boolean", "bool"}};

constexpr std::string_view kIntervalFields[] = {"year", "month", "day", "hour", "minute", "second"};

}  // namespace

const ast::TypeName* Parser::Type() {
  ast::TypeName type = ElementType();
  type.array = Accept("array");
  // Sizes and the number of dimensions are not part of an array's type.
  while (Accept("[")) {
    if (!At("]")) ExpectInteger();
    Expect("]");
    type.array = true;
  }
  return arena_.New(type);
}

ast::TypeName Parser::ElementType() {
  ast::TypeName type{.position = position()};
  for (const auto& [spelling, name] : kPlainTypes) {
    if (Accept(spelling)) return {.name = name, .position = type.position};
  }
  if (Accept("double", "precision")) {
    type.name = "float8";
  } else if (Accept("float")) {
    const ast::List<int32_t> bits = OptionalModifiers();
    if (bits.size() > 1 || (bits.size() == 1 && (bits[0] < 1 || bits[0] > 53))) {
      Fail(Error(sqlstate::kInvalidParameterValue, "precision for type float must be 1 to 53 bits")
               .At(type.position));
    }
    type.name = !bits.empty() && bits[0] <= 24 ? "float4" : "float8";
  } else if (AcceptAny({"numeric", "decimal", "dec"})) {
    type.name = "numeric";
    type.modifiers = OptionalModifiers();
  } else if (AtAny({"varchar", "character", "char", "nchar", "national"})) {
    static constexpr int32_t kOneCharacter[] = {1};
    if (Accept("national") && !AtAny({"character", "char"})) FailSyntax();
    const bool varying = Take().is("varchar") || Accept("varying");
    type.name = varying ? "varchar" : "bpchar";
    type.modifiers = OptionalModifiers();
    const bool is_literal = token().is(Token::Kind::kString);
    if (!varying && type.modifiers.empty() && !is_literal) type.modifiers = kOneCharacter;
  } else if (AtAny({"timestamp", "time"})) {
    type.name = Take().text;
    type.modifiers = OptionalModifiers();
    if (At("with", "time") || At("without", "time")) {
      if (Take().is("with")) type.name = type.name == "time" ? "timetz" : "timestamptz";
      Take();
      Expect("zone");
    }
  } else if (Accept("interval")) {
    type.name = "interval";
    type.modifiers = OptionalModifiers();
    if (type.modifiers.empty()) OptionalIntervalFields(type);
  } else {
    if (!IsFunctionName(token()) && !At("bit")) FailSyntax();
    type.name = Take().text;
    if (type.name == "pg_catalog" && Accept(".")) type.name = ExpectLabel().text;
    if (type.name == "char") type.name = kOneByteChar;
    if (type.name == "bit") Accept("varying");
    type.modifiers = OptionalModifiers();
  }
  return type;
}

ast::List<int32_t> Parser::OptionalModifiers() {
  if (!Accept("(")) return {};
  const auto modifiers =
      CommaList([this] { return Accept("-") ? -ExpectInteger() : ExpectInteger(); });
  Expect(")");
  return modifiers;
}

void Parser::OptionalIntervalFields(ast::TypeName& type) {
  const auto field = [this] {
    return std::ranges::find_if(kIntervalFields,
                                [this](std::string_view name) { return At(name); });
  };
  const auto* first = field();
  if (first == std::end(kIntervalFields)) return;
  type.first_field = type.last_field = Take().text;
  if (Accept("to")) {
    const auto* last = field();
    const bool spans_months_and_days = first < &kIntervalFields[2] && last >= &kIntervalFields[2];
    if (last <= first || last == std::end(kIntervalFields) || spans_months_and_days) FailSyntax();
    type.last_field = Take().text;
  }
  if (type.last_field == "second") type.modifiers = OptionalModifiers();
}

// These words can also name a column, which nothing that goes on with a type can follow.
bool Parser::AtTypedLiteral() const {
  if (!AtAny({"int", "integer", "smallint", "bigint", "real", "boolean", "float", "numeric",
              "decimal", "dec", "varchar", "character", "char", "nchar", "national", "timestamp",
              "time", "interval", "bit"})) {
    return false;
  }
  if (next().is("with") || next().is("without")) return Peek(1).is("time");
  return next().is(Token::Kind::kString) || next().is("(") || next().is("varying") ||
         At("national", "character") || At("national", "char");
}

const ast::Expr* Parser::TypedLiteral() {
  ast::TypeName type = ElementType();
  const uint32_t at = position();
  const ast::Expr* literal = Leaf(ast::Expr::Kind::kString, at, Expect(Token::Kind::kString));
  if (type.name == "interval" && type.modifiers.empty()) OptionalIntervalFields(type);
  return CastNode(literal, arena_.New(type), type.position);
}

std::string_view Parser::Collation() {
  Expect("collate");
  return QualifiedName().name;
}

}  // namespace colonnade::sql

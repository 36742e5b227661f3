// Joining and quoting values as text.
#include <algorithm>

#include "base/types/ascii.h"
#include "base/types/text_output.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"
#include "sql/function/text/strings.h"
#include "sql/parser/keywords.h"

namespace colonnade::sql {
namespace {

using Text = std::string_view;

Result<Vector> JoinTwo(const Call& call) {
  std::string joined;
  return Map(call, [&](Text a, Text b) -> Text { return joined.assign(a).append(b); });
}

Status AllAsText(BoundFunction& bound, std::span<const Argument>) {
  std::ranges::fill(bound.argument_types, Type(TypeId::kText));
  return Ok();
}

template <bool kSeparated>
Result<Vector> Concat(const Call& call) {
  std::string joined;
  return MapRows(
      call,
      [&](size_t row) -> Result<Datum> {
        const Datum separator = kSeparated ? DatumAt(call[0], row) : "";
        if (!separator) return Datum();
        joined.clear();
        bool first = true;
        for (const Vector& argument : call.arguments.subspan(kSeparated)) {
          if (argument.IsNull(row)) continue;
          if (!std::exchange(first, false)) joined += *separator;
          AppendText(argument, row, joined, call.context.zone());
          TRY(CheckValueSize(joined.size()));
        }
        return Datum(joined);
      },
      false);
}

std::string QuoteLiteral(Text text) {
  std::string quoted = text.find('\\') == Text::npos ? "'" : "E'";
  for (const char c : text) quoted.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return quoted + '\'';
}

Result<Vector> QuoteNullable(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) {
        const Datum text = DatumAt(call[0], row);
        return text ? QuoteLiteral(*text) : "NULL";
      },
      false);
}

// One row of format(). A specifier is %[position$][-][width or *[position$]] and s, I or L.
class Formatter {
 public:
  Formatter(const Call& call, size_t row) : call_(call), row_(row), rest_(*DatumAt(call[0], row)) {}

  Result<std::string> Format() {
    while (true) {
      out_ += ConsumeWhile(rest_, [](char c) { return c != '%'; });
      if (!Consume(rest_, '%')) return std::move(out_);
      if (Consume(rest_, '%')) {
        out_ += '%';
      } else {
        TRY(AppendSpecifier());
      }
    }
  }

 private:
  std::optional<size_t> ConsumePosition() {
    Text ahead = rest_;
    const Text digits = ConsumeWhile(ahead, IsDigit);
    if (digits.empty() || !Consume(ahead, '$')) return std::nullopt;
    rest_ = ahead;
    return DigitsValue(digits);
  }

  Result<std::optional<std::string>> TakeArgument(std::optional<size_t> position) {
    last_ = position.value_or(last_ + 1);
    if (last_ == 0 || last_ >= call_.arguments.size()) {
      return Error(sqlstate::kInvalidParameterValue, "format() has no argument number {}", last_);
    }
    if (call_[last_].IsNull(row_)) return std::nullopt;
    return ToText(call_[last_].Get(row_), call_.context.zone());
  }

  Status AppendSpecifier() {
    const std::optional<size_t> position = ConsumePosition();
    bool to_left = !ConsumeWhile(rest_, [](char c) { return c == '-'; }).empty();
    size_t width = DigitsValue(ConsumeWhile(rest_, IsDigit));
    if (Consume(rest_, '*')) {
      const std::string given = TRY(TakeArgument(ConsumePosition())).value_or("0");
      Text digits = given;
      to_left |= ConsumeSign(digits);
      if (!std::ranges::all_of(digits, IsDigit)) {
        return Error(sqlstate::kInvalidTextRepresentation, "invalid width for format(): \"{:.40}\"",
                     given);
      }
      width = DigitsValue(digits);
    }
    const Text kind = rest_.empty() ? "" : ConsumeCharacter(rest_);
    if (kind != "s" && kind != "I" && kind != "L") {
      return Error(sqlstate::kInvalidParameterValue, "unrecognized format() type specifier \"{}\"",
                   kind);
    }
    const std::optional<std::string> value = TRY(TakeArgument(position));
    if (kind == "I" && !value) {
      return Error(sqlstate::kNullValueNotAllowed,
                   "null values cannot be formatted as an SQL identifier");
    }
    std::string text = value.value_or(kind == "L" ? "NULL" : "");
    if (value && kind != "s") text = kind == "L" ? QuoteLiteral(text) : QuoteName(text);
    TRY(CheckValueSize(out_.size() + width + text.size()));
    out_ +=
        text.insert(to_left ? text.size() : 0, width - std::min(width, CountCharacters(text)), ' ');
    return Ok();
  }

  const Call& call_;
  const size_t row_;
  Text rest_;
  size_t last_ = 0;
  std::string out_;
};

Result<Vector> Format(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> Result<std::optional<std::string>> {
        if (call[0].IsNull(row)) return std::nullopt;
        return TRY(Formatter(call, row).Format());
      },
      false);
}

}  // namespace

void RegisterConcatenation(FunctionRegistry& registry) {
  registry.Define("||", "The two strings joined. One side may be any value that casts to text.")
      .Add("text, text -> text", JoinTwo)
      .Add("anynonarray, text -> text", JoinTwo, AllAsText)
      .Add("text, anynonarray -> text", JoinTwo, AllAsText)
      .Add("bytea, bytea -> bytea", JoinTwo);
  registry.Define("concat", "The text of all arguments that are not NULL.", kPrintsAnything)
      .Add("any... -> text", Concat<false>);
  registry
      .Define("concat_ws", "Like concat, with the first argument between the others.",
              kPrintsAnything)
      .Add("text, any... -> text", Concat<true>);
  registry
      .Define("format", "The template with %s (text), %I (name) and %L (literal) filled in.",
              kPrintsAnything)
      .Add("text -> text", Format)
      .Add("text, any... -> text", Format);
  registry.Define("quote_ident", "The text as an SQL name, quoted if need be.")
      .Add("text -> text", Scalar<[](Text name) { return QuoteName(name); }>);
  registry.Define("quote_literal", "The value as a quoted SQL literal.")
      .Add("text -> text", Scalar<QuoteLiteral>)
      .Add("anyelement -> text", Scalar<QuoteLiteral>, AllAsText);
  registry
      .Define("quote_nullable", "Like quote_literal, but the word NULL for a NULL.", kAcceptsNulls)
      .Add("text -> text", QuoteNullable)
      .Add("anyelement -> text", QuoteNullable, AllAsText);
}

}  // namespace colonnade::sql

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/types/type.h"
#include "sql/load/load.h"

// Numbers and dates as people write them, put into the form that PostgreSQL reads.
namespace colonnade::sql::load {

// How a column's values are written, as far as is known.
struct Spelling {
  // Learns from a value what is not yet known. False if the value then still has two readings.
  bool Observe(std::string_view text, Type type);
  // Gives each column of a file what it does not know, if the others agree on it.
  static void Share(std::span<Spelling* const> columns);
  bool point_is_decimal() const { return decimal_mark ? decimal_mark == '.' : !doubts_points; }

  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  // Whether 1.234 may be a whole number while the mark is unknown, as among semicolons.
  bool doubts_points = false;
  bool is_mark_guessed = false;  // A guess is not enough to make 1.234 a thousand times as much.
};

struct Respelled {
  std::string text;
  std::string_view guess;  // What was assumed, for the user, or empty.
};

// Nothing if the text is to be read as it stands. An error, with the option that settles it, if it
// can be read in two ways.
Result<std::optional<Respelled>> Respell(std::string_view text, Type type,
                                         const Spelling& spelling);

// NULL, NA, \N and the like.
bool IsUsualNullMarker(std::string_view text);

}  // namespace colonnade::sql::load

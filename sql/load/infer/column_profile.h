#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/types/type.h"
#include "sql/load/text/spelling.h"

namespace colonnade::sql::load {

// The types that could hold all the values seen in a column without losing anything.
class ColumnProfile {
 public:
  // Values that are not NULL.
  void AddText(std::string_view text);    // It may spell any type.
  void AddString(std::string_view text);  // It is known to be no number or boolean.
  void AddNumber(std::string_view text);  // It is known to be one, as JSON writes them.
  void Merge(const ColumnProfile& other);

  // Once it is, no further value matters.
  bool is_text() const { return kinds_ == 0; }
  // What the values show of their spelling.
  Spelling evidence() const;
  Type TypeFor(const Spelling& spelling) const;

 private:
  // The values, read as numbers with one decimal mark.
  struct Numbers {
    void Add(std::string_view plain);
    void Merge(const Numbers& other);
    Type type() const;

    bool fit = true;
    bool has_digits = false;
    bool are_whole = true;
    bool fit_bigint = true;
    bool fit_double = true;
    bool fit_numeric = true;
    size_t most_digits = 0;
  };

  uint32_t NumberKinds(std::string_view text);
  uint32_t OtherKinds(std::string_view text);
  uint32_t CalendarKinds(std::string_view text);

  uint32_t kinds_ = ~uint32_t{0};
  std::array<Numbers, 2> numbers_;             // With a point, and with a comma.
  std::array<bool, 2> orders_ = {true, true};  // Whether all are dates day first, and month first.
};

}  // namespace colonnade::sql::load

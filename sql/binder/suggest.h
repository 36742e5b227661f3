#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/error.h"

namespace colonnade::sql {

// Finds what a misspelt name may have meant.
class Suggestion {
 public:
  explicit Suggestion(std::string_view misspelt);

  // `qualifier` is what must be written before the candidate, if anything.
  void Consider(std::string_view candidate, std::string_view qualifier = {});
  // With a hint, if a candidate came close enough.
  Error AddTo(const Error& error) const;

 private:
  std::string_view misspelt_;
  size_t distance_to_beat_;
  std::string hint_;
};

}  // namespace colonnade::sql

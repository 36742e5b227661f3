#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "base/sqlstate.h"

namespace colonnade {

// What went wrong, in words for the user. One pointer wide, so that success stays cheap.
//
//   return Error(sqlstate::kUndefinedTable, "table \"{}\" does not exist", name).At(position);
class [[nodiscard]] Error {
 public:
  template <typename... Args>
  Error(SqlState code, fmt::format_string<Args...> format, Args&&... args)
      : details_(Describe(code, format, fmt::make_format_args(args...))) {}
  Error(const Error& other);
  Error(Error&& other) noexcept : details_(std::exchange(other.details_, nullptr)) {}
  Error& operator=(Error other) noexcept {
    std::swap(details_, other.details_);
    return *this;
  }
  ~Error() {
    if (details_ != nullptr) Release();
  }

  SqlState code() const;
  const std::string& message() const;
  const std::string& detail() const;
  const std::string& hint() const;
  // One more than the byte offset in the SQL text, or 0 if the error has no place there.
  size_t position() const;

  // Each of these returns a changed copy.
  Error At(size_t position) const;  // Keeps a position that is already set: the innermost wins.
  Error WithDetail(std::string detail) const;
  Error WithHint(std::string hint) const;
  Error While(std::string_view activity) const;  // "activity: message".

  std::string ToString() const;  // "42P01: message".

 private:
  template <typename T>
  friend class Result;
  struct Details;

  Error() = default;  // The absence of an error; only a Result holds one.
  static Details* Describe(SqlState code, fmt::string_view format, fmt::format_args args);
  void Release();

  Details* details_ = nullptr;
};

}  // namespace colonnade

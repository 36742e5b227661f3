#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/check.h"
#include "base/error.h"

namespace colonnade {

// A value or the reason that there is none. Both convert to it implicitly.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(Error error) : error_(std::move(error)) {}
  template <typename U = T>
    requires(!std::same_as<std::remove_cvref_t<U>, Result> && std::convertible_to<U, T>)
  Result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}

  bool ok() const { return value_.has_value(); }

  const Error& error() const {
    CHECK(!ok());
    return error_;
  }
  T& operator*() & { return *operator->(); }
  const T& operator*() const& { return *operator->(); }
  T operator*() && { return std::move(*operator->()); }
  T* operator->() {
    CHECK(ok());
    return &*value_;
  }
  const T* operator->() const {
    CHECK(ok());
    return &*value_;
  }

 private:
  std::optional<T> value_;
  Error error_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  bool ok() const { return error_.details_ == nullptr; }

  const Error& error() const {
    CHECK(!ok());
    return error_;
  }
  void operator*() const { CHECK(ok()); }

 private:
  Error error_;
};

using Status = Result<void>;

inline Status Ok() { return {}; }

}  // namespace colonnade

#define COLONNADE_TRY(leave, ...)      \
  ({                                   \
    auto try_result = (__VA_ARGS__);   \
    if (!try_result.ok()) [[unlikely]] \
      leave try_result.error();        \
    *std::move(try_result);            \
  })

// The value of a Result, or else its error is returned from the enclosing function:
//   Segment segment = TRY(OpenSegment(disk, path));
#define TRY(...) COLONNADE_TRY(return, __VA_ARGS__)
// The same inside a coroutine.
#define CO_TRY(...) COLONNADE_TRY(co_return, __VA_ARGS__)

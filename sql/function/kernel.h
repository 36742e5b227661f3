#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "base/types/composite.h"
#include "sql/function/function.h"

// Turns a function of one row into the kernel of a strict function:
//   Scalar<[](std::string_view text) -> int32_t { return text.size(); }>
// Parameters have the C++ types of the arguments, with bool and std::string_view for booleans and
// strings. The result may also be a std::string, and may come in a std::optional (for NULL), in a
// Result, or in both.
namespace colonnade::sql {

// A byte for each row, set where any argument is NULL; or empty.
Buffer NullsOf(const Call& call);

// One argument, flat or constant.
template <typename T>
class Operand {
 public:
  using Slot = std::conditional_t<std::is_same_v<T, std::string_view>, StringRef,
                                  std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>>;

  explicit Operand(const Vector& vector)
      : slots_(vector.values<Slot>()), mask_(vector.is_constant() ? 0 : ~size_t{0}) {}

  T operator[](size_t row) const {
    if constexpr (std::is_same_v<Slot, StringRef>) {
      return slots_[row & mask_].view();
    } else {
      return slots_[row & mask_];
    }
  }

 private:
  const Slot* slots_;
  size_t mask_;
};

// A kernel's result while it is filled. Rows with a NULL argument start as NULL if `strict`.
class Output {
 public:
  explicit Output(const Call& call, bool strict = true);

  bool is_null(size_t row) const { return nulls_ != nullptr && nulls_[row] != 0; }

  // Each is false after an error, which Finish then returns.
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  bool Set(size_t row, const T& value) {
    static_assert(!std::is_pointer_v<T> && !std::is_array_v<T>);
    static_cast<T*>(slots_)[row] = value;
    return true;
  }
  bool Set(size_t row, std::string_view bytes);
  bool Set(size_t row, const std::string& bytes) { return Set(row, std::string_view(bytes)); }
  bool Set(size_t row, const Value& value);
  template <typename T>
  bool Set(size_t row, const std::optional<T>& value) {
    return value ? Set(row, *value) : Set(row, Value());
  }
  template <typename T>
  bool Set(size_t row, const Result<T>& value) {
    if (!value.ok()) [[unlikely]]
      status_ = value.error();
    return value.ok() && Set(row, *value);
  }

  Result<Vector> Finish();

 private:
  Vector vector_;
  void* slots_;
  const uint8_t* nulls_ = nullptr;
  Status status_;
};

// Calls `compute(row)` for each row; for a strict function only for those without a NULL argument.
template <typename Compute>
Result<Vector> MapRows(const Call& call, Compute compute, bool strict = true) {
  Output output(call, strict);
  for (size_t row = 0, rows = call.rows; row < rows; ++row) {
    if (!output.is_null(row) && !output.Set(row, compute(row))) break;
  }
  return output.Finish();
}

namespace internal {

template <typename... Parameters, typename Compute, size_t... kIndex>
Result<Vector> MapOperands(const Call& call, const Compute& compute,
                           std::index_sequence<kIndex...>) {
  return [&](Operand<std::remove_cvref_t<Parameters>>... operands) {
    return MapRows(
        call, [&, operands...]([[maybe_unused]] size_t row) { return compute(operands[row]...); });
  }(Operand<std::remove_cvref_t<Parameters>>(call[kIndex])...);
}

template <typename Compute, typename Return, typename... Parameters>
Result<Vector> Map(const Call& call, const Compute& compute,
                   Return (Compute::*)(Parameters...) const) {
  return MapOperands<Parameters...>(call, compute, std::index_sequence_for<Parameters...>());
}

}  // namespace internal

// For a lambda that captures what the kernel has prepared. It may leave out the last arguments.
template <typename Compute>
Result<Vector> Map(const Call& call, const Compute& compute) {
  return internal::Map(call, compute, &Compute::operator());
}

template <auto kCompute>
Result<Vector> Scalar(const Call& call) {
  if constexpr (std::is_pointer_v<decltype(kCompute)>) {
    return [&]<typename Return, typename... Parameters>(Return (*)(Parameters...)) {
      return Map(call, [](Parameters... values) { return kCompute(values...); });
    }(kCompute);
  } else {
    return Map(call, kCompute);
  }
}

// An optional argument's value in a row, or `fallback` if the overload does not have it.
template <typename T>
T ArgumentOr(const Call& call, size_t index, size_t row, T fallback) {
  return index < call.arguments.size() ? Operand<T>(call[index])[row] : fallback;
}

// For a kernel that prepares something from argument `index`, such as a pattern or a unit: runs it
// with that argument constant, on each stretch of rows in which it does not change.
Result<Vector> ForEachConstant(const Call& call, size_t index, Kernel kernel);

template <size_t kIndex, Kernel kKernel>
Result<Vector> WithConstant(const Call& call) {
  return ForEachConstant(call, kIndex, kKernel);
}

// A Refiner for a function that gives back its first argument's type, modifiers included.
Status KeepType(BoundFunction& bound, std::span<const Argument> arguments);

}  // namespace colonnade::sql

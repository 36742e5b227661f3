#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "base/cpu.h"
#include "sql/function/kernel.h"

// Kernels for cheap operations on fixed-width values. They run over every slot without a branch,
// junk in NULL rows included, so that the compiler can vectorise them. The operation takes its
// operands and a Fault, which it sets instead of failing. Only then are the rows gone over again,
// to ask `explain` for the error of the first one that is faulty and not NULL.
namespace colonnade::sql {

using Fault = uint32_t;

namespace internal {

template <typename Out, typename Compute>
[[gnu::always_inline]] inline Fault Fill(Out* __restrict out, size_t rows, Compute compute) {
  Fault fault = 0;
  for (size_t row = 0; row < rows; ++row) out[row] = compute(row, fault);
  return fault;
}

template <typename Out, typename Compute>
TARGET_AVX2 Fault FillAvx2(Out* __restrict out, size_t rows, Compute compute) {
  return Fill(out, rows, compute);
}

template <typename Out, typename Compute>
Fault FillFastest(Vector& result, Compute compute) {
  Out* out = result.mutable_values<Out>();
  if constexpr (sizeof(Out) <= 8) {
    if (DetectSimd() >= SimdLevel::kAvx2) return FillAvx2(out, result.size(), compute);
  }
  return Fill(out, result.size(), compute);
}

template <typename Out, typename... In, typename Operation, typename Explain>
Result<Vector> Finish(const Call& call, Vector result, Fault fault, Operation operation,
                      Explain explain, Operand<In>... operands) {
  result.set_nulls(NullsOf(call));
  for (size_t row = 0; fault != 0 && row < call.rows; ++row) {
    Fault own = 0;
    operation(operands[row]..., own);
    if (own != 0 && !result.IsNull(row)) return explain(operands[row]...);
  }
  return result;
}

}  // namespace internal

// Of argument `index`; any others only count for their NULLs.
template <typename Out, typename In, typename Operation, std::invocable<In> Explain>
Result<Vector> MapDense(const Call& call, Operation operation, Explain explain, size_t index = 0) {
  const Vector input = call[index].Flatten();
  const In* in = input.values<In>();
  Vector result = Vector::Allocate(call.result_type, call.rows);
  const Fault fault = internal::FillFastest<Out>(
      result, [=](size_t row, Fault& flag) { return operation(in[row], flag); });
  return internal::Finish<Out>(call, std::move(result), fault, operation, explain,
                               Operand<In>(input));
}

// For an operation that cannot fail, and takes no Fault.
template <typename Out, typename In, typename Operation>
Result<Vector> MapDense(const Call& call, Operation operation, size_t index = 0) {
  return MapDense<Out, In>(
      call, [=](In value, Fault&) { return operation(value); }, [](In) -> Error { UNREACHABLE(); },
      index);
}

template <typename Out, typename Left, typename Right, typename Operation, typename Explain>
Result<Vector> CombineDense(const Call& call, Operation operation, Explain explain) {
  const Vector left = call[1].is_constant() ? call[0].Flatten() : call[0];
  const Left* a = left.values<Left>();
  const Right* b = call[1].values<Right>();
  Vector result = Vector::Allocate(call.result_type, call.rows);
  Fault fault = 0;
  if (call[1].is_constant()) {
    fault = internal::FillFastest<Out>(
        result, [=, b = *b](size_t row, Fault& flag) { return operation(a[row], b, flag); });
  } else if (left.is_constant()) {
    fault = internal::FillFastest<Out>(
        result, [=, a = *a](size_t row, Fault& flag) { return operation(a, b[row], flag); });
  } else {
    fault = internal::FillFastest<Out>(
        result, [=](size_t row, Fault& flag) { return operation(a[row], b[row], flag); });
  }
  return internal::Finish<Out>(call, std::move(result), fault, operation, explain,
                               Operand<Left>(left), Operand<Right>(call[1]));
}

}  // namespace colonnade::sql

#pragma once

#include "base/cpu.h"

namespace colonnade::tablet {

// The level that storage and loading kernels run at. Tests lower it to reach the plain twins.
inline SimdLevel kernel_level = DetectSimd();

template <typename Loop>
TARGET_AVX2 __attribute__((flatten)) auto RunWithAvx2(Loop loop) {
  return loop();
}

template <typename Loop>
TARGET_AVX512 __attribute__((flatten)) auto RunWithAvx512(Loop loop) {
  return loop();
}

// Compiles a plain loop once for each level, and runs the best. The lambda captures by value, so
// that the compiler can see that its stores change no bound or pointer.
template <typename Loop>
auto Vectorized(Loop loop) {
  if (kernel_level == SimdLevel::kAvx512) return RunWithAvx512(loop);
  return kernel_level == SimdLevel::kAvx2 ? RunWithAvx2(loop) : loop();
}

}  // namespace colonnade::tablet

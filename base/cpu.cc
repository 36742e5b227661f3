#include "base/cpu.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace colonnade {
namespace {

SimdLevel HardwareLevel() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  if (avx2) return avx512 ? SimdLevel::kAvx512 : SimdLevel::kAvx2;
#endif
  return SimdLevel::kPlain;
}

SimdLevel AllowedLevel() {
  const char* variable = std::getenv("COLONNADE_SIMD");
  const std::string_view name = variable == nullptr ? "" : variable;
  if (name == "plain") return SimdLevel::kPlain;
  return name == "avx2" ? SimdLevel::kAvx2 : SimdLevel::kAvx512;
}

}  // namespace

SimdLevel DetectSimd() {
  static const SimdLevel level = std::min(HardwareLevel(), AllowedLevel());
  return level;
}

}  // namespace colonnade

#pragma once

#include <cstdint>

namespace colonnade {

// The binary is compiled for plain x86-64. A faster kernel is marked with one of the TARGET_
// macros, picked at run time by DetectSimd(), and tested against its plain twin.
enum class SimdLevel : uint8_t { kPlain, kAvx2, kAvx512 };

// The best level that this CPU has. COLONNADE_SIMD=plain or avx2 lowers it.
SimdLevel DetectSimd();

}  // namespace colonnade

#if defined(__x86_64__)
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul,sse4.2")))
#define TARGET_AVX512 \
  __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx2,bmi,bmi2,popcnt,pclmul,sse4.2")))
#else
#define TARGET_AVX2
#define TARGET_AVX512
#endif

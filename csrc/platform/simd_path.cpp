#include "platform/simd_path.hpp"

#include <string_view>

#include "support/errors.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace ocb {

SimdPath active_path = SimdPath::baseline;

const char* path_name(SimdPath path) {
  constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};
  return kNames[static_cast<int>(path)];
}

// Not __builtin_cpu_supports, which needs a runtime library that the compiler for Windows lacks.
SimdPath widest_path() {
#if defined(__x86_64__)
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned a, b, c, d;
  __cpuid(1, a, b, c, d);
  if (!has(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT)) return SimdPath::baseline;
  // The registers that the operating system saves when it switches threads.
  constexpr unsigned kYmm = 0x06, kZmm = 0xe6;
  unsigned saved;
  asm volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d) && has(b, bit_AVX2 | bit_BMI2) && has(saved, kYmm)) {
    const bool avx512 = has(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
    return avx512 && has(saved, kZmm) ? SimdPath::avx512 : SimdPath::avx2;
  }
#endif
  return SimdPath::baseline;
}

void select_path(const char* name) {
  const std::string_view wanted = *name ? name : path_name(widest_path());
  for (SimdPath path : {SimdPath::baseline, SimdPath::avx2, SimdPath::avx512}) {
    if (wanted != path_name(path)) continue;
    if (path > widest_path()) {
      refuse("ORACLECB_SIMD is '", name, "', but this CPU goes up to ", path_name(widest_path()));
    }
    active_path = path;
    return;
  }
  refuse("ORACLECB_SIMD must be avx512, avx2 or baseline, not '", name, "'");
}

}  // namespace ocb

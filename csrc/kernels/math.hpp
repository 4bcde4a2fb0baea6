// Elementary functions on vectors. As with simd.hpp, only kernels may include this.
#pragma once

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

constexpr double kLn2 = 0.6931471805599453, kLog2E = 1.4426950408889634;

// scale * exp(rate * x) by its Taylor series, for small rate * x.
template <class T, int kDegree>
OCB_INLINE Vec<T> exp_series(Vec<T> x, double rate, double scale) {
  double terms[kDegree + 1] = {scale};
  OCB_UNROLL for (int k = 1; k <= kDegree; ++k) terms[k] = terms[k - 1] * rate / k;
  Vec<T> sum = splat(static_cast<T>(terms[kDegree]));
  OCB_UNROLL for (int k = kDegree - 1; k >= 0; --k) {
    sum = fma(sum, x, splat(static_cast<T>(terms[k])));
  }
  return sum;
}

// In every lane.
OCB_INLINE F64 least_of(const double* values, size_t count) {
  constexpr size_t kWidth = kLanes<double>;
  F64 low[4] = {splat(kInfinity), splat(kInfinity), splat(kInfinity), splat(kInfinity)};
  size_t done = 0;
  for (; done + 4 * kWidth <= count; done += 4 * kWidth) {
    OCB_UNROLL for (size_t k = 0; k < 4; ++k) low[k] =
        min(low[k], load(values + done + k * kWidth));
  }
  for_vectors<double>(count - done, [&](size_t at, size_t lanes) {
    low[0] = min(low[0], load(values + done + at, lanes, kInfinity));
  });
  return fold(min(min(low[0], low[1]), min(low[2], low[3])), kMin);
}

// Adding this leaves a double's nearest integer in the low bits of the sum.
constexpr double kRounder = 0x1.8p52;

// For x <= 0, to about 1e-13 relative. Results stop falling at 2^-1000, short of denormals.
OCB_INLINE F64 exp_of_negative(F64 x) {
  const F64 power = max(x * kLog2E, splat(-1000.0)), rounded = power + kRounder;
  const F64 fraction = exp_series<double, 11>(power - (rounded - kRounder), kLn2, 1);
  return reinterpret_cast<F64>(reinterpret_cast<Vec<uint64_t>>(fraction) +
                               (reinterpret_cast<Vec<uint64_t>>(rounded) << 52));
}

// To about 3e-6 relative. The argument is clipped to [-80, 80].
OCB_INLINE F32 rough_exp(F32 x) {
  constexpr float kNarrowRounder = 0x1.8p23f;
  const F32 power = clip(x, splat(-80.0f), splat(80.0f)) * static_cast<float>(kLog2E);
  const F32 rounded = power + kNarrowRounder;
  const F32 fraction = exp_series<float, 5>(power - (rounded - kNarrowRounder), kLn2, 1);
  return reinterpret_cast<F32>(reinterpret_cast<U32>(fraction) +
                               (reinterpret_cast<U32>(rounded) << 23));
}

// For positive, normal x, to about 0.01 absolute: exact at powers of 2, and a parabola between.
OCB_INLINE F32 rough_log(F32 x) {
  const U32 bits = reinterpret_cast<U32>(x);
  const F32 exponent =
      __builtin_convertvector(reinterpret_cast<Vec<int32_t>>(bits >> 23) - 127, F32);
  const F32 fraction = reinterpret_cast<F32>((bits & 0x007fffff) | 0x3f800000) - 1.0f;
  return (exponent + fraction * (1.3466f - 0.3466f * fraction)) * static_cast<float>(kLn2);
}

OCB_INLINE F32 rough_sigmoid(F32 x) { return 1.0f / (1.0f + rough_exp(-x)); }

}  // namespace
}  // namespace ocb::OCB_PATH

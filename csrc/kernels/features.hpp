// Folding, and random non-linear features. All arrays are padded.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/simd_path.hpp"

namespace ocb {

struct FeatureKernels {
  // to[j] = the sum of signs[i] * z[i] over the i below `length` that equal j modulo `size`.
  void (*fold)(const float* z, const float* signs, size_t length, size_t size, float* to);
  // values = |values| - 1.
  void (*rectify)(float* values, size_t count);
  // sums[a] += weights . (|rows[a] + shift| - 1), for `count` contiguous rows of `size` values,
  // a multiple of 16.
  void (*add_rectified_dots)(const float* rows, size_t count, const float* shift,
                             const float* weights, size_t size, float* sums);
  // Rounds a row to whole multiples of the unit that it returns. No product of two such rows
  // overflows 32 bits.
  float (*quantise)(const float* row, size_t stride, int16_t* out);
  // out[r] = rows[r] . values, for a padded `count` of rows of a padded `stride`.
  void (*short_dots)(const int16_t* rows, size_t stride, size_t count, const int16_t* values,
                     float* out);
};

OCB_DECLARE_KERNELS(FeatureKernels, feature_kernels)

}  // namespace ocb

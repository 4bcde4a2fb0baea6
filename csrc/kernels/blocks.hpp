// Linear models on a block of contexts at once. The sums are those of linear.hpp, to the last bit.
#pragma once

#include "kernels/linear.hpp"

namespace ocb {

// Blocks have room to read, and to write results for, a multiple of this many rows.
inline constexpr size_t kRowsAtOnce = 6;

// Standardised contexts, `stride` apart.
template <class T>
struct StandardBlock {
  const T* z;
  size_t rows, stride;
};

template <class T>
struct BlockKernelsOf {
  // out[row * out_stride + a] = weights[slots[a]] . z[row]. The rows of `out` are padded.
  void (*dots)(StandardBlock<T> block, const T* weights, const uint32_t* slots, size_t count,
               double* out, size_t out_stride);
  // out[row * out_stride] = z[row]' inv(Gram) z[row].
  void (*leverages)(StandardBlock<T> block, Factors<T> factors, double* out, size_t out_stride);
};

struct BlockKernels : ByPrecision<BlockKernelsOf> {
  // out = clip(origin + values, low, high). Both are padded, and may be the same.
  void (*shift_and_clip)(const double* values, size_t count, double origin, double low, double high,
                         double* out);
};

OCB_DECLARE_KERNELS(BlockKernels, block_kernels)

}  // namespace ocb

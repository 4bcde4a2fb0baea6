// Least squares in information form, for a block of events at a time.
#pragma once

#include <cstddef>

#include "kernels/precision.hpp"
#include "platform/simd_path.hpp"

namespace ocb {

// A longer block reads the factors less often, and sooner outgrows the first-level cache.
inline constexpr size_t kBlockEvents = 64;
// Columns are eliminated this many at a time.
inline constexpr size_t kPanelColumns = 4;

// A Gram matrix as R' diag(d) R, with R unit upper triangular.
template <class T>
struct GramFactors {
  // R is cut into strips of this many columns. Each is stored row by row, down to the diagonal.
  static constexpr size_t kStrip = 3 * kRowBytes / sizeof(T);

  [[gnu::always_inline]] static constexpr size_t place(size_t row, size_t column) {
    const size_t strip = column / kStrip;
    return kStrip * (kStrip * strip * (strip + 1) / 2 + row) + column % kStrip;
  }

  T* diagonal;
  T* strips;    // cells on and below the diagonal hold anything finite
  size_t size;  // a multiple of kPanelColumns
};

// Every array has room for kBlockEvents, and holds finite numbers. All are overwritten.
template <class T>
struct EventBlock {
  T* rows;  // padded
  size_t stride, count;
  T* weights;  // 0 past `count`
  // One row of kBlockEvents for each column.
  T *pivots, *gains;
};

template <class T>
struct InformationKernelsOf {
  // Adds each event's row to the Gram matrix in turn, by Gentleman's rotations. A column's pivot is
  // then what a regression on the columns before it, fitted to the events before, failed to
  // predict.
  void (*add_events)(GramFactors<T> factors, EventBlock<T> block);
  // The pivots become the rows times inv(R). The rows are 0 before the strip that starts at
  // `first`.
  void (*solve)(GramFactors<T> factors, EventBlock<T> block, size_t first);
  // Rounds `z` into `row`, and returns weights . z. All three are padded.
  double (*copy_and_dot)(const double* z, const double* weights, size_t size, T* row);
};

using InformationKernels = ByPrecision<InformationKernelsOf>;

OCB_DECLARE_KERNELS(InformationKernels, information_kernels)

}  // namespace ocb

// Online linear regression. Model rows and features are padded with zeros to whole cache lines.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/precision.hpp"
#include "platform/simd_path.hpp"

namespace ocb {

inline constexpr size_t kColumnsAGroup = 4;

// The inverse Gram matrix of one regression, as U diag(d) U' with U unit upper triangular.
// Unlike the inverse itself, this form stays positive definite however ill-conditioned it gets.
template <class T>
struct Factors {
  T* diagonal;
  // Column j of U holds its first j + 1 entries, padded. Columns of zeros fill the last group.
  T* columns;
  size_t size;
};

// Of column j of U, with its padding. It is always inlined, so that no path exports its own copy.
template <class T>
[[gnu::always_inline]] constexpr size_t column_length(size_t j) {
  constexpr size_t kLine = kRowBytes / sizeof(T);
  return (j / kLine + 1) * kLine;
}

// What is known of eight columns, lane by lane.
struct alignas(kRowBytes) ColumnMoments {
  static constexpr size_t kColumns = 8;

  // Fixed between refreshes. `lowest` and `highest` are z-scores.
  double mean[kColumns], scale[kColumns], lowest[kColumns], highest[kColumns], reach[kColumns];
  double placeholder[kColumns];  // a value that reads as the mean
  double fence[kColumns];        // larger deviations are wild
  // Of the deviations from `mean`, over all contexts so far.
  double sums[kColumns], squares[kColumns], least[kColumns], most[kColumns];
};

template <class T>
struct LinearKernelsOf {
  // to = clip((x - mean) * scale, lowest, highest) over `stride` values; x reads as 0 past `width`.
  void (*standardize)(const double* x, size_t width, const ColumnMoments* moments, size_t stride,
                      T* to);
  // out[a] = clip(origin + rows[slots[a]] . z, low, high), where z is 0 past `size`. `out` must be
  // padded.
  void (*predict)(const T* rows, size_t stride, const uint32_t* slots, size_t count, const T* z,
                  size_t size, double origin, double low, double high, double* out);
  // out[a] = rows[slots[a]] . z, or rows[a] . z if `slots` is null. `out` must be padded.
  void (*dots)(const T* rows, size_t stride, const uint32_t* slots, size_t count, const T* z,
               T* out);
  // z' inv(Gram) z.
  double (*leverage)(Factors<T> factors, const T* z);
  // One step of recursive least squares (Bierman's update). `scratch` is one row, and is left
  // with weight * inv(Gram) z. Returns the leverage before it.
  double (*least_squares_step)(Factors<T> factors, T* weights, const T* z, double target,
                               double weight, T* scratch);
};

struct ScaledRows {
  const uint32_t* rows;
  const float* scales;
  size_t count;
};

struct LinearKernels : ByPrecision<LinearKernelsOf> {
  // `leverage` and `least_squares_step` for float32 factors. `scratch` is two rows of float32.
  double (*mixed_leverage)(Factors<float> factors, const double* z, float* scratch);
  double (*mixed_step)(Factors<float> factors, double* weights, const double* z, double target,
                       double weight, float* scratch);
  // Counts x into `sums`, `squares`, `least` and `most`, with its deviation cut off at `reach`.
  // Wild values count as the mean. True if there were any.
  bool (*add_deviations)(const double* x, size_t width, ColumnMoments* moments);
  // One implicit gradient step with a rate for each feature, which then decays as in AdaGrad.
  void (*gradient_step)(float* weights, float* rates, const float* z, size_t size, double target,
                        double weight, float decay);
  // The same for some rows of a matrix, where a row's features are z times its scale, and for a
  // prediction that fell short by `residual`. Returns what is left of that.
  double (*product_step)(float* weights, float* rates, ScaledRows rows, const float* z,
                         size_t stride, double residual, double weight, float decay);
  // The sum of (rate * z)^2.
  double (*squared_reach)(const float* rates, const float* z, size_t stride);
  // One AdaGrad step for the gradient `slope` * z. `squares` starts positive. Returns the
  // change in weights . gradient.
  float (*adagrad_step)(float* weights, float* squares, const float* z, size_t stride, float slope,
                        float rate);
};

OCB_DECLARE_KERNELS(LinearKernels, linear_kernels)

}  // namespace ocb

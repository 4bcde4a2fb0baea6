#include "kernels/covariance.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

constexpr size_t kWidth = kLanes<float>;
// Columns that are read together. They are of one length.
constexpr size_t kColumns = kWidth < 8 ? kWidth : 8;

// sums += sign * covariance * values. Returns values' * covariance * values.
OCB_INLINE float accumulate(Factors<float> factors, const float* values, float sign, float* sums) {
  F32 form{};
  const float* columns = factors.columns;
  for (size_t first = 0; first < factors.size;
       columns += kColumns * column_length<float>(first), first += kColumns) {
    const size_t count = smaller(factors.size - first, kColumns), end = first + count;
    const float* column[kColumns];
    OCB_UNROLL for (size_t j = 0; j < kColumns; ++j) {
      column[j] = columns + smaller(j, count - 1) * column_length<float>(first);
    }
    F32 dots[kColumns] = {};
    for (size_t at = 0; at < end; at += kWidth) {
      const F32 part = load(values + at);
      OCB_UNROLL for (size_t j = 0; j < kColumns; ++j) dots[j] =
          fma(load(column[j] + at), part, dots[j]);
    }
    // The columns' own lanes of a whole vector of the diagonal.
    const size_t skipped = first % kWidth;
    const F32 lane = lane_numbers<float>() - static_cast<float>(skipped);
    const F32 projected = fold_each<kColumns>(dots, kAdd);
    const auto is_own = (lane >= 0) & (lane < static_cast<float>(count));
    const F32 scaled = is_own ? projected * load(factors.diagonal + first - skipped) : F32{};
    form = fma(scaled, projected, form);
    alignas(kRowBytes) float shares[kWidth];
    store(shares, sign * scaled);
    asm("" : "+m"(shares));  // a broadcast from memory is cheaper than a shuffle
    for (size_t at = 0; at < end; at += kWidth) {
      F32 halves[2] = {load(sums + at)};
      OCB_UNROLL for (size_t j = 0; j < kColumns; ++j) {
        halves[j % 2] = fma(load(column[j] + at), splat(shares[skipped + j]), halves[j % 2]);
      }
      store(sums + at, halves[0] + halves[1]);
    }
  }
  return fold(form, kAdd)[0];
}

void add_product(Factors<float> factors, const float* values, float* sums) {
  accumulate(factors, values, 1, sums);
}

void add_variances(Factors<float> factors, float* sums) {
  const float* column = factors.columns;
  for (size_t j = 0; j < factors.size; column += column_length<float>(j++)) {
    for (size_t at = 0; at <= j; at += kWidth) {
      const F32 cells = load(column + at);
      store(sums + at, fma(factors.diagonal[j] * cells, cells, load(sums + at)));
    }
  }
}

// The columns of U are orthogonal under the inverse. Gram-Schmidt makes them so under the new one,
// where only the changes give a column any overlap with those before it.
void add_precisions(Factors<float> factors, const float* changes, float* scratch) {
  float* column = factors.columns;
  for (size_t j = 0; j < factors.size; column += column_length<float>(j++)) {
    F32 added{};
    for (size_t at = 0; at <= j; at += kWidth) {
      const F32 cells = load(column + at), pulled = cells * load(changes + at);
      store(scratch + at, pulled);
      added = fma(pulled, cells, added);
    }
    const float shared = accumulate({factors.diagonal, factors.columns, j}, scratch, -1, column);
    factors.diagonal[j] /= 1 + factors.diagonal[j] * (fold(added, kAdd)[0] - shared);
  }
}

}  // namespace

const CovarianceKernels covariance_kernels = {add_product, add_variances, add_precisions};

}  // namespace ocb::OCB_PATH

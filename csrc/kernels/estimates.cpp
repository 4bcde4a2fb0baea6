#include "kernels/estimates.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

constexpr size_t kWidth = kLanes<double>;

size_t add_mass(const double* policy, const double* weights, size_t rows, size_t actions,
                double* mass) {
  // A vector's worth of rows at a time, so that their sums share one reduction.
  for (size_t first = 0; first < rows; first += kWidth) {
    const size_t count = smaller(kWidth, rows - first);
    F64 totals[kWidth] = {}, least{};
    for_vectors<double>(actions, [&](size_t at, size_t lanes) __attribute__((always_inline)) {
      F64 added = load(mass + at);
      OCB_UNROLL for (size_t r = 0; r < kWidth; ++r) {
        const size_t row = first + smaller(r, count - 1);
        const F64 shares = load(policy + row * actions + at, lanes);
        totals[r] += shares, least = min(least, shares);
        added = fma(shares, splat(r < count ? weights[row] : 0), added);
      }
      store(mass + at, added);
    });
    const F64 error = fold_each<kWidth>(totals, kAdd) - 1.0;
    constexpr unsigned kAll = (1u << kWidth) - 1;
    const unsigned whole = lanes_at_most(max(-error, error), splat(kSumTolerance));
    if ((whole & lanes_at_most(F64{}, least)) == kAll) continue;
    for (size_t r = 0; r < count; ++r) {
      bool valid = whole >> r & 1;
      for (size_t a = 0; a < actions; ++a) valid &= policy[(first + r) * actions + a] >= 0;
      if (!valid) return first + r;
    }
  }
  return rows;
}

TermSums sum_terms(const double* chosen, const double* probabilities, const double* residuals,
                   const double* bases, const double* weights, size_t rows) {
  F64 sums[12] = {}, least = splat(kInfinity), largest = splat(-kInfinity);
  F64 largest_cw{}, inverse{}, largest_share{}, unplayed{};
  for_vectors<double>(rows, [&](size_t at, size_t lanes) {
    const F64 c = load(weights + at, lanes), residual = load(residuals + at, lanes, *residuals);
    const F64 share = load(chosen + at, lanes), logged = load(probabilities + at, lanes, 1);
    const F64 w = share / logged;
    const F64 ct = c * (load(bases + at, lanes) + w * residual), cw = c * w, size = max(cw, -cw);
    const F64 terms[] = {
        c,       ct,      cw,      c * c, c * ct,          c * cw,
        ct * ct, cw * cw, cw * ct, size,  size * residual, size * residual * residual};
    OCB_UNROLL for (size_t k = 0; k < 12; ++k) sums[k] += terms[k];
    largest_cw = max(largest_cw, size);
    inverse = max(inverse, c / logged), largest_share = max(largest_share, max(share, -share));
    unplayed = max(unplayed, c * (1 - kSumTolerance - share) / (1 + 1e-9 - logged));
    least = min(least, residual), largest = max(largest, residual);
  });
  const auto total = [&](size_t k) { return fold(sums[k], kAdd)[0]; };
  return {total(0),
          total(1),
          total(2),
          total(3),
          total(4),
          total(5),
          total(6),
          total(7),
          total(8),
          total(9),
          total(10),
          total(11),
          0,
          fold(largest_cw, kMax)[0],
          fold(least, kMin)[0],
          fold(largest, kMax)[0],
          fold(inverse, kMax)[0],
          fold(largest_share, kMax)[0],
          fold(unplayed, kMax)[0]};
}

}  // namespace

const EstimateKernels estimate_kernels = {add_mass, sum_terms};

}  // namespace ocb::OCB_PATH

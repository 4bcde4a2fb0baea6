#include "kernels/estimates.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

constexpr size_t kWidth = kLanes<double>;

constexpr unsigned kAll = (1u << kWidth) - 1;

// The passes over a block take turns, so the processor's own prefetching keeps stalling.
OCB_INLINE void fetch_ahead(const double* from, size_t count) {
  constexpr size_t kAhead = 4096, kLine = 64;
  for (size_t at = 0; at < count * sizeof(double); at += kLine) {
    __builtin_prefetch(
        reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(from) + kAhead + at));
  }
}

OCB_INLINE unsigned lanes_near_one(F64 totals) {
  return lanes_at_most(max(1.0 - totals, totals - 1.0), splat(kSumTolerance));
}

// Rows of two would leave most lanes idle. Stops before a vector that is partial or has a bad row.
size_t add_pairs(const double* policy, const double* weights, size_t rows, double* mass) {
  F64 sums[2] = {};
  size_t row = 0;
  for (; row + kWidth <= rows; row += kWidth) {
    fetch_ahead(policy + 2 * row, 2 * kWidth);
    const F64 a = load(policy + 2 * row), b = load(policy + 2 * row + kWidth);
    const F64 first = shuffle(a, b, [](size_t i) { return 2 * i; });
    const F64 second = shuffle(a, b, [](size_t i) { return 2 * i + 1; });
    if ((lanes_near_one(first + second) & lanes_at_most(F64{}, min(a, b))) != kAll) break;
    const F64 c = load(weights + row);
    sums[0] = fma(first, c, sums[0]), sums[1] = fma(second, c, sums[1]);
  }
  mass[0] += fold(sums[0], kAdd)[0], mass[1] += fold(sums[1], kAdd)[0];
  return row;
}

size_t add_mass(const double* policy, const double* weights, size_t rows, size_t actions,
                double* mass) {
  const size_t done = actions == 2 ? add_pairs(policy, weights, rows, mass) : 0;
  // A vector's worth of rows at a time, so that their sums share one reduction.
  for (size_t first = done; first < rows; first += kWidth) {
    const size_t count = smaller(kWidth, rows - first);
    fetch_ahead(policy + first * actions, smaller(kWidth * actions, size_t{512}));
    F64 totals[kWidth] = {}, least{};
    for_vectors<double>(actions, [&](size_t at, size_t lanes) __attribute__((always_inline)) {
      F64 added{};
      OCB_UNROLL for (size_t r = 0; r < kWidth; ++r) {
        const size_t row = first + smaller(r, count - 1);
        const F64 shares = load(policy + row * actions + at, lanes);
        totals[r] += shares, least = min(least, shares);
        added = fma(shares, splat(r < count ? weights[row] : 0), added);
      }
      store(mass + at, load(mass + at) + added);
    });
    const unsigned whole = lanes_near_one(fold_each<kWidth>(totals, kAdd));
    if ((whole & lanes_at_most(F64{}, least)) == kAll) continue;
    for (size_t r = 0; r < count; ++r) {
      bool valid = whole >> r & 1;
      for (size_t a = 0; a < actions; ++a) valid &= policy[(first + r) * actions + a] >= 0;
      if (!valid) return first + r;
    }
  }
  return rows;
}

Moments sum_moments(const double* chosen, const double* probabilities, const double* residuals,
                    const double* bases, const double* weights, size_t rows, bool counts) {
  F64 sums[12] = {}, least = splat(kInfinity), largest = splat(-kInfinity);
  F64 largest_ratio{}, inverse{}, largest_share{}, unplayed{};
  const F64 heaviest_event = splat(counts ? 1 : kInfinity);
  for_vectors<double>(rows, [&](size_t at, size_t lanes) {
    fetch_ahead(probabilities + at, 1), fetch_ahead(residuals + at, 1);
    const F64 weight = load(weights + at, lanes),
              residual = load(residuals + at, lanes, *residuals);
    const F64 share = load(chosen + at, lanes), logged = load(probabilities + at, lanes, 1);
    const F64 importance = share / logged, value = load(bases + at, lanes) + importance * residual;
    const F64 term = weight * value, ratio = weight * importance, size = max(ratio, -ratio);
    const F64 one = min(weight, heaviest_event), one_term = one * value,
              one_ratio = one * importance;
    // In the order of the fields of Moments.
    const F64 added[] = {
        weight,           term,        ratio,           one * weight,
        one * term,       one * ratio, one_term * term, one_ratio * ratio,
        one_ratio * term, size,        size * residual, size * residual * residual};
    OCB_UNROLL for (size_t k = 0; k < 12; ++k) sums[k] += added[k];
    largest_ratio = max(largest_ratio, max(one_ratio, -one_ratio));
    inverse = max(inverse, one / logged), largest_share = max(largest_share, max(share, -share));
    unplayed = max(unplayed, one * (1 - kSumTolerance - share) / (1 + 1e-9 - logged));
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
          fold(largest_ratio, kMax)[0],
          fold(least, kMin)[0],
          fold(largest, kMax)[0],
          fold(inverse, kMax)[0],
          fold(largest_share, kMax)[0],
          fold(unplayed, kMax)[0]};
}

}  // namespace

const EstimateKernels estimate_kernels = {add_mass, sum_moments};

}  // namespace ocb::OCB_PATH

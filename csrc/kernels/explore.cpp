#include "kernels/explore.hpp"

#include "kernels/math.hpp"

namespace ocb::OCB_PATH {
namespace {

constexpr size_t kWidth = kLanes<double>;

// gamma times the gap, capped so that neither it nor its reciprocal leaves the finite range.
OCB_INLINE F64 scaled_gap(F64 prediction, F64 best, double gamma) {
  return min(gamma * (prediction - best), splat(1e300));
}

OCB_INLINE F64 one_if_available(F64 prediction) {
  return prediction < kInfinity ? splat(1.0) : F64{};
}

// Inverse-gap weighting lane by lane. The three layouts below sum a row in the same order, so
// they give the same bits.
struct Share {
  OCB_INLINE Share(F64 prediction, F64 best, F64 available, double gamma, bool masked = true) {
    const F64 gap = scaled_gap(prediction, best, gamma);
    probability = (masked ? one_if_available(prediction) : splat(1.0)) / (available + gap);
    surplus = gap * probability;
  }

  // The best actions split what the rest leave. Only positive terms are summed, so nothing cancels.
  // Neither division waits for the surplus.
  OCB_INLINE static F64 of_best(F64 surplus, F64 ties, F64 available) {
    return min(fma(surplus, 1.0 / (ties * available), 1.0 / available), splat(1.0));
  }
  // The same without a division, given 1 / available.
  OCB_INLINE static F64 of_lone_best(F64 surplus, F64 even) {
    return min(fma(surplus, even, even), splat(1.0));
  }

  F64 probability;  // unless the action is a best one
  F64 surplus;
};

// One padded row of kCount vectors, in registers throughout. Returns the first best action.
template <size_t kCount>
OCB_INLINE size_t weigh_short_row(const double* from, size_t actions, F64 available, double gamma,
                                  double* to) {
  F64 values[kCount], shares[kCount], best{}, surplus{};
  OCB_UNROLL for (size_t k = 0; k < kCount; ++k) {
    values[k] = load(from + k * kWidth);
    if (k + 1 == kCount) {
      const auto real = lane_numbers<int64_t>() < static_cast<int64_t>(actions - k * kWidth);
      values[k] = real ? values[k] : splat(kInfinity);
    }
    best = k ? min(best, values[k]) : values[k];
  }
  best = fold(best, kMin);
  uint64_t bests = 0;
  OCB_UNROLL for (size_t k = 0; k < kCount; ++k) {
    bests |= uint64_t{lanes_at_most(values[k], best)} << k * kWidth;
  }
  OCB_UNROLL for (size_t k = 0; k < kCount; ++k) {
    const Share share(values[k], best, available, gamma);
    surplus = k ? surplus + share.surplus : share.surplus;
    shares[k] = share.probability;
  }
  const F64 ties = splat(static_cast<double>(__builtin_popcountll(bests)));
  const F64 of_best = Share::of_best(fold(surplus, kAdd), ties, available);
  OCB_UNROLL for (size_t k = 0; k < kCount; ++k) {
    store(to + k * kWidth, values[k] == best ? of_best : shares[k]);
  }
  return __builtin_ctzll(bests | uint64_t{1} << (actions - 1));
}

// While the divider is busy, the memory of later rows is fetched.
OCB_INLINE void fetch_ahead(const double* from, double* to) {
  __builtin_prefetch(from + kInverseGapBlock);
  __builtin_prefetch(to + kInverseGapBlock, 1);
}

// One row of any length. An `available` of 0 has them counted. Returns the first best action.
template <bool kMasked>
size_t weigh_long_row(const double* from, size_t actions, size_t available, double gamma,
                      double* to) {
  constexpr size_t kRun = 4 * kWidth;
  F64 count = splat(static_cast<double>(available)), surplus{};
  if (available == 0) {
    for_vectors<double>(actions, [&](size_t at, size_t lanes) {
      count += one_if_available(load(from + at, lanes, kInfinity));
    });
    count = fold(count, kAdd);
  }
  const F64 best = least_of(from, actions);
  // Best actions are few, so they are marked here and found again afterwards.
  constexpr double kMark = -1;
  size_t ties = 0, first = 0, last = 0;
  const auto mark = [&](size_t at, uint32_t bests) __attribute__((always_inline)) {
    for (; bests; bests &= bests - 1) {
      to[last = at + __builtin_ctz(bests)] = kMark;
      if (ties++ == 0) first = last;
    }
  };
  const auto weigh = [&](size_t at, size_t lanes, bool masked) __attribute__((always_inline)) {
    const F64 prediction = load(from + at, lanes, kInfinity);
    const Share share(prediction, best, count, gamma, masked);
    store(to + at, lanes, share.probability);
    surplus += share.surplus;
    return lanes_at_most(prediction, best);
  };
  size_t done = 0;
  for (; done + kRun <= actions; done += kRun) {
    uint32_t bests = 0;
    OCB_UNROLL for (size_t at = 0; at < kRun; at += kWidth) {
      if (at * sizeof(double) % kRowBytes == 0) fetch_ahead(from + done + at, to + done + at);
      bests |= weigh(done + at, kWidth, kMasked) << at;
    }
    mark(done, bests);
  }
  uint32_t bests = 0;
  for_vectors<double>(actions - done, [&](size_t at, size_t lanes) __attribute__((always_inline)) {
    bests |= weigh(done + at, lanes, true) << at;
  });
  mark(done, bests);
  const F64 of_best = Share::of_best(fold(surplus, kAdd), splat(static_cast<double>(ties)), count);
  for (size_t a = first; ties > 0 && a <= last; ++a) to[a] = to[a] == kMark ? of_best[0] : to[a];
  return first;
}

template <size_t kDistance = 1>
OCB_INLINE void transpose(F64 (&tile)[kWidth]) {
  if constexpr (kDistance < kWidth) {
    OCB_UNROLL for (size_t r = 0; r < kWidth; ++r) {
      if (r & kDistance) continue;
      const F64 a = tile[r], b = tile[r + kDistance];
      tile[r] = shuffle(a, b, [](size_t i) { return i & kDistance ? kWidth + i - kDistance : i; });
      tile[r + kDistance] =
          shuffle(a, b, [](size_t i) { return i & kDistance ? kWidth + i : i + kDistance; });
    }
    transpose<2 * kDistance>(tile);
  }
}

// Longer rows lose less to their last vector than transposing them would cost.
constexpr size_t kLongestBundled = 32;

// A bundle is as many rows as a vector has lanes, and is worked on with one row in each lane, so
// that none is idle in the division. These have at most kInverseGapBlock cells in all. Each stage
// runs over all bundles before the next, so that none waits for another's result.
// Loops of a known length are half again as fast. kActions is 0 for any other.
template <bool kMasked, size_t kActions = kMasked ? 0 : kLongestBundled>
void weigh_bundles(const double* from, size_t bundles, size_t given_actions, double gamma,
                   double* to) {
  if constexpr (kActions > 0) {
    if (given_actions != kActions) {
      constexpr size_t kFewer = kActions > 2 ? kActions - 1 : 0;
      return weigh_bundles<kMasked, kFewer>(from, bundles, given_actions, gamma, to);
    }
  }
  const size_t actions = kActions ? kActions : given_actions;
  constexpr size_t kMostColumns = kInverseGapBlock / kWidth;
  F64 columns[kMostColumns + kWidth], shares[kMostColumns + kWidth];
  F64 best[kMostColumns], of_best[kMostColumns];
  // Calls `step(bundle, first action, count)` for square tiles. A row's last may overlap another.
  const auto for_tiles = [&](size_t b, auto step) __attribute__((always_inline)) {
    if (actions < kWidth) return step(b * actions * kWidth, b * actions, actions);
    for (size_t next = 0; next < actions; next += kWidth) {
      const size_t first = smaller(next, actions - kWidth);
      step(b * actions * kWidth + first, b * actions + first, kWidth);
    }
  };
  for (size_t b = 0; b < bundles; ++b) {
    F64 least = splat(kInfinity);
    for_tiles(b, [&](size_t cell, size_t column, size_t count) __attribute__((always_inline)) {
      F64 tile[kWidth];
      OCB_UNROLL for (size_t r = 0; r < kWidth; ++r) {
        tile[r] = load(from + cell + r * actions, count, kInfinity);
      }
      transpose(tile);
      F64 own = tile[0];
      OCB_UNROLL for (size_t k = 0; k < kWidth; ++k) {
        columns[column + k] = tile[k];
        if (k > 0) own = min(own, tile[k]);
      }
      least = min(least, own);
    });
    best[b] = least;
  }
  const F64 all = splat(static_cast<double>(actions)), even = 1.0 / all;
  for (size_t b = 0; b < bundles; ++b) {
    const size_t first = b * actions;
    const F64 least = best[b];
    F64 available = kMasked ? F64{} : all, surplus[kWidth] = {};
    for (size_t a = 0; kMasked && a < actions; ++a)
      available += one_if_available(columns[first + a]);
    Vec<int64_t> ties{};
    for_vectors<double>(actions, [&](size_t at, size_t count) __attribute__((always_inline)) {
      OCB_UNROLL for (size_t k = 0; k < kWidth; ++k) {
        if (k == count) break;
        const size_t column = first + at + k;
        if (k * sizeof(F64) % kRowBytes == 0)
          fetch_ahead(from + column * kWidth, to + column * kWidth);
        const F64 prediction = columns[column];
        const Share share(prediction, least, available, gamma, kMasked);
        shares[column] = share.probability;
        surplus[k] += share.surplus;
        ties -= prediction == least;
      }
    });
    OCB_UNROLL for (size_t apart = 1; apart < kWidth; apart *= 2) {
      OCB_UNROLL for (size_t k = 0; k < kWidth; k += 2 * apart) surplus[k] += surplus[k + apart];
    }
    const F64 tied =
        reinterpret_cast<F64>(ties + reinterpret_cast<Vec<int64_t>>(splat(kRounder))) - kRounder;
    const bool is_usual = !kMasked && lanes_at_most(tied, splat(1.0)) == (1u << kWidth) - 1;
    of_best[b] = __builtin_expect(is_usual, true) ? Share::of_lone_best(surplus[0], even)
                                                  : Share::of_best(surplus[0], tied, available);
  }
  for (size_t b = 0; b < bundles; ++b) {
    const F64 least = best[b], of_least = of_best[b];
    for_tiles(b, [&](size_t cell, size_t column, size_t count) __attribute__((always_inline)) {
      F64 tile[kWidth];
      OCB_UNROLL for (size_t k = 0; k < kWidth; ++k) {
        tile[k] = k < count ? columns[column + k] == least ? of_least : shares[column + k] : F64{};
      }
      transpose(tile);
      OCB_UNROLL for (size_t r = 0; r < kWidth; ++r) store(to + cell + r * actions, count, tile[r]);
    });
  }
}

template <bool kMasked>
void weigh_rows(const double* from, size_t rows, size_t actions, double gamma, double* to) {
  const size_t most = actions <= kLongestBundled ? kInverseGapBlock / (actions * kWidth) : 0;
  size_t row = 0;
  while (const size_t bundles = smaller(most, (rows - row) / kWidth)) {
    weigh_bundles<kMasked>(from + row * actions, bundles, actions, gamma, to + row * actions);
    row += bundles * kWidth;
  }
  for (; row < rows; ++row) {
    weigh_long_row<kMasked>(from + row * actions, actions, kMasked ? 0 : actions, gamma,
                            to + row * actions);
  }
}

void inverse_gap(const double* predictions, size_t rows, size_t actions, double gamma, bool masked,
                 double* probabilities) {
  (masked ? weigh_rows<true> : weigh_rows<false>)(predictions, rows, actions, gamma, probabilities);
}

template <size_t kCount = 1>
size_t inverse_gap_padded(const double* predictions, size_t actions, size_t available, double gamma,
                          double* probabilities) {
  if constexpr (kCount > 8) {
    return (available < actions
                ? weigh_long_row<true>
                : weigh_long_row<false>)(predictions, actions, available, gamma, probabilities);
  } else if (actions <= kCount * kWidth) {
    const F64 count = splat(static_cast<double>(static_cast<int64_t>(available)));
    return weigh_short_row<kCount>(predictions, actions, count, gamma, probabilities);
  } else {
    return inverse_gap_padded<kCount + 1>(predictions, actions, available, gamma, probabilities);
  }
}

GapSummary summarize_gaps(const double* predictions, size_t actions, double best, double gamma) {
  const F64 count = splat(static_cast<double>(actions)), least = splat(best);
  F64 total{}, runner_up = splat(kInfinity);
  size_t ties = 0;
  const auto compare = [&](F64 prediction) __attribute__((always_inline)) {
    ties += __builtin_popcount(lanes_at_most(prediction, least));
    runner_up = min(runner_up, prediction == least ? splat(kInfinity) : prediction);
  };
  // Capped so that the product of four is finite. A share that small does not show in the total.
  const auto inverse_share = [&](F64 prediction) __attribute__((always_inline)) {
    return min(fma(splat(gamma), prediction - least, count), splat(1e70));
  };
  size_t done = 0;
  for (; done + 4 * kWidth <= actions; done += 4 * kWidth) {
    F64 parts[4];
    OCB_UNROLL for (size_t k = 0; k < 4; ++k) parts[k] = load(predictions + done + k * kWidth);
    const F64 lowest = min(min(parts[0], parts[1]), min(parts[2], parts[3]));
    if (__builtin_expect(lanes_at_most(lowest, least), 0)) {
      OCB_UNROLL for (const F64 part : parts) compare(part);
    } else {
      runner_up = min(runner_up, lowest);
    }
    OCB_UNROLL for (F64& part : parts) part = inverse_share(part);
    // Four fractions take one division.
    const F64 left = parts[0] * parts[1], right = parts[2] * parts[3];
    total += fma(parts[0] + parts[1], right, (parts[2] + parts[3]) * left) / (left * right);
  }
  for_vectors<double>(actions - done, [&](size_t at, size_t lanes) {
    const F64 prediction = load(predictions + done + at, lanes, kInfinity);
    compare(prediction);
    total += 1.0 / inverse_share(prediction);
  });
  return {fold(total, kAdd)[0], ties, fold(runner_up, kMin)[0]};
}

size_t find_best(const double* predictions, size_t actions, double best, size_t skipped) {
  constexpr size_t kRun = 4 * kWidth;
  size_t at = 0;
  for (; at + kRun <= actions; at += kRun) {
    const double* run = predictions + at;
    const F64 least = min(min(load(run), load(run + kWidth)),
                          min(load(run + 2 * kWidth), load(run + 3 * kWidth)));
    if (lanes_at_most(least, splat(best)) == 0) continue;
    uint32_t bests = 0;
    OCB_UNROLL for (size_t k = 0; k < kRun; k += kWidth) {
      bests |= lanes_at_most(load(run + k), splat(best)) << k;
    }
    for (; bests; bests &= bests - 1) {
      if (skipped-- == 0) return at + __builtin_ctz(bests);
    }
  }
  while (at + 1 < actions && (predictions[at] != best || skipped-- > 0)) ++at;
  return at;
}

void log_barrier(const double* predictions, size_t actions, double gamma, double* probabilities) {
  const F64 best = least_of(predictions, actions);
  double lambda = 1, total = 1;
  const auto weight = [&](size_t at, size_t lanes) {
    const F64 prediction = load(predictions + at, lanes, kInfinity);
    return one_if_available(prediction) / (lambda + scaled_gap(prediction, best, gamma));
  };
  // Newton's method on 1 / total, which is concave in lambda: it climbs to the root from below.
  for (int step = 0;; ++step) {
    F64 sum{}, squares{};
    for_vectors<double>(actions, [&](size_t at, size_t lanes) {
      const F64 share = weight(at, lanes);
      sum += share, squares = fma(share, share, squares);
    });
    total = fold(sum, kAdd)[0];
    if (total - 1 < 1e-14 || step == 100) break;
    lambda += total * (total - 1) / fold(squares, kAdd)[0];
  }
  for_vectors<double>(actions, [&](size_t at, size_t lanes) {
    store(probabilities + at, lanes, weight(at, lanes) / total);
  });
}

double certificate(const double* probabilities, const double* predictions, size_t actions,
                   double k) {
  const F64 zero{}, one = splat(1.0);
  const double reach = 0.5 / k;
  F64 sum{}, swap = splat(-kInfinity);
  for_vectors<double>(actions, [&](size_t at, size_t lanes) {
    const F64 p = load(probabilities + at, lanes), given = load(predictions + at, lanes, kInfinity);
    const F64 y = given < kInfinity ? given : zero;
    // The worst true loss for an action that is not the best one, and for one that is.
    const F64 high = clip(y + reach, zero, one);
    const F64 low = p < 1.0 ? clip(y - reach * (1.0 - p) / p, zero, one) : clip(y, zero, one);
    const F64 as_other = p * high - p * k * (y - high) * (y - high);
    const F64 as_best = (p - 1.0) * low - p * k * (y - low) * (y - low);
    sum += as_other;
    swap = given < kInfinity ? max(swap, as_best - as_other) : swap;
  });
  return fold(sum, kAdd)[0] + fold(swap, kMax)[0];
}

void keep_lower(float mean, float spread, const float* noise, uint32_t action, size_t samples,
                float* lowest, uint32_t* winners) {
  for (size_t at = 0; at < samples; at += kLanes<float>) {
    const F32 drawn = fma(splat(spread), load(noise + at), splat(mean)), held = load(lowest + at);
    store(winners + at, drawn < held ? splat(action) : load(winners + at));
    store(lowest + at, min(drawn, held));
  }
}

size_t sample(const double* probabilities, size_t actions, double uniform) {
  // Counting the sums that are too small needs no unpredictable branch.
  size_t action = 0;
  F64 left = splat(uniform);
  for_vectors<double>(actions, [&](size_t at, size_t lanes) {
    const F64 sums = running_sum(load(probabilities + at, lanes));
    action += __builtin_popcount(lanes_at_most(sums, left));
    left -= last_lane(sums);
  });
  if (__builtin_expect(action < actions && probabilities[action] > 0, true)) return action;
  // Rounding landed past the end or on an action that cannot be drawn.
  action = smaller(action, actions - 1);
  while (action > 0 && !(probabilities[action] > 0)) --action;
  while (action + 1 < actions && !(probabilities[action] > 0)) ++action;
  return action;
}

}  // namespace

const ExploreKernels explore_kernels = {
    inverse_gap, inverse_gap_padded<>, summarize_gaps, find_best,
    log_barrier, certificate,          keep_lower,     sample};

}  // namespace ocb::OCB_PATH

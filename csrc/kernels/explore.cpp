#include "kernels/explore.hpp"

#include "kernels/simd.hpp"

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

// Inverse-gap weighting lane by lane. The layouts below differ only in how they sum over a row.
struct Share {
  static constexpr double kBest = -1;  // stands in until the best actions' share is known

  OCB_INLINE Share() = default;
  OCB_INLINE Share(F64 prediction, F64 best, F64 available, double gamma) {
    const F64 gap = scaled_gap(prediction, best, gamma);
    const F64 share = one_if_available(prediction) / (available + gap);
    probability = prediction == best ? splat(kBest) : share;
    surplus = gap * share;
    ties = prediction == best ? splat(1.0) : F64{};
  }

  // The best actions split what the rest leave. Only positive terms are summed, so nothing cancels.
  OCB_INLINE static F64 of_best(F64 surplus, F64 ties, F64 available) {
    return (ties + surplus) / (ties * available);
  }
  OCB_INLINE static F64 settle(F64 probability, F64 of_best) {
    return probability == kBest ? of_best : probability;
  }

  F64 probability, surplus, ties;
};

// A row's actions lie along the lanes of its vectors.
struct AlongLanes {
  template <size_t kCount, class Combine>
  OCB_INLINE static F64 reduce(const F64 (&parts)[kCount], Combine combine) {
    F64 total = parts[0];
    OCB_UNROLL for (size_t k = 1; k < kCount; ++k) total = combine(total, parts[k]);
    return fold(total, combine);
  }
};

// Each lane is a row and each vector an action. Sums round as they do along the lanes.
struct AcrossRows {
  template <size_t kCount, class Combine>
  OCB_INLINE static F64 reduce(const F64 (&parts)[kCount], Combine combine) {
    constexpr size_t kUsed = smaller(kCount, kWidth);
    F64 lanes[kWidth];
    OCB_UNROLL for (size_t k = 0; k < kCount; ++k) {
      lanes[k % kWidth] = k < kWidth ? parts[k] : combine(lanes[k % kWidth], parts[k]);
    }
    OCB_UNROLL for (size_t distance = 1; distance < kWidth; distance *= 2) {
      OCB_UNROLL for (size_t k = 0; k + distance < kUsed; k += 2 * distance) {
        lanes[k] = combine(lanes[k], lanes[k + distance]);
      }
    }
    return lanes[0];
  }
};

// Turns predictions held in registers into probabilities. An `available` of 0 has them counted.
template <class Layout, size_t kCount>
OCB_INLINE void weigh(F64 (&values)[kCount], size_t available, double gamma) {
  F64 count = splat(static_cast<double>(static_cast<int64_t>(available)));
  F64 surplus[kCount], ties[kCount];
  if (available == 0) {
    OCB_UNROLL for (size_t k = 0; k < kCount; ++k) ties[k] = one_if_available(values[k]);
    count = Layout::reduce(ties, kAdd);
  }
  const F64 best = Layout::reduce(values, kMin);
  OCB_UNROLL for (size_t k = 0; k < kCount; ++k) {
    const Share share(values[k], best, count, gamma);
    values[k] = share.probability, surplus[k] = share.surplus, ties[k] = share.ties;
  }
  const F64 of_best =
      Share::of_best(Layout::reduce(surplus, kAdd), Layout::reduce(ties, kAdd), count);
  OCB_UNROLL for (size_t k = 0; k < kCount; ++k) values[k] = Share::settle(values[k], of_best);
}

// Rows of exactly kCount vectors. With kPadded, the last vector is moved whole.
template <size_t kCount, bool kPadded>
OCB_INLINE void weigh_short_rows(const double* from, size_t rows, size_t actions, size_t available,
                                 double gamma, double* to) {
  constexpr size_t kLast = (kCount - 1) * kWidth;
  const size_t rest = actions - kLast;
  for (size_t row = 0; row < rows; ++row, from += actions, to += actions) {
    F64 values[kCount];
    OCB_UNROLL for (size_t k = 0; k + 1 < kCount; ++k) values[k] = load(from + k * kWidth);
    values[kCount - 1] = load_first(from + kLast, rest, kInfinity);
    weigh<AlongLanes>(values, available, gamma);
    OCB_UNROLL for (size_t k = 0; k + 1 < kCount; ++k) store(to + k * kWidth, values[k]);
    kPadded ? store(to + kLast, values[kCount - 1])
            : store_first(to + kLast, rest, values[kCount - 1]);
  }
}

OCB_INLINE F64 least_of(const double* values, size_t count) {
  F64 low[4] = {splat(kInfinity), splat(kInfinity), splat(kInfinity), splat(kInfinity)};
  size_t done = 0;
  for (; done + 4 * kWidth <= count; done += 4 * kWidth) {
    OCB_UNROLL for (size_t k = 0; k < 4; ++k) low[k] =
        min(low[k], load(values + done + k * kWidth));
  }
  for_vectors<double>(count - done, [&](size_t at, size_t lanes) {
    low[0] = min(low[0], load(values + done + at, lanes, kInfinity));
  });
  return AlongLanes::reduce(low, kMin);
}

void weigh_long_row(const double* from, size_t actions, size_t available, double gamma,
                    double* to) {
  F64 count = splat(static_cast<double>(available)), surplus{}, ties{};
  if (available == 0) {
    for_vectors<double>(actions, [&](size_t at, size_t lanes) {
      count += one_if_available(load(from + at, lanes, kInfinity));
    });
    count = fold(count, kAdd);
  }
  const F64 best = least_of(from, actions);
  for_vectors<double>(actions, [&](size_t at, size_t lanes) {
    __builtin_prefetch(from + actions + at);
    const Share share(load(from + at, lanes, kInfinity), best, count, gamma);
    store(to + at, lanes, share.probability);
    surplus += share.surplus, ties += share.ties;
  });
  const F64 of_best = Share::of_best(fold(surplus, kAdd), fold(ties, kAdd), count);
  for_vectors<double>(actions, [&](size_t at, size_t lanes) {
    store(to + at, lanes, Share::settle(load(to + at, lanes), of_best));
  });
}

constexpr size_t kMostInRegisters = 8;

template <bool kPadded, size_t kCount = 1>
OCB_INLINE void weigh_rows(const double* from, size_t rows, size_t actions, size_t available,
                           double gamma, double* to) {
  if constexpr (kCount > kMostInRegisters) {
    for (size_t row = 0; row < rows; ++row) {
      weigh_long_row(from + row * actions, actions, available, gamma, to + row * actions);
    }
  } else if (actions <= kCount * kWidth) {
    weigh_short_rows<kCount, kPadded>(from, rows, actions, available, gamma, to);
  } else {
    weigh_rows<kPadded, kCount + 1>(from, rows, actions, available, gamma, to);
  }
}

// Lane i of the result is cell Cell::at(i) of the kCount vectors laid end to end.
template <class Cell, size_t kCount, size_t kSource = 1>
OCB_INLINE F64 collect(const F64 (&sources)[kCount], F64 found) {
  if constexpr (kSource == kCount) {
    return found;
  } else {
    const F64 more = shuffle(found, sources[kSource], [](size_t i) {
      const size_t cell = Cell::at(i);
      return cell / kWidth == kSource ? kWidth + cell % kWidth : kSource == 1 ? cell % kWidth : i;
    });
    return collect<Cell, kCount, kSource + 1>(sources, more);
  }
}

template <size_t kActions, size_t kAction>
struct CellOfColumn {
  static constexpr size_t at(size_t row) { return row * kActions + kAction; }
};

template <size_t kActions, size_t kVector>
struct CellOfRows {
  static constexpr size_t at(size_t lane) {
    const size_t cell = kVector * kWidth + lane;
    return cell % kActions * kWidth + cell / kActions;
  }
};

constexpr size_t kMostAcrossRows = 6;

// Narrow rows would leave most lanes idle, so a vector's worth of them is transposed.
// Returns how many rows it did.
template <size_t kActions = 2>
size_t weigh_across_rows(const double* from, size_t rows, size_t actions, size_t available,
                         double gamma, double* to) {
  if constexpr (kActions > kMostAcrossRows) {
    return 0;
  } else {
    if (actions != kActions) {
      return weigh_across_rows<kActions + 1>(from, rows, actions, available, gamma, to);
    }
    size_t row = 0;
    for (; row + kWidth <= rows; row += kWidth) {
      F64 cells[kActions], columns[kActions];
      OCB_UNROLL for (size_t k = 0; k < kActions; ++k) {
        cells[k] = load(from + row * kActions + k * kWidth);
      }
      unrolled<kActions>([&]<size_t k>() __attribute__((always_inline)) {
        columns[k] = collect<CellOfColumn<kActions, k>>(cells, cells[0]);
      });
      weigh<AcrossRows>(columns, available, gamma);
      unrolled<kActions>([&]<size_t k>() __attribute__((always_inline)) {
        store(to + row * kActions + k * kWidth,
              collect<CellOfRows<kActions, k>>(columns, columns[0]));
      });
    }
    return row;
  }
}

void inverse_gap(const double* predictions, size_t rows, size_t actions, double gamma, bool masked,
                 double* probabilities) {
  const size_t available = masked ? 0 : actions;
  const size_t done =
      weigh_across_rows(predictions, rows, actions, available, gamma, probabilities);
  weigh_rows<false>(predictions + done * actions, rows - done, actions, available, gamma,
                    probabilities + done * actions);
}

void inverse_gap_padded(const double* predictions, size_t actions, size_t available, double gamma,
                        double* probabilities) {
  weigh_rows<true>(predictions, 1, actions, available, gamma, probabilities);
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

const ExploreKernels explore_kernels = {inverse_gap, inverse_gap_padded, log_barrier, certificate,
                                        sample};

}  // namespace ocb::OCB_PATH

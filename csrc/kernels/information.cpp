#include "kernels/information.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

// So many vectors of R stay in registers while a block's events pass through them.
constexpr size_t kTile = 12, kMostVectors = kTile / kPanelColumns;

// Eliminates kColumns columns, from `first` on, from kVectors vectors of each row, from `at` on.
template <bool kLearns, size_t kColumns, size_t kVectors, class T>
[[gnu::noinline]] void eliminate_tile(T* strips, const EventBlock<T>& block, size_t first,
                                      size_t at) {
  constexpr size_t kStrip = GramFactors<T>::kStrip;
  T* const cells = strips + GramFactors<T>::place(first, at);
  Vec<T> factors[kColumns][kVectors];
  OCB_UNROLL for (size_t c = 0; c < kColumns; ++c) {
    OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      factors[c][v] = load(cells + c * kStrip + v * kLanes<T>);
      __builtin_prefetch(cells + (kColumns + c) * kStrip + v * kLanes<T>);
    }
  }
  const T *pivots = block.pivots + first * kBlockEvents,
          *gains = block.gains + first * kBlockEvents;
  const size_t stride = block.stride, count = block.count;
  T* row = block.rows + at;
  for (size_t event = 0; event < count; ++event, row += stride) {
    Vec<T> rest[kVectors];
    OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) rest[v] = load(row + v * kLanes<T>);
    OCB_UNROLL for (size_t c = 0; c < kColumns; ++c) {
      const Vec<T> pivot = splat(pivots[c * kBlockEvents + event]);
      OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) rest[v] =
          fma(-pivot, factors[c][v], rest[v]);
      if constexpr (kLearns) {
        const Vec<T> gain = splat(gains[c * kBlockEvents + event]);
        OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) {
          factors[c][v] = fma(gain, rest[v], factors[c][v]);
        }
      }
    }
    OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) store(row + v * kLanes<T>, rest[v]);
  }
  OCB_UNROLL for (size_t c = 0; kLearns && c < kColumns; ++c) {
    OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      store(cells + c * kStrip + v * kLanes<T>, factors[c][v]);
    }
  }
}

// Calls `step<vectors>(at)` over the columns from `begin` to `end`.
template <class T, class Step>
OCB_INLINE void for_tiles(size_t begin, size_t end, Step step) {
  static_assert(kMostVectors == 3);
  for (size_t at = begin / kLanes<T> * kLanes<T>; at < end; at += kMostVectors * kLanes<T>) {
    end - at > 2 * kLanes<T> ? step.template operator()<3>(at)
    : end - at > kLanes<T>   ? step.template operator()<2>(at)
                             : step.template operator()<1>(at);
  }
}

// Eliminates column kColumn of a panel from the panel's later ones. Here a lane is an event, and
// the factors that each event meets come from running sums.
template <bool kLearns, size_t kColumn, class T>
OCB_INLINE void eliminate_in_panel(const EventBlock<T>& block, size_t first, T& diagonal,
                                   T (&cells)[kPanelColumns]) {
  T *const pivots = block.pivots + first * kBlockEvents, *const weights = block.weights;
  T* const gains = block.gains + (first + kColumn) * kBlockEvents;
  Vec<T> total = splat(diagonal), factors[kPanelColumns], moments[kPanelColumns];
  OCB_UNROLL for (size_t c = kColumn + 1; c < kPanelColumns; ++c) {
    factors[c] = splat(cells[c]), moments[c] = total * factors[c];
  }
  for (size_t at = 0, count = block.count; at < count; at += kLanes<T>) {
    const Vec<T> pivot = load(pivots + kColumn * kBlockEvents + at), weight = load(weights + at);
    const Vec<T> weighted = weight * pivot, added = running_sum(weighted * pivot);
    const Vec<T> after = total + added, share = 1 / after;
    if constexpr (kLearns) {
      store(gains + at, weighted * share);
      store(weights + at, weight * (previous_lanes(total, after) * share));
      total += last_lane(added);
    }
    OCB_UNROLL for (size_t c = kColumn + 1; c < kPanelColumns; ++c) {
      const Vec<T> rest = load(pivots + c * kBlockEvents + at);
      Vec<T> met = factors[c];
      if constexpr (kLearns) {
        const Vec<T> products = running_sum(weighted * rest);
        factors[c] = (moments[c] + products) * share, moments[c] += last_lane(products);
        met = previous_lanes(met, factors[c]);
      }
      store(pivots + c * kBlockEvents + at, fma(-pivot, met, rest));
    }
  }
  diagonal = total[0];
  OCB_UNROLL for (size_t c = kColumn + 1; c < kPanelColumns; ++c) {
    cells[c] = factors[c][kLanes<T> - 1];
  }
}

// Finds the pivots of the panel at `first`, and eliminates it from the columns up to `end`.
template <bool kLearns, class T>
void eliminate_panel(GramFactors<T> factors, const EventBlock<T>& block, size_t first, size_t end) {
  const size_t stride = block.stride;
  for (size_t at = 0; at < block.count; at += kLanes<T>) {
    OCB_UNROLL for (size_t c = 0; c < kPanelColumns; ++c) {
      const T* cells = block.rows + at * stride + first + c;
      store(block.pivots + (first + c) * kBlockEvents + at,
            [&]<size_t... kLane>(std::index_sequence<kLane...>) __attribute__((always_inline)) {
              return Vec<T>{cells[kLane * stride]...};
            }(std::make_index_sequence<kLanes<T>>{}));
    }
  }
  T corner[kPanelColumns][kPanelColumns];
  T* const cells = factors.strips + GramFactors<T>::place(first, first);
  OCB_UNROLL for (size_t c = 0; c < kPanelColumns; ++c) {
    __builtin_memcpy(corner[c], cells + c * GramFactors<T>::kStrip, sizeof corner[c]);
  }
  [&]<size_t... kColumn>(std::index_sequence<kColumn...>) __attribute__((always_inline)) {
    (eliminate_in_panel<kLearns, kColumn>(block, first, factors.diagonal[first + kColumn],
                                          corner[kColumn]),
     ...);
  }(std::make_index_sequence<kPanelColumns>{});
  if (first + kPanelColumns < end) {
    for_tiles<T>(first + kPanelColumns, end, [&]<size_t kVectors>(size_t at) {
      eliminate_tile<kLearns, kPanelColumns, kVectors>(factors.strips, block, first, at);
    });
  }
  // Last, since a tile's first vector may cover the panel too.
  OCB_UNROLL for (size_t c = 0; c < kPanelColumns; ++c) {
    __builtin_memcpy(cells + c * GramFactors<T>::kStrip, corner[c], sizeof corner[c]);
  }
}

// Strip by strip, so that the part of the rows being worked on stays in the first-level cache.
template <bool kLearns, class T>
void eliminate(GramFactors<T> factors, EventBlock<T> block, size_t first) {
  constexpr size_t kStrip = GramFactors<T>::kStrip;
  static_assert(kStrip % kTile == 0);
  for (size_t begin = first; begin < factors.size; begin += kStrip) {
    const size_t end = smaller(begin + kStrip, factors.size);
    for (size_t column = first; column < begin; column += kTile) {
      for_tiles<T>(begin, end, [&]<size_t kVectors>(size_t at) {
        for (size_t c = 0; c < kTile; c += kTile / kVectors) {
          eliminate_tile<kLearns, kTile / kVectors, kVectors>(factors.strips, block, column + c,
                                                              at);
        }
      });
    }
    for (size_t column = begin; column < end; column += kPanelColumns) {
      eliminate_panel<kLearns>(factors, block, column, end);
    }
  }
}

template <class T>
void add_events(GramFactors<T> factors, EventBlock<T> block) {
  eliminate<true>(factors, block, 0);
}

template <class T>
double copy_and_dot(const double* z, const double* weights, size_t size, T* row) {
  constexpr size_t kWide = kLanes<double>;
  F64 sums[2] = {};
  for (size_t at = 0; at < size; at += 2 * kWide) {
    const bool has_second = at + kWide < size;
    const F64 low = load(z + at), high = has_second ? load(z + at + kWide) : F64{};
    sums[0] = fma(low, load(weights + at), sums[0]);
    if (has_second) sums[1] = fma(high, load(weights + at + kWide), sums[1]);
    if constexpr (sizeof(T) == sizeof(float)) {
      store(row + at, narrow(low, high));
    } else {
      store(row + at, low);
      if (has_second) store(row + at + kWide, high);
    }
  }
  return fold(sums[0] + sums[1], kAdd)[0];
}

template <class T>
constexpr InformationKernelsOf<T> kKernelsOf = {add_events<T>, eliminate<false, T>,
                                                copy_and_dot<T>};

}  // namespace

const InformationKernels information_kernels = {kKernelsOf<float>, kKernelsOf<double>};

}  // namespace ocb::OCB_PATH

#include "kernels/linear.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

template <class T>
constexpr size_t kLine = kRowBytes / sizeof(T);

template <class T>
void standardize(const double* x, size_t width, const ColumnMoments* moments, size_t stride,
                 T* to) {
  constexpr size_t kWide = kLanes<double>;
  const auto fill = [&](size_t at, auto read) __attribute__((always_inline)) {
    const auto part = [&](size_t first) __attribute__((always_inline)) {
      const ColumnMoments& m = moments[first / ColumnMoments::kColumns];
      const size_t i = first % ColumnMoments::kColumns;
      const F64 value = read(first);
      const F64 deviation = value == load(m.placeholder + i) ? F64{} : value - load(m.mean + i);
      return clip(deviation * load(m.scale + i), load(m.lowest + i), load(m.highest + i));
    };
    if constexpr (sizeof(T) == sizeof(float)) {
      store(to + at, narrow(part(at), part(at + kWide)));
    } else {
      store(to + at, part(at));
    }
  };
  size_t at = 0;
  const auto read_whole = [&](size_t i) {
    __builtin_prefetch(x + i + 256);  // in a batch, later rows follow
    return load(x + i);
  };
  for (; at + kLanes<T> <= width; at += kLanes<T>) fill(at, read_whole);
  if (at == stride) return;
  fill(at, [&](size_t i) { return i < width ? load_first(x + i, width - i) : F64{}; });
  OCB_UNROLL for (size_t spare = 1; spare < kLine<T> / kLanes<T>; ++spare) {
    if (at + spare * kLanes<T> < stride) store(to + at + spare * kLanes<T>, Vec<T>{});
  }
}

bool add_deviations(const double* x, size_t width, ColumnMoments* moments) {
  F64 beyond{};
  // Past `width` the reach is 0, so whole vectors can be stored.
  for_vectors<double>(width, [&](size_t at, size_t lanes) {
    ColumnMoments& m = moments[at / ColumnMoments::kColumns];
    const size_t i = at % ColumnMoments::kColumns;
    const F64 reach = load(m.reach + i);
    const F64 whole = load(x + at, lanes) - load(m.mean + i);
    const F64 excess = max(whole, -whole) - load(m.fence + i);
    const F64 deviation = excess > 0 ? F64{} : clip(whole, -reach, reach);
    beyond = max(beyond, excess);
    store(m.sums + i, load(m.sums + i) + deviation);
    store(m.squares + i, fma(deviation, deviation, load(m.squares + i)));
    store(m.least + i, min(load(m.least + i), deviation));
    store(m.most + i, max(load(m.most + i), deviation));
  });
  return lanes_at_most(beyond, F64{}) != (1u << kLanes<double>)-1;
}

// Lane r holds row(r) . z, for r below `count`. Each row is summed in the same order, so equal
// rows tie exactly.
template <class T, size_t kRows = kLanes<T>, class Row>
OCB_INLINE Vec<T> dot_rows(Row row, size_t count, const T* z, size_t length) {
  if constexpr (kRows > 1) {
    if (count <= kRows / 2) return dot_rows<T, kRows / 2>(row, count, z, length);
  }
  Vec<T> sums[kRows] = {};
  const auto add_group = [&]<size_t kFirst, size_t kCount>() __attribute__((always_inline)) {
    const T* rows[kCount];
    OCB_UNROLL for (size_t r = 0; r < kCount; ++r) {
      const bool exists = r == 0 || kFirst + r <= kRows / 2;
      rows[r] = row(exists ? kFirst + r : smaller(kFirst + r, count - 1));
      sums[kFirst + r] = load(rows[r]) * load(z);
    }
    for (size_t at = kLanes<T>; at < length; at += kLanes<T>) {
      const Vec<T> features = load(z + at);
      OCB_UNROLL for (size_t r = 0; r < kCount; ++r) {
        sums[kFirst + r] = fma(load(rows[r] + at), features, sums[kFirst + r]);
      }
    }
  };
  if constexpr (kRows < 8) {
    add_group.template operator()<0, kRows>();
  } else if constexpr (kRows == 8) {
    count <= 6 ? add_group.template operator()<0, 6>() : add_group.template operator()<0, 8>();
  } else {
    // More row pointers than eight would not fit in registers.
    add_group.template operator()<0, 8>();
    count <= 10   ? add_group.template operator()<8, 2>()
    : count <= 12 ? add_group.template operator()<8, 4>()
                  : add_group.template operator()<8, 8>();
  }
  return fold_each<kRows>(sums, kAdd);
}

template <class T>
void predict(const T* rows, size_t stride, const uint32_t* slots, size_t count, const T* z,
             size_t size, double origin, double low, double high, double* out) {
  const auto finish = [&](F64 dots) { return clip(origin + dots, splat(low), splat(high)); };
  for_vectors<T>(count, [&](size_t at, size_t lanes) __attribute__((always_inline)) {
    const auto row = [&](size_t r) { return rows + slots[at + r] * stride; };
    const Vec<T> dots = dot_rows(row, lanes, z, size);
    if constexpr (sizeof(T) == sizeof(float)) {
      store(out + at, finish(widen_half<0>(dots)));
      store(out + at + kLanes<double>, finish(widen_half<1>(dots)));
    } else {
      store(out + at, finish(dots));
    }
  });
}

template <class T>
void dots(const T* rows, size_t stride, const uint32_t* slots, size_t count, const T* z, T* out) {
  for_vectors<T>(count, [&](size_t at, size_t lanes) __attribute__((always_inline)) {
    const auto row = [&](size_t r) { return rows + slots[at + r] * stride; };
    const auto next = [&](size_t r) { return rows + (at + r) * stride; };
    store(out + at, slots ? dot_rows(row, lanes, z, stride) : dot_rows(next, lanes, z, stride));
  });
}

// Calls `step(first, count, columns, length)` for each vector's worth of the columns of U.
template <class T, class Step>
OCB_INLINE void for_column_groups(Factors<T> factors, Step step) {
  T* columns = factors.columns;
  for_vectors<T>(factors.size, [&](size_t first, size_t count) __attribute__((always_inline)) {
    const size_t length = column_length<T>(first);
    step(first, count, columns, length);
    columns += kLanes<T> * length;
  });
}

// That group's part of U' z.
template <class T>
OCB_INLINE Vec<T> project(const T* z, size_t first, size_t count, const T* columns, size_t length) {
  const auto column = [&](size_t j) { return columns + j * length; };
  const Vec<T> dots = dot_rows(column, count, z, first + kLanes<T>);
  return lane_numbers<T>() < static_cast<T>(count) ? dots : Vec<T>{};
}

template <class T>
double leverage(Factors<T> factors, const T* z) {
  Vec<T> sum{};
  for_column_groups(factors, [&](size_t first, size_t count, const T* columns,
                                 size_t length) __attribute__((always_inline)) {
    const Vec<T> projected = project(z, first, count, columns, length);
    sum = fma(projected * projected, load(factors.diagonal + first), sum);
  });
  return fold(sum, kAdd)[0];
}

// Bierman's update takes in the columns of U in order. Each gains `correction` times the gain so
// far, and adds `spread` times its old self to the gain, which ends as weight * inv(Gram) z.
// This finds those two numbers for kCount columns at a time.
template <class T, size_t kCount>
struct Sweep {
  using Lanes = Vec<T, kCount>;

  // `projected` is the columns' part of U' z.
  OCB_INLINE void take(Lanes projected, T* diagonals, T* corrections, T* spreads) {
    Lanes diagonal;
    __builtin_memcpy(&diagonal, diagonals, sizeof diagonal);
    const Lanes spread = weight * diagonal * projected, added = running_sum(spread * projected);
    const Lanes after = variance + added;
    const Lanes before = previous_lanes(variance, after);
    const Lanes shrunk = diagonal * (before / after), correction = -projected / before;
    __builtin_memcpy(diagonals, &shrunk, sizeof shrunk);
    __builtin_memcpy(corrections, &correction, sizeof correction);
    __builtin_memcpy(spreads, &spread, sizeof spread);
    variance += last_lane(added), leverage += projected * projected * diagonal;
  }

  T weight;
  Lanes variance = 1 - Lanes{};  // runs up to 1 + weight * leverage
  Lanes leverage = {};           // in parts
};

template <class T>
struct Swept {
  T variance, leverage;
};

template <class T>
OCB_INLINE void step_cells(T* cells, Vec<T> correction, Vec<T> spread, Vec<T>& gain) {
  Vec<T> old = load(cells);
  OCB_PIN(old);
  store(cells, fma(correction, gain, old));
  gain = fma(spread, old, gain);
}

// A gain of up to so many vectors stays in registers.
constexpr size_t kShortGain = 12;

// For factors that fit the first-level cache. Separate passes let their chains overlap.
template <class T>
OCB_INLINE Swept<T> update_short_factors(Factors<T> factors, const T* z, T weight, T* gain) {
  alignas(kRowBytes) T corrections[kShortGain * kLanes<T>], spreads[kShortGain * kLanes<T>];
  for_column_groups(factors, [&](size_t first, size_t count, const T* columns,
                                 size_t length) __attribute__((always_inline)) {
    store(spreads + first, project(z, first, count, columns, length));
  });
  Sweep<T, kLanes<T>> sweep{weight};
  for (size_t at = 0; at < factors.size; at += kLanes<T>) {
    sweep.take(load(spreads + at), factors.diagonal + at, corrections + at, spreads + at);
  }
  Vec<T> sums[kShortGain] = {};
  T* cells = factors.columns;
  // The columns that reach into kVectors vectors. True if more follow.
  const auto rewrite = [&]<size_t kVectors>() __attribute__((always_inline)) {
    const size_t end = smaller(kVectors * kLanes<T>, factors.size);
    for (size_t j = (kVectors - 1) * kLanes<T>; j < end; ++j) {
      OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        step_cells(cells + v * kLanes<T>, splat(corrections[j]), splat(spreads[j]), sums[v]);
      }
      cells += column_length<T>((kVectors - 1) * kLanes<T>);
    }
    if (end < factors.size) return true;
    OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) store(gain + v * kLanes<T>, sums[v]);
    return false;
  };
  [&]<size_t... kVector>(std::index_sequence<kVector...>) __attribute__((always_inline)) {
    (rewrite.template operator()<kVector + 1>() && ...);
  }(std::make_index_sequence<kShortGain>{});
  return {sweep.variance[0], fold(sweep.leverage, kAdd)[0]};
}

// One loop rewrites a group of columns and projects the group after the next, so that memory is
// read at an even pace, and the sweep of the group between them has time to finish.
template <class T>
[[gnu::noinline]] Swept<T> update_long_factors(Factors<T> factors, const T* z, T weight, T* gain) {
  constexpr size_t kCount = smaller(kColumnsAGroup, kLanes<T>);
  constexpr size_t kMostVectors = kLanes<T> == 16 ? 2 : 1;  // as measured
  Sweep<T, kCount> sweep{weight};
  alignas(kRowBytes) T corrections[2][kCount] = {}, spreads[2][kCount] = {};
  for (size_t at = 0; at < factors.size; at += kLanes<T>) store(gain + at, Vec<T>{});
  T *behind = factors.columns, *ahead = behind;
  for (size_t first = 0; first < factors.size + 2 * kCount; first += kCount) {
    // The first two groups have none behind them, and the last two none ahead.
    const size_t reach = first < 2 * kCount ? 0 : first - 2 * kCount + 1, turn = first / kCount % 2;
    const size_t old_length = reach ? column_length<T>(reach - 1) : 0;
    const bool projects = first < factors.size;
    const size_t length = projects ? column_length<T>(first) : old_length;
    if (!projects) ahead = behind;
    Vec<T> sums[kCount] = {}, correction[kCount], spread[kCount];
    OCB_UNROLL for (size_t j = 0; j < kCount; ++j) {
      correction[j] = splat(corrections[turn][j]), spread[j] = splat(spreads[turn][j]);
    }
    size_t at = 0;
    const auto advance = [&]<size_t kVectors>() __attribute__((always_inline)) {
      for (; at + (kVectors - 1) * kLanes<T> < reach; at += kVectors * kLanes<T>) {
        Vec<T> gains[kVectors], features[kVectors];
        OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) {
          gains[v] = load(gain + at + v * kLanes<T>), features[v] = load(z + at + v * kLanes<T>);
        }
        OCB_UNROLL for (size_t i = 0; i < kCount * kVectors; ++i) {
          const size_t j = i / kVectors, v = i % kVectors, row = at + v * kLanes<T>;
          if (i * kLanes<T> % kLine<T> == 0) {
            __builtin_prefetch(ahead + kCount * (length + at) + i * kLanes<T>);
          }
          sums[j] = fma(load(ahead + j * length + row), features[v], sums[j]);
          step_cells(behind + j * old_length + row, correction[j], spread[j], gains[v]);
        }
        OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) store(gain + at + v * kLanes<T>, gains[v]);
      }
    };
    advance.template operator()<kMostVectors>();
    if constexpr (kMostVectors > 1) advance.template operator()<1>();
    behind += kCount * old_length;
    if (!projects) continue;
    for (; at <= first; at += kLanes<T>) {
      OCB_UNROLL for (size_t j = 0; j < kCount; ++j) {
        sums[j] = fma(load(ahead + j * length + at), load(z + at), sums[j]);
      }
    }
    const Vec<T> folded = fold_each<kCount>(sums, kAdd);
    Vec<T, kCount> projected;
    __builtin_memcpy(&projected, &folded, sizeof projected);
    sweep.take(projected, factors.diagonal + first, corrections[turn], spreads[turn]);
    ahead += kCount * length;
  }
  return {sweep.variance[0], fold(sweep.leverage, kAdd)[0]};
}

template <class T>
OCB_INLINE Swept<T> update_factors(Factors<T> factors, const T* z, double weight, T* gain) {
  return factors.size <= kShortGain * kLanes<T>
             ? update_short_factors(factors, z, static_cast<T>(weight), gain)
             : update_long_factors(factors, z, static_cast<T>(weight), gain);
}

template <class T>
double least_squares_step(Factors<T> factors, T* weights, const T* z, double target, double weight,
                          T* gain) {
  Vec<T> prediction{};
  for (size_t at = 0; at < factors.size; at += kLanes<T>) {
    prediction = fma(load(weights + at), load(z + at), prediction);
  }
  const auto [variance, leverage] = update_factors(factors, z, weight, gain);
  const Vec<T> step = (static_cast<T>(target) - fold(prediction, kAdd)) / variance;
  for (size_t at = 0; at < factors.size; at += kLanes<T>) {
    store(weights + at, fma(step, load(gain + at), load(weights + at)));
  }
  return leverage;
}

// Returns the length of the padded row.
OCB_INLINE size_t narrow_row(const double* z, size_t size, float* to) {
  const size_t stride = column_length<float>(size - 1);
  const auto part = [&](size_t at) { return at < size ? load(z + at) : F64{}; };
  for (size_t at = 0; at < stride; at += kLanes<float>) {
    store(to + at, narrow(part(at), part(at + kLanes<double>)));
  }
  return stride;
}

double mixed_leverage(Factors<float> factors, const double* z, float* scratch) {
  narrow_row(z, factors.size, scratch);
  return leverage(factors, scratch);
}

// The error is found in float64, so rounding in the factors only bends the direction of a step.
double mixed_step(Factors<float> factors, double* weights, const double* z, double target,
                  double weight, float* scratch) {
  float* gain = scratch + narrow_row(z, factors.size, scratch);
  F64 prediction{};
  for (size_t at = 0; at < factors.size; at += kLanes<double>) {
    prediction = fma(load(weights + at), load(z + at), prediction);
  }
  const auto [variance, leverage] = update_factors(factors, scratch, weight, gain);
  const F64 step = (target - fold(prediction, kAdd)) / static_cast<double>(variance);
  const auto move = [&](size_t at, F64 part) {
    if (at < factors.size) store(weights + at, fma(step, part, load(weights + at)));
  };
  for (size_t at = 0; at < factors.size; at += kLanes<float>) {
    const F32 gains = load(gain + at);
    move(at, widen_half<0>(gains)), move(at + kLanes<double>, widen_half<1>(gains));
  }
  return leverage;
}

// `residual(prediction)` is what the rows fall short by. Returns the share of it that is left.
template <class Residual>
OCB_INLINE float step_rows(float* weights, float* rates, ScaledRows rows, const float* z,
                           size_t stride, Residual residual, double weight, float decay) {
  const auto for_cells = [&](auto step) __attribute__((always_inline)) {
    for (size_t r = 0; r < rows.count; ++r) {
      const size_t start = rows.rows[r] * stride;
      const float scale = rows.scales[r];
      for (size_t at = 0; at < stride; at += kLanes<float>) step(start + at, scale * load(z + at));
    }
  };
  const auto importance = static_cast<float>(weight);
  F32 prediction{}, reach{};
  for_cells([&](size_t at, F32 features) __attribute__((always_inline)) {
    prediction = fma(load(weights + at), features, prediction);
    reach = fma(load(rates + at), features * features, reach);
  });
  // The gradient is taken at the end of the step, so no rate or weight can overshoot the target.
  const F32 damping = fma(splat(importance), fold(reach, kAdd), splat(1.0f));
  const F32 step = residual(fold(prediction, kAdd)) * (importance / damping);
  for_cells([&](size_t at, F32 features) __attribute__((always_inline)) {
    const F32 rate = load(rates + at), direction = rate * features;
    store(weights + at, fma(step, direction, load(weights + at)));
    store(rates + at, rate / sqrt(fma(importance * decay * direction, direction, splat(1.0f))));
  });
  return 1 / damping[0];
}

void gradient_step(float* weights, float* rates, const float* z, size_t size, double target,
                   double weight, float decay) {
  constexpr uint32_t kFirst = 0;
  constexpr float kWhole = 1;
  const auto residual = [&](F32 prediction) { return static_cast<float>(target) - prediction; };
  step_rows(weights, rates, {&kFirst, &kWhole, 1}, z, size, residual, weight, decay);
}

double product_step(float* weights, float* rates, ScaledRows rows, const float* z, size_t stride,
                    double residual, double weight, float decay) {
  const auto given = [&](F32) { return splat(static_cast<float>(residual)); };
  return residual * step_rows(weights, rates, rows, z, stride, given, weight, decay);
}

double squared_reach(const float* rates, const float* z, size_t stride) {
  F32 sum{};
  for (size_t at = 0; at < stride; at += kLanes<float>) {
    const F32 reach = load(rates + at) * load(z + at);
    sum = fma(reach, reach, sum);
  }
  return fold(sum, kAdd)[0];
}

float adagrad_step(float* weights, float* squares, const float* z, size_t stride, float slope,
                   float rate) {
  F32 change{};
  for (size_t at = 0; at < stride; at += kLanes<float>) {
    const F32 gradient = slope * load(z + at), sum = fma(gradient, gradient, load(squares + at));
    const F32 step = -rate * gradient / sqrt(sum);
    store(squares + at, sum);
    store(weights + at, load(weights + at) + step);
    change = fma(step, gradient, change);
  }
  return fold(change, kAdd)[0];
}

template <class T>
constexpr LinearKernelsOf<T> kKernelsOf = {standardize<T>, predict<T>, dots<T>, leverage<T>,
                                           least_squares_step<T>};

}  // namespace

const LinearKernels linear_kernels = {{kKernelsOf<float>, kKernelsOf<double>},
                                      mixed_leverage,
                                      mixed_step,
                                      add_deviations,
                                      gradient_step,
                                      product_step,
                                      squared_reach,
                                      adagrad_step};

}  // namespace ocb::OCB_PATH

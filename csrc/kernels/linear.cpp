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
  for (; at < stride; at += kLanes<T>) {
    fill(at, [&](size_t i) { return i < width ? load_first(x + i, width - i) : F64{}; });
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
             double origin, double low, double high, double* out) {
  const auto finish = [&](F64 dots) { return clip(origin + dots, splat(low), splat(high)); };
  for_vectors<T>(count, [&](size_t at, size_t lanes) __attribute__((always_inline)) {
    const auto row = [&](size_t r) { return rows + slots[at + r] * stride; };
    const Vec<T> dots = dot_rows(row, lanes, z, stride);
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
    const size_t length = (first / kLine<T> + 1) * kLine<T>;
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

template <class T>
struct Spreads {
  Vec<T> variance;  // 1 + weight * leverage, in every lane
  Vec<T> leverage;  // in parts, to be summed
};

// Bierman's update, which leaves weight * inv(Gram) z in `gain`. Each group of columns is read and
// then rewritten while it is still in the first-level cache.
template <class T>
OCB_INLINE Spreads<T> update_factors(Factors<T> factors, const T* z, double weight, T* gain) {
  // `variance` runs from 1 to 1 + weight * z' inv(Gram) z as the columns are taken in.
  Vec<T> variance = splat<T>(1), leverage{};
  for_column_groups(factors, [&](size_t first, size_t count, T* columns,
                                 size_t length) __attribute__((always_inline)) {
    const Vec<T> projected = project(z, first, count, columns, length);
    const Vec<T> diagonal = load(factors.diagonal + first);
    const Vec<T> spread = static_cast<T>(weight) * diagonal * projected;
    const Vec<T> added = running_sum(spread * projected);
    const Vec<T> after = variance + added;
    const Vec<T> before = shuffle(variance, after, [](size_t i) { return kLanes<T> + i - 1; });
    alignas(kRowBytes) T correction[kLanes<T>], scaled[kLanes<T>];
    store(factors.diagonal + first, diagonal * (before / after));
    store(correction, -projected / before);
    store(scaled, spread);
    asm("" : "+m"(correction), "+m"(scaled));  // a broadcast from memory is cheaper than a shuffle
    store(gain + first, Vec<T>{});
    variance += last_lane(added);
    leverage = fma(projected * projected, diagonal, leverage);

    const T* upcoming = columns + kLanes<T> * length;
    for (size_t at = 0; at <= first; at += kLanes<T>, upcoming += kLanes<T> * kLanes<T>) {
      Vec<T> partial = load(gain + at);
      OCB_UNROLL for (size_t j = 0; j < kLanes<T>; ++j) {
        if (j == count) break;
        if (j * kLanes<T> % kLine<T> == 0) __builtin_prefetch(upcoming + j * kLanes<T>);
        T* cells = columns + j * length + at;
        const Vec<T> old = load(cells);
        store(cells, fma(splat(correction[j]), partial, old));
        partial = fma(splat(scaled[j]), old, partial);
      }
      store(gain + at, partial);
    }
  });
  return {variance, leverage};
}

template <class T>
double least_squares_step(Factors<T> factors, T* weights, const T* z, double target, double weight,
                          T* gain) {
  const auto [variance, leverage] = update_factors(factors, z, weight, gain);
  Vec<T> prediction{};
  for (size_t at = 0; at < factors.size; at += kLanes<T>) {
    prediction = fma(load(weights + at), load(z + at), prediction);
  }
  const Vec<T> step = (static_cast<T>(target) - fold(prediction, kAdd)) / variance;
  for (size_t at = 0; at < factors.size; at += kLanes<T>) {
    store(weights + at, fma(step, load(gain + at), load(weights + at)));
  }
  return fold(leverage, kAdd)[0];
}

// Returns the length of the padded row.
OCB_INLINE size_t narrow_row(const double* z, size_t size, float* to) {
  const size_t stride = (size + kLine<float> - 1) / kLine<float> * kLine<float>;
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
  const F64 step = (target - fold(prediction, kAdd)) / static_cast<double>(variance[0]);
  const auto move = [&](size_t at, F64 part) {
    if (at < factors.size) store(weights + at, fma(step, part, load(weights + at)));
  };
  for (size_t at = 0; at < factors.size; at += kLanes<float>) {
    const F32 gains = load(gain + at);
    move(at, widen_half<0>(gains)), move(at + kLanes<double>, widen_half<1>(gains));
  }
  return fold(leverage, kAdd)[0];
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

void gradient_step(float* weights, float* rates, const float* z, size_t stride, double target,
                   double weight, float decay) {
  constexpr uint32_t kFirst = 0;
  constexpr float kWhole = 1;
  const auto residual = [&](F32 prediction) { return static_cast<float>(target) - prediction; };
  step_rows(weights, rates, {&kFirst, &kWhole, 1}, z, stride, residual, weight, decay);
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

const LinearKernels linear_kernels = {kKernelsOf<float>, kKernelsOf<double>, mixed_leverage,
                                      mixed_step,        add_deviations,     gradient_step,
                                      product_step,      squared_reach,      adagrad_step};

}  // namespace ocb::OCB_PATH

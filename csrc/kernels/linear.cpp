#include "kernels/linear.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

template <class T>
constexpr size_t kLine = kRowBytes / sizeof(T);

template <class T>
void standardize(const double* x, size_t width, const Moments* moments, size_t stride, T* to) {
  const auto part = [&](size_t at) __attribute__((always_inline)) {
    const F64 raw = at + kLanes<double> <= width ? load(x + at)
                    : at < width                 ? load_first(x + at, width - at)
                                                 : F64{};
    const Moments& m = moments[at / Moments::kColumns];
    const size_t i = at % Moments::kColumns;
    return clip((raw - load(m.mean + i)) * load(m.scale + i), load(m.lowest + i),
                load(m.highest + i));
  };
  for (size_t at = 0; at < stride; at += kLanes<T>) {
    if constexpr (sizeof(T) == sizeof(float)) {
      store(to + at, narrow(part(at), part(at + kLanes<double>)));
    } else {
      store(to + at, part(at));
    }
  }
}

void add_deviations(const double* x, size_t width, Moments* moments) {
  // Past `width` the reach is 0, so whole vectors can be stored.
  for_vectors<double>(width, [&](size_t at, size_t lanes) {
    Moments& m = moments[at / Moments::kColumns];
    const size_t i = at % Moments::kColumns;
    const F64 reach = load(m.reach + i);
    const F64 deviation = clip(load(x + at, lanes) - load(m.mean + i), -reach, reach);
    store(m.sums + i, load(m.sums + i) + deviation);
    store(m.squares + i, fma(deviation, deviation, load(m.squares + i)));
    store(m.least + i, min(load(m.least + i), deviation));
    store(m.most + i, max(load(m.most + i), deviation));
  });
}

// Lane r holds row(r) . z, for r below `count`. Each row is summed in the same order, so equal
// rows tie exactly.
template <class T, size_t kRows = kLanes<T>, class Row>
OCB_INLINE Vec<T> dot_rows(Row row, size_t count, const T* z, size_t length) {
  if constexpr (kRows > 1) {
    if (count <= kRows / 2) return dot_rows<T, kRows / 2>(row, count, z, length);
  }
  // More row pointers than this would not fit in registers.
  constexpr size_t kGroup = smaller(kRows, 8);
  Vec<T> sums[kRows];
  OCB_UNROLL for (size_t first = 0; first < kRows; first += kGroup) {
    const T* rows[kGroup];
    OCB_UNROLL for (size_t r = 0; r < kGroup; ++r) {
      rows[r] = row(first + r <= kRows / 2 ? first + r : smaller(first + r, count - 1));
      sums[first + r] = load(rows[r]) * load(z);
    }
    for (size_t at = kLanes<T>; at < length; at += kLanes<T>) {
      const Vec<T> features = load(z + at);
      OCB_UNROLL for (size_t r = 0; r < kGroup; ++r) {
        sums[first + r] = fma(load(rows[r] + at), features, sums[first + r]);
      }
    }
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

// to = U' z.
template <class T>
OCB_INLINE void project(Factors<T> factors, const T* z, T* to) {
  for_column_groups(factors, [&](size_t first, size_t count, const T* columns,
                                 size_t length) __attribute__((always_inline)) {
    const auto column = [&](size_t j) { return columns + j * length; };
    const Vec<T> dots = dot_rows(column, count, z, first + kLanes<T>);
    store(to + first, lane_numbers<T>() < static_cast<T>(count) ? dots : Vec<T>{});
  });
}

template <class T>
double leverage(Factors<T> factors, const T* z, T* scratch) {
  project(factors, z, scratch);
  Vec<T> sum{};
  for (size_t at = 0; at < factors.size; at += kLanes<T>) {
    const Vec<T> projected = load(scratch + at);
    sum = fma(projected * projected, load(factors.diagonal + at), sum);
  }
  return fold(sum, kAdd)[0];
}

template <class T>
double least_squares_step(Factors<T> factors, T* weights, const T* z, double target, double weight,
                          T* scratch) {
  const size_t stride = (factors.size + kLine<T> - 1) / kLine<T> * kLine<T>;
  T *correction = scratch, *scaled = scratch + stride, *gain = scratch + 2 * stride;
  project(factors, z, correction);

  // `variance` runs from 1 to 1 + weight * z' inv(Gram) z as the columns are taken in.
  Vec<T> variance = splat<T>(1), prediction{}, leverage{};
  for (size_t at = 0; at < factors.size; at += kLanes<T>) {
    const Vec<T> projected = load(correction + at), diagonal = load(factors.diagonal + at);
    const Vec<T> spread = static_cast<T>(weight) * diagonal * projected;
    const Vec<T> added = running_sum(spread * projected);
    const Vec<T> after = variance + added;
    const Vec<T> before = shuffle(variance, after, [](size_t i) { return kLanes<T> + i - 1; });
    store(factors.diagonal + at, diagonal * (before / after));
    store(correction + at, -projected / before);
    store(scaled + at, spread);
    store(gain + at, Vec<T>{});
    variance += last_lane(added);
    leverage = fma(projected * projected, diagonal, leverage);
    prediction = fma(load(weights + at), load(z + at), prediction);
  }

  for_column_groups(factors, [&](size_t first, size_t count, T* columns,
                                 size_t length) __attribute__((always_inline)) {
    for (size_t at = 0; at <= first; at += kLanes<T>) {
      Vec<T> partial = load(gain + at);
      OCB_UNROLL for (size_t j = 0; j < kLanes<T>; ++j) {
        if (j == count) break;
        T* cells = columns + j * length + at;
        const Vec<T> old = load(cells);
        store(cells, fma(splat(correction[first + j]), partial, old));
        partial = fma(splat(scaled[first + j]), old, partial);
      }
      store(gain + at, partial);
    }
  });

  const Vec<T> step = (static_cast<T>(target) - fold(prediction, kAdd)) / variance;
  for (size_t at = 0; at < factors.size; at += kLanes<T>) {
    store(weights + at, fma(step, load(gain + at), load(weights + at)));
  }
  return fold(leverage, kAdd)[0];
}

OCB_INLINE void step_rows(float* weights, float* rates, ScaledRows rows, const float* z,
                          size_t stride, double target, double weight, float decay) {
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
  const F32 step = (static_cast<float>(target) - fold(prediction, kAdd)) *
                   (importance / (1.0f + importance * fold(reach, kAdd)));
  for_cells([&](size_t at, F32 features) __attribute__((always_inline)) {
    const F32 rate = load(rates + at), direction = rate * features;
    store(weights + at, fma(step, direction, load(weights + at)));
    store(rates + at, rate / sqrt(fma(importance * decay * direction, direction, splat(1.0f))));
  });
}

void gradient_step(float* weights, float* rates, const float* z, size_t stride, double target,
                   double weight, float decay) {
  constexpr uint32_t kFirst = 0;
  constexpr float kWhole = 1;
  step_rows(weights, rates, {&kFirst, &kWhole, 1}, z, stride, target, weight, decay);
}

void product_step(float* weights, float* rates, ScaledRows rows, const float* z, size_t stride,
                  double target, double weight, float decay) {
  step_rows(weights, rates, rows, z, stride, target, weight, decay);
}

double squared_reach(const float* rates, const float* z, size_t stride) {
  F32 sum{};
  for (size_t at = 0; at < stride; at += kLanes<float>) {
    const F32 reach = load(rates + at) * load(z + at);
    sum = fma(reach, reach, sum);
  }
  return fold(sum, kAdd)[0];
}

template <class T>
constexpr LinearKernelsOf<T> kKernelsOf = {standardize<T>, predict<T>, dots<T>, leverage<T>,
                                           least_squares_step<T>};

}  // namespace

const LinearKernels linear_kernels = {kKernelsOf<float>, kKernelsOf<double>, add_deviations,
                                      gradient_step,     product_step,       squared_reach};

}  // namespace ocb::OCB_PATH

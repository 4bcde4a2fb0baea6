#include "kernels/features.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

void fold_features(const float* z, const float* signs, size_t length, size_t size, float* to) {
  for (size_t j = 0; j < size; j += kLanes<float>) {
    F32 sum{};
    for (size_t i = j; i < length; i += size) sum = fma(load(z + i), load(signs + i), sum);
    store(to + j, sum);
  }
}

OCB_INLINE F32 rectified(F32 value) { return max(value, -value) - 1.0f; }

void rectify(float* values, size_t count) {
  for (size_t at = 0; at < count; at += kLanes<float>) {
    store(values + at, rectified(load(values + at)));
  }
}

void add_rectified_dots(const float* rows, size_t count, const float* shift, const float* weights,
                        size_t size, float* sums) {
  for_vectors<float>(count, [&](size_t first, size_t lanes) {
    F32 dots[kLanes<float>] = {};
    for (size_t at = 0; at < size; at += kLanes<float>) {
      OCB_UNROLL for (size_t r = 0; r < kLanes<float>; ++r) {
        const F32 value =
            load(rows + (first + smaller(r, lanes - 1)) * size + at) + load(shift + at);
        dots[r] = fma(rectified(value), load(weights + at), dots[r]);
      }
    }
    store(sums + first, load(sums + first) + fold_each<kLanes<float>>(dots, kAdd));
  });
}

float quantise(const float* row, size_t stride, int16_t* out) {
  constexpr float kLength = 32000;
  F32 squares{};
  for (size_t at = 0; at < stride; at += kLanes<float>) {
    squares = fma(load(row + at), load(row + at), squares);
  }
  const F32 unit = max(sqrt(fold(squares, kAdd)) / kLength, splat(1e-30f)), per_unit = 1.0f / unit;
  for (size_t at = 0; at < stride; at += kLanes<float>) {
    // Truncating rounds to the nearest once all values are positive.
    const F32 scaled = clip(load(row + at) * per_unit, splat(-kLength), splat(kLength));
    store_shorts(out + at, __builtin_convertvector(scaled + 32768.5f, Vec<int32_t>) - 32768);
  }
  return unit[0];
}

void short_dots(const int16_t* rows, size_t stride, size_t count, const int16_t* values,
                float* out) {
  constexpr size_t kRows = kLanes<int32_t>;
  for (size_t first = 0; first < count; first += kRows) {
    Vec<int32_t> sums[kRows] = {};
    for (size_t at = 0; at < stride; at += kLanes<int16_t>) {
      const Vec<int16_t> part = load(values + at);
      OCB_UNROLL for (size_t r = 0; r < kRows; ++r) {
        sums[r] += paired_products(load(rows + (first + r) * stride + at), part);
      }
    }
    store(out + first, __builtin_convertvector(fold_each<kRows>(sums, kAdd), F32));
  }
}

}  // namespace

const FeatureKernels feature_kernels = {fold_features, rectify, add_rectified_dots, quantise,
                                        short_dots};

}  // namespace ocb::OCB_PATH

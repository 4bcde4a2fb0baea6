#include "kernels/blocks.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

// A tile's sums take three quarters of the vector registers.
constexpr size_t kTileRows = OCB_VECTOR_BYTES == 64 ? 6 : 3;
template <class T>
constexpr size_t kTileColumns = smaller(kLanes<T>, 4);

// sums[r][c] gets the lane-by-lane products of row r of `z` and column c.
template <size_t kRows, size_t kColumns, class T>
OCB_INLINE void multiply_tile(const T* z, size_t stride, const T* const (&columns)[kColumns],
                              size_t length, Vec<T> (&sums)[kRows][kColumns]) {
  const auto step = [&](size_t at, auto add) __attribute__((always_inline)) {
    Vec<T> features[kRows];
    OCB_UNROLL for (size_t r = 0; r < kRows; ++r) features[r] = load(z + r * stride + at);
    OCB_UNROLL for (size_t c = 0; c < kColumns; ++c) {
      Vec<T> column = load(columns[c] + at);
      OCB_PIN(column);
      OCB_UNROLL for (size_t r = 0; r < kRows; ++r) add(column, features[r], sums[r][c]);
    }
  };
  step(0, [](Vec<T> a, Vec<T> b, Vec<T>& sum) { sum = a * b; });
  for (size_t at = kLanes<T>; at < length; at += kLanes<T>) {
    step(at, [](Vec<T> a, Vec<T> b, Vec<T>& sum) { sum = fma(a, b, sum); });
  }
}

template <class T>
void dots(StandardBlock<T> block, const T* weights, const uint32_t* slots, size_t count,
          double* out, size_t out_stride) {
  constexpr size_t kColumns = kTileColumns<T>;
  for (size_t first = 0; first < count; first += kColumns) {
    const T* columns[kColumns];
    OCB_UNROLL for (size_t c = 0; c < kColumns; ++c) {
      columns[c] = weights + slots[smaller(first + c, count - 1)] * block.stride;
    }
    for (size_t row = 0; row < block.rows; row += kTileRows) {
      Vec<T> sums[kTileRows][kColumns];
      multiply_tile(block.z + row * block.stride, block.stride, columns, block.stride, sums);
      OCB_UNROLL for (size_t r = 0; r < kTileRows; ++r) {
        const Vec<T> folded = fold_each<kColumns>(sums[r], kAdd);
        Vec<T, kColumns> own;
        __builtin_memcpy(&own, &folded, sizeof own);
        const auto widened = __builtin_convertvector(own, Vec<double, kColumns>);
        __builtin_memcpy(out + (row + r) * out_stride + first, &widened, sizeof widened);
      }
    }
  }
}

template <class T>
void leverages(StandardBlock<T> block, Factors<T> factors, double* out, size_t out_stride) {
  constexpr size_t kColumns = kTileColumns<T>;
  for (size_t row = 0; row < block.rows; row += kRowsAtOnce) {
    Vec<T> totals[kRowsAtOnce] = {};
    const T* group = factors.columns;
    for_vectors<T>(factors.size, [&](size_t first, size_t count) __attribute__((noinline)) {
      const size_t length = column_length<T>(first);
      Vec<T> products[kRowsAtOnce][kLanes<T>];
      for (size_t column = 0; column < kLanes<T>; column += kColumns) {
        const T* columns[kColumns];
        OCB_UNROLL for (size_t c = 0; c < kColumns; ++c) {
          columns[c] = group + smaller(column + c, count - 1) * length;
        }
        for (size_t own = 0; own < kRowsAtOnce; own += kTileRows) {
          Vec<T> sums[kTileRows][kColumns];
          multiply_tile(block.z + (row + own) * block.stride, block.stride, columns,
                        column < count ? first + kLanes<T> : 0, sums);
          OCB_UNROLL for (size_t k = 0; k < kTileRows * kColumns; ++k) {
            products[own + k / kColumns][column + k % kColumns] = sums[k / kColumns][k % kColumns];
          }
        }
      }
      const auto is_real = lane_numbers<T>() < static_cast<T>(count);
      for (size_t r = 0; r < kRowsAtOnce; ++r) {
        Vec<T> parts[kLanes<T>];
        OCB_UNROLL for (size_t k = 0; k < kLanes<T>; ++k) parts[k] = products[r][k];
        const Vec<T> projected = is_real ? fold_each<kLanes<T>>(parts, kAdd) : Vec<T>{};
        totals[r] = fma(projected * projected, load(factors.diagonal + first), totals[r]);
      }
      group += kLanes<T> * length;
    });
    for (size_t r = 0; r < kRowsAtOnce; ++r) out[(row + r) * out_stride] = fold(totals[r], kAdd)[0];
  }
}

void shift_and_clip(const double* values, size_t count, double origin, double low, double high,
                    double* out) {
  for (size_t at = 0; at < count; at += kLanes<double>) {
    store(out + at, clip(origin + load(values + at), splat(low), splat(high)));
  }
}

}  // namespace

const BlockKernels block_kernels = {
    {{dots<float>, leverages<float>}, {dots<double>, leverages<double>}}, shift_and_clip};

}  // namespace ocb::OCB_PATH

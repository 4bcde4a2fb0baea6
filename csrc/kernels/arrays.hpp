// Converting and checking the caller's arrays.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/simd_path.hpp"

namespace ocb {

enum class Scalar : uint8_t { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

struct ArrayKernels {
  // `count` values that lie `stride` bytes apart, as doubles.
  void (*widen)(Scalar type, const char* from, ptrdiff_t stride, size_t count, double* to);
  // Index of the first value that is NaN or outside [low, high]; `count` if there is none.
  size_t (*first_outside)(const double* values, size_t count, double low, double high);
  size_t (*count_set)(const uint8_t* flags, size_t count);
  // Copies `values`, with infinity wherever the flag is clear. May work in place.
  void (*hide)(const double* values, const uint8_t* flags, size_t count, double* to);
  double (*dot)(const double* a, const double* b, size_t count);
  double (*least)(const double* values, size_t count);
  // A sum over the values and their keys or, if those are null, their positions. Values count in
  // single precision, so that a log is the same after a trip through float32 or text.
  uint64_t (*digest)(const double* values, const uint64_t* keys, size_t count);
};

OCB_DECLARE_KERNELS(ArrayKernels, array_kernels)

}  // namespace ocb

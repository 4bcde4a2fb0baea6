// Kernels that come in float32 and in float64.
#pragma once

namespace ocb {

template <template <class> class Table>
struct ByPrecision {
  Table<float> narrow;
  Table<double> wide;

  template <class T>
  const Table<T>& of() const {
    if constexpr (sizeof(T) == sizeof(float)) {
      return narrow;
    } else {
      return wide;
    }
  }
};

}  // namespace ocb

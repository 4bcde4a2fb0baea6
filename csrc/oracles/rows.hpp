// One padded row of weights for each action's slot.
#pragma once

#include "kernels/linear.hpp"
#include "support/aligned.hpp"
#include "support/archive.hpp"

namespace ocb {

template <class T>
class Rows {
 public:
  Rows() = default;
  explicit Rows(size_t size) : stride_(padded<T>(size)) {}

  size_t stride() const { return stride_; }
  size_t count() const { return cells_.size() / stride_; }
  T* operator[](size_t slot) { return cells_.data() + slot * stride_; }
  const T* operator[](size_t slot) const { return cells_.data() + slot * stride_; }

  T* add(T value = 0) {
    cells_.resize(cells_.size() + stride_, value);
    return (*this)[count() - 1];
  }

  // `out` is padded.
  void dots(const uint32_t* slots, size_t count, const T* z, T* out) const {
    linear_kernels().of<T>().dots(cells_.data(), stride_, slots, count, z, out);
  }
  void predict(const uint32_t* slots, size_t count, const T* z, double origin, double low,
               double high, double* out) const {
    linear_kernels().of<T>().predict(cells_.data(), stride_, slots, count, z, origin, low, high,
                                     out);
  }

  // The owner has built it with the right stride, and knows how many rows to expect.
  void exchange(Archive& archive, size_t rows) {
    archive(cells_);
    archive.expect(cells_.size() == rows * stride_);
  }

 private:
  size_t stride_ = 1;
  Aligned<T> cells_;
};

}  // namespace ocb

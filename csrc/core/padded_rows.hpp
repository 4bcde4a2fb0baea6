// One padded row of weights for each action's slot.
#pragma once

#include <algorithm>

#include "kernels/linear.hpp"
#include "platform/aligned.hpp"
#include "support/archive.hpp"

namespace ocb {

template <class T>
class PaddedRows {
 public:
  PaddedRows() = default;
  explicit PaddedRows(size_t size) : stride_(padded<T>(size)) {}

  size_t stride() const { return stride_; }
  size_t count() const { return cells_.size() / stride_; }
  T* operator[](size_t slot) { return cells_.data() + slot * stride_; }
  const T* operator[](size_t slot) const { return cells_.data() + slot * stride_; }

  // Fills a row, which may be the next new one.
  T* clear(size_t slot, T value = 0) {
    if (slot == count()) cells_.resize(cells_.size() + stride_);
    return std::fill_n((*this)[slot], stride_, value) - stride_;
  }

  // Makes room for `size` features in each row. New cells hold `value`.
  void widen(size_t size, T value = 0) {
    if (padded<T>(size) <= stride_) return;
    PaddedRows wider(size);
    wider.cells_.reserve(count() * wider.stride_);
    for (size_t slot = 0; slot < count(); ++slot) {
      std::copy_n((*this)[slot], stride_, wider.clear(slot, value));
    }
    *this = std::move(wider);
  }

  // For scratch space: the cells hold anything.
  void reshape(size_t rows, size_t size) {
    stride_ = padded<T>(size);
    cells_.resize(rows * stride_);
  }

  T dot(uint32_t slot, const T* z) const {
    alignas(kRowBytes) T out[kRowBytes / sizeof(T)];
    dots(&slot, 1, z, out);
    return out[0];
  }
  // `out` is padded.
  void all_dots(const T* z, T* out) const { dots(nullptr, count(), z, out); }
  void dots(const uint32_t* slots, size_t count, const T* z, T* out) const {
    linear_kernels().of<T>().dots(cells_.data(), stride_, slots, count, z, out);
  }
  // `z` is 0 past `size`.
  void predict(const uint32_t* slots, size_t count, const T* z, size_t size, double origin,
               double low, double high, double* out) const {
    linear_kernels().of<T>().predict(cells_.data(), stride_, slots, count, z, size, origin, low,
                                     high, out);
  }

  // The owner knows how many rows, of how many features, to expect, and what pads them.
  void serialize_as(Archive& archive, std::string_view name, size_t rows, size_t size,
                    T padding = 0) {
    auto cursor = archive.array<T>(name, {rows, size});
    if (archive.loading()) stride_ = padded<T>(size), cells_.assign(rows * stride_, padding);
    for (size_t row = 0; row < rows; ++row) cursor((*this)[row], size);
  }

 private:
  size_t stride_ = padded<T>(1);
  Aligned<T> cells_;
};

}  // namespace ocb

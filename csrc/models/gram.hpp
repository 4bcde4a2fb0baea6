// The second-order state of one recursive least-squares fit.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/linear.hpp"
#include "platform/aligned.hpp"
#include "support/archive.hpp"

namespace ocb {

// The inverse of the Gram matrix, prior included, in factored form.
template <class T>
class InverseGram {
 public:
  InverseGram() = default;
  // Each weight starts independent, with its variance relative to the noise.
  template <class V>
  explicit InverseGram(const Aligned<V>& variances) {
    grow(variances);
  }
  // The same at another precision.
  template <class Other>
  explicit InverseGram(InverseGram<Other>& other) : size_(other.size()), cells_(cell_count(size_)) {
    std::copy_n(other.factors().diagonal, size_, cells_.data());
    for (size_t j = 0; j < size_; ++j) std::copy_n(other.column(j), j + 1, column(j));
  }

  // Adds the weights that `variances` has beyond the present ones.
  template <class V>
  void grow(const Aligned<V>& variances) {
    const size_t old_size = std::exchange(size_, variances.size());
    // Columns only append; the diagonal before them may need another line.
    cells_.reserve(cell_count(size_));
    cells_.insert(cells_.begin() + padded<T>(old_size), padded<T>(size_) - padded<T>(old_size), 0);
    cells_.resize(cell_count(size_));
    for (size_t j = old_size; j < size_; ++j) {
      cells_[j] = static_cast<T>(variances[j]);
      column(j)[j] = 1;
    }
  }

  static size_t cell_count(size_t size) {
    return padded<T>(size) +
           column_offset((size + kColumnsAGroup - 1) / kColumnsAGroup * kColumnsAGroup);
  }

  size_t size() const { return size_; }
  Factors<T> factors() { return {cells_.data(), column(0), size_}; }
  // Of U: its first j + 1 entries, padded.
  T* column(size_t j) { return cells_.data() + padded<T>(size_) + column_offset(j); }

  // Discounts the past by 1 / growth. No direction gets less certain than it started, or one that
  // the data never touch would grow without end.
  template <class V>
  void forget(double growth, const Aligned<V>& variances) {
    const auto factor = static_cast<T>(growth);
    for (size_t j = 0; j < size_; ++j)
      cells_[j] = std::min(cells_[j] * factor, static_cast<T>(variances[j]));
  }

  // Adds to the variance of each weight, given those after it. For uncorrelated features, this is
  // the process noise of a Kalman filter.
  void diffuse(T variance) {
    for (size_t j = 0; j < size_; ++j) cells_[j] += variance;
  }

  // Numbers whose dot products are those of padded vectors under the inverse.
  void whiten(const T* values, T* whitened) {
    for (size_t j = 0; j < size_; ++j) whitened[j] = std::sqrt(cells_[j]) * column_dot(j, values);
  }

  // weights += scale * column k of the inverse.
  template <class V>
  void add_column(size_t k, double scale, V* weights) {
    for (size_t j = k; j < size_; ++j) {
      const T* u = column(j);
      const auto factor = static_cast<V>(scale * cells_[j] * u[k]);
      for (size_t i = 0; i <= j; ++i) weights[i] += factor * u[i];
    }
  }

  // All are of one size. The factor U is stored as its upper triangle, column by column.
  static void serialize(Archive& archive, std::vector<InverseGram>& grams, size_t count,
                        size_t size) {
    auto diagonals = archive.array<T>("covariance_diagonal", {count, size});
    archive.expect(size <= UINT32_MAX);
    auto factors = archive.array<T>("covariance_factor", {count, size * (size + 1) / 2});
    grams.resize(count);
    for (InverseGram& gram : grams) {
      if (archive.loading()) gram.size_ = size, gram.cells_.assign(cell_count(size), 0);
      diagonals(gram.cells_.data(), size);
      for (size_t j = 0; j < size; ++j) factors(gram.column(j), j + 1);
    }
  }

 private:
  static size_t column_offset(size_t j) {
    constexpr size_t kLine = kRowBytes / sizeof(T);
    const size_t group = j / kLine;
    return kLine * (group + 1) * (kLine * group / 2 + j % kLine);
  }
  T column_dot(size_t j, const T* values) {
    alignas(kRowBytes) T dot[kRowBytes / sizeof(T)];
    linear_kernels().of<T>().dots(column(j), padded<T>(j + 1), nullptr, 1, values, dot);
    return dot[0];
  }

  size_t size_ = 0;
  Aligned<T> cells_;  // the diagonal, then the columns
};

}  // namespace ocb

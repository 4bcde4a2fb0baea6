// Reads the caller's arrays in place, whatever their type and layout.
#pragma once

#include <cmath>
#include <cstddef>

#include "kernels/arrays.hpp"
#include "platform/aligned.hpp"
#include "support/errors.hpp"
#include "support/limits.hpp"

namespace ocb {

// A view; strides are in bytes. A default one stands for an argument that was not given.
struct Matrix {
  const char* name = "";
  const char* data = nullptr;
  Scalar type = Scalar::f64;
  size_t rows = 0, columns = 0;
  ptrdiff_t row_stride = 0, column_stride = 0;
  bool single = false;  // one row given on its own, so errors name no row

  bool given() const { return data != nullptr; }
  Where where(size_t row) const { return {name, single ? Where::kSingle : row}; }
};

// The values that an argument may hold.
struct Range {
  double low = -kLargestNumber, high = kLargestNumber;
  const char* name = "the supported range";
  const char* advice = "";  // ends the message

  bool holds(double value) const { return value >= low && value <= high; }
  void check(double value, Where where) const {
    if (!holds(value)) reject(value, where, 0, 1);
  }
  // `values` are contiguous rows of `source`, from `first_row` on.
  void check(const double* values, size_t rows, size_t columns, const Matrix& source,
             size_t first_row) const {
    const size_t at = array_kernels().first_outside(values, rows * columns, low, high);
    if (at == rows * columns) return;
    reject(values[at], source.where(first_row + at / columns), at % columns, columns);
  }
  [[noreturn]] void reject(double value, Where where, size_t column, size_t columns) const;
};

inline constexpr Range kUnitRange{0, 1, "the range"};

// For gamma, eta and the like.
inline void check_rate(const char* name, double rate) {
  if (!(rate >= 0 && std::isfinite(rate)))
    refuse(name, " must be finite and at least 0, not ", rate);
}

// Gives a matrix's rows as contiguous doubles, converting a cache-sized block at a time.
class RowReader {
 public:
  RowReader() = default;
  explicit RowReader(const Matrix& matrix);

  const Matrix& matrix() const { return matrix_; }

  // Valid until the next call.
  const double* operator[](size_t row) {
    if (row - first_ >= held_) fill_from(row);
    return block_ + (row - first_) * matrix_.columns;
  }
  // Reads these rows afresh, as one contiguous block. A copy of a reader must start with this.
  const double* hold(size_t begin, size_t end) {
    if (!in_place_) fill(begin, end - begin);
    return (*this)[begin];
  }
  // How many rows follow contiguously from the one just read, itself included.
  size_t contiguous_from(size_t row) const { return first_ + held_ - row; }

  void check(size_t begin, size_t end, const Range& range);

 private:
  void fill_from(size_t row);
  void fill(size_t row, size_t count);

  Matrix matrix_;
  bool packed_ = false, in_place_ = false;
  Aligned<double> buffer_;
  const double* block_ = nullptr;
  size_t first_ = 0, held_ = 0;
};

// Reads a boolean matrix of available actions.
class MaskReader {
 public:
  MaskReader() = default;
  explicit MaskReader(const Matrix& mask) : mask_(mask) {}

  bool given() const { return mask_.given(); }
  // Valid until the next call.
  const uint8_t* operator[](size_t row);
  // Refuses a row with no action available.
  size_t count_available(size_t row);

 private:
  Matrix mask_;
  std::vector<uint8_t> buffer_;
};

}  // namespace ocb

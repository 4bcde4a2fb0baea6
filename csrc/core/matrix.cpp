#include "core/matrix.hpp"

#include <algorithm>
#include <cmath>

namespace ocb {
namespace {

constexpr size_t kBlockCells = 1024;

ptrdiff_t size_of(Scalar type) {
  constexpr ptrdiff_t kSizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return kSizes[static_cast<int>(type)];
}

const char* row_data(const Matrix& matrix, size_t row) {
  return matrix.data + static_cast<ptrdiff_t>(row) * matrix.row_stride;
}

}  // namespace

void Range::reject(double value, Where where, size_t column, size_t columns) const {
  const std::string place = columns > 1 ? " in column " + std::to_string(column) : "";
  if (std::isnan(value)) refuse(where, " holds NaN", place);
  if (std::isinf(value)) refuse(where, " holds an infinity", place);
  refuse(where, " holds ", value, place, ", outside ", name, " [", low, ", ", high, "]", advice);
}

RowReader::RowReader(const Matrix& matrix) : matrix_(matrix) {
  const ptrdiff_t cell = size_of(matrix.type);
  if (matrix.columns <= 1) matrix_.column_stride = cell;
  const auto row_bytes = cell * static_cast<ptrdiff_t>(matrix.columns);
  packed_ = matrix_.column_stride == cell && (matrix.rows <= 1 || matrix.row_stride == row_bytes);
  const bool aligned = reinterpret_cast<uintptr_t>(matrix.data) % alignof(double) == 0;
  if (matrix.columns == 0 || (packed_ && aligned && matrix.type == Scalar::f64)) {
    block_ = reinterpret_cast<const double*>(matrix.data);
    held_ = matrix.rows, in_place_ = true;
  }
}

void RowReader::fill_from(size_t row) {
  fill(row, std::min(std::max<size_t>(kBlockCells / matrix_.columns, 1), matrix_.rows - row));
}

void RowReader::fill(size_t row, size_t count) {
  const size_t columns = matrix_.columns;
  double* out = room(buffer_, count * columns);
  const auto widen = array_kernels().widen;
  if (packed_ || columns == 1) {
    const ptrdiff_t stride = packed_ ? matrix_.column_stride : matrix_.row_stride;
    widen(matrix_.type, row_data(matrix_, row), stride, count * columns, out);
  } else {
    for (size_t i = 0; i < count; ++i) {
      widen(matrix_.type, row_data(matrix_, row + i), matrix_.column_stride, columns,
            out + i * columns);
    }
  }
  block_ = out;
  first_ = row;
  held_ = count;
}

void RowReader::check(size_t begin, size_t end, const Range& range) {
  const bool holds_every_integer = range.low < -0x1p64 && range.high > 0x1p64;
  if (matrix_.type < Scalar::f32 && holds_every_integer) return;
  while (begin < end) {
    const double* values = (*this)[begin];
    const size_t rows = std::min(contiguous_from(begin), end - begin);
    range.check(values, rows, matrix_.columns, matrix_, begin);
    begin += rows;
  }
}

const uint8_t* MaskReader::operator[](size_t row) {
  const auto* flags = reinterpret_cast<const uint8_t*>(row_data(mask_, row));
  if (mask_.column_stride == 1) return flags;
  buffer_.resize(mask_.columns);
  for (size_t a = 0; a < mask_.columns; ++a) {
    buffer_[a] = flags[static_cast<ptrdiff_t>(a) * mask_.column_stride];
  }
  return buffer_.data();
}

size_t MaskReader::count_available(size_t row) {
  const size_t available = array_kernels().count_set((*this)[row], mask_.columns);
  if (available == 0) refuse(mask_.where(row), " leaves no action available");
  return available;
}

}  // namespace ocb

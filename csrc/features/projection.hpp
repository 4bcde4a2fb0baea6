// A fixed linear map from a wide row to a narrow one.
#pragma once

#include <cmath>

#include "core/padded_rows.hpp"
#include "kernels/features.hpp"

namespace ocb {

// Reading the matrix sets the time, so it is applied in 16 bits, to about a part in 2,000.
class Projection {
 public:
  Projection() = default;
  explicit Projection(PaddedRows<float> rows) : rows_(std::move(rows)) { quantise(); }

  bool empty() const { return rows_.count() == 0; }

  // Both are padded.
  void apply(const float* row, float* out) {
    const float unit = feature_kernels().quantise(row, rows_.stride(), input_.data());
    feature_kernels().short_dots(shorts_.data(), input_.size(), units_.size(), input_.data(), out);
    for (size_t k = 0; k < units_.size(); ++k) out[k] *= unit * units_[k];
  }

  void serialize_as(Archive& archive, std::string_view name, size_t count, size_t width) {
    rows_.serialize_as(archive, name, count, width);
    if (archive.loading()) quantise();
  }

 private:
  void quantise() {
    input_.assign(padded<int16_t>(rows_.stride()), 0);
    units_.assign(padded<float>(rows_.count()), 0);
    shorts_.assign(units_.size() * input_.size(), 0);
    for (size_t k = 0; k < rows_.count(); ++k) {
      units_[k] = feature_kernels().quantise(rows_[k], rows_.stride(), &shorts_[k * input_.size()]);
    }
  }

  PaddedRows<float> rows_;
  Aligned<int16_t> shorts_, input_;
  std::vector<float> units_;  // by row
};

}  // namespace ocb

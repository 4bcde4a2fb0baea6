// Puts raw features on one scale, from what has been seen of them so far.
#pragma once

#include <algorithm>

#include "kernels/linear.hpp"
#include "support/aligned.hpp"
#include "support/archive.hpp"

namespace ocb {

// The output is each feature's z-score, clipped, then a constant 1, then padding.
// Means and scales are refreshed at growing intervals and are fixed in between.
class Standardizer {
 public:
  Standardizer() = default;
  // Unless `enabled`, features pass unchanged.
  Standardizer(size_t width, bool enabled);

  size_t width() const { return width_; }

  // Counts a context in. True if the means and scales were refreshed.
  bool observe(const double* x) {
    if (!enabled_) return false;
    if (count_ == 0) std::copy_n(x, width_, mean_.data());
    linear_kernels().add_deviations(x, width_, mean_.data(), reach_.data(), sums_.data(),
                                    squares_.data());
    if (++count_ < next_refresh_) return false;
    refresh();
    return true;
  }

  template <class T>
  void apply(const double* x, T* z) const {
    linear_kernels().of<T>().standardize(x, width_, mean_.data(), scale_.data(), limit_,
                                         padded<T>(width_ + 1), z);
  }

  void exchange(Archive& archive);

 private:
  void refresh();

  size_t width_ = 0;
  bool enabled_ = false;
  double limit_ = 0;
  uint64_t count_ = 0, next_refresh_ = 1;
  Aligned<double> mean_, scale_, reach_;
  Aligned<double> sums_, squares_;  // of deviations from `mean_`, over all contexts so far
};

}  // namespace ocb

// Curves of an outcome against an action's place less the context's index. Both are in units of the
// interval's length.
// The first parameter of each curve is the logarithm of a width.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/curves.hpp"

namespace ocb {

// The middles of an interval's cells, in [0, 1].
struct Places {
  std::vector<double> even;
  std::vector<double> warped;  // the scale on which steps fall
  std::vector<float> rough_even, rough_warped;
};

template <size_t kCount>
struct LinkPoint {
  double mean, by_index;                // the latter is its derivative
  std::array<double, kCount> gradient;  // by the parameters
};

template <size_t kCount>
struct LinkSettings {
  std::array<double, kCount> start, low, high;
  // Imagined information on each parameter. More is steadier at first, and slower.
  std::array<double, kCount> damping;
  // How far the index may lie outside the interval.
  double overhang;
  // The longest step towards one outcome's own estimate of the index. Longer is less biased, and
  // noisier.
  double longest_step;
  // An outcome is taken to have at least this share of the usual information on the index. Less
  // learns sooner from a surprise, and is noisier.
  double least_information;
};

// The chance of a sale: a falling logistic step, whose height is the second parameter.
class SaleLink {
 public:
  static constexpr size_t kCount = 2;
  static constexpr LinkSettings<kCount> kSettings{.start = {-2, 0.9},
                                                  .low = {-6, 1e-4},
                                                  .high = {0, 1},
                                                  .damping = {10, 10},
                                                  .overhang = 0.5,
                                                  .longest_step = 2,
                                                  .least_information = 0.5};

  void set(const std::array<double, kCount>& theta) {
    slope_ = std::exp(-theta[0]), height_ = theta[1];
  }
  LinkPoint<kCount> at(const Places& places, size_t cell, double index) const {
    const double z = slope_ * (places.warped[cell] - index);
    const double step = 1 / (1 + std::exp(std::clamp(z, -40.0, 40.0)));
    const double rate = height_ * step * (1 - step);
    return {height_ * step, rate * slope_, {rate * z, step}};
  }
  // losses += base + the mean times (start + slope * the even place).
  void add_along(const Places& places, double index, double base, double start, double slope,
                 double* losses) const {
    curve_kernels().add_step({index, slope_, base, height_ * start, height_ * slope},
                             places.rough_even.data(), places.rough_warped.data(),
                             places.even.size(), losses);
  }
  // The floor keeps one sale that seemed impossible from throwing the fit.
  double variance(double mean, double) const { return mean * (1 - mean) + 0.01 * height_; }

 private:
  double slope_ = 0, height_ = 0;
};

// A loss that grows as the square of a small distance. Further out, one part grows in proportion
// and another levels off. The second parameter is the least loss, the next two are the logarithms
// of those parts' sizes, and the last makes one side steeper than the other.
class ValleyLink {
 public:
  static constexpr size_t kCount = 5;
  static constexpr LinkSettings<kCount> kSettings{.start = {-1.5, 0.3, -2, -2, 0},
                                                  .low = {-4, -1, -7, -7, -1.5},
                                                  .high = {0, 1, 3, 3, 1.5},
                                                  .damping = {100, 100, 100, 100, 100},
                                                  .overhang = 0,
                                                  .longest_step = 0.3,
                                                  .least_information = 0.15};

  void set(const std::array<double, kCount>& theta) {
    below_ = std::exp(-theta[0] - theta[4]), above_ = std::exp(-theta[0] + theta[4]);
    least_ = theta[1], open_ = std::exp(theta[2]), level_ = std::exp(theta[3]);
  }
  LinkPoint<kCount> at(const Places& places, size_t cell, double index) const {
    const double distance = places.even[cell] - index;
    const double sharpness = distance > 0 ? above_ : below_, z = distance * sharpness;
    const double root = std::sqrt(1 + z * z), inverse = 1 / (1 + z * z);
    const double open = open_ * (root - 1), level = level_ * (1 - inverse);
    const double slope = z * (open_ / root + 2 * level_ * inverse * inverse);
    return {least_ + open + level,
            -slope * sharpness,
            {-slope * z, 1, open, level, slope * std::abs(z)}};
  }
  // losses += base + scale times the mean.
  void add_along(const Places& places, double index, double base, double scale,
                 double* losses) const {
    const ValleyShape shape{index,         below_,        above_, base + scale * least_,
                            scale * open_, scale * level_};
    curve_kernels().add_valley(shape, places.rough_even.data(), places.even.size(), losses);
  }
  double variance(double, double squared_error) const { return squared_error + 1e-6; }

 private:
  double below_ = 0, above_ = 0, least_ = 0, open_ = 0, level_ = 0;
};

}  // namespace ocb

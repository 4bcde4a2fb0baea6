#include "oracles/standardizer.hpp"

#include <algorithm>
#include <cmath>

#include "support/limits.hpp"

namespace ocb {
namespace {

// In standard deviations: the most that a model is shown, and the most that moves the scale.
// One wild value therefore cannot flatten its column for good.
constexpr double kLargestScore = 5, kLargestDeviation = 30;
constexpr double kUnlimited = 4 * kLargestNumber;
// A column that has been constant gives the largest score to any other value.
constexpr double kScaleOfConstant = 1e200;
constexpr uint64_t kRefreshDivisor = 16, kLongestInterval = 1024;

}  // namespace

Standardizer::Standardizer(size_t width, bool enabled)
    : width_(width), enabled_(enabled), limit_(enabled ? kLargestScore : kUnlimited) {
  for (auto* column : {&mean_, &scale_, &reach_, &sums_, &squares_}) room(*column, width + 1);
  std::fill_n(scale_.begin(), width + 1, 1.0);
  std::fill_n(reach_.begin(), width, kUnlimited);
  // The constant is a column that reads 0 and has the mean -1.
  mean_[width] = -1;
}

void Standardizer::refresh() {
  const auto count = static_cast<double>(count_);
  for (size_t i = 0; i < width_; ++i) {
    const double shift = sums_[i] / count;
    mean_[i] += shift;
    squares_[i] = std::max(squares_[i] - shift * sums_[i], 0.0);
    sums_[i] = 0;
    const double deviation = std::sqrt(squares_[i] / count);
    scale_[i] = deviation > 0 ? 1 / deviation : kScaleOfConstant;
    reach_[i] = deviation > 0 ? kLargestDeviation * deviation : kUnlimited;
  }
  next_refresh_ = count_ + std::min(count_ / kRefreshDivisor + 1, kLongestInterval);
}

void Standardizer::exchange(Archive& archive) {
  archive(width_, enabled_, limit_, count_, next_refresh_);
  for (auto* column : {&mean_, &scale_, &reach_, &sums_, &squares_}) {
    archive(*column);
    archive.expect(width_ < column->size() && column->size() == padded<float>(width_ + 1));
  }
}

}  // namespace ocb

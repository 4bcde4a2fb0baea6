#include "oracles/auto/lens.hpp"

#include <cmath>
#include <utility>

#include "kernels/committee.hpp"
#include "support/random.hpp"

namespace ocb {
namespace {

constexpr size_t kFoldedSize = 128, kWidestCurved = 64, kBends = 32;

// Near enough to a standard normal, and the same with any maths library.
double bell(Random& random) {
  return (random.uniform() + random.uniform() + random.uniform() - 1.5) * 2;
}

}  // namespace

Lens::Lens(size_t width, size_t widest_view) : standardizer_(width, true), view_size_(width + 1) {
  // Stored models depend on this stream.
  Random random(0);
  if (view_size_ > widest_view) {
    view_size_ = std::min(kFoldedSize, widest_view);
    full_.resize(padded<float>(width + 1));
    signs_.resize(full_.size());
    const double size = 1 / std::sqrt(std::ceil(static_cast<double>(width) / view_size_));
    for (size_t i = 0; i < width; ++i)
      signs_[i] = static_cast<float>(random.bits() & 1 ? size : -size);
  } else if (width > 0 && view_size_ <= kWidestCurved && widest_view >= 2 * kWidestCurved) {
    directions_ = Rows<float>(view_size_);
    for (uint32_t j = 0; j < kBends; ++j) {
      float* direction = directions_.add();
      for (size_t i = 0; i < width; ++i) {
        direction[i] = static_cast<float>(bell(random) / std::sqrt(static_cast<double>(width)));
      }
      direction[width] = static_cast<float>(1.5 * (2 * random.uniform() - 1));
      bend_slots_.push_back(j);
    }
  }
  curved_.resize(bends() + padded<float>(view_size_));
}

void Lens::look_at(const double* x) {
  float* view = curved_.data() + bends();
  if (signs_.empty()) {
    standardizer_.apply(x, view);
  } else {
    standardizer_.apply(x, full_.data());
    committee_kernels().fold_features(full_.data(), signs_.data(), full_.size(), view_size_, view);
    // The constant needs the last place, so what fell there joins its neighbour.
    view[view_size_ - 2] += std::exchange(view[view_size_ - 1], 1.0f);
  }
  if (bends() == 0) return;
  directions_.dots(bend_slots_.data(), bends(), view, curved_.data());
  committee_kernels().bend(curved_.data(), bends());
}

void Lens::exchange(Archive& archive) {
  const size_t built_for = width();
  archive(standardizer_);
  archive.expect(width() == built_for);
}

}  // namespace ocb

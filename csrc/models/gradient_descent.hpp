// A linear regression for each slot, by adaptive gradient descent.
#pragma once

#include <cmath>

#include "core/padded_rows.hpp"

namespace ocb {

// A feature's rate is rate / sqrt(d + the sum of its squares), for d features. Summing squared
// features and not squared gradients keeps the weights linear in the losses, so the outcome's
// units do not matter. The methods are those of LeastSquares.
class GradientDescent {
 public:
  using Number = float;

  GradientDescent() = default;
  GradientDescent(size_t size, size_t constant, double pace)
      : size_(size),
        constant_(constant),
        rate_(kBaseRate * pace),
        decay_(static_cast<float>(1 / (rate_ * rate_))),
        weights_(size),
        rates_(size) {}

  static double bytes_per_slot(size_t size) {
    return 2.0 * sizeof(float) * static_cast<double>(padded<float>(size));
  }

  PaddedRows<float>& weights() { return weights_; }

  void clear_slot(uint32_t slot) {
    weights_.clear(slot)[constant_] = prior_;
    // The blank slot keeps each feature's first rate.
    float* rates = rates_.clear(slot, first_rate(size_));
    if (slot > 0) std::copy_n(rates_[0], rates_.stride(), rates);
    rates[constant_] = static_cast<float>(rate_ * kInterceptHaste);
  }

  void grow(size_t size) {
    weights_.widen(size);
    rates_.widen(size, first_rate(size));
    for (size_t slot = 0; slot < rates_.count(); ++slot) {
      std::fill(rates_[slot] + size_, rates_[slot] + size, first_rate(size));
    }
    size_ = size;
  }

  void step(uint32_t slot, const float* z, double target, double weight) {
    linear_kernels().gradient_step(weights_[slot], rates_[slot], z, size_, target, weight, decay_);
  }

  // As if the features were uncorrelated.
  double leverage(uint32_t slot, const float* z) const {
    return decay_ * linear_kernels().squared_reach(rates_[slot], z, rates_.stride());
  }

  // Gradient descent keeps no record of what the prior contributed; its rate is a fair proxy.
  void set_prior(double intercept) {
    const float shift = static_cast<float>(intercept) - prior_;
    for (size_t slot = 0; shift != 0 && slot < weights_.count(); ++slot) {
      weights_[slot][constant_] += shift * (rates_[slot][constant_] / rates_[0][constant_]);
    }
    prior_ = static_cast<float>(intercept);
  }

  void forget(uint32_t slot, double growth) {
    const auto kept = static_cast<float>(1 / growth);
    float *rates = rates_[slot], *first = rates_[0];
    for (size_t i = 0; i < rates_.stride(); ++i) {
      const float share = rates[i] / first[i];
      rates[i] /= std::sqrt(kept + (1 - kept) * share * share);
    }
  }

  void serialize(Archive& archive, size_t slots, size_t size) {
    archive("prior_intercept", prior_);
    weights_.serialize_as(archive, "weights", slots, size);
    rates_.serialize_as(archive, "rates", slots, size, first_rate(size));
  }

 private:
  static constexpr double kBaseRate = 0.18, kInterceptHaste = 2;

  float first_rate(size_t size) const {
    return static_cast<float>(rate_ / std::sqrt(static_cast<double>(size)));
  }

  size_t size_ = 0, constant_ = 0;
  double rate_ = 0;
  float decay_ = 0, prior_ = 0;
  PaddedRows<float> weights_, rates_;
};

}  // namespace ocb

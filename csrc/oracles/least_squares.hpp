// A ridge regression for each slot, by recursive least squares.
#pragma once

#include <cmath>

#include "oracles/gram.hpp"
#include "oracles/rows.hpp"

namespace ocb {

template <class T>
class LeastSquares {
 public:
  using Number = T;

  LeastSquares() = default;
  // Feature `constant`, of the `size`, is always 1.
  LeastSquares(size_t size, size_t constant, double penalty, double intercept_penalty)
      : constant_(constant), variances_(size, static_cast<T>(1 / penalty)), weights_(size) {
    variances_[constant] = static_cast<T>(1 / intercept_penalty);
  }

  static double bytes_per_slot(size_t size) {
    const auto cells = static_cast<double>(padded<T>(size));
    return sizeof(T) * cells * (cells / 2 + 12);
  }

  Rows<T>& weights() { return weights_; }
  // The intercept of a slot that has learned nothing.
  double prior() const { return prior_; }

  void add_slot() {
    grams_.emplace_back(variances_);
    weights_.add()[constant_] = prior_;
  }

  // Returns the leverage before the step.
  double step(uint32_t slot, const T* z, double target, double weight) {
    return linear_kernels().of<T>().least_squares_step(grams_[slot].factors(), weights_[slot], z,
                                                       target, weight, scratch());
  }

  // The variance of a prediction, relative to the noise.
  double leverage(uint32_t slot, const T* z) {
    return linear_kernels().of<T>().leverage(grams_[slot].factors(), z, scratch());
  }

  // Adjusts every fit to what it would be, had the prior always expected this intercept.
  void set_prior(double intercept) {
    const double shift = static_cast<T>(intercept) - prior_;
    if (shift == 0) return;
    for (size_t slot = 0; slot < grams_.size(); ++slot) {
      grams_[slot].add_column(constant_, shift / variances_[constant_], weights_[slot]);
    }
    prior_ = static_cast<T>(intercept);
  }

  // Makes what a slot has learned count 1 / growth as much.
  void forget(uint32_t slot, double growth) { grams_[slot].forget(growth, variances_); }

  void exchange(Archive& archive, size_t slots) {
    archive(prior_, grams_);
    weights_.exchange(archive, slots);
    archive.expect(grams_.size() == slots);
    for (const auto& gram : grams_) archive.expect(gram.size() == variances_.size());
  }

 private:
  T* scratch() { return room(scratch_, 3 * weights_.stride()); }

  size_t constant_ = 0;
  Aligned<T> variances_;  // of the prior
  T prior_ = 0;
  Rows<T> weights_;
  std::vector<InverseGram<T>> grams_;
  Aligned<T> scratch_;
};

inline double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

// One Newton step of logistic regression, as weighted least squares on the linearised link.
// `chance` is the sigmoid of `logit`, the fit's present score for z. `outcome` is in [0, 1].
template <class T>
void logistic_step(LeastSquares<T>& fit, uint32_t slot, const T* z, double logit, double chance,
                   double outcome, double weight) {
  // Without a floor, a surprise where the fit was sure would throw it far off.
  const double curvature = std::max(chance * (1 - chance), 0.02);
  fit.step(slot, z, logit + (outcome - chance) / curvature, weight * curvature);
}

}  // namespace ocb

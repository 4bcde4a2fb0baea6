// A ridge regression for each slot, by recursive least squares.
#pragma once

#include <cmath>

#include "core/padded_rows.hpp"
#include "kernels/covariance.hpp"
#include "models/gram.hpp"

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

  // For features of a moderate size: from kLeastMixed of them on, the factors are held in float32,
  // which halves the time of a step and the memory. The weights keep their precision.
  void allow_mixed_precision() { may_mix_ = true, mix_if_wide(); }
  // Calls `visit(grams)` with each slot's InverseGram, at the precision that they have.
  template <class Visit>
  decltype(auto) with_grams(Visit visit) {
    if constexpr (kMayMix) {
      if (is_mixed_) return visit(mixed_grams_);
    }
    return visit(grams_);
  }

  static double bytes_per_slot(size_t size) {
    const auto cells = static_cast<double>(padded<T>(size));
    return sizeof(T) * cells * (cells / 2 + 12);
  }

  PaddedRows<T>& weights() { return weights_; }
  // The intercept of a slot that has learned nothing.
  double prior() const { return prior_; }

  // The slot may be the next new one.
  void clear_slot(uint32_t slot) {
    with_grams([&]<class Gram>(std::vector<Gram>& grams) {
      if (slot == grams.size()) grams.emplace_back();
      grams[slot] = Gram(variances_);
    });
    weights_.clear(slot)[constant_] = prior_;
  }

  // New features join every fit at `take_reserved`, as if they had been 0 so far.
  void reserve_feature(double penalty) { variances_.push_back(static_cast<T>(1 / penalty)); }
  void take_reserved() {
    weights_.widen(variances_.size());
    with_grams([&](auto& grams) {
      for (auto& gram : grams) gram.grow(variances_);
    });
    mix_if_wide();
  }
  void grow(size_t size, double penalty) {
    while (variances_.size() < size) reserve_feature(penalty);
    take_reserved();
  }

  // Returns the leverage before the step.
  double step(uint32_t slot, const T* z, double target, double weight) {
    if constexpr (kMayMix) {
      if (is_mixed_) {
        return linear_kernels().mixed_step(mixed_grams_[slot].factors(), weights_[slot], z, target,
                                           weight, mixed_scratch());
      }
    }
    return linear_kernels().of<T>().least_squares_step(grams_[slot].factors(), weights_[slot], z,
                                                       target, weight,
                                                       room(scratch_, weights_.stride()));
  }

  // The variance of a prediction, relative to the noise.
  double leverage(uint32_t slot, const T* z) {
    if constexpr (kMayMix) {
      if (is_mixed_)
        return linear_kernels().mixed_leverage(mixed_grams_[slot].factors(), z, mixed_scratch());
    }
    return linear_kernels().of<T>().leverage(grams_[slot].factors(), z);
  }

  // How a prediction's error loads on independent standard normal variables.
  void loadings(uint32_t slot, const T* z, T* out) { grams_[slot].whiten(z, out); }

  // Adjusts every fit to what it would be, had the prior always expected this intercept.
  void set_prior(double intercept) {
    const double shift = static_cast<T>(intercept) - prior_;
    if (shift == 0) return;
    with_grams([&](auto& grams) {
      for (size_t slot = 0; slot < grams.size(); ++slot) {
        grams[slot].add_column(constant_, shift / variances_[constant_], weights_[slot]);
      }
    });
    prior_ = static_cast<T>(intercept);
  }

  double penalty(size_t feature) const { return 1 / variances_[feature]; }
  // Of each weight, relative to the noise.
  // It is valid until the next call or step.
  const T* weight_variances(uint32_t slot) {
    T* sums = room(scratch_, weights_.stride());
    std::fill_n(sums, weights_.stride(), 0);
    covariance_kernels().add_variances(grams_[slot].factors(), sums);
    return sums;
  }

  // Adjusts one fit to what it would be, had it always had these penalties: each change is an
  // observation that a weight is its entry of `means`, or 0. To stay stable none may fall by more
  // than half. Once all fits have changed, `set_penalties` must follow.
  void change_penalties(uint32_t slot, std::span<const T> wanted, const T* means = nullptr) {
    Aligned<T> changes(weights_.stride());
    for (size_t j = 0; j < wanted.size(); ++j) {
      changes[j] = j == constant_ ? 0 : static_cast<T>(wanted[j] - penalty(j));
    }
    covariance_kernels().add_precisions(grams_[slot].factors(), changes.data(),
                                        room(scratch_, weights_.stride()));
    for (size_t j = 0; j < wanted.size(); ++j) {
      changes[j] *= (means ? means[j] : 0) - weights_[slot][j];
    }
    add_covariance_product(slot, changes.data(), weights_[slot]);
  }
  void set_penalties(std::span<const T> penalties) {
    for (size_t j = 0; j < variances_.size(); ++j) {
      if (j != constant_) variances_[j] = 1 / penalties[j];
    }
  }

  // Makes what a slot has learned count 1 / growth as much.
  void forget(uint32_t slot, double growth) {
    with_grams([&](auto& grams) { grams[slot].forget(growth, variances_); });
  }

  // sums += the covariance of a slot's weights times `values`. Both are padded.
  void add_covariance_product(uint32_t slot, const T* values, T* sums) {
    covariance_kernels().add_product(grams_[slot].factors(), values, sums);
  }
  void diffuse(uint32_t slot, double variance) { grams_[slot].diffuse(static_cast<T>(variance)); }
  // The last step moved the weights by this, times its error, over 1 + weight * leverage.
  const T* last_gain() const { return scratch_.data(); }

  void serialize(Archive& archive, size_t slots, size_t size) {
    archive("constant", constant_);
    archive("prior_variances", variances_);
    archive("prior_intercept", prior_);
    archive.expect(variances_.size() == size && constant_ < size);
    weights_.serialize_as(archive, "weights", slots, size);
    if constexpr (kMayMix) is_mixed_ = archive.optional("mixed_precision", is_mixed_) && is_mixed_;
    with_grams([&]<class Gram>(std::vector<Gram>& grams) {
      Gram::serialize(archive, grams, slots, size);
    });
    mix_if_wide();
  }

 private:
  static constexpr bool kMayMix = std::is_same_v<T, double>;
  // Below this, float32 saves little: a step waits on its chain of divisions.
  static constexpr size_t kLeastMixed = 66;
  // A weaker prior would let float32's rounding of the features show in the fit.
  static constexpr double kLargestMixedVariance = 100;

  void mix_if_wide() {
    if constexpr (kMayMix) {
      if (!may_mix_ || is_mixed_ || variances_.size() < kLeastMixed) return;
      if (std::ranges::max(variances_) > kLargestMixedVariance) return;
      for (auto& gram : grams_) mixed_grams_.emplace_back(gram), gram = {};
      grams_.clear(), is_mixed_ = true;
    }
  }
  float* mixed_scratch() { return room(mixed_scratch_, 2 * padded<float>(variances_.size())); }

  size_t constant_ = 0;
  Aligned<T> variances_;  // of the prior
  T prior_ = 0;
  PaddedRows<T> weights_;
  std::vector<InverseGram<T>> grams_;
  Aligned<T> scratch_;
  bool may_mix_ = false, is_mixed_ = false;
  std::vector<InverseGram<float>> mixed_grams_;  // take the place of `grams_`
  Aligned<float> mixed_scratch_;
};

inline double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

// One Newton step of logistic regression is weighted least squares on the linearised link.
struct NewtonStep {
  // `chance` is the sigmoid of `logit`, the fit's present score. `outcome` is in [0, 1].
  NewtonStep(double logit, double chance, double outcome, double least_weight = 0.02)
      // Without a floor, a surprise where the fit was sure would throw it far off.
      : weight(std::max(chance * (1 - chance), least_weight)),
        target(logit + (outcome - chance) / weight) {}

  double weight, target;
};

}  // namespace ocb

// What the oracles with one linear model for each action have in common.
#pragma once

#include "oracles/oracle.hpp"
#include "oracles/slots.hpp"
#include "oracles/standardizer.hpp"
#include "support/limits.hpp"
#include "support/outcome_range.hpp"

namespace ocb {

// A prediction is origin + weights . z, where z is the standardised context and a constant.
//
// When standardising, the prior expects the middle of the losses seen so far and not of the
// bounds, so the outcome's units do not matter.
template <class T>
class LinearOracle : public Oracle {
 public:
  void admit(const Round& round) override {
    if (round.context.kind != ContextKind::dense) {
      refuse("context: this oracle takes a vector of numbers or None; pass one number as [x], ",
             "and a batch of vectors as a 2-D array");
    }
    shape_.check(round.context, {"context"});
    const size_t width = round.context.features.size, slots = slots_.size_with(*round.actions);
    const double bytes = static_cast<double>(slots) * bytes_per_action(width + 1);
    if (bytes > kMostModelBytes) {
      refuse(slots - 1, " actions with ", width, " features need ", bytes / (1 << 30),
             " GiB, past the limit of ", kMostModelBytes >> 30,
             " GiB for a model; use fewer features, or oracles.SGD, whose size is linear in them");
    }
  }

  void predict(const Round& round, double* losses) override { predict_within(round, 0, 1, losses); }

  void update(const Round& round, size_t action, double loss, double weight) final {
    if (!shape_.settled()) start(round.context, loss);
    uint32_t slot = slots_.of(*round.actions)[action];
    if (slot == Slots::kBlank) slot = enrol(*round.actions, action);
    range_.include(loss);
    const double* x = round.context.features.values;
    if (standardizer_.observe(x)) follow_outcomes();
    standardizer_.apply(x, z_.data());
    step(slot, loss - origin_, weight);
  }

  void exchange(Archive& archive) override {
    archive(shape_);
    if (!shape_.settled()) return;
    archive(standardizer_, slots_, range_, origin_, weights_);
    archive.expect(standardizer_.width() == shape_.width());
    archive.expect(weights_.size() == slots_.size() * stride());
    z_.resize(stride());
  }

 protected:
  explicit LinearOracle(bool standardize) : standardize_(standardize) {}

  // `size` counts the constant.
  virtual double bytes_per_action(size_t size) const = 0;
  // Makes the state of one more slot, the blank one first.
  virtual void add_slot() = 0;
  // Learns that `z_` led to `target`.
  virtual void step(uint32_t slot, double target, double weight) = 0;
  // Adjusts a model as if the prior mean of its intercept had been higher by `shift` all along.
  virtual void shift_prior(uint32_t slot, double shift) = 0;

  // Leaves the round's features in `z_`, once there is a model.
  void predict_within(const Round& round, double low, double high, double* losses) {
    if (!shape_.settled()) return std::fill(losses, losses + round.size(), origin_);
    standardizer_.apply(round.context.features.values, z_.data());
    linear_kernels().of<T>().predict(weights_.data(), stride(), slots_.of(*round.actions),
                                     round.size(), z_.data(), origin_, low, high, losses);
  }

  bool started() const { return shape_.settled(); }
  size_t intercept() const { return shape_.width(); }
  size_t stride() const { return padded<T>(shape_.width() + 1); }
  T* weights(uint32_t slot) { return weights_.data() + slot * stride(); }
  double prior_loss() { return origin_ + weights(Slots::kBlank)[intercept()]; }

  Slots slots_;
  Aligned<T> z_;

 private:
  void start(const Context& context, double first_loss) {
    standardizer_ = Standardizer(context.features.size, standardize_);
    shape_.settle(context);
    // Weights then hold only differences between losses, which float32 resolves at any scale.
    if (standardize_) origin_ = first_loss;
    z_.resize(stride());
    weights_.resize(stride());
    add_slot();
  }

  uint32_t enrol(const ActionSet& actions, size_t action) {
    const auto slot = static_cast<uint32_t>(slots_.size());
    weights_.resize((slot + 1) * stride());
    weights(slot)[intercept()] = weights(Slots::kBlank)[intercept()];
    add_slot();
    return slots_.enrol(actions, action);
  }

  void follow_outcomes() {
    T& prior = weights(Slots::kBlank)[intercept()];
    const auto wanted = static_cast<T>(range_.middle() - origin_);
    if (wanted == prior) return;
    for (uint32_t slot = 1; slot < slots_.size(); ++slot) shift_prior(slot, wanted - prior);
    prior = wanted;
  }

  bool standardize_;
  ContextShape shape_;
  Standardizer standardizer_;
  OutcomeRange range_;
  double origin_ = 0.5;
  Aligned<T> weights_;  // one row a slot
};

}  // namespace ocb

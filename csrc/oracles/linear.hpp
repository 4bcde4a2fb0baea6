// What the oracles with one linear model for each action have in common.
#pragma once

#include <cmath>

#include "oracles/oracle.hpp"
#include "oracles/slots.hpp"
#include "oracles/standardizer.hpp"
#include "support/outcome_range.hpp"
#include "support/registry.hpp"

namespace ocb {

// Refuses a context that is not a vector of the settled width, and a model past the size limit.
void admit_to_model(const Round& round, const ContextShape& shape, size_t slots,
                    double bytes_per_slot);

// A prediction is origin + weights . z, where z is the standardised context and a constant.
// `Model` holds the weights and learns them, as LeastSquares does.
//
// When standardising, the prior expects the middle of the losses seen so far and not of the
// bounds, so the outcome's units do not matter.
template <class Model>
class LinearOracle : public Oracle {
  using T = typename Model::Number;

 public:
  void admit(const Round& round) final {
    admit_to_model(round, shape_, slots_.size_with(*round.actions),
                   Model::bytes_per_slot(round.context.features.size + 1));
  }

  void predict(const Round& round, double* losses) override {
    if (!started()) return std::fill(losses, losses + round.size(), origin_);
    scores(round, origin_, 0, 1, losses);
  }

  void uncertainty(const Round& round, double* errors) override {
    if (!started()) return std::fill(errors, errors + round.size(), 1.0);
    standardizer_.apply(round.context.features.values, z_.data());
    const uint32_t* slots = slots_.of(*round.actions);
    const double most = half_life_ > 0 ? model_.leverage(Slots::kBlank, z_.data()) : HUGE_VAL;
    for (size_t a = 0; a < round.size(); ++a) {
      errors[a] =
          std::sqrt(std::min(model_.leverage(slots[a], z_.data()) * growth(slots[a]), most));
    }
  }

  void update(const Round& round, size_t action, double loss, double weight) final {
    if (!started()) start(round.context, loss);
    uint32_t slot = slots_.of(*round.actions)[action];
    if (slot == Slots::kBlank) slot = enrol(*round.actions, action);
    ++outcomes_;
    if (half_life_ > 0) {
      if (updated_[slot] > 0) model_.forget(slot, growth(slot));
      updated_[slot] = outcomes_;
    }
    const double* x = round.context.features.values;
    const bool refreshed = standardizer_.observe(x);
    standardizer_.apply(x, z_.data());
    learn(slot, loss, weight, refreshed);
  }

  void exchange(Archive& archive) final {
    archive(shape_);
    if (!started()) return;
    archive(standardizer_, slots_, range_, origin_, outcomes_, updated_);
    archive.expect(standardizer_.width() == shape_.width() && updated_.size() == slots_.size());
    if (archive.loading()) build();
    model_.exchange(archive, slots_.size());
  }

 protected:
  LinearOracle(const Settings& settings, bool standardize)
      : standardize_(standardize), half_life_(settings.at("half_life")) {}

  // `size` counts the constant, which comes last.
  virtual Model make_model(size_t size) const = 0;

  // Learns that `z_` led to `loss`. Costly upkeep waits until the standardiser has `refreshed`.
  virtual void learn(uint32_t slot, double loss, double weight, bool refreshed) {
    range_.include(loss);
    if (refreshed) model_.set_prior(range_.middle() - origin_);
    model_.step(slot, z_.data(), loss - origin_, weight);
  }

  // Leaves the round's features in `z_`.
  void scores(const Round& round, double origin, double low, double high, double* out) {
    standardizer_.apply(round.context.features.values, z_.data());
    model_.weights().predict(slots_.of(*round.actions), round.size(), z_.data(), origin, low, high,
                             out);
  }

  bool started() const { return shape_.settled(); }

  Model model_;
  Slots slots_;
  OutcomeRange range_;
  double origin_ = 0.5;
  Aligned<T> z_;

 private:
  void build() {
    model_ = make_model(shape_.width() + 1);
    z_.resize(model_.weights().stride());
  }

  void start(const Context& context, double first_loss) {
    standardizer_ = Standardizer(context.features.size, standardize_);
    shape_.settle(context);
    // Weights then hold only differences between losses, which float32 resolves at any scale.
    if (standardize_) origin_ = first_loss;
    build();
    model_.add_slot();
    updated_.assign(1, 0);
  }

  uint32_t enrol(const ActionSet& actions, size_t action) {
    model_.add_slot();
    updated_.push_back(0);
    return slots_.enrol(actions, action);
  }

  // How much less a slot's outcomes count now than when it last learned.
  double growth(uint32_t slot) const {
    if (half_life_ == 0) return 1;
    return std::exp2(std::min(static_cast<double>(outcomes_ - updated_[slot]) / half_life_, 60.0));
  }

  bool standardize_;
  double half_life_;  // in outcomes of any action; 0 for no forgetting
  ContextShape shape_;
  Standardizer standardizer_;
  uint64_t outcomes_ = 0;
  std::vector<uint64_t> updated_;  // by slot
};

}  // namespace ocb

// A ridge regression for each action, under a prior that is learned from all the actions together.
#pragma once

#include "models/least_squares.hpp"
#include "models/leverage_bonus.hpp"

namespace ocb {

// Each feature's penalty follows the evidence (empirical Bayes): light where slopes are clear, and
// thousands of times heavier where they are lost in noise. Slopes are shrunk towards their mean
// over the actions, so what a feature does to all of them alike is learned once.
class BayesianRidge final : public Model {
 public:
  // On the view or, given the one that is `linear`, on the random features too.
  explicit BayesianRidge(const FeatureMap& features, BayesianRidge* linear = nullptr);

  bool applies(const Query& query) const override { return has_inputs(query.features); }
  void update(const Query& query, const Example& example) override;
  void update_cheaply(const Query& query, const Example& example) override;
  void refit(FeatureMap& features, const OutcomeSummary& summary) override;
  void replay(FeatureMap& features, const OutcomeSummary& summary, const Replay& replay) override;
  void clear_slot(uint32_t slot, const FeatureMap& features) override;
  void grow(const FeatureMap& features, const OutcomeSummary& summary) override;

  bool has_variance() const override { return !linear_; }
  void add_bonuses(const Query& query, const Offer& offer) override;
  double leverage(const Query& query, uint32_t slot, size_t) override {
    return fits_.leverage(slot, inputs(query.features));
  }

  const PaddedRows<float>& weights() { return fits_.weights(); }
  double first_penalty(const FeatureMap& features) const;

  void serialize(Archive& archive, const FeatureMap& features,
                 const OutcomeSummary& summary) override;

 private:
  static constexpr uint32_t kNoChange = UINT32_MAX;

  bool has_inputs(const FeatureMap& features) const {
    return !linear_ || features.random_size() > 0;
  }
  // How many random features come before the view.
  size_t extra(const FeatureMap& features) const { return linear_ ? features.random_size() : 0; }
  const float* inputs(const FeatureMap& features) const {
    return linear_ ? features.expanded() : features.view();
  }
  void predict(const Query& query, float* targets) override;
  void start(const FeatureMap& features);
  void estimate_penalties(const FeatureMap& features, const OutcomeSummary& summary);
  void apply_penalties();
  void estimate_means(const FeatureMap& features, const OutcomeSummary& summary);
  void start_at_means(uint32_t slot);

  BayesianRidge* linear_;
  LeastSquares<float> fits_;
  std::vector<float> typical_leverages_;  // by slot
  std::vector<float> penalties_;          // what the evidence asks for; the fits follow in turn
  uint32_t changed_slots_ = kNoChange;    // how many have
  std::vector<float> means_;              // of the slopes, over the actions
  double mean_variance_ = 0;              // of their prior, relative to the noise
  LeverageBonus bonus_;
};

}  // namespace ocb

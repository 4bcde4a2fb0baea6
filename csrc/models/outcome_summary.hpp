// What all the models of an ensemble know of the outcomes so far.
#pragma once

#include <vector>

#include "core/error_record.hpp"

namespace ocb {

class OutcomeSummary {
 public:
  // How many outcomes the prior on an action's mean is worth. More tries a new action for longer.
  static constexpr double kPriorWeight = 1.5;

  struct Totals {
    double count = 0, sum = 0;               // of weights and of weighted targets
    uint64_t last_played = 0;                // as a count of outcomes
    float per_count = 0, mean_variance = 0;  // the first counts the prior in
  };

  // Of the ensemble's forecasts.
  const ErrorRecord& errors() const { return errors_; }
  double typical_error() const { return typical_error_; }
  const OutcomeRange& range() const { return errors_.range(); }
  uint64_t outcomes() const { return errors_.outcomes(); }
  // Whether the outcomes have had two values and no others, as clicks do.
  bool two_valued() const { return two_valued_ && range().varies(); }
  // The first loss. Models learn differences from it, which float32 resolves at any scale.
  double origin() const { return origin_; }
  double mean() const { return sum_ / (weight_ + 1); }
  // The target expected of an action that has not been played.
  double prior() const { return prior_; }
  size_t slots() const { return totals_.size(); }
  const Totals& operator[](uint32_t slot) const { return totals_[slot]; }
  // The outcomes since the slot's last, this one included.
  double idle(uint32_t slot) const {
    return static_cast<double>(outcomes() + 1 - totals_[slot].last_played);
  }
  // `weight` over a typical one, were it counted in.
  double relative(double weight) const {
    return weight * (weight_ + weight) / (squared_weights_ + weight * weight + 1e-300);
  }

  // 0 for the highest loss seen and 1 for the lowest, or 0 until they differ.
  double reward_of(double target) const {
    return range().varies() ? (range().high() - origin_ - target) / range().span() : 0;
  }

  void start(double loss) { origin_ = loss; }
  void clear_slot(uint32_t slot);
  void count(uint32_t slot, double target, double weight);
  void add_error(double loss, double forecast, double weight) {
    two_valued_ &= !range().varies() || loss == range().low() || loss == range().high();
    errors_.add(loss, forecast, weight);
    typical_error_ = errors_.typical();
  }
  void refit();

  void serialize(Archive& archive);

 private:
  void find_variance(Totals& totals) const;

  ErrorRecord errors_;
  double typical_error_ = errors_.typical();
  bool two_valued_ = true;
  double origin_ = 0, prior_ = 0;
  double weight_ = 0, squared_weights_ = 0, sum_ = 0;
  double even_count_ = 0;  // each slot's, had the outcomes up to the last refit been shared evenly
  std::vector<Totals> totals_;
};

}  // namespace ocb

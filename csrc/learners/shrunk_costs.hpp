// Doubly robust costs with capped importance weights (Su et al. 2020), for an oracle that fits
// them.
#pragma once

#include "policies/history.hpp"

namespace ocb {

class LossRegressor;

// One error divided by a small probability would wreck a least-squares fit. These costs are biased
// towards the regressor's present predictions, and less so as the cap rises with the rounds.
class ShrunkCosts {
 public:
  // How many outcomes it has been given.
  size_t size() const { return plays_.size(); }
  // With a refit's prediction for each, or the copy that growing takes.
  size_t peak_bytes() const { return 2 * size() * sizeof(Play); }
  // `row` is the context's place in the history.
  void add(uint32_t row, const Outcome& outcome);
  // In the form of the history's own costs.
  std::vector<double> of(const History& history, LossRegressor& regressor) const;

  void serialize(Archive& archive, const History& history);

 private:
  struct Play {
    uint32_t row, action;
    double probability, loss, weight;
  };

  std::vector<Play> plays_;
};

}  // namespace ocb

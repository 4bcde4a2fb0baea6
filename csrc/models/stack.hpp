// A small logistic regression, shared by all actions, over other models' forecasts, a softmax
// regression and the votes of the nearest past rounds. It suits problems with one right action.
#pragma once

#include "kernels/stack.hpp"
#include "models/bayesian_ridge.hpp"
#include "models/neighbour_buffer.hpp"
#include "models/softmax_regression.hpp"

namespace ocb {

class Stack final : public Model {
 public:
  Stack(const FeatureMap& features, Model& means, BayesianRidge& linear, Model& nonlinear);

  const float* quick_scores(const Query& query) override;
  void update(const Query& query, const Example& example) override;
  void update_cheaply(const Query& query, const Example& example) override;
  void refit(FeatureMap& features, const OutcomeSummary& summary) override;
  void replay(FeatureMap& features, const OutcomeSummary& summary, const Replay& replay) override;
  void clear_slot(uint32_t slot, const FeatureMap& features) override;
  void grow(const FeatureMap& features, const OutcomeSummary& summary) override;
  double misfit() const override { return 0.47; }
  void serialize(Archive& archive, const FeatureMap& features,
                 const OutcomeSummary& summary) override;

 private:
  void predict(const Query& query, float* targets) override;
  Votes count_votes(const Query& query);
  ActionBlock& block_of(size_t row) { return blocks_[row / ActionBlock::kActions]; }

  Model &means_, &nonlinear_;
  BayesianRidge& linear_;
  LeastSquares<float> fit_;
  SoftmaxRegression softmax_;
  NeighbourBuffer neighbours_;
  size_t slots_ = 0;
  alignas(kRowBytes) float inputs_[kStackInputs] = {};  // of the last outcome

  Aligned<ActionBlock> blocks_;
  Aligned<float> scores_, chances_;
  uint64_t scored_query_ = 0;
  std::vector<uint32_t> row_of_slot_;
};

}  // namespace ocb

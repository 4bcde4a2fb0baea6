// One regression for all actions, on their features and those features' products with the context.
#pragma once

#include "core/covariance.hpp"
#include "features/random_features.hpp"
#include "models/least_squares.hpp"
#include "models/shrinkage.hpp"
#include "models/sparse_weights.hpp"

namespace ocb {

// A prediction is psi' M z for standardised action features psi and context z, each with its
// constant, plus terms for rare features. M learns by gradient descent, except that `exact` models
// fit up to a few hundred of its cells by recursive least squares; `nonlinear` ones add random
// non-linear features of both to that fit. Its penalties are learned too: a few hundred weights
// need a light one where outcomes are clean, and one a thousand times heavier for clicks.
class BilinearModel {
 public:
  enum class Kind : uint8_t { gradient, exact, nonlinear };

  explicit BilinearModel(Kind kind = Kind::gradient) : kind_(kind) {}

  // It starts with the first outcome among actions that have features.
  bool started() const { return started_; }
  bool takes(const Round& round) const { return started_ || round.actions->has_features(); }
  void validate(const Round& round) const;
  bool fits(const ContextShape& shape) const { return !started_ || context_columns_.fits(shape); }

  bool reads_as(const Columns& other) const {
    return !started_ || (context_columns_.named() == other.named() &&
                         (other.named() || context_columns_.size() == other.size()));
  }

  // sums[a] += the prediction for each action.
  void add_predictions(const Round& round, double* sums);
  double predict(const Round& round, size_t action);
  // The variance of a prediction relative to the noise, and its usual size for an action played.
  double leverage(const Round& round, size_t action);
  double typical_leverage() const { return typical_leverage_; }
  // Leaves each action's own error at 0. False if it has no exact fit.
  bool covariance(const Round& round, Covariance& errors);
  static void prior_covariance(const Round& round, Covariance& errors);
  // Roughly how many numbers a leverage reads.
  size_t leverage_cells() const { return exact_size() * exact_size() / 2 + 1; }

  // Returns the new prediction.
  double update(const Round& round, size_t action, double target, double weight);

  void serialize(Archive& archive);

 private:
  // Weights of one group share a penalty. A category spreads its effect over many columns, so
  // products with one or two of those have groups of their own.
  enum Group : size_t { kAction, kContext, kProduct, kOneMark, kTwoMarks, kRandom, kGroups };

  struct Cell {
    uint32_t action_column, context_column;
  };

  size_t random_size() const { return kind_ == Kind::nonlinear ? 64 : 0; }
  size_t exact_size() const { return random_size() + exact_cells_.size(); }
  // An ensemble has two such fits to pay for, so they take longer steps at longer intervals.
  bool refits_seldom() const { return kind_ == Kind::nonlinear; }
  void observe(const Round& round);
  void grow();
  void size_scratch();
  Group group_of(size_t exact_feature) const;
  void fit_penalties();
  // Each returns what is left of the residual.
  double step_exact(double residual, double weight);
  double step_gradient(double residual, double weight);
  // What the rare context features say of the action in view, before shrinkage.
  double sparse_effect();
  void encode(const ActionSet& actions);
  void forget_view() { context_in_view_.forget(), action_in_view_.forget(); }
  void look_at(const Context& context);
  void look_at(const Round& round, size_t action);
  double prediction_in_view();

  Kind kind_;
  bool started_ = false;
  size_t vector_width_ = 0;  // of the actions' features, once they have been vectors
  uint64_t observed_digest_ = 0;
  Columns context_columns_, action_columns_;
  size_t context_size_ = 0, action_size_ = 0;
  PaddedRows<float> matrix_, rates_;  // one row an action column; exact cells have the rate 0
  std::vector<Cell> exact_cells_;
  LeastSquares<float> exact_;
  SparseWeights context_weights_, action_weights_;
  Shrinkage context_share_{0, 20000};  // of the rare context features, such as users' ids
  double typical_leverage_ = 1;
  double penalties_[kGroups] = {4, 16, 64, 128, 256, 128};
  double noise_ = 0;  // the recent mean of the weighted squared errors
  uint64_t outcomes_ = 0, next_fit_ = 16;
  RandomDirections context_directions_{1, std::sqrt(0.5)}, action_directions_{2, std::sqrt(0.5)};

  std::vector<std::pair<uint64_t, size_t>> order_;
  // One round and one action.
  Memo context_in_view_, action_in_view_;
  std::optional<float> prediction_;
  SparseFeatures context_sparse_;
  std::vector<SparseFeature> action_sparse_;
  Aligned<float> z_, psi_, folded_, context_random_, action_random_, exact_inputs_, dots_;
  std::vector<uint32_t> used_, used_blocks_;  // where `psi_` is not 0
  Aligned<float> used_psi_, used_dots_;
  size_t used_count_ = 0;
  // The last set of actions, encoded.
  uint64_t encoded_digest_ = 0, encoded_version_ = 0;
  PaddedRows<float> encoded_, encoded_random_;
  std::vector<SparseFeature> encoded_sparse_;
  std::vector<size_t> sparse_ends_;
};

}  // namespace ocb

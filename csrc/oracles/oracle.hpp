// A regression oracle: an online predictor of each action's loss.
#pragma once

#include <algorithm>

#include "core/context_block.hpp"
#include "core/covariance.hpp"
#include "core/matrix.hpp"
#include "core/round.hpp"
#include "support/archive.hpp"
#include "support/registry.hpp"

namespace ocb {

class Oracle : public Twinned<Oracle> {
 public:
  virtual ~Oracle() = default;

  // Refuses rounds of this shape, with these actions, if it cannot take them. Changes nothing.
  // The other methods only see rounds that it has validated.
  virtual void validate(const Round& round) = 0;

  // The values that a validated context may hold.
  virtual Range context_range() const { return {}; }

  // One loss for each action, masked ones included: within `loss_range`, less `anchor`.
  // `losses` is padded.
  virtual void predict(const Round& round, double* losses) = 0;

  // These rounds are about to be predicted, with no update before them.
  virtual void look_ahead(const ContextBlock&) {}

  // Predictions that lean towards the actions that are least known, for an automatic exploration
  // setting to act on. They may leave that range. `plain` gets those of `predict`.
  // False if the oracle has none, and `optimistic` was left alone.
  virtual bool predict_optimistically(const Round& round, double* plain, double* /*optimistic*/) {
    predict(round, plain);
    return false;
  }

  // How many decisions are usually made between one and its outcome, if it keeps track.
  virtual double mean_lateness() const { return 0; }
  // Whether so many wait that optimism would spend too many of them on one action.
  bool outcomes_are_late() const { return mean_lateness() > 4; }
  // Flags the actions that may have improved unseen. If outcomes are late, that earns no bonus.
  virtual void mark_overdue(const Round&, uint8_t* /*overdue*/) {}

  // The standard error of each prediction, if outcomes had noise of standard deviation 1.
  virtual void uncertainty(const Round&, double*) { refuse("this oracle has no uncertainty"); }
  // The same for actions that share weights. False if their errors are independent.
  virtual bool covariance(const Round&, Covariance&) { return false; }

  virtual void update(const Round& round, size_t action, double loss, double weight) = 0;
  // What callers use. An oracle that keeps all of a loss's precision replaces it.
  virtual void learn(const Round& round, size_t action, const ScaledLoss& loss, double weight) {
    update(round, action, std::clamp<double>(loss, lowest_, highest_), weight);
  }
  // For a logged event with `remaining` to come, itself included: takes the place of predicting
  // its action and learning it, if the oracle can learn such events together. Until
  // `finish_queued`, only more of the same may follow.
  virtual bool queue_logged(const Round&, const Outcome&, size_t /*remaining*/) { return false; }
  // Returns each one's prediction.
  virtual std::vector<double> finish_queued(bool /*is_last*/) { return {}; }
  // For one that holds outcomes back until those of earlier decisions come. Predictions call the
  // first themselves. The last is for a copy that will hear of no more.
  virtual void catch_up(const Round&) {}
  virtual bool holds_outcomes() const { return false; }
  virtual void drop_held_outcomes() {}
  // Whether a prediction is sure to change nothing.
  virtual bool is_up_to_date() const { return false; }
  // A loss as far as the oracle lets it count, if it clips outliers.
  virtual double robust(double loss) const { return loss; }

  // How often it has started afresh, on finding that an early outcome was wild.
  uint64_t restarts() const { return restarts_; }

  // Losses lie in [0, 1], unless the learner has no bounds.
  virtual void set_bounded(bool bounded) {
    bounded_ = bounded, lowest_ = loss_range().low, highest_ = loss_range().high;
  }
  // An untrained one with the same settings and bounds. It needs `make_twin`.
  std::shared_ptr<Oracle> twin() const {
    std::shared_ptr<Oracle> twin = make_twin();
    twin->set_bounded(bounded_);
    return twin;
  }
  Range loss_range() const { return bounded_ ? kUnitRange : Range{}; }
  double anchor() const { return anchor_; }
  double relative(const ScaledLoss& loss) const { return loss.anchor - anchor_ + loss.offset; }

  // For an ensemble: its members' names and weights, and the counts of outcomes at which it found
  // that the world had changed.
  virtual std::vector<std::pair<std::string, double>> member_weights() const { return {}; }
  virtual std::vector<uint64_t> changes() const { return {}; }

  virtual void serialize(Archive& archive) = 0;

  virtual bool calls_host() const { return false; }

 protected:
  // What to predict before the first outcome.
  double middle() const { return bounded_ ? 0.5 : 0; }
  // Refuses another's predictions unless they are finite, and clips them.
  void accept_predictions(double* losses, size_t count) const {
    Range{}.check(losses, 1, count, {.name = "the result of oracle.predict", .single = true}, 0);
    for (size_t a = 0; a < count; ++a) losses[a] = std::clamp(losses[a], lowest_, highest_);
  }

  bool bounded_ = true;
  double anchor_ = 0;
  uint64_t restarts_ = 0;
  double lowest_ = 0, highest_ = 1;  // of the losses that `update` takes and `predict` gives
};

}  // namespace ocb

#include "learners/score.hpp"

#include <algorithm>

#include "explore/spread.hpp"

namespace ocb {

[[gnu::always_inline]] inline double* ScoreLearner::predict(const Round& round,
                                                            bool optimistically) {
  if (acting_ != oracle_) [[unlikely]]
    catch_up_learning(round);
  double* losses = room(losses_, round.size());
  if (!optimistically) {
    acting_->predict(round, losses);
  } else if (acting_->predict_optimistically(round, losses,
                                             room(optimistic_losses_, round.size()))) {
    losses = optimistic_losses_.data();
  }
  has_bonuses_ = losses != losses_.data();
  if (round.mask) array_kernels().hide(losses, round.mask, round.size(), losses);
  return losses;
}

double ScoreLearner::setting(const Round& round) const {
  const ErrorRecord& errors = acting_record().errors;
  const double losses = acting_record().losses;
  const uint64_t number = by_epochs_ ? errors.outcomes() + 1 : round.number;
  return schedule_->at(
      {number, round.available, errors.weight(), errors.squared_errors(), losses, errors.range()});
}

[[gnu::always_inline]] inline void ScoreLearner::explore(const Round& round, double* losses,
                                                         double* probabilities) {
  const ErrorRecord& errors = acting_record().errors;
  greedy_action_ = kNoGreedyAction;
  rule_->distribute({round, losses, setting(round), *acting_, errors.range(), greedy_action_},
                    probabilities);
  if (spreads()) spread(round, losses, errors.weight(), probabilities);
}

void ScoreLearner::distribute(const Round& round, double* probabilities) {
  explore(round, predict(round, optimistic_), probabilities);
}

const double* ScoreLearner::scores(const Round& given) {
  Round round = given;
  round.is_ranked = true;
  return predict(round, optimistic_);
}

void ScoreLearner::distribute_by(const Round& round, double* scores, double* probabilities) {
  explore(round, scores, probabilities);
}

void ScoreLearner::spread(const Round& round, double* losses, double outcomes,
                          double* probabilities) {
  // An outcome of a batch is late by half of it, on average.
  const double waiting = 2 * acting_->mean_lateness();
  // Optimism serves as long as the waiting decisions are few beside an action's outcomes so far.
  const double known = outcomes / static_cast<double>(round.available);
  spread_over_contenders(round.size(), losses_.data(), losses, waiting / (waiting + known),
                         probabilities);
  overdue_.assign(round.size(), false);
  acting_->mark_overdue(round, overdue_.data());
  spread_over_overdue(round, overdue_.data(), waiting, probabilities);
  greedy_action_ = kNoGreedyAction;
}

void ScoreLearner::consider(const Round& round) {
  // Without optimism a choice rests on the full predictions, as a ranking does.
  optimistic_ ? predict(round) : scores(round);
}

size_t ScoreLearner::best_action(const Round& round) {
  const double* losses = predict(round);
  return std::min_element(losses, losses + round.size()) - losses;
}

void ScoreLearner::learn(const Round& round, const Outcome& outcome) {
  bool is_last = ends_epoch();
  oracle_->learn(round, outcome.action, outcome.loss, outcome.weight);
  if (record_.restarts != oracle_->restarts()) [[unlikely]] {
    record_ = {{}, 0, oracle_->restarts()}, is_last = by_epochs_;
  }
  record_.add(as_predicted(outcome.loss), outcome.note[0], outcome.weight);
  if (!is_last) return;
  epoch_record_ = record_;
  if (acting_ == oracle_) return;
  // In the middle of a sorted batch, the oracle has yet to learn much of what it was given.
  renews_ = oracle_->holds_outcomes();
  if (!renews_) renew_snapshot();
}

std::shared_ptr<Learner> ScoreLearner::twin() const {
  const auto twin = std::make_shared<ScoreLearner>(*this);
  twin->oracle_ = twin->acting_ = acting_->twin();
  twin->rule_ = rule_->make_twin();
  return twin;
}

void ScoreLearner::serialize_for_predictions(Archive& archive) {
  if (!rule_->uses_uncertainty()) archive.abridge();
  acting_->serialize(archive);
}

void ScoreLearner::look_ahead(const ContextBlock& block) {
  catch_up({});
  acting_->look_ahead(block);
}

void ScoreLearner::catch_up(const Round& round) {
  if (acting_ != oracle_) catch_up_learning(round);
  acting_->catch_up(round);
}

void ScoreLearner::catch_up_learning(const Round& round) {
  oracle_->catch_up(round);
  if (std::exchange(renews_, false)) renew_snapshot();
}

bool ScoreLearner::queue_logged(const Round& round, const Outcome& outcome, size_t remaining) {
  if (by_epochs_ || record_.restarts != oracle_->restarts()) return false;
  if (!oracle_->queue_logged(round, outcome, remaining)) return false;
  queued_.push_back({as_predicted(outcome.loss), outcome.weight});
  return true;
}

void ScoreLearner::finish_queued(bool is_last) {
  const std::vector<double> predictions = oracle_->finish_queued(is_last);
  for (size_t i = 0; i < std::min(queued_.size(), predictions.size()); ++i) {
    record_.add(queued_[i].loss, predictions[i], queued_[i].weight);
  }
  queued_.clear();
  if (is_last) queued_.shrink_to_fit();
}

void ScoreLearner::renew_snapshot() {
  restore(*acting_, state_of(*oracle_));
  acting_->drop_held_outcomes();
}

void ScoreLearner::serialize(Archive& archive) {
  archive("record", record_);
  archive("oracle", *oracle_);
  if (by_epochs_) archive("epoch_record", epoch_record_);
  if (acting_ != oracle_) archive("epoch_oracle", *acting_);
  if (acting_ != oracle_) archive.optional("renews", renews_);
}

const double* ScoreLearner::expected_losses(const Round& round) { return predict(round); }

}  // namespace ocb

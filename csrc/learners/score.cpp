#include "learners/score.hpp"

#include <algorithm>

namespace ocb {

inline const double* ScoreLearner::predict(const Round& round) {
  double* losses = room(losses_, round.size());
  oracle_->predict(round, losses);
  if (round.mask) array_kernels().hide(losses, round.mask, round.size(), losses);
  return losses;
}

void ScoreLearner::distribute(const Round& round, double* probabilities) {
  // One imagined error of half the span keeps the variance above 0. Until two losses have
  // differed, only the bounds give a scale.
  const double span = range_.span() > 1e-100 ? range_.span() : 1;
  const double squared_errors = squared_errors_ + span * span / 4;
  const double setting = schedule_->at({round.number, round.available, outcomes_, squared_errors});
  rule_->distribute({round, predict(round), setting}, probabilities);
}

size_t ScoreLearner::best_action(const Round& round) {
  const double* losses = predict(round);
  return std::min_element(losses, losses + round.size()) - losses;
}

void ScoreLearner::learn(const Round& round, const Outcome& outcome) {
  oracle_->update(round, outcome.action, outcome.loss, outcome.weight);
  range_.include(outcome.loss);
  // A first guess from the middle of the bounds says nothing about the outcome's own scale.
  const double error = std::min(std::abs(outcome.loss - *outcome.note), range_.span());
  squared_errors_ += error * error;
  outcomes_ += 1;
}

void ScoreLearner::exchange(Archive& archive) {
  archive(range_, outcomes_, squared_errors_, *oracle_);
}

void ScoreLearner::expected_losses(Job& job, Agent& agent, Rounds& rounds, double* out) {
  agent.for_each(job, rounds, [this, out, bounds = agent.bounds()](const Round& round, size_t row) {
    const double* losses = predict(round);
    std::transform(losses, losses + round.size(), out + row * round.size(),
                   [&](double loss) { return bounds.unscaled(loss); });
  });
}

}  // namespace ocb

#include "simulation.hpp"

namespace ocb {

Simulation::Simulation(Agent& agent, Rounds& rounds, Outcomes kind, const Matrix& outcomes,
                       const Matrix& means, Record record)
    : agent_(agent),
      rounds_(rounds),
      kind_(kind),
      outcomes_(outcomes),
      means_(means),
      record_(record),
      note_(agent.learner().note_size()),
      losses_(kind == Outcomes::labels ? 0 : rounds.action_count()) {}

void Simulation::add_to(Job& job) {
  agent_.check(job, rounds_);
  job.then(rounds_.size(), [this](size_t begin, size_t end) { check(begin, end); });
  job.then(rounds_.size(), [this](size_t begin, size_t end) { play(begin, end); });
}

void Simulation::check(size_t begin, size_t end) {
  if (kind_ != Outcomes::labels) {
    outcomes_.check(begin, end, agent_.bounds().range());
    if (means_.matrix().given()) means_.check(begin, end, agent_.bounds().range());
    return;
  }
  outcomes_.check(begin, end, {0, static_cast<double>(rounds_.action_count() - 1), "the actions"});
  for (size_t row = begin; outcomes_.matrix().type >= Scalar::f32 && row < end; ++row) {
    const double label = *outcomes_[row];
    if (label != static_cast<double>(static_cast<int64_t>(label))) {
      refuse(outcomes_.matrix().where(row), " holds ", label, ", which is not an action");
    }
  }
}

inline Simulation::Score Simulation::score_label(const Round& round, size_t row,
                                                 const double* probabilities, size_t action) {
  // Clamped, since another thread could have overwritten the labels after their check.
  const size_t label = std::min<size_t>(static_cast<int64_t>(*outcomes_[row]), round.size() - 1);
  const Range range = agent_.bounds().range();
  const double ends[] = {range.low, range.high};
  return {ends[action != label], agent_.bounds().unscaled(1 - probabilities[label]),
          ends[!round.offers(label)]};
}

inline Simulation::Score Simulation::score_row(const Round& round, size_t row,
                                               const double* probabilities, size_t action) {
  const Bounds& bounds = agent_.bounds();
  const bool is_reward = kind_ == Outcomes::rewards;
  const double outcome = outcomes_[row][action];
  const double* losses = means_.matrix().given() ? means_[row] : outcomes_[row];
  if (is_reward) {
    for (size_t a = 0; a < round.size(); ++a) losses_[a] = bounds.loss_of(losses[a], true);
    losses = losses_.data();
  }
  const double expected = array_kernels().dot(probabilities, losses, round.size());
  if (round.mask) {
    array_kernels().hide(losses, round.mask, round.size(), losses_.data());
    losses = losses_.data();
  }
  return {outcome, expected, array_kernels().least(losses, round.size())};
}

void Simulation::play(size_t begin, size_t end) {
  const Bounds bounds = agent_.bounds();
  const bool is_reward = kind_ == Outcomes::rewards;
  for (size_t row = begin; row < end; ++row) {
    const Round round = rounds_[row];
    const double* probabilities = agent_.distribute(round);
    const size_t action = agent_.draw(round, probabilities);
    agent_.learner().write_note(action, note_.data());
    const Score score = kind_ == Outcomes::labels ? score_label(round, row, probabilities, action)
                                                  : score_row(round, row, probabilities, action);
    record_.index[row] = static_cast<int64_t>(action);
    record_.probability[row] = probabilities[action];
    record_.loss[row] = bounds.loss_of(score.outcome, is_reward);
    record_.expected_loss[row] = score.expected_loss;
    least_total_loss_ += score.least_loss;
    agent_.absorb(round, {action, probabilities[action], note_.data(),
                          bounds.scaled_loss(score.outcome, is_reward), 1});
  }
}

}  // namespace ocb

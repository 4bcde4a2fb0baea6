#include "agent/replayer.hpp"

#include "agent/log_order.hpp"

namespace ocb {

Replayer::Replayer(ActionSampler& sampler, Rounds& rounds, const Logged& log)
    : sampler_(sampler),
      agent_(sampler.agent()),
      rounds_(rounds),
      is_reward_(log.is_reward),
      index_(log.index),
      probabilities_(log.probabilities),
      outcomes_(log.outcomes),
      weights_(log.weights),
      note_(agent_.learner().note_size()) {}

void Replayer::check(Job& job) {
  agent_.check(job, rounds_);
  job.then(rounds_.size(), [this](size_t begin, size_t end) {
    Range bounds = agent_.bounds().range();
    bounds.name = "the learner's bounds (see log.bounds)";
    outcomes_.check(begin, end, bounds);
    weights_.check(begin, end, kWeights);
    probabilities_.check(begin, end, kLoggedProbabilities);
    for (size_t row = begin; row < end; ++row) logged_action(rounds_[row], index_, row);
  });
}

[[gnu::always_inline]] inline Outcome Replayer::outcome_at(const Round& round, size_t row) {
  return {logged_action(round, index_, row), *probabilities_[row], note_,
          agent_.bounds().scaled_loss(*outcomes_[row], is_reward_), *weights_[row]};
}

void Replayer::update(Round& round, size_t row) {
  const Outcome outcome = outcome_at(round, row);
  agent_.learner().write_note(outcome.action, note_);
  agent_.update(round, outcome);
}

void Replayer::learn_next() {
  const size_t row = next_row();
  Round round = rounds_[row];
  round.only = logged_action(round, index_, row);
  agent_.learner().consider(round);
  update(round, row);
  ++learned_;
}

// False if the learner would not take the first event.
bool Replayer::queue_stretch() {
  // Each action should get a few full blocks, but Ctrl-C waits for the end of the stretch.
  constexpr size_t kEventsAnAction = 256, kFewest = 512, kMostCells = size_t{1} << 31;
  const size_t width = rounds_[next_row()].context.features.size + 1;
  const size_t length =
      std::min(kEventsAnAction * rounds_.action_count(), kMostCells / width / width);
  const size_t first = learned_, end = std::min(first + std::max(length, kFewest), rounds_.size());
  Learner& learner = agent_.learner();
  try {
    for (; learned_ < end; ++learned_) {
      const size_t row = next_row();
      const Round round = rounds_[row];
      const Outcome outcome = outcome_at(round, row);
      const bool is_taken = outcome.weight > 0
                                ? learner.queue_logged(round, outcome, rounds_.size() - learned_)
                                : has_queued_;
      if (!is_taken) break;
      has_queued_ = true;
      agent_.end_round(round, outcome);
    }
  } catch (...) {
    if (learned_ > first) learner.finish_queued(true);
    throw;
  }
  if (learned_ == first) return false;
  // Going back and forth between the two ways would cost more than either.
  may_queue_ = learned_ == end;
  learner.finish_queued(learned_ == rounds_.size());
  return true;
}

void Replayer::learn(Job& job) {
  if (rounds_.size() == 0) return;
  check(job);
  const auto outcomes = std::make_shared<std::vector<double>>(rounds_.size());
  const auto actions = std::make_shared<std::vector<uint64_t>>(rounds_.size());
  job.then(rounds_.size(), [=, this](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      const ActionSet& offered = rounds_.actions(row);
      (*outcomes)[row] = *outcomes_[row];
      (*actions)[row] = offered.key(std::min<size_t>(*index_[row], offered.size() - 1));
    }
  });
  job.then(
      [=, this] { order_ = mixed_order(rounds_, *outcomes, is_reward_, *actions), learned_ = 0; });
  // A stretch may run ahead of the rows that the job asks for.
  job.then(rounds_.size(), [this](size_t, size_t end) {
    while (learned_ < end && may_queue_ && queue_stretch()) continue;
    while (learned_ < end) learn_next();
  });
}

void Replayer::replay(Job& job, const double* thresholds, double* probabilities) {
  check(job);
  job.then(rounds_.size(), [=, this](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      Round round = rounds_[row];
      const double* shares = sampler_.distribution(round);
      std::copy_n(shares, round.size(), probabilities + row * rounds_.action_count());
      if (shares[logged_action(round, index_, row)] > thresholds[row]) update(round, row);
    }
  });
}

}  // namespace ocb

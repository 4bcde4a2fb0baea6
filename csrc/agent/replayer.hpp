// Teaches an agent from logged decisions.
#pragma once

#include "agent/sampler.hpp"
#include "core/logged.hpp"

namespace ocb {

class Replayer {
 public:
  Replayer(ActionSampler& sampler, Rounds& rounds, const Logged& log);

  void learn(Job& job);
  // Writes the learner's distribution at each event to a zeroed row of `probabilities`, and learns
  // the event only if its action then had a probability above the event's threshold.
  void replay(Job& job, const double* thresholds, double* probabilities);

 private:
  void check(Job& job);
  Outcome outcome_at(const Round& round, size_t row);
  void update(Round& round, size_t row);
  size_t next_row() const { return order_.empty() ? learned_ : order_[learned_]; }
  void learn_next();
  bool queue_stretch();

  ActionSampler& sampler_;
  Agent& agent_;
  Rounds& rounds_;
  bool is_reward_;
  RowReader index_, probabilities_, outcomes_, weights_;
  std::vector<double> note_;
  std::vector<size_t> order_;  // empty for that of the log
  size_t learned_ = 0;
  bool may_queue_ = true, has_queued_ = false;
};

}  // namespace ocb

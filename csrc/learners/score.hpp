// A learner made of a regression oracle and an exploration rule.
#pragma once

#include <memory>

#include "agent.hpp"
#include "explore/rule.hpp"
#include "explore/schedule.hpp"
#include "oracles/oracle.hpp"
#include "support/outcome_range.hpp"

namespace ocb {

class ScoreLearner final : public Learner {
 public:
  explicit ScoreLearner(std::shared_ptr<Oracle> oracle) : oracle_(std::move(oracle)) {}

  // Required before the first round. Neither part holds state, so both can be swapped later.
  void steer(std::shared_ptr<Rule> rule, std::shared_ptr<Schedule> schedule) {
    rule_ = std::move(rule);
    schedule_ = std::move(schedule);
  }

  void admit(const Round& round) override { oracle_->admit(round); }
  Range context_range() const override { return oracle_->context_range(); }
  void distribute(const Round& round, double* probabilities) override;
  // The note is the loss that was predicted for the action.
  void write_note(size_t action, double* note) const override { *note = losses_[action]; }
  size_t best_action(const Round& round) override;
  void learn(const Round& round, const Outcome& outcome) override;
  void exchange(Archive& archive) override;
  bool calls_host() const override { return oracle_->calls_host() || schedule_->calls_host(); }

  // Each action's predicted loss in the units of the agent's bounds, one row a round.
  void expected_losses(Job& job, Agent& agent, Rounds& rounds, double* out);

 private:
  // Infinity for unavailable actions. Valid until the next call.
  const double* predict(const Round& round);

  std::shared_ptr<Oracle> oracle_;
  std::shared_ptr<Rule> rule_;
  std::shared_ptr<Schedule> schedule_;
  OutcomeRange range_;
  double outcomes_ = 0, squared_errors_ = 0;
  Aligned<double> losses_;
};

}  // namespace ocb

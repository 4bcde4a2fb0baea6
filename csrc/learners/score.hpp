// A learner made of a regression oracle and an exploration rule.
#pragma once

#include <cfloat>
#include <memory>

#include "core/error_record.hpp"
#include "explore/rule.hpp"
#include "explore/schedule.hpp"
#include "learners/learner.hpp"
#include "oracles/oracle.hpp"

namespace ocb {

class ScoreLearner final : public Learner {
 public:
  ScoreLearner(std::shared_ptr<Oracle> oracle, bool bounded) : oracle_(oracle), acting_(oracle) {
    oracle_->set_bounded(bounded);
  }

  // Before the first round: makes the learner act on what it knew when the count of outcomes last
  // doubled. `snapshot` is an untrained twin of the oracle, or null if the oracle itself holds
  // its outcomes back until then.
  void act_by_epochs(std::shared_ptr<Oracle> snapshot) {
    by_epochs_ = true;
    if (snapshot) acting_ = std::move(snapshot);
  }

  // Whether the next outcome is its epoch's last.
  bool ends_epoch() const {
    return by_epochs_ && record_.errors.outcomes() + 1 >= 2 * epoch_record_.errors.outcomes();
  }

  // Required before the first round. Neither part holds state, so both can be swapped later.
  // If `optimistic`, the rule is given the oracle's optimistic predictions, where it has them.
  void configure(std::shared_ptr<Rule> rule, std::shared_ptr<Schedule> schedule, bool optimistic) {
    rule_ = std::move(rule);
    schedule_ = std::move(schedule);
    optimistic_ = optimistic;
  }

  void validate(const Round& round) override {
    oracle_->validate(round);
    if (acting_ != oracle_) acting_->validate(round);
  }
  Range context_range() const override { return oracle_->context_range(); }
  void distribute(const Round& round, double* probabilities) override;
  // The note is the loss that was predicted for the action.
  void write_note(size_t action, std::span<double> note) const override {
    note[0] = losses_[action];
  }
  Range note_range() const override { return {-DBL_MAX, DBL_MAX, "the finite numbers"}; }
  void consider(const Round& round) override;
  size_t best_action(const Round& round) override;
  void learn(const Round& round, const Outcome& outcome) override;
  bool queue_logged(const Round& round, const Outcome& outcome, size_t remaining) override;
  void finish_queued(bool is_last) override;
  void serialize(Archive& archive) override;
  bool calls_host() const override { return oracle_->calls_host() || schedule_->calls_host(); }
  bool has_twins() const override { return acting_->make_twin && !calls_host(); }
  std::shared_ptr<Learner> twin() const override;
  void serialize_for_predictions(Archive& archive) override;
  bool is_up_to_date() const override {
    return !renews_ && oracle_->is_up_to_date() && acting_->is_up_to_date();
  }
  void catch_up(const Round& round) override;
  void look_ahead(const ContextBlock& block) override;

  // Before predictions that do not pass through this learner.
  void release_due_outcomes() { oracle_->catch_up({}); }

  // The halves of `distribute`, so that one prediction can fill several slots. The scores are what
  // the rule acts on, and valid until the next prediction. The second half may overwrite them.
  const double* scores(const Round& round);
  void distribute_by(const Round& round, double* scores, double* probabilities);
  // Whether the second half is now inverse-gap weighting alone, with `setting` for its gamma.
  bool is_inverse_gap() const { return rule_->is_inverse_gap() && !spreads(); }
  double setting(const Round& round) const;
  // A loss on the scale of the notes, with any outlier clipped.
  double as_predicted(ScaledLoss loss) const { return oracle_->robust(oracle_->relative(loss)); }

  double anchor() const { return acting_->anchor(); }
  // Scaled, less `anchor`, and infinite for unavailable actions. Valid until the next call.
  const double* expected_losses(const Round& round);

 private:
  // What the schedules know of the outcomes so far.
  struct Record {
    ErrorRecord errors;
    double losses = 0;
    uint64_t restarts = 0;  // the oracle's, when this began

    void add(double loss, double predicted, double weight) {
      errors.add(loss, predicted, weight), losses += weight * loss;
    }
    void serialize(Archive& archive) {
      archive("errors", errors);
      archive("loss_sum", losses);
      archive.optional("restarts", restarts);
    }
  };
  struct Queued {
    double loss, weight;
  };

  // Infinity for unavailable actions. Valid until the next call.
  double* predict(const Round& round, bool optimistically = false);

  const Record& acting_record() const { return by_epochs_ ? epoch_record_ : record_; }
  bool spreads() const { return has_bonuses_ && acting_->outcomes_are_late(); }
  void explore(const Round& round, double* losses, double* probabilities);
  // For one that acts on a snapshot.
  void catch_up_learning(const Round& round);
  void renew_snapshot();
  void spread(const Round& round, double* losses, double outcomes, double* probabilities);

  std::shared_ptr<Oracle> oracle_, acting_;
  std::shared_ptr<Rule> rule_;
  std::shared_ptr<Schedule> schedule_;
  bool optimistic_ = false, by_epochs_ = false;
  bool renews_ = false;       // the snapshot, before the next prediction
  bool has_bonuses_ = false;  // whether the last prediction was optimistic
  Record record_, epoch_record_;
  std::vector<Queued> queued_;
  Aligned<double> losses_, optimistic_losses_;
  std::vector<uint8_t> overdue_;
};

}  // namespace ocb

// A learner that refits a mixture of policies at epoch ends, and plays it with a uniform floor.
// Epsilon-greedy, both eliminations and ILOVETOCONBANDITS are settings of it.
#pragma once

#include "explore/schedule.hpp"
#include "learners/arrivals.hpp"
#include "learners/policy_learner.hpp"
#include "learners/search.hpp"
#include "learners/shrunk_costs.hpp"
#include "learners/waiting_outcomes.hpp"
#include "policies/solver.hpp"

namespace ocb {

// The result of the last refit.
struct Mixture {
  // The leader comes first, and its weight is what the solver left over. It may recur later.
  std::vector<Policy> policies;
  std::vector<double> weights;
  uint64_t outcomes = 0;
  double weight = 0;  // of those outcomes
  double rho = 1;
  SolverReport report;

  void serialize(Archive& archive) {
    archive("policies", policies);
    archive("weights", weights);
    archive("outcomes", outcomes);
    if (!archive.optional("weight", weight)) weight = static_cast<double>(outcomes);
    archive("rho", rho);
    archive("solver", report);
  }
};

class MixtureLearner final : public Learner {
 public:
  // The host keeps `actions` alive.
  MixtureLearner(std::shared_ptr<PolicySearch> search, const ActionSet* actions, HostContexts host);

  // Required before the first round. The schedule gives rho. The settings are:
  //   solve        0 to put all the weight on the leader
  //   psi          the penalty is the estimated regret over psi * rho / N; 0 for none
  //   elimination  drop policies whose estimated regret passes this times sqrt(2) rho; 0 for never
  //   warm         start each solve from the last one's weights
  //   practical    use doubly robust costs, and count time by the outcomes' weights. Over a listed
  //                class, the predicted loss is just the mean, which costs a round no time
  //   approximate  with `practical`: the oracle fits a model to the costs, so it is shown shrunk
  //                ones. Its policies are still judged by the unbiased estimates
  //   step_cap     0 for the bound that no solve reaches
  void configure(const Settings& settings, std::shared_ptr<Schedule> schedule);

  void validate(const Round& round) override;
  Range context_range() const override { return search_->source().context_range(); }
  void distribute(const Round& round, double* probabilities) override;
  // The note is each action's predicted loss, or one baseline for all. Either must be fixed before
  // the draw for estimates to be unbiased.
  size_t note_size() const override { return regresses_ ? actions_->size() : 1; }
  Range note_range() const override;
  bool reads_note(size_t size) const override {
    return size == 1 || (size == actions_->size() && !search_->workspace());
  }
  void write_note(size_t action, std::span<double> note) const override;
  void consider(const Round& round) override;
  size_t best_action(const Round& round) override;
  void learn(const Round& round, const Outcome& outcome) override;
  void serialize(Archive& archive) override;
  bool calls_host() const override {
    return search_->source().calls_host() || schedule_->calls_host();
  }

  // Before any answer: finishes with a table of counts or a sorted batch, which may take a refit.
  void finish_waiting();
  const Mixture& mixture() const { return mixture_; }
  uint64_t oracle_calls() const { return oracle_calls_; }
  Workspace* workspace() { return search_->workspace(); }
  // Each policy's estimated mean loss over all the outcomes so far. Needs a workspace.
  void estimated_losses(double* out);

 private:
  double scheduled_rho(uint64_t round, uint64_t outcomes, double weight) const;
  void check_room() const;
  bool ends_epoch(const Outcome& outcome) const;
  void record(const Round& round, const Outcome& outcome);
  void add_costs(const Round& round, const Outcome& outcome);
  // Adds `row_` to the history, for an outcome of this weight that `counts` or has been counted.
  uint32_t add_row(const Round& round, double weight, bool predicted, bool counts);
  // Lets the predicted losses follow the outcomes that were held back.
  void release_waiting();
  void renew_baseline();
  // If the host's code fails in `work`, nothing has changed.
  void all_or_nothing(const std::function<void()>& work);
  // Leaves the actions of the first `count` policies in `advice_`.
  void ask(const Round& round, size_t count);
  void refit();
  void solve_weights(Mixture& next);

  std::shared_ptr<PolicySearch> search_;
  const ActionSet* actions_;
  std::shared_ptr<Schedule> schedule_;
  bool solves_ = false, warm_ = false, practical_ = false, approximate_ = false, regresses_ = false;
  double psi_ = 0, elimination_ = 0;
  size_t step_cap_ = 0;

  History history_;
  Mixture mixture_;
  std::shared_ptr<LossRegressor> regressor_;
  WaitingOutcomes waiting_;
  ShrunkCosts shrunk_;  // of use only if it has every outcome
  Burst burst_;
  PlayBalance balance_;  // kept for elimination alone
  uint64_t outcomes_ = 0, oracle_calls_ = 0;
  double baseline_ = 0, loss_sum_ = 0, baseline_sum_ = 0;
  std::vector<uint16_t> advice_;
  std::span<const double> predicted_;
  std::vector<double> row_;  // one number for each action
};

}  // namespace ocb

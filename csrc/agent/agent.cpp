#include "agent/agent.hpp"

#include <algorithm>

namespace ocb {
namespace {

// Decisions come back from the caller, who may have stored or edited them.
void check_choice(const Round& round, size_t action, const double* probabilities,
                  std::span<const double> note, const Learner& learner, Where where) {
  if (!learner.reads_note(note.size())) refuse(where, " is from another learner");
  if (action >= round.size() || !round.offers(action)) {
    refuse(where, " names an action that was not on offer");
  }
  if (!(probabilities[action] > 0 && probabilities[action] <= 1)) {
    refuse(where, " has the probability ", probabilities[action], ", outside (0, 1]");
  }
  const Range allowed = learner.note_range();
  for (const double number : note) allowed.check(number, where);
}

}  // namespace

Agent::Agent(std::shared_ptr<Learner> learner, Bounds bounds, std::shared_ptr<Observer> observer)
    : learner_(std::move(learner)), bounds_(bounds), observer_(std::move(observer)) {}

std::shared_ptr<Agent> Agent::untrained_twin() const {
  const auto twin = std::make_shared<Agent>(learner_->twin(), bounds_, nullptr);
  twin->rounds_ = rounds(), twin->floor_ = floor_, twin->positions_ = positions_;
  return twin;
}

void Agent::validate(const Round& round, Where where) {
  shape_.check(round.context, where);
  learner_->validate(round);
  check_index(round.context, learner_->context_range(), where);
}

void Agent::validate(Rounds& rounds, size_t begin, size_t end) {
  if (begin == 0) validate(rounds[0], {"contexts", 0});
  for (size_t row = begin; rounds.has_own_actions() && row < end; ++row) {
    if (rounds.changes_actions(row)) validate(rounds[row], {"contexts", row});
  }
}

void Agent::check(Job& job, Rounds& rounds) {
  if (rounds.size() == 0) return;
  job.then(rounds.size(), [this, &rounds](size_t begin, size_t end) {
    validate(rounds, begin, end);
    rounds.check(begin, end, learner_->context_range());
  });
  // Between slices another thread may tie the model to another shape.
  job.on_resuming([this, &rounds] { validate(rounds, 0, 1); });
}

void Agent::check_feedback(Decision& decision, double outcome, bool is_reward, double weight,
                           size_t row, ContextShape& common) {
  check_outcome(outcome, is_reward, weight, row);
  const Round round = decision.round();
  const Where where{"decision", row};
  check_choice(round, decision.index, decision.probabilities(), decision.note(), *learner_, where);
  validate(round, where);
  common.check(round.context, where);
  common.settle(round.context);
}

void Agent::learn(Decision& decision, double outcome, bool is_reward, double weight) {
  ContextShape any;
  check_feedback(decision, outcome, is_reward, weight, Where::kSingle, any);
  Round round = decision.round();
  update(round, {decision.index, decision.probabilities()[decision.index], decision.note(),
                 bounds_.scaled_loss(outcome, is_reward), weight});
}

void Agent::learn(Job& job, Rounds& rounds, DecisionArrays decisions, const Feedback& feedback) {
  const auto outcomes = std::make_shared<RowReader>(feedback.outcomes);
  const auto weights = std::make_shared<RowReader>(feedback.weights);
  const size_t actions = rounds.action_count();
  job.then(rounds.size(), [=, this, &rounds](size_t begin, size_t end) {
    outcomes->check(begin, end, bounds_.range());
    weights->check(begin, end, kWeights);
    for (size_t row = begin; row < end; ++row) {
      check_choice(rounds[row], decisions.index[row], decisions.probabilities + row * actions,
                   decisions.note(row), *learner_, {"decision", row});
    }
  });
  for_each(job, rounds, [=, this, is_reward = feedback.is_reward](Round& round, size_t row) {
    const auto action = static_cast<size_t>(decisions.index[row]);
    round.sequence = decisions.sequence[row];
    update(round, {action, decisions.probabilities[row * actions + action], decisions.note(row),
                   bounds_.scaled_loss(*(*outcomes)[row], is_reward), *(*weights)[row]});
  });
}

void Agent::serialize(Archive& archive) {
  uint64_t learned = rounds();
  archive("rounds", learned);
  rounds_ = learned;
  archive("decisions", decisions_);
  archive.optional("bookmarks", bookmarks_);
  archive.optional("position_effects", positions_);
  archive("context_shape", shape_);
  archive("random_stream", random_);
  archive("seen_events", *observer_);
  archive("learner", *learner_);
}

}  // namespace ocb

// Checks rounds and outcomes, and passes them to a learner. Samplers make decisions through it.
#pragma once

#include <atomic>
#include <memory>

#include "agent/bookmarks.hpp"
#include "agent/floor.hpp"
#include "agent/observer.hpp"
#include "agent/position_effects.hpp"
#include "agent/random_stream.hpp"
#include "agent/replicas.hpp"
#include "core/decision.hpp"
#include "core/rounds.hpp"
#include "learners/learner.hpp"
#include "support/job.hpp"

namespace ocb {

// One outcome and one weight for each row of a batch.
struct Feedback {
  Matrix outcomes, weights;
  bool is_reward = false;
};

// Bulk methods add their passes to a job, which must not outlive their arguments.
// All checks come before the first change.
class Agent {
 public:
  Agent(std::shared_ptr<Learner> learner, Bounds bounds, std::shared_ptr<Observer> observer);

  Learner& learner() { return *learner_; }
  const Bounds& bounds() const { return bounds_; }
  uint64_t rounds() const { return rounds_.load(std::memory_order_relaxed); }
  // The highest number of a decision that it has made or learned.
  uint64_t decisions() const { return decisions_; }
  void count_to(uint64_t sequence) { decisions_ = std::max(decisions_, sequence); }
  // Takes back the decisions that came after this many, and their draws.
  void rewind(const RandomStream& random, uint64_t decisions) {
    random_.rewind(random), decisions_ = decisions;
  }
  RandomStream& random() { return random_; }
  Floor& floor() { return floor_; }
  void set_floor(Floor floor) { floor_ = std::move(floor); }
  PositionEffects& positions() { return positions_; }
  Bookmarks& bookmarks() { return bookmarks_; }
  Replicas& replicas() { return replicas_; }
  // One that predicts alike, once its learner has been given the model. It cannot learn.
  std::shared_ptr<Agent> untrained_twin() const;

  void check_outcome(double outcome, bool is_reward, double weight, size_t row) const {
    bounds_.range().check(outcome, {is_reward ? "reward" : "loss", row});
    kWeights.check(weight, {"weight", row});
  }
  // Refuses what `learn` would refuse. `common` ties the decisions of one list to one shape.
  void check_feedback(Decision& decision, double outcome, bool is_reward, double weight, size_t row,
                      ContextShape& common);
  void learn(Decision& decision, double outcome, bool is_reward, double weight);
  void learn(Job& job, Rounds& rounds, DecisionArrays decisions, const Feedback& feedback);

  // The steps that samplers and bulk calls are made of.

  void validate(const Round& round, Where where);
  // Those of these rounds that are the batch's first, or differ in their actions from the last.
  void validate(Rounds& rounds, size_t begin, size_t end);
  void check(Job& job, Rounds& rounds);
  // Checks the rounds, then calls `visit(round, row)` for each.
  template <class Visit>
  void for_each(Job& job, Rounds& rounds, Visit visit) {
    check(job, rounds);
    job.then(rounds.size(), [&rounds, visit](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        Round round = rounds[row];
        visit(round, row);
      }
    });
  }

  // Valid until the next call.
  const double* distribute(Round& round) {
    round.number = rounds() + 1;
    double* probabilities = room(probabilities_, round.size());
    learner_->distribute(round, probabilities);
    floor_.apply(round, probabilities);
    return probabilities;
  }

  // Ties the agent to the round's kind of context, and uses up its number.
  void count_decision(const Round& round) {
    shape_.settle(round.context);
    count_to(round.sequence);
  }

  void update(Round& round, const Outcome& outcome) {
    teach(round, outcome);
    end_round(round, outcome);
  }
  // The halves of `update`. A ranking teaches several outcomes in one round.
  void teach(Round& round, const Outcome& outcome) {
    round.number = rounds() + 1;
    if (outcome.weight > 0) learner_->learn(round, outcome);
  }
  void end_round(const Round& round, const Outcome& outcome) {
    if (outcome.weight > 0) observer_->observe(round, outcome);
    count_decision(round);
    if (!replicas_.empty()) [[unlikely]]
      replicas_.discard();  // to free their memory
    rounds_.store(rounds() + 1, std::memory_order_relaxed);
  }

  void serialize(Archive& archive);

 private:
  std::shared_ptr<Learner> learner_;
  Bounds bounds_;
  ContextShape shape_;
  std::atomic<uint64_t> rounds_{0};  // other threads may watch a long call's progress
  uint64_t decisions_ = 0;
  RandomStream random_;
  Floor floor_;
  PositionEffects positions_;
  Bookmarks bookmarks_;
  std::shared_ptr<Observer> observer_;
  Aligned<double> probabilities_;
  Replicas replicas_;
};

}  // namespace ocb

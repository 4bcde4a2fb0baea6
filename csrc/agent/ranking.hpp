// Fills several slots from one prediction, and learns their outcomes.
//
// Each slot is drawn by the learner's own rule from the actions that are left. A page is one round,
// and each of its slots takes a decision number.
#pragma once

#include "agent/sampler.hpp"
#include "core/logged.hpp"
#include "core/page.hpp"
#include "explore/gap_draws.hpp"
#include "learners/score.hpp"

namespace ocb {

// The outcomes of a page: one for each slot, with NaN for the missing, or one for all of it.
struct PageFeedback {
  const double* outcomes = nullptr;
  size_t count = 0;
  bool is_reward = false;
  double weight = 1;
};

class RankingSampler {
 public:
  // The rankings of a batch or a log, with one row a page and one column a slot.
  struct Pages {
    Logged log;
    Matrix notes;                        // absent for a log
    const uint64_t* sequence = nullptr;  // null for a log
  };

  // What a query conditions each slot on.
  struct Query {
    bool greedy = false;  // whether each slot takes its best action with probability 1
    bool logged = false;  // whether the slots above hold the log's actions, or the learner's draws
    uint64_t seed = 0;    // of those draws
    const uint8_t* allowed = nullptr;  // (rounds, slots, actions), if it restricts each slot
  };

  // `learner` is the agent's.
  RankingSampler(Agent& agent, ScoreLearner& learner) : agent_(agent), learner_(learner) {}

  Agent& agent() { return agent_; }

  // A key, or one for each round, takes the place of the random stream. Null for none.
  void rank(Decision& decision, Page page, const uint64_t* key);
  // `pages` has one `Page` a row.
  void rank(Job& job, Rounds& rounds, size_t slots, double* pages, uint64_t* sequence,
            const uint64_t* keys);

  // Refuses what `learn` would refuse. `common` ties the decisions of one list to one shape.
  void check(Decision& decision, Page page, const PageFeedback& feedback, size_t row,
             ContextShape& common);
  void check_outcomes(const PageFeedback& feedback, size_t row) const;
  void learn(Decision& decision, Page page, const PageFeedback& feedback);
  void learn(Job& job, Rounds& rounds, const Pages& pages);

  // Writes each slot's distribution to zeroed `out`, as (rounds, slots, actions). `index` is as in
  // `Pages`, and gives their lengths. Nothing changes.
  void distributions(Job& job, Rounds& rounds, const Matrix& index, Query query, double* out);

  // The steps that bulk calls are made of.

  void check_slots(Job& job, Rounds& rounds, size_t slots);
  // Gives the round the next decision's number. Calls `visit(slot, probabilities)`, if given.
  using Visit = std::function<void(size_t, const double*)>;
  void draw(Round& round, Page page, const uint64_t* key, const Visit& visit = {}) {
    round.sequence = agent_.decisions() + 1;
    draw_numbered(round, page, key, visit);
  }
  // `index` may hold Page::kUnknown.
  void update(Round& round, std::span<const double> index, const double* probabilities,
              const double* notes, const PageFeedback& feedback);

 private:
  // For a replica of the agent.
  explicit RankingSampler(Agent& agent)
      : RankingSampler(agent, static_cast<ScoreLearner&>(agent.learner())) {}

  void draw_numbered(Round& round, Page page, const uint64_t* key, const Visit& visit = {});
  // Whether the slots after the first can be drawn without their distributions.
  bool draws_by_gaps(const Round& round, size_t slots);
  void write_distributions(Round& round, size_t row, std::span<const double> logged, Query query,
                           double* out, size_t width);
  // The round with a mask of its own, from which to strike the actions that are used.
  Round start(const Round& round);
  // Each action's loss for this slot. Valid until the next call, as is the distribution.
  double* slot_losses(const Round& rest, const double* scores, size_t slot, size_t slots);
  const double* distribution(const Round& rest, const double* scores, size_t slot, size_t slots);
  // Returns the page's length.
  size_t check_actions(const Round& round, std::span<const double> index, Where where);

  Agent& agent_;
  ScoreLearner& learner_;
  GapDraws gaps_;
  std::vector<uint8_t> left_, offered_;
  Aligned<double> losses_, probabilities_;
  std::vector<double> sorted_, notes_;
  std::vector<PositionEffects::Observed> observed_;
  std::vector<PositionEffects::Attribution> attributions_;
};

}  // namespace ocb

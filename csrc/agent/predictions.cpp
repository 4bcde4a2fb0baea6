#include "agent/predictions.hpp"

#include <algorithm>

#include "agent/batch.hpp"
#include "learners/score.hpp"

namespace ocb {

void best_actions(Job& job, Agent& agent, Rounds& rounds, int64_t* out) {
  for_each_round(job, agent, rounds, {}, [out](Agent& own) {
    return [out, &learner = own.learner()](Round& round, size_t row) {
      out[row] = static_cast<int64_t>(learner.best_action(round));
    };
  });
}

void expected_losses(Job& job, Agent& agent, Rounds& rounds, double* out) {
  const size_t stride = rounds.action_count();
  for_each_round(job, agent, rounds, {}, [=, bounds = agent.bounds()](Agent& own) {
    return [=, &learner = static_cast<ScoreLearner&>(own.learner())](Round& round, size_t row) {
      round.mask = nullptr;
      const double* losses = learner.expected_losses(round);
      const auto unscaled = [&](double loss) { return bounds.unscaled({loss, learner.anchor()}); };
      std::fill(std::transform(losses, losses + round.size(), out + row * stride, unscaled),
                out + (row + 1) * stride, 0.0);
    };
  });
}

}  // namespace ocb

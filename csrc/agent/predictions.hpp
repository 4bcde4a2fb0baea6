// What a learner believes of some rounds. Nothing is drawn and nothing changes.
#pragma once

#include "agent/agent.hpp"

namespace ocb {

// The position of each round's best available action.
void best_actions(Job& job, Agent& agent, Rounds& rounds, int64_t* out);

// Each action's predicted loss in the units of the bounds, one row a round. The agent's
// learner must be a ScoreLearner.
void expected_losses(Job& job, Agent& agent, Rounds& rounds, double* out);

}  // namespace ocb

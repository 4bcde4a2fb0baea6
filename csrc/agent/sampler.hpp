// Draws one action a round, for single, batch and simulated calls alike.
#pragma once

#include <bit>

#include "agent/agent.hpp"
#include "kernels/explore.hpp"

namespace ocb {

// The action that `uniform` in [0, 1) falls on. `likely` is a guess, or kNoGreedyAction.
inline size_t sample(const double* probabilities, size_t count, size_t likely, double uniform) {
  // Wherever it stands, a dominant action covers the middle of [0, 1). The processor guesses this
  // branch, and starts on the action's outcome while the probabilities are still being found.
  const double needed = std::max(uniform, 1 - uniform) + 1e-9;
  if (likely != kNoGreedyAction && probabilities[likely] > needed) return likely;
  const size_t action = explore_kernels().sample(probabilities, count, uniform);
  if (!(probabilities[action] > 0 && probabilities[action] <= 1)) {
    refuse("the model is damaged: it gives the probability ", probabilities[action]);
  }
  return action;
}

class ActionSampler {
 public:
  struct Draw {
    size_t action;
    const double* probabilities;  // valid until the next call
    double uniform;               // the random number behind it

    // In [0, 1), and unrelated to the action. It places a value within an interval's cell.
    double offset() const {
      return static_cast<double>(scramble(std::bit_cast<uint64_t>(uniform)) >> 11) * 0x1p-53;
    }
  };

  explicit ActionSampler(Agent& agent) : agent_(agent) {}

  Agent& agent() { return agent_; }

  // A key, or one for each round, takes the place of the random stream. Null for none.
  void choose(Decision& decision, const uint64_t* key);
  void choose(Job& job, Rounds& rounds, DecisionArrays out, const uint64_t* keys);
  void probabilities(Job& job, Rounds& rounds, double* out);

  // What `draw` draws from. Valid until the next call.
  const double* distribution(Round& round) { return agent_.distribute(round); }

  // Gives a checked round the next decision's number, draws, and writes the learner's note.
  // The number is used up only once the agent counts the decision or learns its outcome.
  Draw draw(Round& round, std::span<double> note, const uint64_t* key = nullptr) {
    round.sequence = agent_.decisions() + 1;
    return draw_numbered(round, note, key);
  }

 private:
  Draw draw_numbered(Round& round, std::span<double> note, const uint64_t* key) {
    const double* probabilities = distribution(round);
    const double uniform = key ? agent_.random().keyed(*key).uniform(0) : agent_.random().uniform();
    const size_t action =
        key ? agent_.random().keyed(*key).action(round, probabilities,
                                                 agent_.learner().greedy_action())
            : sample(probabilities, round.size(), agent_.learner().greedy_action(), uniform);
    agent_.learner().write_note(action, note);
    return {action, probabilities, uniform};
  }

  Agent& agent_;
};

}  // namespace ocb

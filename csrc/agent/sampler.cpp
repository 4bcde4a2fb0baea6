#include "agent/sampler.hpp"

#include <algorithm>

#include "agent/batch.hpp"

namespace ocb {
namespace {

// Rows may have fewer actions than the widest.
void write_row(const double* probabilities, size_t count, double* out, size_t width) {
  std::fill(std::copy_n(probabilities, count, out), out + width, 0.0);
}

}  // namespace

void ActionSampler::choose(Decision& decision, const uint64_t* key) {
  Round round = decision.round();
  agent_.validate(round, {"context"});
  const Draw drawn = draw(round, decision.note(), key);
  std::copy_n(drawn.probabilities, round.size(), decision.probabilities());
  decision.index = drawn.action, decision.offset = drawn.offset();
  decision.id = take_ids(1);
  decision.sequence = round.sequence;
  agent_.count_decision(round);
}

void ActionSampler::choose(Job& job, Rounds& rounds, DecisionArrays out, const uint64_t* keys) {
  const size_t width = rounds.action_count();
  for_each_round(job, agent_, rounds, {1, keys ? 0u : 1u, out.sequence}, [=](Agent& agent) {
    return [=, sampler = ActionSampler(agent)](Round& round, size_t row) mutable {
      const Draw drawn = sampler.draw_numbered(round, out.note(row), keys ? keys + row : nullptr);
      write_row(drawn.probabilities, round.size(), out.probabilities + row * width, width);
      out.index[row] = static_cast<int64_t>(drawn.action);
      if (out.offsets) out.offsets[row] = drawn.offset();
    };
  });
}

void ActionSampler::probabilities(Job& job, Rounds& rounds, double* out) {
  const size_t width = rounds.action_count();
  for_each_round(job, agent_, rounds, {}, [=](Agent& agent) {
    return [=, &agent](Round& round, size_t row) {
      write_row(agent.distribute(round), round.size(), out + row * width, width);
    };
  });
}

}  // namespace ocb

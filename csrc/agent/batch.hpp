// Runs a batch of predictions or decisions a block of rows at a time, on several threads if it can.
//
// Blocks, and the random numbers of each, depend on the input alone, so the thread count changes no
// result. A batch that fails returns no decision, so its draws and numbers are taken back.
#pragma once

#include "agent/agent.hpp"

namespace ocb {

// What each round of a batch uses up, if it is decided.
struct Deciding {
  size_t numbers = 0, draws = 0;
  uint64_t* sequence = nullptr;  // gets each round's first number; null for a query
};

// Row `begin + i` is to have the sequence `first + i * step`.
struct Block {
  size_t begin, end;
  uint64_t first = 0, step = 0;
};

using BlockWork = std::function<void(Agent&, Rounds&, Block)>;
void for_each_block(Job& job, Agent& agent, Rounds& rounds, Deciding deciding, BlockWork work);

// Checks the rounds, and calls `visit(round, row)` for each. `visitor_for(agent)` gives that
// function, for the agent itself or a replica. It may run on any thread, and must not teach.
template <class VisitorFor>
void for_each_round(Job& job, Agent& agent, Rounds& rounds, Deciding deciding,
                    VisitorFor visitor_for) {
  for_each_block(
      job, agent, rounds, deciding, [visitor_for](Agent& own, Rounds& read, Block block) {
        auto visit = visitor_for(own);
        for (size_t row = block.begin; row < block.end; ++row, block.first += block.step) {
          Round round = read[row];
          round.sequence = block.first;
          visit(round, row);
        }
      });
}

}  // namespace ocb

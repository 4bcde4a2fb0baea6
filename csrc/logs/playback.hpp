// Teaches an agent from logged decisions.
#pragma once

#include "agent.hpp"
#include "logs/logged.hpp"

namespace ocb {

class Playback {
 public:
  Playback(Agent& agent, Rounds& rounds, const Logged& log);

  // Learns every event, and makes the agent remember the log.
  void learn(Job& job);
  // Writes the learner's distribution at each event to a zeroed row of `probabilities`, and learns
  // the event only if its action then had a probability above the event's threshold.
  void replay(Job& job, const double* thresholds, double* probabilities);

  // Whether the log starts as one that the agent has learned from did.
  bool was_learned();

 private:
  // A log is known by its first events, so the size of its pieces does not matter. Fewer could
  // open two logs alike by chance.
  static constexpr size_t kOpening = 64;

  void check(Job& job);
  size_t action_at(const Round& round, size_t row);
  void absorb(const Round& round, size_t row);
  // The digests of the first 1, 2, ... events.
  std::vector<uint64_t> openings();

  Agent& agent_;
  Rounds& rounds_;
  bool is_reward_;
  RowReader index_, probabilities_, outcomes_, weights_;
  std::vector<double> note_;
};

}  // namespace ocb

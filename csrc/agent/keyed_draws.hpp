// Draws that depend on a caller's key alone, so that the same key gets the same action again.
#pragma once

#include <cmath>

#include "core/round.hpp"
#include "support/hash.hpp"

namespace ocb {

class KeyedDraws {
 public:
  explicit KeyedDraws(uint64_t bits) : bits_(bits) {}

  // In (0, 1), and independent for each `which`.
  double uniform(uint64_t which) const {
    return (static_cast<double>(hash_pair(bits_, which) >> 12) + 0.5) * 0x1p-52;
  }

  // The winner of a race of exponential variates, one for each action's id (the Gumbel-max trick).
  // So the order of the actions plays no part, and when probabilities move, few keys do.
  // Starting from a `likely` action, if it is one, saves time and changes nothing.
  size_t action(const Round& round, const double* probabilities, size_t likely,
                uint64_t slot = 0) const {
    const KeyedDraws own(hash_pair(~bits_, slot));
    const auto drawn_for = [&](size_t a) { return own.uniform(round.actions->key(a)); };
    const auto variate = [&](size_t a) { return -std::log1p(-drawn_for(a)) / probabilities[a]; };
    size_t winner = likely < round.size() ? likely : 0;
    // -log(1 - u) lies between u and u / (1 - u), so most races need no logarithm.
    const double first = drawn_for(winner);
    double least = first / ((1 - first) * probabilities[winner]);
    bool is_exact = false;
    for (size_t a = 0; a < round.size(); ++a) {
      if (!(drawn_for(a) < least * probabilities[a]) || a == winner) continue;
      if (!std::exchange(is_exact, true)) least = variate(winner);
      if (const double time = variate(a); time < least) least = time, winner = a;
    }
    return winner;
  }

 private:
  uint64_t bits_;
};

}  // namespace ocb

// An exploration rule turns predicted losses into a distribution over actions.
#pragma once

#include "round.hpp"

namespace ocb {

struct Scores {
  const Round& round;
  const double* losses;  // padded; infinity for unavailable actions
  double setting;        // the rule's gamma, epsilon or the like for this round
};

class Rule {
 public:
  virtual ~Rule() = default;
  // Equal losses get equal probabilities, and unavailable actions 0. `probabilities` is padded.
  virtual void distribute(const Scores& scores, double* probabilities) = 0;
};

}  // namespace ocb

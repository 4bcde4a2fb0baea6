// An exploration rule turns predicted losses into a distribution over actions.
#pragma once

#include "core/outcome_range.hpp"
#include "oracles/oracle.hpp"
#include "support/registry.hpp"

namespace ocb {

struct Scores {
  const Round& round;
  const double* losses;  // padded; infinity for unavailable actions
  double setting;        // the rule's gamma, epsilon or the like for this round
  Oracle& oracle;        // for its uncertainty
  const OutcomeRange& range;
  size_t& greedy_action;  // a rule may name a likely action here, which speeds up the draw
};

// A share `epsilon` spread over the available actions, and the rest over the best of them.
void play_greedily(const Round& round, const double* losses, double epsilon, double* probabilities);

class Rule : public Twinned<Rule> {
 public:
  virtual ~Rule() = default;
  // Equal losses get equal probabilities, and unavailable actions 0. `probabilities` is padded.
  virtual void distribute(const Scores& scores, double* probabilities) = 0;
  // Whether it is plain inverse-gap weighting, with the setting for its gamma.
  virtual bool is_inverse_gap() const { return false; }
  virtual bool uses_uncertainty() const { return false; }
};

}  // namespace ocb

// The action whose loss could plausibly be lowest: its prediction less alpha standard errors.
#include "explore/rule.hpp"

namespace ocb {
namespace {

class Optimism final : public Rule {
  void distribute(const Scores& scores, double* probabilities) override {
    const Round& round = scores.round;
    double* bounds = room(bounds_, round.size());
    scores.oracle.uncertainty(round, bounds);
    for (size_t a = 0; a < round.size(); ++a) {
      bounds[a] = scores.losses[a] - std::min(scores.setting * bounds[a], 1e300);
    }
    play_greedily(round, bounds, 0, probabilities);
  }
  bool uses_uncertainty() const override { return true; }

  Aligned<double> bounds_;
};

[[maybe_unused]] const bool registered = Registry<Rule>::add<Optimism>("optimism");

}  // namespace
}  // namespace ocb

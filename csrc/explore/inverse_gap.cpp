// Inverse-gap weighting and its variants.
#include <algorithm>
#include <cmath>

#include "explore/rule.hpp"
#include "kernels/explore.hpp"
#include "support/registry.hpp"

namespace ocb {
namespace {

class InverseGap final : public Rule {
  void distribute(const Scores& scores, double* probabilities) override {
    scores.greedy_action = explore_kernels().inverse_gap_padded(
        scores.losses, scores.round.size(), scores.round.available, scores.setting, probabilities);
  }
  bool is_inverse_gap() const override { return true; }
};

class LogBarrier final : public Rule {
  void distribute(const Scores& scores, double* probabilities) override {
    explore_kernels().log_barrier(scores.losses, scores.round.size(), scores.setting,
                                  probabilities);
  }
};

// p = best / (N best + gamma gap): inverse-gap weighting that gets greedier as the best loss nears
// 0.
class RelativeGap final : public Rule {
 public:
  explicit RelativeGap(const Settings& settings) : from_lowest_(settings.at("from_lowest") != 0) {}

 private:
  void distribute(const Scores& scores, double* probabilities) override {
    const Round& round = scores.round;
    const double least = array_kernels().least(scores.losses, round.size());
    // At 0, no other action would ever be tried.
    const double best =
        from_lowest_ ? std::max(least - scores.range.low(),
                                scores.range.scale() / std::sqrt(static_cast<double>(round.number)))
                     : std::max(least + scores.oracle.anchor(), 1e-9);
    scores.greedy_action =
        explore_kernels().inverse_gap_padded(scores.losses, round.size(), round.available,
                                             std::min(scores.setting / best, 1e300), probabilities);
  }

  // Whether 0 means the lowest loss seen, and not the lower bound.
  bool from_lowest_;
};

[[maybe_unused]] const bool registered = Registry<Rule>::add<RelativeGap>("relative_gap") &&
                                         Registry<Rule>::add<InverseGap>("inverse_gap") &&
                                         Registry<Rule>::add<LogBarrier>("log_barrier");

}  // namespace
}  // namespace ocb

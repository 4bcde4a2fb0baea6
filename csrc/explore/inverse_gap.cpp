// SquareCB's two distributions.
#include "explore/rule.hpp"
#include "kernels/explore.hpp"
#include "support/registry.hpp"

namespace ocb {
namespace {

class InverseGap final : public Rule {
  void distribute(const Scores& scores, double* probabilities) override {
    explore_kernels().inverse_gap_padded(scores.losses, scores.round.size(), scores.round.available,
                                         scores.setting, probabilities);
  }
};

class LogBarrier final : public Rule {
  void distribute(const Scores& scores, double* probabilities) override {
    explore_kernels().log_barrier(scores.losses, scores.round.size(), scores.setting,
                                  probabilities);
  }
};

[[maybe_unused]] const bool registered = Registry<Rule>::add<InverseGap>("inverse_gap") &&
                                         Registry<Rule>::add<LogBarrier>("log_barrier");

}  // namespace
}  // namespace ocb

// The best actions, with a share epsilon of uniform play.
#include <algorithm>

#include "explore/rule.hpp"
#include "support/registry.hpp"

namespace ocb {
namespace {

class EpsilonGreedy final : public Rule {
  void distribute(const Scores& scores, double* probabilities) override {
    const size_t count = scores.round.size();
    const double least = array_kernels().least(scores.losses, count), epsilon = scores.setting;
    const auto ties = static_cast<double>(std::count(scores.losses, scores.losses + count, least));
    const double floor = epsilon / static_cast<double>(scores.round.available);
    const double shares[] = {floor, std::min(floor + (1 - epsilon) / ties, 1.0)};
    for (size_t a = 0; a < count; ++a) {
      probabilities[a] = scores.round.offers(a) ? shares[scores.losses[a] == least] : 0;
    }
  }
};

[[maybe_unused]] const bool registered = Registry<Rule>::add<EpsilonGreedy>("epsilon_greedy");

}  // namespace
}  // namespace ocb

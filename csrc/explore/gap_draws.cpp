#include "explore/gap_draws.hpp"

#include <numeric>

#include "kernels/explore.hpp"

namespace ocb {

void GapDraws::start(const Round& round, const double* losses, size_t used) {
  actions_.resize(round.size());
  double* own = room(losses_, round.size());
  if (round.mask) {
    left_ = 0;
    for (uint32_t a = 0; a < round.size(); ++a) {
      actions_[left_] = a, own[left_] = losses[a];
      left_ += round.mask[a] && a != used;
    }
  } else {
    left_ = round.size();
    std::iota(actions_.begin(), actions_.end(), 0);
    std::copy_n(losses, left_, own);
    strike(used);
  }
  least_ = array_kernels().least(own, left_);
}

GapDraws::Drawn GapDraws::draw(double gamma, double uniform) {
  const auto count = static_cast<double>(left_);
  size_t place = std::min(static_cast<size_t>(uniform * count), left_ - 1);
  const double rest = uniform * count - static_cast<double>(place);
  double probability = 1 / (count + std::min(gamma * (losses_[place] - least_), 1e300));
  const double accepted = count * probability;
  if (losses_[place] == least_ || rest >= accepted) {
    const GapSummary gaps = explore_kernels().summarize_gaps(losses_.data(), left_, least_, gamma);
    const auto ties = static_cast<double>(gaps.ties);
    probability = std::min(1 / count + std::max(1 - gaps.total, 0.0) / ties, 1.0);
    if (losses_[place] != least_) {
      const double among = accepted < 1 ? (rest - accepted) / (1 - accepted) : 0;
      const size_t which = std::min(static_cast<size_t>(among * ties), gaps.ties - 1);
      place = explore_kernels().find_best(losses_.data(), left_, least_, which);
    }
    if (gaps.ties == 1) least_ = gaps.runner_up;
  }
  const Drawn drawn{actions_[place], probability};
  strike(place);
  return drawn;
}

}  // namespace ocb

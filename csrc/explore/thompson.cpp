// Thompson sampling with known probabilities: an action gets the share of a fixed number of
// posterior samples in which it has the lowest loss.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "explore/rule.hpp"
#include "kernels/explore.hpp"
#include "support/random.hpp"

namespace ocb {
namespace {

constexpr size_t kMostSamples = 4096, kStarts = 16384;

const std::vector<float>& normal_draws() {
  static const std::vector<float> draws = [] {
    Random random(1);
    std::vector<float> values(kStarts + kMostSamples);
    for (float& value : values) {
      const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
      value = static_cast<float>(radius * std::cos(2 * std::numbers::pi * random.uniform()));
    }
    return values;
  }();
  return draws;
}

class Thompson final : public Rule {
 public:
  explicit Thompson(const Settings& settings)
      : draws_(normal_draws().data()),
        lowest_(std::min(padded<float>(settings.count("samples")), kMostSamples)),
        winners_(lowest_.size()) {}

 private:
  // In the precision of the samples: what it cannot tell apart must count as a tie.
  struct Posterior {
    float mean, spread;
    float first_shared = 0;  // tells apart actions whose features differ

    bool operator==(const Posterior&) const = default;
  };

  void distribute(const Scores& scores, double* probabilities) override {
    const Round& round = scores.round;
    const bool joint = scores.oracle.covariance(round, covariance_);
    if (joint) {
      draw_shared(round);
    } else {
      scores.oracle.uncertainty(round, room(errors_, round.size()));
    }
    find_posteriors(scores, joint ? covariance_.own.data() : errors_.data());
    count_wins(scores, joint);
    // Actions that the model cannot tell apart pool their wins, so ties stay exact.
    std::fill_n(probabilities, round.size(), 0.0);
    for (size_t winner = 0; winner < round.size(); ++winner) {
      if (wins_[winner] == 0) continue;
      const auto alike = [&](size_t a) {
        return round.offers(a) && posteriors_[a] == posteriors_[winner];
      };
      size_t count = 0, wins = 0;
      for (size_t a = 0; a < round.size(); ++a) {
        if (alike(a)) ++count, wins += std::exchange(wins_[a], 0);
      }
      const double share = static_cast<double>(wins) / static_cast<double>(count * winners_.size());
      for (size_t a = 0; count > 1 && a < round.size(); ++a) {
        if (alike(a)) probabilities[a] = share;
      }
      probabilities[winner] = share;
    }
  }
  bool uses_uncertainty() const override { return true; }

  void find_posteriors(const Scores& scores, const double* errors) {
    const Round& round = scores.round;
    const double least = array_kernels().least(scores.losses, round.size());
    const auto scaled = [&](double loss) {
      return static_cast<float>(std::min(loss / scores.range.scale(), 1e30));
    };
    posteriors_.resize(round.size());
    for (size_t a = 0; a < round.size(); ++a) {
      posteriors_[a] = {scaled(scores.losses[a] - least), scaled(scores.setting * errors[a])};
    }
  }

  // One draw of the shared weights for each sample.
  void draw_shared(const Round& round) {
    const size_t factors = covariance_.loadings.stride();
    shared_draws_.reshape(lowest_.size(), factors);
    for (size_t sample = 0; sample < lowest_.size(); ++sample) {
      const float* draws = draws_ + hash_pair(~round.number, sample) % kStarts;
      std::copy_n(draws, factors, shared_draws_[sample]);
    }
  }

  // The samples depend only on the round's number and the action's id. Asking for probabilities
  // therefore changes nothing, and neither does the order of the actions.
  void count_wins(const Scores& scores, bool joint) {
    const Round& round = scores.round;
    const auto scale = static_cast<float>(std::min(scores.setting / scores.range.scale(), 1e20));
    std::fill(lowest_.begin(), lowest_.end(), HUGE_VALF);
    for (uint32_t a = 0; a < round.size(); ++a) {
      if (!round.offers(a)) continue;
      Posterior& own = posteriors_[a];
      const float* noise = draws_ + hash_pair(round.number, round.actions->key(a)) % kStarts;
      if (joint) {
        float* sums = room(sums_, lowest_.size());
        shared_draws_.all_dots(covariance_.loadings[a], sums);
        own.first_shared = scale * sums[0];
        for (size_t s = 0; s < lowest_.size(); ++s)
          sums[s] = scale * sums[s] + own.spread * noise[s];
        noise = sums;
      }
      explore_kernels().keep_lower(own.mean, joint ? 1 : own.spread, noise, a, lowest_.size(),
                                   lowest_.data(), winners_.data());
    }
    wins_.assign(round.size(), 0);
    for (uint32_t winner : winners_) ++wins_[winner];
  }

  const float* draws_;
  Covariance covariance_;
  PaddedRows<float> shared_draws_;
  Aligned<float> lowest_, sums_;
  Aligned<uint32_t> winners_, wins_;
  Aligned<double> errors_;
  std::vector<Posterior> posteriors_;
};

[[maybe_unused]] const bool registered = Registry<Rule>::add<Thompson>("thompson");

}  // namespace
}  // namespace ocb

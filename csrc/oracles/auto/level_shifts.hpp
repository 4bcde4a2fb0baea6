// Notices, for each action, that its outcomes have turned better or worse than forecast.
#pragma once

#include "models/model.hpp"

namespace ocb {

// A hidden Markov model over a few sizes of shift, each a share of the way from the forecast to the
// best or the worst outcome. The evidence is a likelihood ratio for clicks, so it is as sharp at a
// rate of 0.1% as the data allow, and it is a fair bet on any other bounded outcome.
class LevelShifts {
  struct Posterior;

 public:
  static constexpr size_t kSizes = 4;

  void clear_slot(uint32_t slot);

  // The forecast, corrected.
  double shifted(uint32_t slot, double target, double best, double worst) const {
    const Posterior& own = posteriors_[slot];
    const double within = std::clamp(target, best, worst);
    return target + own.up * (best - within) + own.down * (worst - within);
  }
  // What a slot may have gained unseen, in standard deviations of the noise. It grows while the
  // slot is not played.
  struct Probing {
    const OutcomeSummary& summary;
    const Posterior* posteriors;
    double worth, rate;

    double operator()(uint32_t slot) const;
  };
  Probing probing(const OutcomeSummary& summary) const;
  void add_bonuses(const Query& query, const Offer& offer) const;

  // `forecast` is not corrected.
  void update(const OutcomeSummary& summary, uint32_t slot, double forecast, double target,
              double step);

  void serialize(Archive& archive, size_t slots);

 private:
  struct Posterior {
    float of_up[kSizes] = {}, of_down[kSizes] = {};  // the rest is on no shift
    float up = 0, down = 0;                          // the mean shifts
    float upside = 0;  // the odds of a large gain, as far as they call for a try

    void summarise();
  };

  std::vector<Posterior> posteriors_;
};

}  // namespace ocb

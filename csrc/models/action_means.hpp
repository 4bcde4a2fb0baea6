// Each action's mean, for features that say nothing.
#pragma once

#include "models/leverage_bonus.hpp"

namespace ocb {

class ActionMeans final : public Model {
 public:
  void update(const Query&, const Example&) override {}

  bool has_variance() const override { return true; }
  void add_bonuses(const Query& query, const Offer& offer) override {
    for (size_t a = 0; a < query.round.size(); ++a) {
      offer.bonuses[a] +=
          offer.share * offer.noise * std::sqrt(query.summary[offer.slots[a]].mean_variance);
    }
  }
  double leverage(const Query& query, uint32_t slot, size_t) override {
    return query.summary[slot].per_count;
  }

 private:
  void predict(const Query& query, float* targets) override {
    const double imagined = OutcomeSummary::kPriorWeight * query.summary.prior();
    for (const uint32_t slot : query.slots) {
      const auto& totals = query.summary[slot];
      *targets++ = static_cast<float>((totals.sum + imagined) * totals.per_count);
    }
  }
};

}  // namespace ocb

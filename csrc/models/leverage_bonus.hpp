// The exploration bonus of a linear model for each action: about one standard error.
#pragma once

#include <algorithm>

#include "models/model.hpp"

namespace ocb {

// The share of the slopes' variance in a squared bonus. More explores unfamiliar contexts longer.
inline constexpr float kSlopeBonus = 0.6f;

class LeverageBonus {
 public:
  // `typical(slot)` is a slot's usual leverage, and `exact(slot)` that of this context. The latter
  // reads `cells` numbers, so it is found only where it could change which action leads.
  template <class Typical, class Exact>
  void add(const Query& query, const Offer& offer, size_t cells, Typical typical, Exact exact) {
    constexpr size_t kCellsARound = 8192;
    constexpr double kWidestMiss = 4;  // how many times the typical bonus an exact one may be
    const size_t actions = query.round.size();
    const auto bonus = [&](uint32_t slot, float leverage) {
      const auto& totals = query.summary[slot];
      const float of_slopes = std::max(leverage - totals.per_count, 0.0f);
      return offer.noise * std::sqrt(totals.mean_variance + kSlopeBonus * of_slopes);
    };
    double* bonuses = room(bonuses_, actions);
    double lead = HUGE_VAL;
    for (size_t a = 0; a < actions; ++a) {
      bonuses[a] = bonus(offer.slots[a], typical(offer.slots[a]));
      if (query.round.offers(a)) lead = std::min(lead, offer.losses[a] - bonuses[a] / 2);
    }
    uint32_t* contenders = room(contenders_, actions);
    size_t count = 0;
    for (uint32_t a = 0; offer.deserves_exact() && a < actions; ++a) {
      contenders[count] = a;
      count += query.round.offers(a) & (offer.losses[a] - kWidestMiss * bonuses[a] <= lead);
    }
    if (const size_t most = std::max<size_t>(kCellsARound / cells, 2); count > most) {
      // Ties go by slot, so that the order of the actions does not matter.
      const auto rank = [&](uint32_t a) {
        return std::pair(offer.losses[a] - bonuses[a], ~offer.slots[a]);
      };
      std::ranges::partial_sort(contenders, contenders + most, contenders + count, {}, rank);
      count = most;
    }
    for (size_t i = 0; count > 1 && i < count; ++i) {
      const uint32_t a = contenders[i], slot = offer.slots[a];
      if (slot != 0) bonuses[a] = bonus(slot, static_cast<float>(exact(slot)));
    }
    for (size_t a = 0; a < actions; ++a) offer.bonuses[a] += offer.share * bonuses[a];
  }

 private:
  Aligned<double> bonuses_;
  Aligned<uint32_t> contenders_;
};

// A running mean of the leverages of an action's recent outcomes.
inline void track_leverage(float& typical, double leverage, double count) {
  constexpr double kLeastRate = 0.1;
  typical += static_cast<float>((leverage - typical) * std::max(1 / (count + 1), kLeastRate));
}

}  // namespace ocb

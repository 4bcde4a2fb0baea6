#include "models/action_feature_model.hpp"

#include "models/leverage_bonus.hpp"

namespace ocb {
namespace {

constexpr size_t kMostIds = size_t{1} << 20;
// The numbers that a round may read for exact leverages.
constexpr size_t kLeverageCells = 1 << 15;

}  // namespace

bool ActionFeatureModel::applies(const Query& query) const {
  return bilinear_.takes(query.round) && (!logistic_ || query.summary.two_valued());
}

double ActionFeatureModel::target_of(const OutcomeSummary& summary, double score) const {
  if (!logistic_) return score;
  return summary.range().high() - summary.origin() - summary.range().span() * sigmoid(score);
}

double ActionFeatureModel::id_variance(double count) const {
  double variance = 0;
  for (size_t k = 1; k < kStrengths; ++k) variance += hedge_[k] / (count + penalty(k));
  return variance;
}

void ActionFeatureModel::predict(const Query& query, float* targets) {
  const Round& round = query.round;
  const auto effect = [&](uint32_t slot) {
    return slot == Slots::kBlank ? 0 : residuals_[slot].sum * id_variance(residuals_[slot].count);
  };
  if (round.only) {
    const size_t a = *round.only;
    targets[a] =
        static_cast<float>(target_of(query.summary, origin_ + bilinear_.predict(round, a) +
                                                        effect(slots_.at(*round.actions, a))));
    return;
  }
  sums_.assign(round.size(), origin_);
  bilinear_.add_predictions(round, sums_.data());
  const uint32_t* slots = slots_.of(*round.actions);
  for (size_t a = 0; a < round.size(); ++a) {
    targets[a] = static_cast<float>(target_of(query.summary, sums_[a] + effect(slots[a])));
  }
}

void ActionFeatureModel::add_bonuses(const Query& query, const Offer& offer) {
  const Round& round = query.round;
  const double* losses = offer.losses;
  // How many outcomes each action would have had, were they shared evenly.
  const double even = static_cast<double>(query.summary.outcomes()) /
                      static_cast<double>(std::max(round.available, slots_.size()));
  // Once that nears this, trying a new action costs little, whatever its features say.
  constexpr double kAffordable = 400;
  const double kSlightest = penalty(kStrengths - 1);
  const double spare = std::max(even / (even + kAffordable) - hedge_[kStrengths - 1], 0.0);
  const double mean = query.summary.reward_of(query.summary.mean());
  const double typical_weight = logistic_ ? mean * (1 - mean) : 1;
  const float* own = forecast(query);
  // How far a forecast moves with one standard deviation of the working noise.
  const auto unit = [&](size_t a) {
    const double chance = query.summary.reward_of(own[a]);
    return logistic_ ? query.summary.range().span() * chance * (1 - chance) : offer.noise;
  };
  const auto variance_after = [&](double count) {
    // As for the actions' means, in OutcomeSummary.
    constexpr double kPlainShare = 0.4, kNeglectShare = 1.8;
    return (id_variance(count) + spare / (count + kSlightest)) *
           (kPlainShare + kNeglectShare * std::log1p(even * typical_weight / (count + kSlightest)));
  };
  // Features carry one action's outcomes over to the others, so less exploring is needed.
  constexpr double kScale = 0.6;
  const uint32_t* slots = slots_.of(*round.actions);
  const double blank_variance = variance_after(0), scale = kScale * offer.share;
  const auto bonus = [&](size_t a, double leverage) {
    const bool blank = slots[a] == Slots::kBlank;
    return scale * unit(a) *
           std::sqrt((blank ? blank_variance : variance_after(residuals_[slots[a]].count)) +
                     kSlopeBonus * leverage);
  };

  // Only the leading actions get their own leverage.
  leaders_.clear();
  const size_t most = std::max<size_t>(kLeverageCells / bilinear_.leverage_cells(), 2);
  const auto ahead = [&](uint32_t a, uint32_t b) {
    return std::pair(losses[a], round.actions->key(a)) <
           std::pair(losses[b], round.actions->key(b));
  };
  for (uint32_t a = 0; offer.deserves_exact() && a < round.size(); ++a) {
    if (!round.offers(a) || (leaders_.size() == most && !ahead(a, leaders_.back()))) continue;
    leaders_.insert(std::upper_bound(leaders_.begin(), leaders_.end(), a, ahead), a);
    if (leaders_.size() > most) leaders_.pop_back();
  }
  const double typical = bilinear_.typical_leverage();
  const double blank_bonus = scale * std::sqrt(blank_variance + kSlopeBonus * typical);
  for (size_t a = 0; a < round.size(); ++a) {
    offer.bonuses[a] += slots[a] == Slots::kBlank ? unit(a) * blank_bonus : bonus(a, typical);
  }
  // With a clear lead, no leverage could change the choice.
  if (leaders_.size() < 2 || losses[leaders_[1]] - losses[leaders_[0]] >
                                 2 * scale * unit(leaders_[0]) * std::sqrt(typical)) {
    return;
  }
  for (size_t rank = 0; rank < leaders_.size(); ++rank) {
    const uint32_t leader = leaders_[rank];
    // Actions that look alike to the model are treated alike, even past the cut.
    if (rank > 0 && losses[leader] == losses[leaders_[rank - 1]]) continue;
    const double gain = bonus(leader, bilinear_.leverage(round, leader)) - bonus(leader, typical);
    for (size_t a = 0; a < round.size(); ++a) {
      offer.bonuses[a] += losses[a] == losses[leader] ? gain : 0;
    }
  }
}

double ActionFeatureModel::link_variance(const Query& query, size_t position) {
  if (!logistic_) return 1;
  const double chance = query.summary.reward_of(forecast(query)[position]);
  return std::max(chance * (1 - chance), 0.0);
}

double ActionFeatureModel::leverage(const Query& query, uint32_t, size_t position) {
  const uint32_t slot = slots_.at(*query.round.actions, position);
  return link_variance(query, position) *
         (bilinear_.leverage(query.round, position) + id_variance(residuals_[slot].count));
}

bool ActionFeatureModel::covariance(const Query& query, Covariance& errors) {
  const ActionSet& actions = *query.round.actions;
  if (!bilinear_.covariance(query.round, errors)) return false;
  for (size_t a = 0; a < actions.size(); ++a) {
    const double count = residuals_[slots_.at(actions, a)].count;
    errors.own[a] = actions.has_ids() ? std::sqrt(id_variance(count)) : 0;
    errors.scale(a, std::sqrt(link_variance(query, a)));
  }
  return true;
}

void ActionFeatureModel::update(const Query& query, const Example& example) {
  const Round& round = query.round;
  const OutcomeSummary& summary = query.summary;
  if (!bilinear_.started()) {
    const double mean = std::clamp(summary.reward_of(summary.mean()), 1e-4, 1 - 1e-4);
    origin_ = logistic_ ? std::log(mean / (1 - mean)) : example.target;
  }
  const uint32_t slot = slots_.to_learn(
      *round.actions, example.position, [] { return kMostIds; },
      [&](uint32_t fresh) {
        residuals_.resize(slots_.size());
        residuals_[fresh] = {};
      });
  Residuals& own = residuals_[slot];
  const double shared = origin_ + bilinear_.predict(round, example.position);
  double target = example.target, weight = example.weight;
  if (logistic_) {
    const double score = shared + own.sum * id_variance(own.count);
    // The floor on an outcome's weight. A higher one is steadier, and slower at rarer clicks.
    constexpr double kLeastWeight = 0.005;
    const NewtonStep step(score, sigmoid(score), summary.reward_of(target), kLeastWeight);
    target = step.target, weight *= step.weight;
  }
  if (summary.range().varies() && !example.repeat) {
    double forecasts[kStrengths];
    for (size_t k = 0; k < kStrengths; ++k) {
      forecasts[k] = target_of(summary, shared + own.sum / (own.count + penalty(k)));
    }
    hedge_.update(forecasts, nullptr, example.target, summary.errors(), example.step);
  }
  const double fitted = bilinear_.update(round, example.position, target - origin_, weight);
  if (slot == Slots::kBlank) return;
  own.count += weight, own.sum += weight * (target - origin_ - fitted);
}

void ActionFeatureModel::serialize(Archive& archive, const FeatureMap& features,
                                   const OutcomeSummary&) {
  archive("bilinear", bilinear_);
  archive("origin", origin_);
  archive("slots", slots_);
  archive("hedge", hedge_);
  archive.records("residuals", residuals_, Column{"count", &Residuals::count},
                  Column{"sum", &Residuals::sum});
  archive.expect(residuals_.size() == slots_.size() && bilinear_.reads_as(features.columns()));
}

}  // namespace ocb

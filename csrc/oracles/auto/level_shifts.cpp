#include "oracles/auto/level_shifts.hpp"

#include <bit>
#include <cstring>

namespace ocb {
namespace {

// One value for each size of shift.
using Sizes = float __attribute__((vector_size(LevelShifts::kSizes * sizeof(float))));
constexpr Sizes kUp = {0.5f, 0.15f, 0.03f, 0.006f}, kDown = {0.97f, 0.6f, 0.15f, 0.02f};

float sum(Sizes values) { return (values[0] + values[2]) + (values[1] + values[3]); }

// The chance of each shift of one action in one round. A world that has long stood still is
// expected to go on so. More notices a change sooner, and mistakes noise for one more often.
double hazard(const OutcomeSummary& summary) {
  constexpr double kChanges = 0.1, kFirstRounds = 1000;
  return kChanges / (static_cast<double>(summary.slots()) * (summary.outcomes() + kFirstRounds));
}

}  // namespace

void LevelShifts::Posterior::summarise() {
  // A shift moves forecasts only once it is this likely, so that a still world is left alone. A
  // false gain is soon refuted by the plays that it wins. A false loss would never be.
  constexpr float kLikelyGain = 0.6f, kLikelyLoss = 0.99f;
  const auto mean = [&](const float (&chances)[kSizes], Sizes sizes, float least) {
    const auto each = std::bit_cast<Sizes>(chances);
    return sum(each) > least ? sum(each * sizes) * (1 - least / sum(each)) / (1 - least) : 0;
  };
  up = mean(of_up, kUp, kLikelyGain), down = mean(of_down, kDown, kLikelyLoss);
}

void LevelShifts::clear_slot(uint32_t slot) {
  if (slot == posteriors_.size()) posteriors_.emplace_back();
  posteriors_[slot] = {};
}

double LevelShifts::Probing::operator()(uint32_t slot) const {
  constexpr double kLargest = 1.5;
  const double due = slot == 0 ? 0 : worth * (posteriors[slot].upside + rate * summary.idle(slot));
  // Steep, so that close rivals, which the models' bonuses look after, are not tried more.
  return std::min(due * due * due, kLargest);
}

LevelShifts::Probing LevelShifts::probing(const OutcomeSummary& summary) const {
  // A find pays for the rest of the run, so its worth grows with the rounds. About this many times
  // the hazard and the root of the rounds go to trying actions that look poor.
  constexpr double kWorth = 5;
  const double worth = kWorth * std::sqrt(static_cast<double>(summary.outcomes()));
  return {summary, posteriors_.data(), worth, hazard(summary)};
}

void LevelShifts::add_bonuses(const Query& query, const Offer& offer) const {
  // It does not add to the models' bonuses, which already bring close rivals back.
  const Probing bonus = probing(query.summary);
  for (size_t a = 0; a < query.round.size(); ++a) {
    const double own = offer.share * offer.noise * bonus(offer.slots[a]);
    offer.bonuses[a] = std::max(offer.bonuses[a], own);
  }
}

void LevelShifts::update(const OutcomeSummary& summary, uint32_t slot, double forecast,
                         double target, double step) {
  // A forecast that was far too sure must not make one outcome decisive. So no chance is taken to
  // be below this share of the mean one, or of `kCommonChance`, and outliers are clipped.
  constexpr double kLeastShare = 0.3, kCommonChance = 0.2, kOvershoot = 0.3;
  const double mean = std::clamp(summary.reward_of(summary.mean()), 1e-6, 1 - 1e-6);
  const double p =
      std::clamp(summary.reward_of(forecast), kLeastShare * std::min(mean, kCommonChance),
                 1 - kLeastShare * std::min(1 - mean, kCommonChance));
  const double reward =
      std::clamp(summary.reward_of(target), -kOvershoot * p, 1 + kOvershoot * (1 - p));
  const double surprise = std::min(step, 1.0) * (reward - p);
  const auto fresh =
      static_cast<float>(std::min(hazard(summary) * summary.idle(slot), 0.5 / kSizes / 2));
  // Outcomes with this many times less variance than clicks say more, and get about their normal
  // likelihood ratio.
  constexpr double kQuieter = 4;
  const double noise = summary.typical_error() / summary.range().span();
  const double precision = std::max(1 / (noise * noise) - kQuieter / (mean * (1 - mean)), 0.0);
  const auto sharpen = [&](Sizes shifts) {
    const Sizes against =
        static_cast<float>(precision) * shifts * (shifts / 2 - static_cast<float>(surprise));
    return against > 0 ? 1 / (1 + against) : against > -1 ? 1 - against : 2;
  };
  const auto chance = static_cast<float>(p), over_p = static_cast<float>(surprise / p);
  const Sizes sharper_up = sharpen(kUp * (1 - chance)), sharper_down = sharpen(-kDown * chance);
  Posterior& own = posteriors_[slot];
  // An action that is played anyway needs no bonus to be found out, so this fades with each play.
  constexpr float kKept = 0.85f;
  own.upside = std::min((own.upside + fresh) * kKept * (1 + kUp[0] * over_p) * sharper_up[0], 1.0f);
  const auto aged = [&](const float (&chances)[kSizes]) {
    const auto old = std::bit_cast<Sizes>(chances);
    return old + fresh * (1 - 4 * kSizes * old);
  };
  Sizes up = aged(own.of_up), down = aged(own.of_down);
  const float none = 1 - sum(up + down);
  // A win that was expected anyway says little about the contexts in which none is.
  up *= (1 + kUp * (p > 0.5 && surprise > 0 ? 0 : over_p)) * sharper_up;
  down *= (1 - kDown * static_cast<float>(surprise / (1 - p))) * sharper_down;
  up = up > 0 ? up : 0, down = down > 0 ? down : 0;
  // "No shift" keeps this chance, for when the models have caught up.
  constexpr float kLeastChance = 1e-3f;
  const float total = sum(up + down) + std::max(none, kLeastChance);
  up /= total, down /= total;
  std::memcpy(own.of_up, &up, sizeof up), std::memcpy(own.of_down, &down, sizeof down);
  own.summarise();
}

void LevelShifts::serialize(Archive& archive, size_t slots) {
  archive.records("posteriors", posteriors_, Column{"up", &Posterior::of_up},
                  Column{"down", &Posterior::of_down}, Column{"upside", &Posterior::upside});
  archive.expect(posteriors_.size() == slots);
  for (Posterior& each : posteriors_) each.summarise();
}

}  // namespace ocb

#include "oracles/auto/cascade.hpp"

namespace ocb {

std::optional<Cascade::Favourite> Cascade::favourite(std::span<const float> scores) {
  // In log odds: the least margin, and the width of a group.
  constexpr float kLeastMargin = 1, kWidth = 1;
  float best = -HUGE_VALF, second = -HUGE_VALF;
  uint32_t leader = 0;
  for (uint32_t slot = 1; slot < scores.size(); ++slot) {
    second = std::max(second, std::min(best, scores[slot]));
    leader = scores[slot] > best ? slot : leader, best = std::max(best, scores[slot]);
  }
  const float group = (best - second - kLeastMargin) / kWidth;
  if (scores.size() < 3 || !(group >= 0)) return {};
  return Favourite{leader, static_cast<uint32_t>(std::min<float>(group, kGroups - 1))};
}

std::optional<Cascade::Forecast> Cascade::forecast(Favourite favourite,
                                                   const OutcomeSummary& summary) const {
  // The mean shortfall that is allowed, as a share of what a round loses against the best outcome.
  // More saves time, and begins to cost loss.
  constexpr double kTolerance = 0.03;
  // A shortfall that is imagined, so that a few rounds prove nothing.
  constexpr double kImagined = 0.1;
  const Group& group = groups_[favourite.group];
  const double lost = summary.origin() + summary.mean() - summary.range().low();
  const double shortfall = (group.shortfalls + kImagined) * summary.range().span();
  if (!(shortfall < kTolerance * lost * group.weight)) return {};
  return Forecast{group.favourite, group.runner_up};
}

void Cascade::record(Favourite favourite, Forecast forecast, double lead, double weight) {
  // With a smaller lead, exploration depends on the exact forecasts.
  constexpr double kClearLead = 0.2;
  // In rounds. A longer memory can prove a smaller shortfall, and notices a change later.
  constexpr double kMemory = 2000, kForecastMemory = 200;
  Group& group = groups_[favourite.group];
  const double kept = std::max(1 - weight / kMemory, 0.0);
  group.weight = kept * group.weight + weight;
  group.shortfalls = kept * group.shortfalls + weight * std::max(kClearLead - lead, 0.0);
  const double rate = std::min(weight / std::min(group.weight, kForecastMemory), 1.0);
  group.favourite += rate * (forecast.favourite - group.favourite);
  group.runner_up += rate * (forecast.runner_up - group.runner_up);
}

void Cascade::serialize(Archive& archive) {
  archive.records("groups", groups_, Column{"weight", &Group::weight},
                  Column{"shortfalls", &Group::shortfalls}, Column{"favourite", &Group::favourite},
                  Column{"runner_up", &Group::runner_up});
  archive.expect(groups_.size() == kGroups);
}

}  // namespace ocb

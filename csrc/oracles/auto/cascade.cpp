#include "oracles/auto/cascade.hpp"

namespace ocb {

void Cascade::look_at(std::span<const float> scores) {
  // In log odds. Each group is this wide, and smaller margins have none.
  constexpr float kWidth = 1;
  float best = -HUGE_VALF, second = -HUGE_VALF;
  for (uint32_t slot = 1; slot < scores.size(); ++slot) {
    second = std::max(second, std::min(best, scores[slot]));
    favourite_ = scores[slot] > best ? slot : favourite_;
    best = std::max(best, scores[slot]);
  }
  const float group = (best - second) / kWidth - 1;
  if (scores.size() < 3 || !(group >= 0)) return void(favourite_ = Slots::kBlank);
  group_ = static_cast<uint32_t>(std::min<float>(group, kGroups - 1));
}

std::optional<double> Cascade::forecast(uint32_t slot, const OutcomeSummary& summary) const {
  // The mean shortfall that is allowed, as a share of what a round loses against the best outcome.
  // More saves time, and begins to cost loss.
  constexpr double kTolerance = 0.03;
  // A shortfall that is imagined, so that a few rounds prove nothing.
  constexpr double kImagined = 0.1;
  if (!has_favourite() || slot != favourite_) return {};
  const Group& group = groups_[group_];
  const double lost = summary.origin() + summary.mean() - summary.range().low();
  const double shortfall = (group.shortfalls + kImagined) * summary.range().span();
  return shortfall < kTolerance * lost * group.weight ? std::optional(group.favourite)
                                                      : std::nullopt;
}

bool Cascade::forecast(const Query& query, const uint32_t* slots, double* targets) const {
  const std::optional<double> own = forecast(favourite_, query.summary);
  bool offered = false, all_known = true;
  for (size_t a = 0; own && a < query.round.size(); ++a) {
    targets[a] = slots[a] == favourite_ ? *own : groups_[group_].runner_up;
    offered |= slots[a] == favourite_ && query.round.offers(a);
    all_known &= slots[a] != Slots::kBlank;
  }
  return offered && all_known;
}

void Cascade::record(const Query& query, const uint32_t* slots, const double* targets,
                     const double* bonuses, double weight) {
  // As a share of the outcomes' span. With a smaller lead, exploration needs the exact forecasts.
  constexpr double kClearLead = 0.2;
  // In rounds. A longer memory can prove a smaller shortfall, and notices a change later.
  constexpr double kMemory = 2000, kForecastMemory = 200;
  // The least of each, for the other actions and then for the favourite.
  double plain[2] = {HUGE_VAL, HUGE_VAL}, optimistic[2] = {HUGE_VAL, HUGE_VAL};
  for (size_t a = 0; a < query.round.size(); ++a) {
    if (!query.round.offers(a)) continue;
    const bool side = slots[a] == favourite_;
    plain[side] = std::min(plain[side], targets[a]);
    optimistic[side] = std::min(optimistic[side], targets[a] - bonuses[a]);
  }
  const double lead = (optimistic[0] - optimistic[1]) / query.summary.range().span();
  if (!std::isfinite(lead)) return;
  Group& group = groups_[group_];
  const double kept = std::max(1 - weight / kMemory, 0.0);
  group.weight = kept * group.weight + weight;
  group.shortfalls = kept * group.shortfalls + weight * std::max(kClearLead - lead, 0.0);
  const double rate =
      weight > 0 ? std::min(weight / std::min(group.weight, kForecastMemory), 1.0) : 0;
  group.favourite += rate * (plain[1] - group.favourite);
  group.runner_up += rate * (plain[0] - group.runner_up);
}

void Cascade::serialize(Archive& archive) {
  archive.records("groups", groups_, Column{"weight", &Group::weight},
                  Column{"shortfalls", &Group::shortfalls}, Column{"favourite", &Group::favourite},
                  Column{"runner_up", &Group::runner_up});
  archive.expect(groups_.size() == kGroups);
}

}  // namespace ocb

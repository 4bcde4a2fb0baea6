#include "models/outcome_summary.hpp"

namespace ocb {

// An action with less than its share of the rounds is held to be less well known than it is, so
// that an unlucky start cannot shut it out.
void OutcomeSummary::find_variance(Totals& totals) const {
  // Larger shares of the variance, and of that times the neglect, explore more.
  constexpr double kPlainShare = 0.5, kNeglectShare = 1.7;
  const double per_count = 1 / (totals.count + kPriorWeight);
  totals.per_count = static_cast<float>(per_count);
  totals.mean_variance = static_cast<float>(
      per_count *
      (kPlainShare + kNeglectShare * std::log(static_cast<float>(1 + per_count * even_count_))));
}

void OutcomeSummary::clear_slot(uint32_t slot) {
  if (slot == totals_.size()) totals_.emplace_back();
  totals_[slot] = {.last_played = outcomes()};
  find_variance(totals_[slot]);
}

void OutcomeSummary::count(uint32_t slot, double target, double weight) {
  weight_ += weight, squared_weights_ += weight * weight, sum_ += weight * target;
  if (slot == 0) return;
  Totals& own = totals_[slot];
  own.count += weight, own.sum += weight * target, own.last_played = outcomes();
  find_variance(own);
}

void OutcomeSummary::refit() {
  // The prior lies between the mean and the middle of the losses seen. Where successes are rare,
  // that is optimistic enough to go looking for them; one huge reward must not make it absurd.
  constexpr double kTowardsMiddle = 0.85, kFarthestInErrors = 3;
  const double mean = sum_ / weight_, reach = kFarthestInErrors * errors_.typical();
  prior_ = mean + std::clamp(kTowardsMiddle * (range().middle() - origin_ - mean), -reach, reach);
  even_count_ = weight_ / static_cast<double>(totals_.size());
  for (Totals& totals : totals_) find_variance(totals);
}

void OutcomeSummary::serialize(Archive& archive) {
  archive("errors", errors_);
  archive("two_valued", two_valued_);
  archive("origin", origin_);
  archive("prior", prior_);
  archive("weight", weight_);
  archive("squared_weights", squared_weights_);
  archive("target_sum", sum_);
  archive("even_count", even_count_);
  archive.records("actions", totals_, Column{"count", &Totals::count},
                  Column{"target_sum", &Totals::sum}, Column{"last_played", &Totals::last_played});
  if (!archive.loading()) return;
  typical_error_ = errors_.typical();
  for (Totals& totals : totals_) find_variance(totals);
}

}  // namespace ocb

#include "models/bayesian_ridge.hpp"

#include <valarray>

#include "models/evidence.hpp"

namespace ocb {
namespace {

// A refit reads about this many numbers, so that no call stalls. Past it, it samples the actions.
constexpr size_t kCellsARefit = 1 << 20;

}  // namespace

BayesianRidge::BayesianRidge(const FeatureMap& features, BayesianRidge* linear) : linear_(linear) {
  start(features);
}

double BayesianRidge::first_penalty(const FeatureMap& features) const {
  // Heavier first penalties are steadier among many features, and learn clear slopes later.
  constexpr double kRandomPenalty = 3, kLeastPenalty = 1.5, kPenaltyAFeature = 0.35;
  return linear_ ? kRandomPenalty
                 : kLeastPenalty + kPenaltyAFeature * static_cast<double>(features.view_size());
}

void BayesianRidge::start(const FeatureMap& features) {
  fits_ = {}, penalties_.clear(), changed_slots_ = kNoChange;
  if (!has_inputs(features)) return;
  const size_t size = extra(features) + features.view_size();
  fits_ = {size, extra(features) + features.view_constant(), first_penalty(features),
           OutcomeSummary::kPriorWeight};
  for (size_t j = 0; j < size; ++j) penalties_.push_back(static_cast<float>(fits_.penalty(j)));
  means_.assign(size, 0), mean_variance_ = 1 / first_penalty(features);
  for (uint32_t slot = 0; slot < typical_leverages_.size(); ++slot) fits_.clear_slot(slot);
}

void BayesianRidge::start_at_means(uint32_t slot) {
  float* weights = fits_.weights()[slot];
  for (size_t j = 0; j < means_.size(); ++j) weights[j] += means_[j];
}

void BayesianRidge::clear_slot(uint32_t slot, const FeatureMap& features) {
  if (slot == typical_leverages_.size()) typical_leverages_.emplace_back();
  typical_leverages_[slot] = 1;
  if (!has_inputs(features)) return;
  fits_.clear_slot(slot), start_at_means(slot);
  if (changed_slots_ != kNoChange && slot < changed_slots_) {
    fits_.change_penalties(slot, penalties_, means_.data());
  }
}

void BayesianRidge::grow(const FeatureMap& features, const OutcomeSummary& summary) {
  if (penalties_.empty() || !has_inputs(features)) {
    start(features);
    return fits_.set_prior(summary.prior());
  }
  // A late column is taken to matter no more than the last one.
  const double penalty = std::max<double>(first_penalty(features), penalties_.back());
  fits_.grow(extra(features) + features.view_size(), penalty);
  penalties_.resize(extra(features) + features.view_size(), static_cast<float>(penalty));
  means_.resize(penalties_.size());
}

void BayesianRidge::predict(const Query& query, float* targets) {
  if (has_inputs(query.features)) {
    fits_.weights().dots(query.slots.data(), query.slots.size(), inputs(query.features), targets);
  } else {
    std::copy_n(linear_->forecast(query), query.slots.size(), targets);
  }
}

void BayesianRidge::update(const Query& query, const Example& example) {
  if (!has_inputs(query.features)) return;
  const double leverage =
      fits_.step(example.slot, inputs(query.features), example.target, example.weight);
  track_leverage(typical_leverages_[example.slot], leverage, query.summary[example.slot].count);
  apply_penalties();
}

// A linear fit that the others beat lacks more in form than in data, so a sample will do.
void BayesianRidge::update_cheaply(const Query& query, const Example& example) {
  // The leverage that an outcome of the sample may have, which is about the variance that it adds.
  constexpr double kLeverage = 0.2, kMostTimes = 8;
  if (linear_) return;
  const double times =
      std::clamp(kLeverage / (typical_leverages_[example.slot] * example.weight), 1.0, kMostTimes);
  if (!is_sampled(hash_pair(query.summary.outcomes(), example.slot), times)) return;
  Example heavier = example;
  heavier.weight *= times;
  update(query, heavier);
}

// Changing the penalties of a fit costs about a fifth of a step for each feature, so each outcome
// pays for a few fits.
void BayesianRidge::apply_penalties() {
  constexpr double kCellsAnOutcome = 1 << 20;
  const auto size = static_cast<double>(penalties_.size());
  for (double spent = 0; changed_slots_ != kNoChange && spent < kCellsAnOutcome;) {
    fits_.change_penalties(changed_slots_++, penalties_, means_.data());
    spent += size * size * size / 6;
    if (changed_slots_ < typical_leverages_.size()) continue;
    fits_.set_penalties(penalties_), changed_slots_ = kNoChange;
  }
}

void BayesianRidge::estimate_penalties(const FeatureMap& features, const OutcomeSummary& summary) {
  const size_t size = penalties_.size(), split = extra(features);
  const size_t constant = split + features.view_constant();
  const double noise = std::pow(summary.typical_error(), 2);
  std::vector<Evidence> evidence(size);
  const size_t stride = 1 + summary.slots() * size * size / kCellsARefit;
  for (uint32_t slot = 1; slot < summary.slots(); slot += stride) {
    const float* variances = fits_.weight_variances(slot);
    const float* weights = fits_.weights()[slot];
    for (size_t j = 0; j < size; ++j) {
      const double penalty = fits_.penalty(j), g = std::max(1 - penalty * variances[j], 0.0);
      evidence[j] += {g, g * g, penalty * std::pow(weights[j] - means_[j], 2) / noise};
    }
  }
  evidence[constant] = {};
  double moves = 0;  // the squared logs of the changes

  // The random features are one group and the view another.
  for (const auto& [first, end] : {std::pair(size_t{0}, split), std::pair(split, size)}) {
    Evidence group;
    double variance = 0;
    for (size_t j = first; j < end; ++j) {
      group += evidence[j], variance += evidence[j].determined / fits_.penalty(j);
    }
    if (!(group.determined > 1e-3)) continue;
    variance /= group.determined;
    const double ratio = group.ratio(), change = group.change();
    for (size_t j = first; j < end; ++j) {
      if (j == constant) continue;
      // A feature's own variance is drawn towards its group's, as if by this many weights.
      constexpr double kPooling = 4;
      const double own = (evidence[j].squares / ratio / fits_.penalty(j) + kPooling * variance) /
                         (evidence[j].determined + kPooling);
      // A penalty past the weight of all outcomes would change little, and be slow to undo.
      const double heaviest = std::max(summary.errors().weight(), first_penalty(features));
      const double wanted = std::clamp(1 / (own * change), 1.0, heaviest);
      penalties_[j] = static_cast<float>(std::max(wanted, fits_.penalty(j) / 2));
      moves += std::pow(std::log(penalties_[j] / fits_.penalty(j)), 2);
    }
  }
  // The log of the least typical change that is worth its time, and how that grows with the
  // weights to each outcome.
  constexpr double kLeastMove = 0.15, kMoveAWeight = 0.1, kLargestMove = 0.6;
  const double weights = static_cast<double>(summary.slots() * size);
  const double worthwhile =
      kLeastMove + kMoveAWeight * weights / static_cast<double>(summary.outcomes());
  if (std::sqrt(moves / static_cast<double>(size)) > std::min(worthwhile, kLargestMove))
    changed_slots_ = 0;
}

// The means that make the data likeliest, by a few steps of conjugate gradients.
void BayesianRidge::estimate_means(const FeatureMap& features, const OutcomeSummary& summary) {
  constexpr int kSteps = 3;
  using Vector = std::valarray<float>;
  const size_t size = fits_.weights().stride(),
               constant = extra(features) + features.view_constant();
  const auto slots = static_cast<uint32_t>(summary.slots());
  if (means_.size() < 2 || slots < 3 || kSteps * slots * size * size > kCellsARefit) return;
  const auto precision = static_cast<float>(1 / mean_variance_);
  Vector means(size), penalties(size);
  for (size_t j = 0; j < means_.size(); ++j) {
    means[j] = means_[j], penalties[j] = j == constant ? 0 : fits_.penalty(j);
  }
  Vector gradient = -precision * means;
  Vector diagonal(size);  // of the curvature that the data give
  for (uint32_t slot = 1; slot < slots; ++slot) {
    gradient += penalties * (Vector(fits_.weights()[slot], size) - means);
    diagonal += penalties * (1.0f - penalties * Vector(fits_.weight_variances(slot), size));
  }
  diagonal = std::abs(diagonal);
  // Slopes are linear in the losses, whose squares might not fit float32.
  const auto noise = static_cast<float>(summary.typical_error());
  gradient /= noise;

  Vector change(size), direction(size);
  float last_norm = HUGE_VALF;
  for (int step = 0; step < kSteps; ++step) {
    const Vector scaled = gradient / (diagonal + precision);
    const float norm = (scaled * gradient).sum();
    direction = scaled + norm / std::exchange(last_norm, norm) * direction;
    const Vector pull = penalties * direction;
    Vector followed(size);
    for (uint32_t slot = 1; slot < slots; ++slot) {
      fits_.add_covariance_product(slot, &pull[0], &followed[0]);
    }
    const Vector curved =
        static_cast<float>(slots - 1) * pull - penalties * followed + precision * direction;
    const float curvature = (direction * curved).sum();
    if (!(norm > 0 && curvature > 0)) break;
    change += norm / curvature * direction, gradient -= norm / curvature * curved;
  }
  const Vector pull = penalties * change * noise;
  for (uint32_t slot = 0; slot < slots; ++slot) {
    fits_.add_covariance_product(slot, &pull[0], fits_.weights()[slot]);
  }
  means = means / noise + change;
  for (size_t j = 0; j < means_.size(); ++j) means_[j] = means[j] * noise;

  const double determined = (diagonal / (diagonal + precision)).sum();
  // MacKay's step again. The variance stays where the next outcomes could still move the means.
  constexpr double kImagined = 0.1, kLeastEvidence = 0.1;
  const double ratio = (precision * (means * means).sum() + kImagined) / (determined + kImagined);
  const double per_weight = 1 / summary.errors().weight();
  mean_variance_ = std::clamp(mean_variance_ * std::clamp(ratio, 0.25, 4.0),
                              kLeastEvidence * per_weight, std::max(1.0, per_weight));
}

void BayesianRidge::refit(FeatureMap& features, const OutcomeSummary& summary) {
  if (!has_inputs(features)) return;
  fits_.set_prior(summary.prior());
  // Fewer say too little about the prior.
  constexpr double kFewestOutcomes = 32;
  if (summary.range().varies() && static_cast<double>(summary.outcomes()) >= kFewestOutcomes &&
      changed_slots_ == kNoChange) {
    estimate_means(features, summary);
    // Where the other fit can take the heavy penalties, the linear one keeps its light ones, and
    // so its bonus keeps exploring slopes that the data do not show yet.
    if (linear_ || features.random_size() == 0) estimate_penalties(features, summary);
  }
}

void BayesianRidge::replay(FeatureMap& features, const OutcomeSummary& summary,
                           const Replay& replay) {
  if (linear_) return;
  fits_.set_penalties(penalties_), changed_slots_ = kNoChange;
  for (uint32_t slot = 0; slot < summary.slots(); ++slot)
    fits_.clear_slot(slot), start_at_means(slot);
  for (size_t i = 0; i < replay.events.size(); ++i) {
    const Replay::Event& event = replay.events[i];
    fits_.step(event.slot, replay.expanded[i] + features.random_size(), event.target, event.weight);
  }
}

void BayesianRidge::add_bonuses(const Query& query, const Offer& offer) {
  const size_t stride = fits_.weights().stride();
  bonus_.add(
      query, offer, stride * stride, [&](uint32_t slot) { return typical_leverages_[slot]; },
      [&](uint32_t slot) { return leverage(query, slot, 0); });
}

void BayesianRidge::serialize(Archive& archive, const FeatureMap& features,
                              const OutcomeSummary& summary) {
  archive("typical_leverages", typical_leverages_);
  archive.expect(typical_leverages_.size() == summary.slots());
  if (!has_inputs(features)) return;
  const size_t size = extra(features) + features.view_size();
  archive("least_squares", fits_, summary.slots(), size);
  archive("penalties", penalties_);
  archive.optional("changed_slots", changed_slots_);
  archive("means", means_);
  archive("mean_variance", mean_variance_);
  archive.expect(penalties_.size() == size && means_.size() == size);
  archive.expect(changed_slots_ == kNoChange || changed_slots_ < summary.slots());
}

}  // namespace ocb

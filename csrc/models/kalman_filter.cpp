#include "models/kalman_filter.hpp"

namespace ocb {
namespace {

// It only has to last until there are a few outcomes for each weight.
double penalty(size_t size) { return 1.5 + static_cast<double>(size); }

// A higher first rate follows fast drift sooner, and looks worse at first where there is none.
constexpr double kFirstRate = 1e-5;

}  // namespace

size_t KalmanFilter::size_for(const FeatureMap& features) {
  // Each feature adds variance as it drifts, so few can be followed anyway.
  constexpr size_t kMostInputs = 32;
  return std::min(features.view_size(), kMostInputs);
}

KalmanFilter::KalmanFilter(const FeatureMap& features)
    : size_(size_for(features)),
      fits_(size_, 0, penalty(size_), OutcomeSummary::kPriorWeight),
      sensitivities_(size_),
      rate_(kFirstRate) {}

const float* KalmanFilter::inputs(const FeatureMap& features, const float* view) {
  float* inputs = room(inputs_, size_);
  std::copy_n(view + (features.view_constant() == 0), size_ - 1, inputs + 1);
  inputs[0] = 1;
  return inputs;
}

void KalmanFilter::clear_slot(uint32_t slot, const FeatureMap&) {
  if (slot == typical_leverages_.size()) typical_leverages_.emplace_back();
  typical_leverages_[slot] = 1;
  fits_.clear_slot(slot), sensitivities_.clear(slot);
}

void KalmanFilter::grow(const FeatureMap& features, const OutcomeSummary&) {
  size_ = size_for(features);
  fits_.grow(size_, penalty(size_));
  sensitivities_.widen(size_);
}

void KalmanFilter::predict(const Query& query, float* targets) {
  fits_.weights().dots(query.slots.data(), query.slots.size(),
                       inputs(query.features, query.features.view()), targets);
}

double KalmanFilter::drift(const Query& query, uint32_t slot) const {
  return slot == 0 ? 0 : std::min(rate_ * query.summary.idle(slot), 1 / penalty(size_));
}

double KalmanFilter::leverage(const Query& query, uint32_t slot, size_t) {
  return fits_.leverage(slot, inputs(query.features, query.features.view())) +
         drift(query, slot) * static_cast<double>(size_);
}

// A Newton step on the recent squared errors (Benveniste, Metivier and Priouret 1990).
void KalmanFilter::learn_rate(const Query& query, double error, double sensitivity, double step) {
  // More memory or imagined information steadies the rate, and slows its changes.
  constexpr double kKept = 1 - 1.0 / 1000, kLeastInformation = 5;
  constexpr double kFastest = 0.1, kLargestChange = 0.2;
  const double noise = query.summary.typical_error(), slope = sensitivity / noise;
  information_ = kKept * information_ + step * slope * slope;
  const double change = step * slope * error / noise / (information_ + kLeastInformation);
  // A slower rate would forget nothing within the run so far, and take long to rise again.
  const auto outcomes = static_cast<double>(query.summary.outcomes() + 1);
  const double slowest = 4 * static_cast<double>(query.summary.slots()) / (outcomes * outcomes);
  rate_ = std::clamp(rate_ * (1 + std::clamp(change, -kLargestChange, kLargestChange)),
                     std::min(slowest, kFirstRate), kFastest);
}

void KalmanFilter::update(const Query& query, const Example& example) {
  const uint32_t slot = example.slot;
  const double error = example.target - forecast(query)[example.row];
  const float* z = inputs(query.features, query.features.view());
  fits_.diffuse(slot, drift(query, slot));
  const double leverage = fits_.step(slot, z, example.target, example.step);
  track_leverage(typical_leverages_[slot], leverage, query.summary[slot].count);

  const double sensitivity = sensitivities_.dot(slot, z);
  // The gain grows as the square root of the rate.
  const auto scale = static_cast<float>((error / 2 - sensitivity) / (1 + example.step * leverage));
  float* sensitivities = sensitivities_[slot];
  const float* gain = fits_.last_gain();
  for (size_t j = 0; j < size_; ++j) sensitivities[j] += scale * gain[j];
  if (!example.repeat && query.summary.range().varies()) {
    learn_rate(query, error, sensitivity, example.step);
  }
}

void KalmanFilter::replay(FeatureMap& features, const OutcomeSummary& summary,
                          const Replay& replay) {
  if (!replay.view_changed) return;
  for (uint32_t slot = 1; slot < summary.slots(); ++slot) {
    fits_.clear_slot(slot), sensitivities_.clear(slot);
  }
  for (size_t i = 0; i < replay.events.size(); ++i) {
    const Replay::Event& event = replay.events[i];
    fits_.step(event.slot, inputs(features, replay.expanded[i] + features.random_size()),
               event.target, summary.relative(event.weight));
  }
}

void KalmanFilter::add_bonuses(const Query& query, const Offer& offer) {
  const size_t stride = fits_.weights().stride();
  const auto typical = [&](uint32_t slot) {
    return typical_leverages_[slot] + static_cast<float>(drift(query, slot)) * size_;
  };
  bonus_.add(query, offer, stride * stride, typical,
             [&](uint32_t slot) { return leverage(query, slot, 0); });
}

void KalmanFilter::serialize(Archive& archive, const FeatureMap&, const OutcomeSummary& summary) {
  archive("least_squares", fits_, summary.slots(), size_);
  sensitivities_.serialize_as(archive, "sensitivities", summary.slots(), size_);
  archive("typical_leverages", typical_leverages_);
  archive("rate", rate_);
  archive("information", information_);
  archive.expect(typical_leverages_.size() == summary.slots());
}

}  // namespace ocb

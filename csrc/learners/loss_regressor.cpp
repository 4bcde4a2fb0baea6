#include "learners/loss_regressor.hpp"

namespace ocb {
namespace {

// Heavier penalties steady the early predictions, and keep them longer at the prior.
constexpr double kPenalty = 16, kInterceptPenalty = 4;
// Where an untried action's loss is expected, in the range seen. Lower explores more.
constexpr double kPrior = 0.4;
// Past either, exact fits would cost more time or memory than the variance that they save.
constexpr size_t kMostExactColumns = StandardFeatures::kMostOwnColumns;
constexpr double kMostExactBytes = 256 << 20;

}  // namespace

double LossRegressor::typical_error() const {
  // One imagined error of the whole scale keeps it above 0.
  return std::sqrt((squared_errors_ + range_.scale() * range_.scale()) / (weight_ + 1));
}

void LossRegressor::validate(const Context& context) const {
  if (features_.started()) return features_.validate(context);
  const size_t size = StandardFeatures::largest_size(context);
  if (static_cast<double>(actions_) * GradientDescent::bytes_per_slot(size) > kMostModelBytes) {
    refuse(actions_, " actions with ", context.features.size, " features pass the limit of ",
           kMostModelBytes >> 30, " GiB for a model; use fewer actions or features");
  }
}

std::span<const double> LossRegressor::predict(const Context& context) {
  losses_.resize(actions_, kPredictions.low);
  if (!settled_) return losses_;
  float* dots = room(dots_, actions_);
  with_model([&](auto& model) { model.weights().all_dots(features_.of(context), dots); });
  // Clipped to the range itself, poor actions would all tie, and a linear fit lose their order.
  const double origin = origin_, low = range_.low() - range_.span();
  const double high = range_.high() + range_.span();
  for (size_t a = 0; a < actions_; ++a)
    losses_[a] = std::min(high, std::max(low, origin + dots[a]));
  return losses_;
}

void LossRegressor::build() {
  if (exact_) {
    ridge_ = {features_.size(), features_.constant(), kPenalty, kInterceptPenalty};
  } else {
    descent_ = {features_.size(), features_.constant(), 1};
  }
}

void LossRegressor::start(const Context& context, double loss) {
  const size_t size = StandardFeatures::largest_size(context);
  const double bytes = static_cast<double>(actions_) * LeastSquares<float>::bytes_per_slot(size);
  const bool is_narrow = features_.named() || size <= kMostExactColumns;
  exact_ = is_narrow && bytes <= kMostExactBytes;
  // Weights then hold only differences between losses, which float32 resolves at any scale.
  origin_ = guess_ = loss;
  build();
  for (uint32_t a = 0; a < actions_; ++a) with_model([&](auto& model) { model.clear_slot(a); });
}

void LossRegressor::observe(const Context& context, const Outcome& outcome) {
  const size_t before = features_.size();
  features_.observe(context, outcome.weight);
  if (before == 0) {
    start(context, outcome.loss);
  } else if (features_.size() > before) {
    exact_ ? ridge_.grow(features_.size(), kPenalty) : descent_.grow(features_.size());
  }
  range_.include(outcome.loss);
  if (settled_) return;
  early_sum_ += outcome.weight * (outcome.loss - origin_), early_weight_ += outcome.weight;
}

double LossRegressor::settle() {
  if (std::exchange(settled_, true)) return 0;
  guess_ = origin_ + early_sum_ / early_weight_;
  return guess_ - origin_;
}

void LossRegressor::fit(const Context& context, const Outcome& outcome) {
  const double loss = outcome.loss, error = loss - noted(outcome, outcome.action);
  // An old decision's note may be a guess from the bounds.
  squared_errors_ += outcome.weight * std::min(error * error, range_.span() * range_.span());
  weight_ += outcome.weight;
  with_model([&](auto& model) {
    model.set_prior(range_.low() + kPrior * range_.span() - origin_);
    model.step(static_cast<uint32_t>(outcome.action), features_.of(context), loss - origin_,
               outcome.weight);
  });
}

void LossRegressor::serialize(Archive& archive) {
  archive("features", features_);
  losses_.clear();
  archive("settled", settled_);
  if (!features_.started()) return archive.expect(!settled_);
  archive("guess", guess_);
  archive("early_sum", early_sum_);
  archive("early_weight", early_weight_);
  archive("range", range_);
  archive("origin", origin_);
  archive("squared_errors", squared_errors_);
  archive("weight", weight_);
  archive("exact", exact_);
  if (archive.loading()) build();
  with_model([&](auto& model) { archive("model", model, actions_, features_.size()); });
}

}  // namespace ocb

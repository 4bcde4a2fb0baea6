// Exponential weights over a few models, of which those with little weight sleep, to save time.
#pragma once

#include "models/hedge.hpp"

namespace ocb {

class SleepingHedge {
 public:
  SleepingHedge() = default;
  // Only the first `starting` models take part until they are included.
  SleepingHedge(std::vector<bool> is_slow, size_t starting)
      : is_slow_(std::move(is_slow)), shares_(is_slow_.size()), counts_(is_slow_.size()) {
    std::vector<double> handicaps(size(), Hedge::kAbsent);
    std::fill_n(handicaps.begin(), starting, 0);
    hedge_ = Hedge(std::move(handicaps));
    weigh();
  }

  const ErrorRecord& errors() const { return errors_; }
  // The shares sum to 1, and are 0 for those asleep.
  double operator[](size_t model) const { return shares_[model]; }
  bool includes(size_t model) const { return hedge_.includes(model); }
  void include(size_t model) { hedge_.include(model, 0), weigh(); }
  // Whether the model is to forecast the next outcome, and learn it.
  bool is_due(size_t model) const {
    const Sleep& sleep = kSleep[is_slow_[model]];
    return shares_[model] > 0 || errors_.outcomes() < sleep.grace ||
           is_audited(errors_.outcomes(), sleep.stride);
  }

  // `forecasts` has an entry for each model that is included and due.
  void update(const double* forecasts, double target, double weight) {
    double blend = 0;
    for (size_t m = 0; m < size(); ++m) {
      counts_[m] = includes(m) && is_due(m);
      if (shares_[m] > 0) blend += shares_[m] * forecasts[m];
    }
    errors_.add(target, blend, weight);
    const double step = kRate * weight * static_cast<double>(errors_.outcomes()) / errors_.weight();
    if (errors_.range().varies()) hedge_.update(forecasts, counts_.data(), target, errors_, step);
    for (size_t m = 0; errors_.outcomes() % kChargeInterval == 0 && m < size(); ++m) {
      if (!is_slow_[m] || shares_[m] == 0) continue;
      hedge_.include(m, hedge_.regrets()[m] + kChargeInterval * kSlowCost);
    }
    weigh();
  }

  void serialize(Archive& archive) {
    archive("hedge", hedge_);
    archive("errors", errors_);
    weigh();
  }

 private:
  // A model sleeps below `least_share`. After `grace` outcomes it then learns one in `stride`.
  // More sleep saves time, and delays its return.
  struct Sleep {
    double least_share;
    uint64_t grace, stride;
  };
  static constexpr Sleep kSleep[] = {{0.02, 1000, 4}, {0.1, 300, 8}};  // quick, slow
  // In nats an outcome: by how much a slow model must predict better to stay awake.
  static constexpr double kSlowCost = 0.002;
  static constexpr uint64_t kChargeInterval = 16;
  // Of Hedge's own rate. Higher would switch between models by chance.
  static constexpr double kRate = 0.4;

  size_t size() const { return is_slow_.size(); }

  void weigh() {
    double total = 0;
    for (size_t m = 0; m < size(); ++m) {
      total += shares_[m] = hedge_[m] >= kSleep[is_slow_[m]].least_share ? hedge_[m] : 0;
    }
    for (double& share : shares_) share /= total;
  }

  std::vector<bool> is_slow_;
  Hedge hedge_;
  ErrorRecord errors_;
  std::vector<double> shares_, counts_;
};

}  // namespace ocb

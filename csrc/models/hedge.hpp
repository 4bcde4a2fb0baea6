// Exponential weights over a few forecasters.
#pragma once

#include <vector>

#include "core/error_record.hpp"
#include "support/hash.hpp"

namespace ocb {

// Whether a sleeping forecaster is asked about this outcome. Those that it is asked about are
// spread evenly, but in no cycle that traffic could share.
inline bool is_audited(uint64_t outcome, uint64_t interval) {
  return outcome * kGoldenRatio < UINT64_MAX / interval;
}

// A forecaster is charged mostly for the way that it moves the blend, and only in part for its own
// squared error. So the weights tend to the best average, and not to the best single forecaster.
class Hedge {
 public:
  static constexpr double kAbsent = HUGE_VAL;
  // In nats. None falls so far behind that it could not come back.
  static constexpr double kLargestRegret = 10;

  Hedge() = default;
  // Each forecaster starts this many nats behind.
  explicit Hedge(std::vector<double> handicaps) : regrets_(std::move(handicaps)) { weigh(); }

  size_t size() const { return regrets_.size(); }
  // The shares sum to 1.
  double operator[](size_t forecaster) const { return shares_[forecaster]; }
  const std::vector<double>& regrets() const { return regrets_; }
  bool includes(size_t forecaster) const { return regrets_[forecaster] != kAbsent; }
  // A handicap below 0 puts it ahead of the best so far.
  void include(size_t forecaster, double handicap);

  // Each forecast counts `step` times its entry of `counts`, which may be 0; null stands for 1s.
  void update(const double* forecasts, const double* counts, double target,
              const ErrorRecord& errors, double step);

  void serialize(Archive& archive);

 private:
  void weigh();

  std::vector<double> regrets_, shares_;
};

}  // namespace ocb

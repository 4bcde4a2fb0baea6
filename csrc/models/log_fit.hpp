// Stands in for the steps of a LeastSquares while it learns a long log.
#pragma once

#include <memory>

#include "core/round.hpp"
#include "models/least_squares.hpp"

namespace ocb {

// The result is that of the steps, up to rounding. Until `finish` the model is out of date, and may
// only gain slots. Its constant must be the last feature.
class LogFit {
 public:
  // Null unless it would save time on so many events, and the model's numbers are moderate.
  static std::unique_ptr<LogFit> start(LeastSquares<double>& model, size_t actions, size_t events);
  virtual ~LogFit() = default;

  // Larger weights and features would leave too little range and precision for their products.
  static constexpr double kHeaviest = 1e6, kLargestFeature = 1e15;
  static bool are_moderate(const Features& features) {
    return array_kernels().first_outside(features.values, features.size, -kLargestFeature,
                                         kLargestFeature) == features.size;
  }
  // False once the log has brought so many new actions that it no longer saves time.
  virtual bool has_room() const = 0;

  // If `scored`, `take_scores` will hold weights . z as it was before this step.
  virtual void step(uint32_t slot, const double* z, double target, double weight, bool scored) = 0;
  virtual void set_prior(double intercept) = 0;

  // Those since the last call.
  virtual std::vector<double> take_scores() = 0;
  virtual void finish() = 0;
};

}  // namespace ocb

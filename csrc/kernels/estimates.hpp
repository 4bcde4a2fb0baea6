// Off-policy estimates.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/simd_path.hpp"

namespace ocb {

// Wide enough for a distribution that was rounded to float32.
constexpr double kSumTolerance = 1e-5;

// Sums and extremes over events. An event has a weight, an importance ratio, a residual, and the
// term base + ratio * residual, whose mean is the estimate. Below, its ratio and its term are each
// multiplied by its weight.
struct Moments {
  double weight, term, ratio;
  double weight_squared, weight_by_term, weight_by_ratio;
  double term_squared, ratio_squared, ratio_by_term;
  double absolute_ratio, residual, residual_squared;  // the last two times the first
  double total_variation;  // between two policies, weighted; the caller's to fill in
  double largest_ratio, least_residual, largest_residual;
  // Signs of ratios that the log does not hold: the largest weight / probability, the largest
  // chosen share, and the largest ratio of a row's unplayed actions taken together.
  double largest_inverse, largest_share, largest_unplayed;
};

struct EstimateKernels {
  // Adds each row of `policy` times its weight to `mass`, which is padded. Returns how many rows
  // came before the first that is not a distribution.
  size_t (*add_mass)(const double* policy, const double* weights, size_t rows, size_t actions,
                     double* mass);
  // The ratios are chosen / probabilities. If the weights are `counts`, a row is that many
  // independent events of the weight 1.
  Moments (*sum_moments)(const double* chosen, const double* probabilities, const double* residuals,
                         const double* bases, const double* weights, size_t rows, bool counts);
};

OCB_DECLARE_KERNELS(EstimateKernels, estimate_kernels)

}  // namespace ocb

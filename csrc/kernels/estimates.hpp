// Off-policy estimates.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/simd_path.hpp"

namespace ocb {

// Row i has the weight c, the importance ratio w and the term t = base + w * residual.
// These are sums over the rows, so those of two logs add up, and then extremes.
struct TermSums {
  double c, ct, cw, cc, cct, ccw, cctt, ccww, ccwt;
  double largest_cw, least_residual, largest_residual;
};

struct EstimateKernels {
  // Adds each row of `policy` times its weight to `mass`, which is padded. Returns how many rows
  // came before the first that is not a distribution to within `tolerance`.
  size_t (*add_mass)(const double* policy, const double* weights, size_t rows, size_t actions,
                     double tolerance, double* mass);
  // w = chosen / probabilities.
  TermSums (*sum_terms)(const double* chosen, const double* probabilities, const double* residuals,
                        const double* bases, const double* weights, size_t rows);
};

OCB_DECLARE_KERNELS(EstimateKernels, estimate_kernels)

}  // namespace ocb

// Upkeep of the factored covariance of a least-squares fit, in float32. Vectors are padded.
#pragma once

#include "kernels/linear.hpp"

namespace ocb {

struct CovarianceKernels {
  // sums += covariance * values.
  void (*add_product)(Factors<float> factors, const float* values, float* sums);
  // sums += the diagonal of the covariance.
  void (*add_variances)(Factors<float> factors, float* sums);
  // Adds `changes` to the diagonal of its inverse. None may take away more than about half of what
  // the prior put there, or rounding errors grow. `scratch` is one vector.
  void (*add_precisions)(Factors<float> factors, const float* changes, float* scratch);
};

OCB_DECLARE_KERNELS(CovarianceKernels, covariance_kernels)

}  // namespace ocb

// Losses along the cells of an interval, whose count is a multiple of 16.
#pragma once

#include <cstddef>

#include "platform/simd_path.hpp"

namespace ocb {

// base + (start + slope * even) / (1 + exp(steepness * (warped - index))).
struct StepShape {
  double index, steepness, base, start, slope;
};

// base + open * (sqrt(s) - 1) + level * (1 - 1 / s), where s is 1 + z^2, and z is the distance from
// the index times the sharpness on that side.
struct ValleyShape {
  double index, below, above, base, open, level;
};

// The shapes are worked out in float32, and added to `losses`.
struct CurveKernels {
  void (*add_step)(const StepShape& shape, const float* even, const float* warped, size_t cells,
                   double* losses);
  void (*add_valley)(const ValleyShape& shape, const float* even, size_t cells, double* losses);
};

OCB_DECLARE_KERNELS(CurveKernels, curve_kernels)

}  // namespace ocb

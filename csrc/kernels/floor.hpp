// Raises a distribution to the least probability of each action.
#pragma once

#include <cstddef>

#include "platform/simd_path.hpp"

namespace ocb {

struct FloorKernels {
  // As Floor::apply.
  void (*raise)(const double* floors, size_t actions, double* probabilities);
};

OCB_DECLARE_KERNELS(FloorKernels, floor_kernels)

}  // namespace ocb

// Nearest-neighbour search over contexts that are coded at one byte a feature.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/simd_path.hpp"

namespace ocb {

// Points are stored in groups, each as [run of 8 features][point][feature].
inline constexpr size_t kGroupPoints = 32, kRunBytes = 8;
inline constexpr size_t kMostNeighbours = 64;

struct Neighbours {
  alignas(64) float distances[kMostNeighbours];
  alignas(64) float near_weights[kMostNeighbours], wide_weights[kMostNeighbours];
  uint32_t points[kMostNeighbours];
  size_t count;
};

struct NeighbourKernels {
  // codes[i] = z[i] * scales[i] rounded and clipped to a signed byte, plus 128, over `stride`.
  void (*encode)(const float* z, const float* scales, size_t stride, uint8_t* codes);
  // About `wanted` (at most 32) of the `count` points that are nearest to the query by the sum of
  // absolute differences, which must stay below 2^15 to be told apart. With d the distance and d1
  // the least, each plus 1, the weights are (d1 / d)^6 and (d1 / d)^2. `scratch` has one entry a
  // point, in whole groups, and a group more.
  void (*nearest)(const uint8_t* points, size_t count, size_t runs, const uint8_t* query,
                  size_t wanted, int16_t* scratch, Neighbours& found);
};

OCB_DECLARE_KERNELS(NeighbourKernels, neighbour_kernels)

}  // namespace ocb

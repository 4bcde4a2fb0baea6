// Binning, and the search for a split in histograms over a block of actions.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/simd_path.hpp"

namespace ocb {

// More bins place a split more finely, and make its search slower.
inline constexpr size_t kTreeBins = 32;
// A histogram is [action][group][bin][column of the group].
inline constexpr size_t kGroupColumns = 16;

// The weighted sum of residuals, and the sum of weights.
struct alignas(8) ResidualSum {
  float residuals, weight;
};

struct Split {
  float gain = 0;
  uint32_t column = 0, bin = 0;  // codes above the bin go to the high side
};

struct TreeKernels {
  // values[i] = (raw[i] - centres[i]) * scales[i], within the range of float32. `values` is padded.
  void (*scale)(const double* raw, const double* centres, const double* scales, size_t size,
                float* values);
  // codes[i] = how many of the `kTreeBins` - 1 rows of `cuts` lie below values[i], over a padded
  // `stride`.
  void (*bin)(const float* values, const float* cuts, size_t stride, uint8_t* codes);
  // The split of a histogram with the largest sum over actions of max(z^2 - `toll`,
  // 0), where z is the difference between the two sides in standard errors. Residuals have unit
  // variance, and `penalty` is added to the weight behind each difference.
  Split (*best_split)(const ResidualSum* histogram, size_t actions, size_t groups, float penalty,
                      float toll);
};

OCB_DECLARE_KERNELS(TreeKernels, tree_kernels)

}  // namespace ocb

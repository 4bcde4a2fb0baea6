// A decision tree of depth at most 2, and the search for the best one.
#pragma once

#include <limits>

#include "policies/contexts.hpp"

namespace ocb {

// Node 0 is the root, and nodes 1 and 2 its low and high sides. A context goes to the high side
// if its feature exceeds the threshold; a threshold of infinity stands for no split.
struct TreePolicy {
  static constexpr double kNoSplit = std::numeric_limits<double>::infinity();

  uint32_t features[3] = {};
  double thresholds[3] = {kNoSplit, kNoSplit, kNoSplit};
  uint16_t leaves[4] = {};

  size_t leaf_of(const double* x, size_t width) const {
    const auto high = [&](size_t node) {
      return features[node] < width && x[features[node]] > thresholds[node];
    };
    const size_t side = high(0);
    return 2 * side + high(1 + side);
  }

  bool operator==(const TreePolicy&) const = default;
};

// Each feature is cut at up to `bins` - 1 quantiles of the distinct contexts' values, or between
// all its values if it has no more than `bins`.
TreePolicy best_tree(const Contexts& contexts, const double* costs, size_t actions, size_t depth,
                     size_t bins);

}  // namespace ocb

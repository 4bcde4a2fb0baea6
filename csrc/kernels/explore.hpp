// From predicted losses to a distribution over actions, and from that to an action.
//
// A predicted loss of infinity marks an unavailable action. Each row has an available one.
// Distributions may be written over the predictions.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/simd_path.hpp"

namespace ocb {

// A batch is weighed in blocks of at most this many cells, which stay in the first-level cache.
inline constexpr size_t kInverseGapBlock = 1024;

inline constexpr size_t kNoGreedyAction = SIZE_MAX;

struct GapSummary {
  double total;      // of 1 / (N + gamma * gap), over all N actions
  size_t ties;       // for the best
  double runner_up;  // the least loss above theirs
};

struct ExploreKernels {
  // Inverse-gap weighting of `rows` contiguous rows. `masked` says whether any may hold infinity.
  void (*inverse_gap)(const double* predictions, size_t rows, size_t actions, double gamma,
                      bool masked, double* probabilities);
  // The same numbers for one row with `available` finite predictions, at the least latency.
  // Both arrays must be padded to whole vectors. Returns a best action.
  size_t (*inverse_gap_padded)(const double* predictions, size_t actions, size_t available,
                               double gamma, double* probabilities);
  // For finite predictions, of which `best` is the least.
  GapSummary (*summarize_gaps)(const double* predictions, size_t actions, double best,
                               double gamma);
  // The position of one that equals `best`, after `skipped` others that do.
  size_t (*find_best)(const double* predictions, size_t actions, double best, size_t skipped);
  // p = 1 / (lambda + gamma * gap), with lambda such that p sums to 1.
  void (*log_barrier)(const double* predictions, size_t actions, double gamma,
                      double* probabilities);
  // The most that regret less k times the squared error can be, over all true losses in [0, 1].
  double (*certificate)(const double* probabilities, const double* predictions, size_t actions,
                        double k);
  // Where mean + spread * noise[i] is below lowest[i], it and `action` take that place, for each of
  // `samples` i, a multiple of 16.
  void (*keep_lower)(float mean, float spread, const float* noise, uint32_t action, size_t samples,
                     float* lowest, uint32_t* winners);
  // The action that `uniform` in [0, 1) falls on; never one of probability 0.
  size_t (*sample)(const double* probabilities, size_t actions, double uniform);
};

OCB_DECLARE_KERNELS(ExploreKernels, explore_kernels)

}  // namespace ocb

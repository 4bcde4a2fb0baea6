// The sums that off-policy estimates and their intervals are made from.
#pragma once

#include "core/logged.hpp"
#include "kernels/estimates.hpp"

namespace ocb {

struct MomentInputs {
  Matrix policy;  // one distribution an event
  Matrix model;   // optional: each action's predicted outcome
  // Optional: a policy to subtract, or the one that made the log.
  Matrix other;
  bool less_logger = false;
  bool direct = false;   // the model's prediction alone, with no correction
  bool counts = false;   // see EstimateKernels::sum_moments
  size_t first_row = 0;  // for errors
  // Optional, both or neither: where to write each event's ratio and term, before its weight.
  double *ratios = nullptr, *terms = nullptr;
};

// Makes `into` the moments of both sets of events.
void merge(Moments& into, const Moments& more);

// Refuses a row of `policy` that is not a distribution. Adds each action's weighted probability to
// `mass`, and a positive number to `plays` for each action played. Threaded; results do not depend
// on the threads.
Moments sum_moments(const MomentInputs& inputs, const Logged& log, double* mass, double* plays);

// The same for events whose parts are at hand. The ratios are chosen / probabilities.
inline Moments sum_terms(const double* chosen, const double* probabilities, const double* residuals,
                         const double* bases, const double* weights, size_t rows, bool counts) {
  return estimate_kernels().sum_moments(chosen, probabilities, residuals, bases, weights, rows,
                                        counts);
}

}  // namespace ocb

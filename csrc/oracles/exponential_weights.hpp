// Vovk's aggregating algorithm for the square loss, over a finite class of loss predictors.
#pragma once

#include <memory>

#include "oracles/oracle.hpp"

namespace ocb {

// Where the predictions come from; exactly one source is set. The host keeps it alive and
// unchanged. Actions are the integers below `actions`, and predictions lie in [0, 1].
struct Predictors {
  size_t size = 0, actions = 0;

  const double* table = nullptr;  // [context][action][predictor]
  size_t contexts = 0;

  const double* weights = nullptr;  // see LinearBlocks; the scores are clipped
  size_t features = 0;

  // Fills in [action][predictor], checked, or returns a negative number.
  int (*ask)(void* object, const Context* context, double* predictions) = nullptr;
  void* object = nullptr;
};

std::shared_ptr<Oracle> exponential_weights(const Predictors& predictors);

}  // namespace ocb

// Draws actions by inverse-gap weighting, without replacement and without the distributions.
//
// An action that is not a best one has the probability 1 / N times N / (N + gamma * gap). So one is
// proposed evenly and accepted with that second chance, and otherwise a best one is drawn. Only
// then is a pass over the actions needed.
#pragma once

#include <vector>

#include "core/round.hpp"

namespace ocb {

class GapDraws {
 public:
  struct Drawn {
    size_t action;
    double probability;
  };

  // Among the actions that this round offers, less one that is `used`.
  void start(const Round& round, const double* losses, size_t used);
  // `uniform` is in [0, 1). The action is then no longer offered.
  Drawn draw(double gamma, double uniform);

 private:
  void strike(size_t place) {
    --left_;
    actions_[place] = actions_[left_], losses_[place] = losses_[left_];
  }

  // Those that are left come first, in any order.
  std::vector<uint32_t> actions_;
  Aligned<double> losses_;
  size_t left_ = 0;
  double least_ = 0;
};

}  // namespace ocb

// Notices a log that is not in the order of its decisions, and finds a better one to learn it in.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "agent/feature_order.hpp"
#include "core/rounds.hpp"
#include "support/random.hpp"

namespace ocb {

// For a log that is sorted by a feature, or lists outcomes as they arrived under a time-out. It
// may come in pieces: first all are counted, and then, if it `is_odd`, all are placed.
class OddOrder {
 public:
  // `rows`, unless it is empty, is the order in which the piece's rows come.
  void count(Rounds& rounds, std::span<const double> outcomes, bool is_reward,
             std::span<const size_t> rows = {});
  bool is_odd();
  // Where the next row belongs, from 0 to 1.
  double place(double outcome);

 private:
  // The worst outcome so far, which is what a time-out gives.
  struct Silence {
    double outcome = NAN;
    size_t count = 0, before_first = 0, last_run = 0;
  };

  bool shows_a_time_out() const;

  FeatureOrder features_;
  Sorting sorting_ = Sorting::none;
  Silence silence_;
  size_t rows_ = 0, placed_ = 0, silent_placed_ = 0;
  Random random_;
};

// The rows in the order to learn them, or nothing if that is the order they have.
//
// If the outcomes are sorted, over the whole log or batch by batch, each sorted stretch is
// shuffled. If each action's events all stand together, the actions are interleaved. Last, any
// OddOrder is undone.
std::vector<size_t> mixed_order(Rounds& rounds, std::span<const double> outcomes, bool is_reward,
                                std::span<const uint64_t> actions);

}  // namespace ocb

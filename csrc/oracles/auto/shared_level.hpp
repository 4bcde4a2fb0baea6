// A level that all actions share and that moves with time, as traffic does over a day.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/archive.hpp"

namespace ocb {

// It decides nothing, so models learn outcomes less this level. Otherwise an action that happened
// to be played in a quiet hour would look worse than the rest.
//
// For each action it is found from the recent residuals of the others alone, so that one action's
// own change is never taken for it. How much of those to believe is learned.
class SharedLevel {
 public:
  void clear_slot(uint32_t slot) {
    if (slot == own_.size()) own_.emplace_back();
    own_[slot] = {.time = all_.time};
  }

  double of_all() const { return share_ > 0 ? share_ * all_.sum / (all_.weight + kImagined) : 0; }
  double for_slot(uint32_t slot) const {
    return share_ > 0 ? share_ * of_others(faded(own_[slot], all_.time)) : 0;
  }

  // `residual` is that of a model that does not drift. `error` is the ensemble's, and `noise` its
  // typical size.
  void update(uint32_t slot, double residual, double error, double noise, double step) {
    // The share is a regression slope, less this many standard errors, so it is 0 in a still world.
    constexpr double kMargin = 4;
    // It is found from about 20,000 outcomes, and may pass 1 a little since the level lags.
    constexpr double kSlopeKept = 1 - 1.0 / 20000, kLargestShare = 1.1;
    own_[slot] = faded(own_[slot], all_.time);
    const double input = of_others(own_[slot]) / noise;
    products_ = kSlopeKept * products_ + step * input * (error / noise + share_ * input);
    squares_ = kSlopeKept * squares_ + step * input * input;
    share_ = std::clamp((products_ - kMargin * std::sqrt(squares_)) / (squares_ + 1), 0.0,
                        kLargestShare);

    for (Recent* recent : {&own_[slot], &all_}) {
      *recent = {kKept * recent->sum + step * residual, kKept * recent->weight + step,
                 recent->time + 1};
    }
  }

  void serialize(Archive& archive, size_t slots) {
    archive.records("actions", own_, Column{"sum", &Recent::sum}, Column{"weight", &Recent::weight},
                    Column{"time", &Recent::time});
    archive("sum", all_.sum);
    archive("weight", all_.weight);
    archive("time", all_.time);
    archive("products", products_);
    archive("squares", squares_);
    archive("share", share_);
    archive.expect(own_.size() == slots);
  }

 private:
  // In outcomes. A longer memory is steadier, and lags more.
  static constexpr double kMemory = 200, kKept = 1 - 1 / kMemory;
  // Residuals of 0 that are counted in, so that a few real ones say little.
  static constexpr double kImagined = 20;

  struct Recent {
    double sum = 0, weight = 0, time = 0;
  };

  static Recent faded(const Recent& recent, double time) {
    const double factor = std::exp(static_cast<float>((time - recent.time) * std::log(kKept)));
    return {factor * recent.sum, factor * recent.weight, time};
  }
  double of_others(const Recent& own) const {
    return (all_.sum - own.sum) / (std::max(all_.weight - own.weight, 0.0) + kImagined);
  }

  std::vector<Recent> own_;
  Recent all_;
  double products_ = 0, squares_ = 0, share_ = 0;
};

}  // namespace ocb

// Keeps a lone wild outcome, such as a corrupt 1e9, from drowning all the others.
#pragma once

#include <vector>

#include "core/outcome_range.hpp"

namespace ocb {

// An outcome far beyond the range of those before it counts as that range's nearer end. Each one
// widens the fence, so large outcomes that recur are soon learned in full.
//
// The first outcomes cannot be judged as they come. They pass, and are reviewed together later.
class OutcomeFence {
 public:
  struct Verdict {
    double loss;        // to learn
    bool must_restart;  // a wild one is among those learned before
  };

  // Whether `add` would pass it and change nothing.
  bool holds(double loss) const { return is_reviewed_ && is_within(loss, 0); }
  bool is_reviewed() const { return is_reviewed_; }
  // What `add` has made of a loss.
  double tamed(double loss) const {
    return !is_reviewed_ || is_within(loss, kLeastGap) ? loss : nearest(loss);
  }

  // `is_first` if the model has learned nothing yet. One that had is never restarted.
  Verdict add(double loss, bool is_first);

  void serialize(Archive& archive);

 private:
  // In spans of the range. Less takes more of a long tail for wild; more lets larger errors in.
  static constexpr double kLeastGap = 8;

  bool is_within(double loss, double gap) const {
    return loss >= range_.low() - gap * range_.span() &&
           loss <= range_.high() + gap * range_.span();
  }
  double nearest(double loss) const { return std::clamp(loss, range_.low(), range_.high()); }
  bool review();

  OutcomeRange range_;
  double gap_ = kLeastGap;
  std::vector<double> firsts_;  // until the review: those that differed from the one before
  bool is_reviewed_ = false, may_restart_ = false;
};

}  // namespace ocb

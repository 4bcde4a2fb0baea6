// Several online regressors under exponential weights, for a world that stays the same.
//
// The members are each action's mean; a ridge regression at four penalties; one with non-linear
// features; and a stack. The stack is a small logistic regression, shared by all actions, over
// those fits, a softmax regression on all the features, and the votes of similar past rounds.
#pragma once

#include "kernels/committee.hpp"
#include "oracles/auto/lens.hpp"
#include "oracles/auto/memory.hpp"
#include "oracles/least_squares.hpp"
#include "oracles/slots.hpp"
#include "support/outcome_range.hpp"

namespace ocb {

class Committee {
 public:
  // The widest view whose fits stay within the memory budget for this many actions.
  static size_t widest_view(size_t actions);
  static double bytes_per_slot(size_t width, size_t widest_view);

  Committee() = default;
  Committee(size_t width, size_t widest_view);

  size_t width() const { return lens_.width(); }
  size_t view_limit() const { return widest_view_; }
  size_t slots_with(const ActionSet& actions) { return slots_.size_with(actions); }
  uint64_t outcomes() const { return outcomes_; }
  // The root of the mean squared error so far; positive.
  double typical_error() const;

  // Each adds `share` times its result for every action to `sums`.
  void add_predictions(const Round& round, double share, double* sums);
  // How far below its prediction an action's loss might be hoped to lie.
  void add_hopes(const Round& round, double share, double* sums);
  void add_uncertainties(const Round& round, double share, double* sums);

  // Returns what it had predicted.
  double update(const Round& round, size_t action, double loss, double weight);

  void exchange(Archive& archive);

 private:
  struct Tally {
    double count = 0, loss_sum = 0;
    float typical_leverage = 1;

    void exchange(Archive& archive) { archive(count, loss_sum, typical_leverage); }
  };

  // Up to this many slots, all sit together, whichever are on offer, and can be compared.
  static constexpr size_t kMostRivals = 256;

  bool rivals() const { return slots_.size() <= kMostRivals; }
  void add_slot();
  // Fills the panels for these slots, unless they already hold them for this context.
  void convene(const Context& context, const uint32_t* slots, size_t count, uint64_t digest);
  void gather_evidence(const Context& context);
  Votes count_votes();
  // Where the panels hold the action at this position of the last call.
  size_t seat(const uint32_t* slots, size_t position) const {
    return rivals() ? slots[position] : position;
  }
  Panel& panel(size_t seat) { return panels_[seat / Panel::kActions]; }
  double loss_of(float reward) const;

  void weigh_members(size_t seat, double reward, double weight);
  void find_trust();
  void teach_stack(size_t seat, double reward, double weight);
  void teach_softmax(uint32_t slot, float reward, float weight);
  void keep_house();

  size_t widest_view_ = 0;
  Lens lens_;
  Slots slots_;
  OutcomeRange range_;
  double origin_ = 0.5, total_weight_ = 0, total_loss_ = 0, squared_errors_ = 0;
  uint64_t outcomes_ = 0, next_housekeeping_ = 1;
  std::vector<Tally> tallies_;
  LeastSquares<float> linear_, curved_, stack_;
  Rows<float> softmax_, softmax_squares_;
  Memory memory_;
  Aligned<double> regrets_, trust_;  // by member

  // The last sitting, which usually serves the update that follows it too.
  bool convened_ = false;
  uint64_t convened_digest_ = 0;
  float noise_ = 0;
  std::vector<double> convened_context_;
  std::vector<uint32_t> seated_, seat_of_slot_;
  Aligned<Panel> panels_;
  Aligned<float> scores_;
  std::vector<uint32_t> contenders_;
};

}  // namespace ocb

// Separates the effect of a slot from the worth of its item.
//
// Under the position-based model, a slot is examined with some chance, and gives the worst outcome
// otherwise. An item's worth is its outcome in the most examined slot. Whether a slot was examined
// is hidden, so the oracle is taught by online expectation-maximisation: each outcome is weighted
// by the posterior chance that it was the item's own.
//
// The chances cannot rest on the oracle's predictions alone: for an item that keeps its slot, those
// would agree with any chance. So the predictions are recalibrated, with a level for each item and
// one slope, and the chances follow from how each item did in different slots.
#pragma once

#include <span>
#include <vector>

#include "core/outcome_range.hpp"

namespace ocb {

class PositionEffects {
 public:
  // Of one slot: the loss that was predicted for its item, the outcome or NaN, and a hash of
  // the item.
  struct Observed {
    double predicted, loss;
    uint64_t item;
  };
  // What to teach the oracle about its item: the loss less `shift`, with this share of the weight.
  struct Attribution {
    double shift = 0, share = 1;
  };

  size_t size() const { return longest_page_; }
  bool varies() const { return range_.varies(); }
  // The chance that a slot is examined, relative to the highest of all.
  double examination(size_t slot) const {
    return slots_.empty() ? 1 : slots_[std::min(slot, slots_.size() - 1)].examination;
  }
  // How many later slots of a page are clearly examined more often, and so deserve better items.
  size_t better_slots(size_t slot, size_t slots) const;

  // If `whole`, each slot holds the page's outcome, which is taken for a weighted mean of worths.
  void attribute(std::span<const Observed> page, bool whole, Attribution* out) const;
  void update(std::span<const Observed> page, bool whole, double weight);

  void serialize(Archive& archive);

 private:
  // Items are hashed into this many buckets. Slots past the last share its chance.
  static constexpr size_t kBuckets = 64, kMostSlots = 256;

  // Weighted sums over the outcomes of one bucket of items in one slot.
  struct Cell {
    double weight = 0, losses = 0, predictions = 0, products = 0, squares = 0;
  };
  struct Slot {
    double examination = 1, low = 0, high = 1;  // the last two bound it
  };

  // From a loss to [0, 1], where 0 is the worst seen.
  double gain(double loss) const {
    return std::clamp((range_.high() - loss) / range_.span(), 0.0, 1.0);
  }
  double worth(double predicted) const;
  // The expected gain of one examined slot.
  double mean_worth(std::span<const Observed> page) const;
  void backfit(std::span<const Observed> page, Attribution* out) const;
  // The same sums of gains, in place of losses.
  Cell in_gains(const Cell& cell) const;
  void refit();

  OutcomeRange range_;
  std::vector<Slot> slots_;
  std::vector<Cell> cells_;  // by slot, then by bucket
  uint64_t pages_ = 0;
  size_t longest_page_ = 0;
};

}  // namespace ocb

// Weights on rare features, in bounded memory.
#pragma once

#include "features/columns.hpp"

namespace ocb {

// Each feature has a weight for each slot, in blocks of kBlock slots that exist once they have
// learned. When memory is full, a new block takes the place of a little-used one, so a stream of
// ids that never recur displaces only its own kind.
class SparseWeights {
 public:
  static constexpr size_t kBlock = 16, kWays = 4;
  struct Line {
    float weights[kBlock], squares[kBlock];
  };
  // One cache line of the index. A free way is all 0.
  struct Set {
    uint64_t tags[kWays];
    uint32_t lines[kWays], uses[kWays];
  };

  // sums[i] += scale * the features' weighted sum for the block's i-th slot, none of them
  // forgotten.
  void add_block(SparseFeatures sparse, size_t block, float* sums, float scale = 1) const;
  float dot(SparseFeatures sparse, uint32_t slot) const;

  // out[a] += dot(sparse, slots[a]), where all slots are below `slot_count`.
  template <class T>
  void add_dots(SparseFeatures sparse, const uint32_t* slots, size_t count, size_t slot_count,
                T* out) {
    if (sparse.empty() || sets_.empty()) return;
    const size_t blocks = (slot_count + kBlock - 1) / kBlock;
    if (blocks >= count) {
      for (size_t a = 0; a < count; ++a) out[a] += dot(sparse, slots[a]);
      return;
    }
    sums_.assign(blocks * kBlock, 0.0f);
    for (size_t block = 0; block < blocks; ++block)
      add_block(sparse, block, &sums_[block * kBlock]);
    for (size_t a = 0; a < count; ++a) {
      out[a] += place_of(slots[a]) == slots[a] ? sums_[slots[a]] : dot(sparse, slots[a]);
    }
  }

  // One AdaGrad step down the gradient slopes[i] * feature for the block's i-th slot. Returns the
  // change in the sum of slopes[i] * that slot's dot.
  float descend(SparseFeatures sparse, size_t block, const float* slopes, float rate);
  // A step of least squares for the sum of inputs[i] * dot(sparse, i), which fell short by
  // `residual`. `inputs` is padded, and 0 outside `blocks`. Linear in the residual, and never past
  // the target. Returns the change in that sum.
  double fit(SparseFeatures sparse, const float* inputs, std::span<const uint32_t> blocks,
             double residual, double weight);
  // The same for one slot's dot.
  double fit(SparseFeatures sparse, uint32_t slot, double residual, double weight);

  // The slot is to serve another action.
  void forget(uint32_t slot);

  void serialize(Archive& archive);

 private:
  static constexpr size_t kMostSets = size_t{1} << 15;

  uint64_t place_of(uint32_t slot) const { return slot < places_.size() ? places_[slot] : slot; }
  size_t set_of(uint64_t tag) const { return tag >> 8 & (sets_.size() - 1); }
  const Line& find(uint64_t tag) const;
  Line& use(uint64_t tag);
  Line& add(uint64_t tag);
  void make_room();
  void grow();

  Aligned<Set> sets_;
  Aligned<Line> lines_;  // the first stays 0, and stands for all that are absent
  Aligned<float> sums_;
  // A slot's weights are scattered, so to forget them it moves to a place that none has had.
  std::vector<uint64_t> places_;
  uint64_t next_place_ = uint64_t{1} << 32;
};

}  // namespace ocb

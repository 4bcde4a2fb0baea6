// Weights on rare features, in bounded memory.
#pragma once

#include "oracles/features/columns.hpp"

namespace ocb {

// Each feature has a weight for each slot, in blocks of kBlock slots that exist once they have
// learned. When memory is full, a new block takes the place of a little-used one, so a stream of
// ids that never recur displaces only its own kind.
class TailWeights {
 public:
  static constexpr size_t kBlock = 16;

  // sums[i] += the features' weighted sum for the block's i-th slot.
  void add_block(Tail tail, size_t block, float* sums) const;
  float dot(Tail tail, uint32_t slot) const;
  // out[a] += dot(tail, slots[a]), where all slots are below `slot_count`.
  template <class T>
  void add_dots(Tail tail, const uint32_t* slots, size_t count, size_t slot_count, T* out) {
    if (tail.empty() || tags_.empty()) return;
    const size_t blocks = (slot_count + kBlock - 1) / kBlock;
    if (blocks > count) {
      for (size_t a = 0; a < count; ++a) out[a] += dot(tail, slots[a]);
      return;
    }
    sums_.assign(blocks * kBlock, 0.0f);
    for (size_t block = 0; block < blocks; ++block) add_block(tail, block, &sums_[block * kBlock]);
    for (size_t a = 0; a < count; ++a) out[a] += sums_[slots[a]];
  }

  // One AdaGrad step down the gradient slopes[i] * feature for the block's i-th slot.
  void descend(Tail tail, size_t block, const float* slopes, float rate);
  // A step of least squares for the sum of inputs[i] * dot(tail, i), which fell short by
  // `residual`. `inputs` is padded. Linear in the residual, and never past the target.
  void fit(Tail tail, const float* inputs, size_t count, double residual, double weight);
  // The same for one slot's dot.
  void fit(Tail tail, uint32_t slot, double residual, double weight);

  void exchange(Archive& archive);

 private:
  static constexpr size_t kWays = 4, kMostLines = size_t{1} << 17, kAbsent = SIZE_MAX;

  void fit_blocks(Tail tail, size_t first_block, const float* inputs, size_t count, double residual,
                  double weight);
  size_t set_of(uint64_t tag) const { return (tag >> 8) * kWays & (tags_.size() - 1); }
  size_t find(uint64_t tag) const;
  size_t find_or_add(uint64_t tag);
  void grow();

  std::vector<uint64_t> tags_;  // 0 where a line is free
  std::vector<uint32_t> uses_;
  Aligned<float> weights_, squares_, sums_;
  size_t taken_ = 0;
};

}  // namespace ocb

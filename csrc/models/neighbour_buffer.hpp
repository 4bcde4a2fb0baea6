// A bounded memory of recent rounds, searched by how like the present context theirs were.
#pragma once

#include <vector>

#include "kernels/neighbours.hpp"
#include "platform/aligned.hpp"
#include "support/archive.hpp"

namespace ocb {

class NeighbourBuffer {
 public:
  struct Outcome {
    uint32_t slot;
    float loss, weight;
  };

  NeighbourBuffer() = default;
  // For standardised contexts of `width` features, padded.
  explicit NeighbourBuffer(size_t width);

  const Neighbours& nearest(const float* z);
  const Outcome& operator[](size_t point) const { return outcomes_[point]; }
  // Whether a search still takes little of a round's time.
  bool small() const { return outcomes_.size() * runs_ * kRunBytes < 12288; }

  // Once it is full, this replaces the oldest.
  void add(const float* z, Outcome outcome);
  // Adds features, which were 0 so far. Older rounds make room if they must.
  void grow(size_t width);
  // The slot is to serve another action.
  void forget(uint32_t slot);
  // Makes distances count each feature in line with its relevance, which is not negative. The
  // least relevant of many do not count.
  void set_relevance(const float* relevance);

  void serialize(Archive& archive, size_t slots);

 private:
  size_t stride() const { return fixed_scales_.size(); }
  bool full() const { return outcomes_.size() == capacity_; }
  // Codes every point by the present scales.
  void index_all();
  void index(size_t point);
  // Leaves the searched features of a context in `codes_`.
  template <class Feature>
  void encode(Feature feature);

  size_t width_ = 0, runs_ = 0, capacity_ = 0, next_ = 0;
  std::vector<Outcome> outcomes_;
  std::vector<uint8_t> contexts_;   // coded on the fixed scale; one row a point
  std::vector<float> scales_;       // from standard deviations to the codes that are searched
  std::vector<uint32_t> searched_;  // the features whose scales are not 0
  Aligned<uint8_t> points_;
  Aligned<float> fixed_scales_, searched_scales_, gathered_;
  Aligned<uint8_t> codes_;
  Aligned<int16_t> distances_;
  Neighbours found_{};
};

}  // namespace ocb

#include "keyed_rows.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "support/hash.hpp"

namespace ocb {

// Keys are mostly hashes, which defeat a sort's branches. Spreading them over buckets by their top
// bits needs none, and leaves almost nothing to do.
void KeyedRows::sort_open() {
  constexpr size_t kBuckets = 256;
  if (open_.size() <= 4 || open_.size() > kBuckets) return std::sort(open_.begin(), open_.end());
  const int bits = std::bit_width(std::min(2 * open_.size(), kBuckets - 1)), shift = 64 - bits;
  uint16_t starts[kBuckets + 1];
  std::fill_n(starts, (1 << bits) + 1, 0);
  for (const auto& entry : open_) ++starts[(entry.first >> shift) + 1];
  std::partial_sum(starts, starts + (1 << bits), starts);
  spare_.resize(open_.size());
  for (const auto& entry : open_) spare_[starts[entry.first >> shift]++] = entry;
  open_.swap(spare_);
  for (auto next = open_.begin() + 1; next != open_.end(); ++next) {
    for (auto at = next; at != open_.begin() && at[0] < at[-1]; --at) std::swap(at[0], at[-1]);
  }
}

void KeyedRows::end_row() {
  if (!std::is_sorted(open_.begin(), open_.end())) sort_open();
  const size_t start = keys_.size();
  if (start == 0) keys_.reserve(open_.size()), values_.reserve(open_.size());
  for (const auto& [key, value] : open_) {
    if (keys_.size() > start && keys_.back() == key) {
      values_.back() += value;
    } else {
      keys_.push_back(key);
      values_.push_back(value + 0.0);  // no negative zero, which would hash differently
    }
  }
  ends_.push_back(keys_.size());
  open_.clear();
}

uint64_t KeyedRows::digest(size_t row) const {
  const Features features = (*this)[row];
  uint64_t sum = 0;
  for (size_t i = 0; i < features.size; ++i) {
    sum += hash_pair(features.keys[i], std::bit_cast<uint64_t>(features.values[i]));
  }
  return sum;
}

}  // namespace ocb

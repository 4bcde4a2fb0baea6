#include "keyed_rows.hpp"

#include <algorithm>
#include <bit>

#include "support/hash.hpp"

namespace ocb {

void KeyedRows::end_row() {
  if (!std::is_sorted(open_.begin(), open_.end())) std::sort(open_.begin(), open_.end());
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

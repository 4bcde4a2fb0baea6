// Picks out the keys that keep recurring, in constant memory however many others pass.
#pragma once

#include <vector>

#include "support/archive.hpp"

namespace ocb {

class Sightings {
 public:
  // Notes that `key` was seen at time `now`. True, and the key is forgotten, once it has been seen
  // `times` times, at least once in kLongestGap on average.
  bool recurs(uint64_t key, uint64_t now, uint64_t times);

  void exchange(Archive& archive);

 private:
  static constexpr size_t kEntries = 2048, kWays = 4;
  static constexpr uint64_t kLongestGap = 128;

  std::vector<uint64_t> keys_, expiries_, counts_;  // empty until needed
};

}  // namespace ocb

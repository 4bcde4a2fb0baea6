#include "oracles/features/sightings.hpp"

#include <algorithm>

#include "support/hash.hpp"

namespace ocb {

bool Sightings::recurs(uint64_t key, uint64_t now, uint64_t times) {
  for (auto* column : {&keys_, &expiries_, &counts_}) column->resize(kEntries);
  const size_t first = scramble(key) % (kEntries / kWays) * kWays;
  size_t at = std::find(&keys_[first], &keys_[first] + kWays, key) - keys_.data();
  const bool known = at < first + kWays;
  if (!known)
    at = std::min_element(&expiries_[first], &expiries_[first] + kWays) - expiries_.data();
  if (!known || expiries_[at] <= now) keys_[at] = key, expiries_[at] = now, counts_[at] = 0;
  expiries_[at] += kLongestGap;
  if (++counts_[at] < times) return false;
  expiries_[at] = 0;
  return true;
}

void Sightings::exchange(Archive& archive) { archive(keys_, expiries_, counts_); }

}  // namespace ocb

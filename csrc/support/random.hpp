// Random numbers: xoshiro256++ (Blackman and Vigna).
#pragma once

#include <bit>
#include <cstdint>

#include "platform/system.hpp"
#include "support/archive.hpp"
#include "support/hash.hpp"

namespace ocb {

class Random {
 public:
  explicit Random(uint64_t seed = 0) {
    for (uint64_t& word : state_) word = scramble(seed += kGoldenRatio);
  }

  uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const uint64_t result = std::rotl(a + d, 23) + a;
    const uint64_t shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  // In [0, 1).
  double uniform() { return static_cast<double>(static_cast<int64_t>(bits() >> 11)) * 0x1p-53; }

  void serialize(Archive& archive) { archive("words", state_); }

 private:
  uint64_t state_[4];
};

// The first of `count` consecutive non-negative ids. Each process counts on from a random start,
// whatever the seeds, so that workers and restarts do not repeat each other's ids.
int64_t take_ids(size_t count);

}  // namespace ocb

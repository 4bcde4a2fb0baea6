// Hashes that are the same in every process. Stored models depend on them: never change them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace ocb {

inline constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

// The SplitMix64 finaliser, a bijection.
constexpr uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

constexpr uint64_t hash_pair(uint64_t first, uint64_t second) {
  return scramble(scramble(first + kGoldenRatio) ^ second);
}

inline uint64_t hash_text(std::string_view text) {
  uint64_t hash = scramble(text.size() + kGoldenRatio);
  for (size_t at = 0; at < text.size(); at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + at, std::min<size_t>(8, text.size() - at));
    hash = scramble(hash ^ word) + kGoldenRatio;
  }
  return hash;
}

}  // namespace ocb

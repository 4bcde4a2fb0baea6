// Input past these limits is refused. docs/inputs.md lists them.
#pragma once

#include <cstddef>

namespace ocb {

inline constexpr size_t kMostActions = 10'000'000;
// Of one context or action, once encoded, and how deep dicts and lists may be nested in it.
inline constexpr size_t kMostNamedFeatures = 1'000'000, kDeepestNesting = 16;
// A policy's action fits 16 bits.
inline constexpr size_t kMostPolicyActions = 65'536;
inline constexpr size_t kMostModelBytes = size_t{8} << 30;
// Sums of squares of such numbers stay finite.
inline constexpr double kLargestNumber = 1e100;
// Weighted squares of standardised features stay finite in float32.
inline constexpr double kLargestWeight = 1e15;

}  // namespace ocb

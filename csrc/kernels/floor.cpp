#include "kernels/floor.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

void raise(const double* floors, size_t actions, double* probabilities) {
  F64 forced{}, spare{}, least_above{};
  for_vectors<double>(actions, [&](size_t at, size_t lanes) {
    const F64 floor = load(floors + at, lanes), above = load(probabilities + at, lanes) - floor;
    forced += floor, spare += max(above, F64{}), least_above = min(least_above, above);
  });
  if (fold(least_above, kMin)[0] >= 0) return;
  const double all_forced = fold(forced, kAdd)[0], all_spare = fold(spare, kAdd)[0];
  const double scale = all_forced > 1 ? 1 / all_forced : 1;
  const double kept = all_forced < 1 && all_spare > 0 ? (1 - all_forced) / all_spare : 0;
  for_vectors<double>(actions, [&](size_t at, size_t lanes) {
    const F64 floor = load(floors + at, lanes);
    const F64 above = max(load(probabilities + at, lanes) - floor, F64{});
    store(probabilities + at, lanes, min(scale * floor + kept * above, splat(1.0)));
  });
}

}  // namespace

const FloorKernels floor_kernels = {raise};

}  // namespace ocb::OCB_PATH

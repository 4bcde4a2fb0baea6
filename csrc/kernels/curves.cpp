#include "kernels/curves.hpp"

#include "kernels/math.hpp"

namespace ocb::OCB_PATH {
namespace {

constexpr size_t kHalf = kLanes<double>;

OCB_INLINE F32 narrowed(double value) { return splat(static_cast<float>(value)); }

// losses += base + a * first + b * second. Scales are applied in float64, since losses may have
// any.
OCB_INLINE void add_terms(double base, double a, F32 first, double b, F32 second, double* losses) {
  const auto add = [&](double* to, F64 one, F64 other) {
    store(to, load(to) + fma(splat(a), one, fma(splat(b), other, splat(base))));
  };
  add(losses, widen_half<0>(first), widen_half<0>(second));
  add(losses + kHalf, widen_half<1>(first), widen_half<1>(second));
}

void add_step(const StepShape& given, const float* even, const float* warped, size_t cells,
              double* losses) {
  const StepShape shape = given;  // which `losses` cannot alias
  for (size_t at = 0; at < cells; at += kLanes<float>) {
    const F32 chance =
        rough_sigmoid(narrowed(shape.steepness) * (narrowed(shape.index) - load(warped + at)));
    add_terms(shape.base, shape.start, chance, shape.slope, chance * load(even + at), losses + at);
  }
}

void add_valley(const ValleyShape& given, const float* even, size_t cells, double* losses) {
  const ValleyShape shape = given;
  for (size_t at = 0; at < cells; at += kLanes<float>) {
    const F32 distance = load(even + at) - narrowed(shape.index);
    const F32 z = max(distance * narrowed(shape.above), -distance * narrowed(shape.below));
    // In forms that do not cancel near the floor of the valley.
    const F32 square = z * z, root = sqrt(1.0f + square) + 1.0f;
    const F32 common = square / (root * (1.0f + square));
    add_terms(shape.base, shape.open, common * (1.0f + square), shape.level, common * root,
              losses + at);
  }
}

}  // namespace

const CurveKernels curve_kernels = {add_step, add_valley};

}  // namespace ocb::OCB_PATH

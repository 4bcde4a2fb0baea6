#include "kernels/trees.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

void scale(const double* raw, const double* centres, const double* scales, size_t size,
           float* values) {
  const auto part = [&](size_t at) {
    const size_t count = at < size ? smaller(size - at, kLanes<double>) : 0;
    const F64 apart = load(raw + at, count) - load(centres + at, count);
    return clip(apart * load(scales + at, count), splat(-1e30), splat(1e30));
  };
  for (size_t at = 0; at < size; at += kLanes<float>) {
    store(values + at, narrow(part(at), part(at + kLanes<double>)));
  }
}

void bin(const float* values, const float* cuts, size_t stride, uint8_t* codes) {
  for (size_t at = 0; at < stride; at += kLanes<float>) {
    const F32 value = load(values + at);
    Vec<int32_t> below[2] = {};
    OCB_UNROLL for (size_t cut = 0; cut < kTreeBins - 1; ++cut) {
      below[cut % 2] -= load(cuts + cut * stride + at) < value;
    }
    store_bytes(codes + at, below[0] + below[1]);
  }
}

Split best_split(const ResidualSum* histogram, size_t actions, size_t groups, float penalty,
                 float toll) {
  constexpr size_t kGroupCells = kTreeBins * kGroupColumns;
  Split best;
  for (size_t first = 0; first < groups * kGroupColumns; first += kLanes<float>) {
    F32 gains[kTreeBins] = {};
    for (size_t a = 0; a < actions; ++a) {
      const ResidualSum* cells =
          histogram + (a * groups + first / kGroupColumns) * kGroupCells + first % kGroupColumns;
      F32 residuals[kTreeBins], weights[kTreeBins], residual{}, weight{};
      for (size_t bin = 0; bin < kTreeBins; ++bin) {
        const float* pairs = &cells[bin * kGroupColumns].residuals;
        const F32 low = load(pairs), high = load(pairs + kLanes<float>);
        residuals[bin] = residual += shuffle(low, high, [](size_t i) { return 2 * i; });
        weights[bin] = weight += shuffle(low, high, [](size_t i) { return 2 * i + 1; });
      }
      const F32 per_weight = 1.0f / max(weight, splat(1e-3f));
      for (size_t bin = 0; bin + 1 < kTreeBins; ++bin) {
        const F32 share = weights[bin] * per_weight, excess = residuals[bin] - share * residual;
        const F32 variance = max(weights[bin] * (1.0f - share), F32{}) + penalty;
        gains[bin] += max(excess * excess / variance - toll, F32{});
      }
    }
    F32 most{}, at{};
    for (size_t bin = 0; bin + 1 < kTreeBins; ++bin) {
      at = gains[bin] > most ? splat(static_cast<float>(bin)) : at;
      most = gains[bin] > most ? gains[bin] : most;
    }
    for (size_t lane = 0; lane < kLanes<float>; ++lane) {
      if (!(most[lane] > best.gain)) continue;
      best = {most[lane], static_cast<uint32_t>(first + lane), static_cast<uint32_t>(at[lane])};
    }
  }
  return best;
}

}  // namespace

const TreeKernels tree_kernels = {scale, bin, best_split};

}  // namespace ocb::OCB_PATH

#include "kernels/weights.hpp"

#include "kernels/math.hpp"

namespace ocb::OCB_PATH {
namespace {

constexpr size_t kWords = kLanes<float>;
// Float32 sums are this many vectors long, and then carried into float64.
constexpr size_t kRun = 8, kBlock = kRun * kWords;
// Up to here a masked sum for each action beats adding each weight to its action's sum.
constexpr size_t kMostMaskedActions = kWords + kWords / 2;

// The exponent is taken in float64 as a fixed-point number with 23 bits of fraction, which is the
// layout of a float32; only the series runs in float32.
OCB_INLINE F32 weight_of(const double* losses, double least, double rate) {
  const auto fixed = [&](const double* from) {
    const F64 power = fma(load(from) - least, splat(rate), splat(kRounder));
    return reinterpret_cast<U32>(max(power, splat(kRounder - 120 * 0x1p23)));
  };
  const U32 power =
      shuffle(fixed(losses), fixed(losses + kWords / 2), [](size_t i) { return 2 * i; });
  const F32 fraction = reinterpret_cast<F32>((power & 0x007fffff) | 0x3f800000) - 1.5f;
  const F32 scaled = exp_series<float, 6>(fraction, kLn2, 1.4142135623730951);
  return reinterpret_cast<F32>(reinterpret_cast<U32>(scaled) + (power & 0xff800000));
}

// Calls `take(weights, advice)` for each block of policies; the last is padded with weight 0.
template <class Cell, class Take>
OCB_INLINE void for_blocks(const double* losses, const Cell* advice, size_t count, double least,
                           double eta, Take take) {
  const double rate = -(eta < 1e290 ? eta : 1e290) * kLog2E * 0x1p23;
  constexpr size_t kAhead = 512;
  F32 weights[kRun];
  size_t at = 0;
  for (; at + kBlock <= count; at += kBlock) {
    OCB_UNROLL for (size_t k = 0; k < kRun; ++k) {
      __builtin_prefetch(losses + at + k * kWords + kAhead);
      weights[k] = weight_of(losses + at + k * kWords, least, rate);
    }
    take(weights, advice + at);
  }
  if (at == count) return;
  double last_losses[kBlock] = {};
  Cell last_advice[kBlock] = {};
  __builtin_memcpy(last_losses, losses + at, (count - at) * sizeof(double));
  __builtin_memcpy(last_advice, advice + at, (count - at) * sizeof(Cell));
  OCB_UNROLL for (size_t k = 0; k < kRun; ++k) {
    const auto real = lane_numbers<uint32_t>() + uint32_t(k * kWords) < uint32_t(count - at);
    weights[k] = real ? weight_of(last_losses + k * kWords, least, rate) : F32{};
  }
  take(weights, last_advice);
}

template <class Cell>
void weigh(const double* losses, const Cell* advice, size_t count, double least, double eta,
           size_t actions, double* sums) {
  if (actions > kMostMaskedActions) {
    const auto scatter = [&](const F32* weights, const Cell* cells) __attribute__((always_inline)) {
      double wide[kBlock];
      OCB_UNROLL for (size_t k = 0; k < kRun; ++k) {
        store(wide + k * kWords, widen_half<0>(weights[k]));
        store(wide + k * kWords + kWords / 2, widen_half<1>(weights[k]));
      }
      asm("" : "+m"(wide));  // loads are cheaper than taking the vectors apart
      OCB_UNROLL for (size_t f = 0; f < kBlock; ++f) {
        Cell cell;  // the caller's array need not be aligned
        __builtin_memcpy(&cell, reinterpret_cast<const char*>(cells + f), sizeof cell);
        sums[cell] += wide[f];
      }
    };
    return for_blocks(losses, advice, count, least, eta, scatter);
  }
  F64 totals[kMostMaskedActions];
  for (size_t a = 0; a < actions; ++a) totals[a] = F64{};
  const auto mask = [&](const F32* weights, const Cell* cells) __attribute__((always_inline)) {
    U32 wide[kRun];
    OCB_UNROLL for (size_t k = 0; k < kRun; ++k) wide[k] = load_widened(cells + k * kWords);
    for (uint32_t a = 0; a < actions; ++a) {
      F32 sum{};
      OCB_UNROLL for (size_t k = 0; k < kRun; ++k) {
        sum = add_where_equal(sum, weights[k], wide[k], splat(a));
      }
      totals[a] += widen_half<0>(sum) + widen_half<1>(sum);
    }
  };
  for_blocks(losses, advice, count, least, eta, mask);
  for (size_t a = 0; a < actions; ++a) sums[a] += fold(totals[a], kAdd)[0];
}

void weigh_advice(const double* losses, const uint8_t* advice, size_t bits, size_t count,
                  double least, double eta, size_t actions, double* sums) {
  if (bits == 8) return weigh(losses, advice, count, least, eta, actions, sums);
  weigh(losses, reinterpret_cast<const uint16_t*>(advice), count, least, eta, actions, sums);
}

double exp_weights(const double* losses, size_t count, double least, double eta, double* weights) {
  F64 sum{};
  for_vectors<double>(count, [&](size_t at, size_t lanes) {
    const F64 loss = load(losses + at, lanes, kInfinity);
    const F64 weight = loss < kInfinity ? exp_of_negative((least - loss) * eta) : F64{};
    store(weights + at, lanes, weight);
    sum += weight;
  });
  return fold(sum, kAdd)[0];
}

void aggregate(const double* weights, const double* predictions, size_t count, double* sums) {
  // With u = z - 1/2, the two terms are exp(-1/2 - 2 u^2) times exp(-2 u) and exp(2 u).
  F64 if_zero{}, if_one{};
  for_vectors<double>(count, [&](size_t at, size_t lanes) {
    const F64 u = load(predictions + at, lanes) - 0.5;
    const F64 common =
        load(weights + at, lanes) * exp_series<double, 10>(u * u, -2, 0.6065306597126334);
    const F64 root = exp_series<double, 11>(u, 1, 1), rising = root * root;
    if_zero += common / rising;
    if_one = fma(common, rising, if_one);
  });
  sums[0] += fold(if_zero, kAdd)[0];
  sums[1] += fold(if_one, kAdd)[0];
}

void add_squared_errors(const double* predictions, size_t count, double outcome, double weight,
                        double* losses) {
  for_vectors<double>(count, [&](size_t at, size_t lanes) {
    const F64 error = load(predictions + at, lanes) - outcome;
    store(losses + at, lanes, fma(weight * error, error, load(losses + at, lanes)));
  });
}

}  // namespace

const WeightKernels weight_kernels = {weigh_advice, exp_weights, aggregate, add_squared_errors};

}  // namespace ocb::OCB_PATH

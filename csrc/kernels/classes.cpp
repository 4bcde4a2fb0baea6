#include "kernels/classes.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

constexpr size_t kWidth = kLanes<double>;

// Calls `step(first_member, weights)` for each vector of members.
template <class Step>
OCB_INLINE void for_members(LinearBlocks linear, Step step) {
  for (size_t first = 0; first < linear.blocks * kLinearBlock; first += kWidth) {
    const size_t block = first / kLinearBlock * kLinearBlock;
    step(first, linear.weights + block * linear.actions * linear.features + first % kLinearBlock);
  }
}

template <size_t kRows>
OCB_INLINE void score(const double* weights, size_t features, const double* const* contexts,
                      F64 (&scores)[kRows]) {
  OCB_UNROLL for (size_t r = 0; r < kRows; ++r) scores[r] = F64{};
  for (size_t k = 0; k < features; ++k) {
    const F64 weight = load(weights + k * kLinearBlock);
    OCB_UNROLL for (size_t r = 0; r < kRows; ++r) {
      scores[r] = fma(weight, splat(contexts[r][k]), scores[r]);
    }
  }
}

template <size_t kRows, class Cell>
void highest_of_rows(LinearBlocks linear, const double* const* contexts, uint8_t* const* advice) {
  const double* rows[kRows];
  for (size_t r = 0; r < kRows; ++r) rows[r] = contexts[r];
  for_members(linear, [&](size_t first, const double* weights) {
    F64 best[kRows], scores[kRows];
    Vec<int64_t> choice[kRows] = {};
    score(weights, linear.features, rows, best);
    for (size_t a = 1; a < linear.actions; ++a) {
      score(weights + a * linear.features * kLinearBlock, linear.features, rows, scores);
      OCB_UNROLL for (size_t r = 0; r < kRows; ++r) {
        choice[r] = scores[r] > best[r] ? splat(static_cast<int64_t>(a)) : choice[r];
        best[r] = max(scores[r], best[r]);
      }
    }
    OCB_UNROLL for (size_t r = 0; r < kRows; ++r) {
      store_narrowed(reinterpret_cast<Cell*>(advice[r]) + first, choice[r]);
    }
  });
}

template <class Cell>
void highest(LinearBlocks linear, const double* const* contexts, size_t rows,
             uint8_t* const* advice) {
  // Three vectors a row must fit in the registers.
  constexpr size_t kRows = kWidth == 8 ? 8 : 4;
  size_t r = 0;
  for (; r + kRows <= rows; r += kRows)
    highest_of_rows<kRows, Cell>(linear, contexts + r, advice + r);
  for (; r < rows; ++r) highest_of_rows<1, Cell>(linear, contexts + r, advice + r);
}

void highest_scores(LinearBlocks linear, const double* const* contexts, size_t rows, size_t bits,
                    uint8_t* const* advice) {
  (bits == 8 ? highest<uint8_t> : highest<uint16_t>)(linear, contexts, rows, advice);
}

void clipped_scores(LinearBlocks linear, const double* context, size_t action, double* scores) {
  for_members(linear, [&](size_t first, const double* weights) {
    F64 sums[1];
    score(weights + action * linear.features * kLinearBlock, linear.features, &context, sums);
    store(scores + first, clip(sums[0], F64{}, splat(1.0)));
  });
}

void best_leaves(const uint8_t* first, size_t first_bins, const uint8_t* second, size_t second_bins,
                 const double* costs, size_t rows, size_t actions, size_t stride, double* histogram,
                 Quadrants* out) {
  const auto cell = [&](size_t u, size_t v) { return histogram + (u * second_bins + v) * stride; };
  __builtin_memset(histogram, 0, first_bins * second_bins * stride * sizeof(double));
  for (size_t at = 0; at < actions; at += kWidth) {
    for (size_t j = 0; j < rows; ++j) {
      double* sums = cell(first[j], second[j]) + at;
      store(sums, load(sums) + load(costs + j * stride + at));
    }
    // Each cell becomes the sum over the bins up to it, in both features.
    for (size_t u = 0; u < first_bins; ++u) {
      F64 along{};
      for (size_t v = 0; v < second_bins; ++v) {
        along += load(cell(u, v) + at);
        store(cell(u, v) + at, u ? along + load(cell(u - 1, v) + at) : along);
      }
    }
  }
  const double* all = cell(first_bins - 1, second_bins - 1);
  for (size_t u = 0; u < first_bins; ++u) {
    for (size_t v = 0; v < second_bins; ++v) {
      F64 least[4] = {splat(kInfinity), splat(kInfinity), splat(kInfinity), splat(kInfinity)};
      for_vectors<double>(actions, [&](size_t at, size_t lanes) {
        const F64 both = load(cell(u, v) + at), low_first = load(cell(u, second_bins - 1) + at);
        const F64 high_low = load(cell(first_bins - 1, v) + at) - both;
        const F64 sides[] = {both, low_first - both, high_low,
                             load(all + at) - low_first - high_low};
        const auto real = lane_numbers<double>() < static_cast<double>(static_cast<int>(lanes));
        OCB_UNROLL for (size_t k = 0; k < 4; ++k) {
          least[k] = real ? min(least[k], sides[k]) : least[k];
        }
      });
      constexpr size_t kTogether = smaller(4, kWidth);
      OCB_UNROLL for (size_t k = 0; k < 4; k += kTogether) {
        const F64 found = fold_each<kTogether>(least + k, kMin);
        __builtin_memcpy(reinterpret_cast<double*>(out + u * second_bins + v) + k, &found,
                         kTogether * sizeof(double));
      }
    }
  }
}

}  // namespace

const ClassKernels class_kernels = {highest_scores, clipped_scores, best_leaves};

}  // namespace ocb::OCB_PATH

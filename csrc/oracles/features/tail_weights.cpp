#include "oracles/features/tail_weights.hpp"

#include <bit>
#include <cmath>

#include "kernels/committee.hpp"
#include "support/hash.hpp"

namespace ocb {
namespace {

constexpr float kFirstSquares = 1;
constexpr double kFitRate = 0.15;

uint64_t tag_of(uint64_t key, size_t block) { return scramble(key + block * kGoldenRatio) | 1; }

}  // namespace

size_t TailWeights::find(uint64_t tag) const {
  if (tags_.empty()) return kAbsent;
  const size_t first = set_of(tag);
  size_t found = kAbsent;
  for (size_t line = first; line < first + kWays; ++line) found = tags_[line] == tag ? line : found;
  return found;
}

size_t TailWeights::find_or_add(uint64_t tag) {
  if (const size_t line = find(tag); line != kAbsent) return line;
  if (tags_.empty()) grow();
  for (;;) {
    const uint32_t* set = &uses_[set_of(tag)];
    const size_t line = std::min_element(set, set + kWays) - uses_.data();
    if (tags_[line] != 0 && tags_.size() < kMostLines && 4 * taken_ >= tags_.size()) {
      grow();
      continue;
    }
    taken_ += tags_[line] == 0;
    tags_[line] = tag, uses_[line] = 0;
    std::fill_n(&weights_[line * kBlock], kBlock, 0.0f);
    std::fill_n(&squares_[line * kBlock], kBlock, kFirstSquares);
    return line;
  }
}

// Doubling splits each set in two, so every line finds a place.
void TailWeights::grow() {
  TailWeights old = std::move(*this);
  const size_t lines = std::max<size_t>(2 * old.tags_.size(), 64);
  tags_.assign(lines, 0), uses_.assign(lines, 0);
  weights_.assign(lines * kBlock, 0.0f), squares_.assign(lines * kBlock, 0.0f);
  for (size_t from = 0; from < old.tags_.size(); ++from) {
    if (old.tags_[from] == 0) continue;
    const uint64_t* set = &tags_[set_of(old.tags_[from])];
    const size_t to = std::min_element(set, set + kWays) - tags_.data();
    tags_[to] = old.tags_[from], uses_[to] = old.uses_[from];
    std::copy_n(&old.weights_[from * kBlock], kBlock, &weights_[to * kBlock]);
    std::copy_n(&old.squares_[from * kBlock], kBlock, &squares_[to * kBlock]);
  }
}

void TailWeights::add_block(Tail tail, size_t block, float* sums) const {
  if (tags_.empty()) return;
  float total[kBlock] = {};
  for (const Rare& rare : tail) {
    // With no branch on what was found, the cache misses of all the features overlap.
    const size_t line = find(tag_of(rare.key, block)), found = line != kAbsent;
    const float *weights = &weights_[line * found * kBlock],
                value = rare.value * static_cast<float>(found);
    for (size_t i = 0; i < kBlock; ++i) total[i] += value * weights[i];
  }
  for (size_t i = 0; i < kBlock; ++i) sums[i] += total[i];
}

float TailWeights::dot(Tail tail, uint32_t slot) const {
  float sum = 0;
  for (const Rare& rare : tail) {
    const size_t line = find(tag_of(rare.key, slot / kBlock));
    if (line != kAbsent) sum += rare.value * weights_[line * kBlock + slot % kBlock];
  }
  return sum;
}

void TailWeights::descend(Tail tail, size_t block, const float* slopes, float rate) {
  for (const Rare& rare : tail) {
    const size_t line = find_or_add(tag_of(rare.key, block));
    uses_[line] += uses_[line] < UINT32_MAX;
    committee_kernels().adagrad_step(&weights_[line * kBlock], &squares_[line * kBlock], slopes,
                                     kBlock, rare.value, rate);
  }
}

void TailWeights::fit_blocks(Tail tail, size_t first_block, const float* inputs, size_t count,
                             double residual, double weight) {
  double tail_squares = 0, input_squares = 0;
  for (const Rare& rare : tail) tail_squares += rare.value * rare.value;
  for (size_t i = 0; i < count; ++i) input_squares += inputs[i] * inputs[i];
  // What a step at the first, largest rates would move the prediction by, for a residual of 1.
  const double reach = weight * kFitRate * tail_squares * input_squares / std::sqrt(kFirstSquares);
  const auto rate = static_cast<float>(-weight * kFitRate * residual / (1 + reach));
  for (size_t at = 0; at < count; at += kBlock) {
    if (std::all_of(inputs + at, inputs + at + kBlock, std::logical_not())) continue;
    descend(tail, first_block + at / kBlock, inputs + at, rate);
  }
}

void TailWeights::fit(Tail tail, const float* inputs, size_t count, double residual,
                      double weight) {
  fit_blocks(tail, 0, inputs, count, residual, weight);
}

void TailWeights::fit(Tail tail, uint32_t slot, double residual, double weight) {
  alignas(64) float inputs[kBlock] = {};
  inputs[slot % kBlock] = 1;
  fit_blocks(tail, slot / kBlock, inputs, kBlock, residual, weight);
}

void TailWeights::exchange(Archive& archive) {
  archive(tags_, uses_, weights_, squares_, taken_);
  const size_t lines = tags_.size();
  archive.expect(lines == 0 || (std::has_single_bit(lines) && lines >= kWays));
  archive.expect(uses_.size() == lines && weights_.size() == lines * kBlock &&
                 squares_.size() == weights_.size());
}

}  // namespace ocb

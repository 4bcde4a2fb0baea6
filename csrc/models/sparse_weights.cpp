#include "models/sparse_weights.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/linear.hpp"
#include "support/hash.hpp"

namespace ocb {
namespace {

constexpr float kFirstSquares = 1;
constexpr double kFitRate = 0.15;

// A feature's blocks fall in neighbouring sets, which share cache lines.
uint64_t tag_of(uint64_t hash, size_t block) { return (hash | 1) + (block << 8); }

// The rate at which a step of least squares moves along the inputs.
float rate_of_fit(SparseFeatures sparse, float input_squares, double residual, double weight) {
  float sparse_squares = 0;
  for (const SparseFeature& rare : sparse) sparse_squares += rare.value * rare.value;
  // What a step at the first, largest rates would move the prediction by, for a residual of 1.
  const double reach =
      weight * kFitRate * sparse_squares * input_squares / std::sqrt(kFirstSquares);
  return static_cast<float>(weight * kFitRate * residual / (1 + reach));
}

}  // namespace

// With no branch on what was found, the cache misses of several features overlap.
inline const SparseWeights::Line& SparseWeights::find(uint64_t tag) const {
  const Set& set = sets_[set_of(tag)];
  uint32_t line = 0;
  for (size_t way = 0; way < kWays; ++way) line |= set.lines[way] & -uint32_t{set.tags[way] == tag};
  return lines_[line];
}

inline SparseWeights::Line& SparseWeights::use(uint64_t tag) {
  if (sets_.empty()) return add(tag);
  Set& set = sets_[set_of(tag)];
  size_t at = 0;
  for (size_t way = 1; way < kWays; ++way) at |= way & -size_t{set.tags[way] == tag};
  if (set.tags[at] != tag) return add(tag);
  set.uses[at] += set.uses[at] < UINT32_MAX;
  return lines_[set.lines[at]];
}

SparseWeights::Line& SparseWeights::add(uint64_t tag) {
  if (sets_.empty()) sets_.resize(16), lines_.resize(1);
  Set& set = sets_[set_of(tag)];
  const size_t way = std::ranges::min_element(set.uses) - set.uses;
  if (set.lines[way] == 0) {
    make_room();
    lines_.emplace_back();
    set.lines[way] = static_cast<uint32_t>(lines_.size() - 1);
  } else if (sets_.size() < kMostSets && lines_.size() > sets_.size()) {
    grow();
    return add(tag);
  }
  set.tags[way] = tag, set.uses[way] = 1;
  Line& line = lines_[set.lines[way]];
  std::ranges::fill(line.weights, 0.0f), std::ranges::fill(line.squares, kFirstSquares);
  return line;
}

// Moving many lines would stall a call, and memory that is reserved costs nothing until it is used.
void SparseWeights::make_room() {
  constexpr size_t kMostMoved = 2048;
  if (lines_.size() >= kMostMoved) lines_.reserve(kMostSets * kWays + 1);
}

// Doubling splits each set in two, so every way can keep its place.
void SparseWeights::grow() {
  for (const Set& old : std::exchange(sets_, Aligned<Set>(2 * sets_.size()))) {
    for (size_t way = 0; way < kWays; ++way) {
      if (old.lines[way] == 0) continue;
      Set& set = sets_[set_of(old.tags[way])];
      set.tags[way] = old.tags[way], set.lines[way] = old.lines[way], set.uses[way] = old.uses[way];
    }
  }
}

void SparseWeights::add_block(SparseFeatures sparse, size_t block, float* sums, float scale) const {
  if (sets_.empty()) return;
  float total[kBlock] = {};
  for (const SparseFeature& rare : sparse) {
    const float* weights = find(tag_of(rare.hash, block)).weights;
    for (size_t i = 0; i < kBlock; ++i) total[i] += rare.value * weights[i];
  }
  for (size_t i = 0; i < kBlock; ++i) sums[i] += scale * total[i];
}

float SparseWeights::dot(SparseFeatures sparse, uint32_t slot) const {
  if (sets_.empty()) return 0;
  const uint64_t place = place_of(slot);
  float sum = 0;
  for (const SparseFeature& rare : sparse) {
    sum += rare.value * find(tag_of(rare.hash, place / kBlock)).weights[place % kBlock];
  }
  return sum;
}

float SparseWeights::descend(SparseFeatures sparse, size_t block, const float* slopes, float rate) {
  float change = 0;
  for (const SparseFeature& rare : sparse) {
    Line& line = use(tag_of(rare.hash, block));
    change +=
        linear_kernels().adagrad_step(line.weights, line.squares, slopes, kBlock, rare.value, rate);
  }
  return change;
}

double SparseWeights::fit(SparseFeatures sparse, const float* inputs,
                          std::span<const uint32_t> blocks, double residual, double weight) {
  float squares[kBlock] = {};
  for (const uint32_t block : blocks) {
    const float* some = inputs + block * kBlock;
    for (size_t i = 0; i < kBlock; ++i) squares[i] += some[i] * some[i];
  }
  const float rate = rate_of_fit(sparse, std::reduce(squares, squares + kBlock), residual, weight);
  double change = 0;
  for (const uint32_t block : blocks)
    change += descend(sparse, block, inputs + block * kBlock, -rate);
  return change;
}

double SparseWeights::fit(SparseFeatures sparse, uint32_t slot, double residual, double weight) {
  const uint64_t place = place_of(slot);
  const float rate = rate_of_fit(sparse, 1, residual, weight);
  float change = 0;
  for (const SparseFeature& rare : sparse) {
    Line& line = use(tag_of(rare.hash, place / kBlock));
    const float squares = line.squares[place % kBlock] += rare.value * rare.value;
    const float step = rate * rare.value / std::sqrt(squares);
    line.weights[place % kBlock] += step, change += step * rare.value;
  }
  return change;
}

void SparseWeights::forget(uint32_t slot) {
  if (sets_.empty()) return;
  while (places_.size() <= slot) places_.push_back(places_.size());
  places_[slot] = next_place_++;
}

void SparseWeights::serialize(Archive& archive) {
  archive.records("sets", sets_, Column{"tags", &Set::tags}, Column{"blocks", &Set::lines},
                  Column{"uses", &Set::uses});
  archive.records("blocks", lines_, Column{"weights", &Line::weights},
                  Column{"squares", &Line::squares});
  archive("places", places_);
  archive("next_place", next_place_);
  if (!archive.loading()) return;
  if (sets_.empty()) return archive.expect(lines_.empty());
  archive.expect(std::has_single_bit(sets_.size()) && !lines_.empty());
  make_room();
  for (const Set& set : sets_) {
    for (size_t way = 0; way < kWays; ++way) {
      archive.expect(set.lines[way] < lines_.size());
      // Two lines under one tag would be found as a third.
      archive.expect(set.lines[way] == 0 || std::ranges::count(set.tags, set.tags[way]) == 1);
    }
  }
}

}  // namespace ocb

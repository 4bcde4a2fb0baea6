#include "models/neighbour_buffer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ocb {
namespace {

// Five standard deviations fill a signed byte.
constexpr float kCodesPerDeviation = 25;
// A search reads every point, so more of them take more time.
constexpr size_t kMostPoints = 8192, kMostBytes = 131072, kNeighbours = 12;

size_t runs_of(size_t features) { return (features + kRunBytes - 1) / kRunBytes; }

}  // namespace

NeighbourBuffer::NeighbourBuffer(size_t width)
    : width_(width), scales_(width, kCodesPerDeviation), fixed_scales_(padded<float>(width)) {
  const size_t fit = kMostBytes / std::max<size_t>(runs_of(width) * kRunBytes, 1);
  capacity_ = width ? std::min(fit, kMostPoints) / kGroupPoints * kGroupPoints : 0;
  std::fill_n(fixed_scales_.begin(), width, kCodesPerDeviation);
  distances_.resize(capacity_ + kGroupPoints);
  index_all();
}

template <class Feature>
void NeighbourBuffer::encode(Feature feature) {
  std::ranges::transform(searched_, gathered_.begin(), feature);
  neighbour_kernels().encode(gathered_.data(), searched_scales_.data(), gathered_.size(),
                             codes_.data());
}

const Neighbours& NeighbourBuffer::nearest(const float* z) {
  found_.count = 0;
  if (outcomes_.empty()) return found_;
  encode([&](uint32_t i) { return z[i]; });
  neighbour_kernels().nearest(points_.data(), outcomes_.size(), runs_, codes_.data(), kNeighbours,
                              distances_.data(), found_);
  return found_;
}

void NeighbourBuffer::add(const float* z, Outcome outcome) {
  if (capacity_ == 0) return;
  if (!full()) {
    outcomes_.emplace_back();
    contexts_.resize(outcomes_.size() * stride());
  }
  outcomes_[next_] = outcome;
  neighbour_kernels().encode(z, fixed_scales_.data(), stride(), &contexts_[next_ * stride()]);
  index(next_);
  next_ = next_ + 1 == capacity_ ? 0 : next_ + 1;
}

void NeighbourBuffer::index_all() {
  searched_.clear();
  for (uint32_t i = 0; i < width_; ++i) {
    if (scales_[i] > 0) searched_.push_back(i);
  }
  runs_ = runs_of(searched_.size());
  searched_scales_.assign(padded<float>(searched_.size()), 0);
  std::ranges::transform(searched_, searched_scales_.begin(),
                         [&](uint32_t i) { return scales_[i]; });
  gathered_.resize(searched_scales_.size()), codes_.resize(searched_scales_.size());
  for (size_t point = 0; point < outcomes_.size(); ++point) index(point);
}

void NeighbourBuffer::index(size_t point) {
  const uint8_t* stored = &contexts_[point * stride()];
  encode(
      [&](uint32_t i) { return static_cast<float>(stored[i] - 128) * (1 / kCodesPerDeviation); });
  const size_t group_bytes = runs_ * kGroupPoints * kRunBytes, group = point / kGroupPoints;
  if (points_.size() < (group + 1) * group_bytes) points_.resize((group + 1) * group_bytes);
  uint8_t* to = &points_[group * group_bytes + point % kGroupPoints * kRunBytes];
  for (size_t run = 0; run < runs_; ++run) {
    std::copy_n(&codes_[run * kRunBytes], kRunBytes, to + run * kGroupPoints * kRunBytes);
  }
}

void NeighbourBuffer::grow(size_t width) {
  if (width == width_) return;
  NeighbourBuffer wider(width);
  std::copy_n(scales_.begin(), width_, wider.scales_.begin());
  const size_t count = outcomes_.size(), kept = std::min(count, wider.capacity_);
  wider.contexts_.assign(kept * wider.stride(), 128);
  for (size_t point = 0; point < kept; ++point) {
    const size_t from = (next_ + count - kept + point) % count;
    wider.outcomes_.push_back(outcomes_[from]);
    std::copy_n(&contexts_[from * stride()], width_, &wider.contexts_[point * wider.stride()]);
  }
  wider.index_all();
  wider.next_ = kept % wider.capacity_;
  *this = std::move(wider);
}

void NeighbourBuffer::forget(uint32_t slot) {
  for (Outcome& outcome : outcomes_) outcome.weight = outcome.slot == slot ? 0 : outcome.weight;
}

void NeighbourBuffer::set_relevance(const float* relevance) {
  // A linear fit misses features that matter only in other ways, so each keeps a share.
  const float floor = 0.7f * std::accumulate(relevance, relevance + width_, 0.0f) / width_;
  if (!(floor > 0 && std::isfinite(floor))) return;
  const float most = floor + *std::max_element(relevance, relevance + width_);
  for (size_t i = 0; i < width_; ++i) {
    scales_[i] = 1.5f * kCodesPerDeviation * (relevance[i] + floor) / most;
  }
  // More features add little but noise to a distance, and time to a search.
  constexpr size_t kMostSearched = 48;
  std::vector<uint32_t> order(width_);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return -scales_[i]; });
  for (size_t rank = kMostSearched; rank < width_; ++rank) scales_[order[rank]] = 0;
  index_all();
}

void NeighbourBuffer::serialize(Archive& archive, size_t slots) {
  archive("next", next_);
  archive.records("outcomes", outcomes_, Column{"slot", &Outcome::slot},
                  Column{"loss", &Outcome::loss}, Column{"weight", &Outcome::weight});
  archive.expect(outcomes_.size() <= capacity_);
  archive.array<float>("scales", {width_})(scales_.data(), width_);
  auto cursor = archive.array<uint8_t>("contexts", {outcomes_.size(), width_});
  contexts_.resize(outcomes_.size() * stride(), 128);
  for (size_t at = 0; at < contexts_.size(); at += stride()) cursor(&contexts_[at], width_);
  if (!archive.loading()) return;
  archive.expect(full() ? next_ < std::max<size_t>(capacity_, 1) : next_ == outcomes_.size());
  for (const Outcome& outcome : outcomes_) archive.expect(outcome.slot < slots);
  index_all();
}

}  // namespace ocb

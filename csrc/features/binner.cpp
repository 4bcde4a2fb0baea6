#include "features/binner.hpp"

#include <cmath>

namespace ocb {

std::vector<uint32_t> Binner::extend(const Columns& columns) {
  const size_t size = std::min(columns.size() - !columns.named(), most_);
  centres_.resize(size), scales_.resize(size);
  cuts_.widen(size, HUGE_VALF);
  while (cuts_.count() < kBins - 1) cuts_.clear(cuts_.count(), HUGE_VALF);
  std::vector<uint32_t> started;
  for (uint32_t column = 0; column < size; ++column) {
    if (scales_[column] > 0 || !(columns.deviation(column) > 0)) continue;
    centres_[column] = columns.mean(column), scales_[column] = 1 / columns.deviation(column);
    for (size_t cut = 0; cut < kBins - 1; ++cut) {
      // The logistic distribution is near enough. The middle bin holds the mean.
      const double below = (static_cast<double>(cut) + 0.5) / kBins;
      cuts_[cut][column] = static_cast<float>(0.6 * std::log(below / (1 - below)));
    }
    started.push_back(column);
  }
  return started;
}

void Binner::fit(Columns& columns, std::span<const Context> sample) {
  constexpr size_t kMostSorted = 256;  // columns; more would stall the call
  // The first scales may have come from a wild value.
  std::ranges::fill(scales_, 0);
  extend(columns);
  const size_t count = sample.size(), width = std::min(size(), kMostSorted);
  std::vector<float> by_column(width * count);
  for (size_t row = 0; row < count; ++row) {
    const float* values = read(columns, sample[row]);
    for (size_t column = 0; column < width; ++column) {
      by_column[column * count + row] = values[column];
    }
  }
  for (size_t column = 0; column < width; ++column) {
    const std::span values(&by_column[column * count], count);
    std::ranges::sort(values);
    if (values.front() == values.back()) continue;
    // Each cut lies between two values, and past the one before.
    size_t next = 0;
    for (size_t cut = 0; cut < kBins - 1; ++cut) {
      const size_t at = std::max(next, (cut + 1) * count / kBins - 1);
      if (at < count) {
        const float value = values[at];
        const size_t first = std::ranges::lower_bound(values, value) - values.begin();
        const size_t end = std::ranges::upper_bound(values, value) - values.begin();
        next = end == count && first > next ? first : end;
      }
      const bool exists = next < count;
      cuts_[cut][column] = exists ? values[next - 1] / 2 + values[next] / 2 : HUGE_VALF;
    }
  }
}

const float* Binner::read(Columns& columns, const Context& context) {
  const double* raw = columns.raw_values(context, raw_);
  float* values = room(values_, size());
  tree_kernels().scale(raw, centres_.data(), scales_.data(), size(), values);
  return values;
}

const uint8_t* Binner::encode(Columns& columns, const Context& context) {
  uint8_t* codes = room(codes_, size());
  if (size() > 0) tree_kernels().bin(read(columns, context), cuts_[0], stride(), codes);
  return codes;
}

void Binner::serialize(Archive& archive, const Columns& columns) {
  archive("centres", centres_);
  archive("scales", scales_);
  archive.expect(scales_.size() == size() && size() <= most_ &&
                 size() <= columns.size() - !columns.named());
  if (size() > 0) cuts_.serialize_as(archive, "cuts", kBins - 1, size(), HUGE_VALF);
}

}  // namespace ocb

#include "agent/feature_order.hpp"

#include <cmath>

namespace ocb {
namespace {

// Samples are this many rows apart, or this part of the rows so far. Closer ones would notice
// smaller categories, and take longer.
constexpr size_t kLeastSpacing = 16, kSpacingDivisor = 128;
// Fewer could be in order by chance.
constexpr size_t kLeastSamples = 32;
// A feature sorts nothing if it has one value in all but this share of the log.
constexpr double kLeastShare = 0.05;
// Categories count once they fill this many samples in a row, and sort the log if those that do
// make up this share of it. Sessions of one user are shorter.
constexpr size_t kShortestTurn = 3;
constexpr double kLeastCover = 0.8;
// Seconds since 1970, day numbers and 20260301 are all larger, and grow by a small part in a log.
constexpr double kLeastTime = 1e4, kMostGrowth = 1.5;

}  // namespace

bool FeatureOrder::Trace::is_date() const {
  const auto [low, high] = std::minmax(first_value, last_value);
  return low >= kLeastTime && high <= kMostGrowth * low;
}

void FeatureOrder::add(const Features& features) {
  rows_.push_back(wanted_);
  wanted_ += std::max(kLeastSpacing, wanted_ / kSpacingDivisor);
  for (size_t at = 0; at < features.size; ++at) {
    const size_t place =
        features.keys ? places_.try_emplace(features.keys[at], places_.size()).first->second : at;
    if (place >= traces_.size()) traces_.resize(place + 1);
    add(traces_[place], features.values[at]);
  }
}

void FeatureOrder::add(Trace& trace, double value) {
  const size_t sample = rows_.size() - 1, row = rows_.back();
  if (trace.samples++ == 0) {
    trace.first = sample, trace.first_value = value;
  } else if (value != trace.last_value) {
    (value > trace.last_value ? trace.rises : trace.falls) = true;
    if (trace.first_change == 0) trace.first_change = row;
    trace.last_change = row;
  }
  if (trace.samples > 2 && trace.has_even_steps) {
    // As a row number has, give or take its rounding to float32.
    constexpr double kTolerance = 1e-4;
    const auto slope = [&](double to_value, size_t to_row) {
      return (to_value - trace.first_value) / static_cast<double>(to_row - rows_[trace.first]);
    };
    const double before = slope(trace.last_value, rows_[trace.last]);
    trace.has_even_steps = std::abs(slope(value, row) - before) < kTolerance * std::abs(before);
  }
  trace.last = sample, trace.last_value = value;
}

bool FeatureOrder::is_sorted(const Trace& trace, size_t rows) const {
  const double margin = kLeastShare * static_cast<double>(rows);
  return trace.rises != trace.falls && 2 * trace.samples > rows_.size() &&
         static_cast<double>(trace.last_change) > margin &&
         static_cast<double>(rows - trace.first_change) > margin;
}

bool FeatureOrder::categories_take_turns() const {
  std::vector<bool> is_covered(rows_.size());
  // A feature that was only added at some time, or only dropped, sorts nothing.
  bool one_ends = false, one_begins = false;
  const double longest = (1 - kLeastShare) * static_cast<double>(rows_.back());
  for (const Trace& trace : traces_) {
    const bool is_one_run = trace.samples == trace.last - trace.first + 1;
    if (!is_one_run || trace.samples < kShortestTurn || trace.rises || trace.falls ||
        static_cast<double>(rows_[trace.last] - rows_[trace.first]) > longest) {
      continue;
    }
    std::fill_n(is_covered.begin() + trace.first, trace.samples, true);
    one_ends |= trace.last + 1 < rows_.size(), one_begins |= trace.first > 0;
  }
  size_t covered = 0;
  for (size_t at = 1; at < rows_.size(); ++at) {
    covered += is_covered[at] * (rows_[at] - rows_[at - 1]);
  }
  return one_ends && one_begins &&
         static_cast<double>(covered) >= kLeastCover * static_cast<double>(rows_.back());
}

Sorting FeatureOrder::sorting(size_t rows) const {
  if (rows_.size() < kLeastSamples) return Sorting::none;
  Sorting found = Sorting::none;
  for (const Trace& trace : traces_) {
    if (!is_sorted(trace, rows)) continue;
    if (trace.is_date() ? trace.rises : trace.has_even_steps) return Sorting::none;
    if (found != Sorting::newest_first) {
      found = trace.is_date() ? Sorting::newest_first : Sorting::by_feature;
    }
  }
  return found == Sorting::none && categories_take_turns() ? Sorting::by_feature : found;
}

}  // namespace ocb

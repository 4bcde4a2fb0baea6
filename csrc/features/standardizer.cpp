#include "features/standardizer.hpp"

#include <cmath>

namespace ocb {

namespace {

// In standard deviations: the most that a model is shown, and the most that moves the scale.
constexpr double kLargestScore = 5, kLargestDeviation = 30;
// A value is wild if it also lies this many times farther out than any before it. Smaller catches
// milder placeholders, and takes more of a long tail for wild.
constexpr double kWildGap = 8;
// Wild values are the new normal once they are a quarter of about the last hundred, and a
// placeholder once it is half.
constexpr double kWildKept = 0.99, kMostWild = 25, kMostPlaceholders = 50;
// A smaller number that recurs is more likely a real count than a placeholder.
constexpr double kLeastPlaceholder = 99;
constexpr double kNormalRange = 8;  // in standard deviations, of a long normal sample
// The first values cannot be judged. So while a column is young, a window of later ones whose range
// is this many times narrower shows that one of them was wild.
constexpr double kWildRange = 64;
constexpr uint64_t kUnjudged = 4, kWindow = 12;
// Later, a few sampled values can only make it suspect, as a long tail would. The window must then
// stay that narrow while the column's values grow by this part.
constexpr uint64_t kSampledWindow = 6, kTrialDivisor = 3;
constexpr uint64_t kRefreshDivisor = 16, kLongestInterval = 1024;

}  // namespace

Standardizer::Standardizer(size_t width, bool enabled)
    : width_(width), constant_(width), enabled_(enabled), moments_(blocks()), watches_(width) {
  for (size_t i = 0; i < width; ++i) start_column(i, 0);
  // The constant is a column that is clipped to 1.
  ColumnMoments& m = moments_[width / ColumnMoments::kColumns];
  m.lowest[width % ColumnMoments::kColumns] = m.highest[width % ColumnMoments::kColumns] = 1;
}

Standardizer Standardizer::growing(bool enabled) {
  Standardizer standardizer(0, enabled);
  standardizer.width_ = 1;
  standardizer.watches_.resize(1);
  return standardizer;
}

void Standardizer::start_column(size_t column, double value) {
  ColumnMoments& m = moments_[column / ColumnMoments::kColumns];
  const size_t i = column % ColumnMoments::kColumns;
  m.mean[i] = value, m.scale[i] = 1, m.placeholder[i] = m.reach[i] = m.fence[i] = kUnlimited;
  if (!enabled_) m.lowest[i] = -kUnlimited, m.highest[i] = kUnlimited;
}

void Standardizer::add_column(double past_value) {
  ++width_;
  moments_.resize(blocks()), watches_.resize(width_);
  start_column(width_ - 1, past_value);
}

void Standardizer::watch_columns(const double* x, bool any_wild) {
  const bool all = any_wild || count_ < kYoung || refreshes_next();
  for (size_t at = 0; at < (all ? width_ : suspects_.size()); ++at) {
    const size_t column = all ? at : suspects_[at];
    watches_[column].seen = count_;
    watch(column, x[column]);
  }
}

void Standardizer::list_suspects() {
  suspects_.clear();
  for (size_t column = 0; column < width_; ++column) {
    if (watches_[column].suspect_until > 0) suspects_.push_back(column);
  }
}

void Standardizer::note_wild(size_t column, double x) {
  Watch& own = watches_[column];
  ColumnMoments& m = moments_[column / ColumnMoments::kColumns];
  const size_t i = column % ColumnMoments::kColumns;
  auto since = static_cast<double>(own.seen - std::exchange(own.seen_at_wild, own.seen));
  if (std::exchange(own.last_wild, x) == x && std::abs(x) >= kLeastPlaceholder) own.repeated = x;
  if (x != own.repeated) {
    // In a column that is mostly 0, only the other values are evidence of its range.
    const double range = (m.most[i] - m.least[i]) * m.scale[i];
    since *= std::min(kNormalRange * kNormalRange / (range * range), 1.0);
  }
  own.recent_wild = own.recent_wild * std::pow(kWildKept, since) + 1;
  if (own.recent_wild <= (x == own.repeated ? kMostPlaceholders : kMostWild)) return;
  m.fence[i] = kUnlimited;
  own.repeated = kUnlimited;
}

void Standardizer::review_window(size_t column, double tame) {
  Watch& own = watches_[column];
  const bool is_young = own.seen <= kYoung;
  if (own.window_size < (is_young ? kWindow : kSampledWindow)) return;
  ColumnMoments& m = moments_[column / ColumnMoments::kColumns];
  const size_t i = column % ColumnMoments::kColumns;
  const double range = own.window_high - own.window_low;
  if (range > 0 && std::max(kWildRange * range, tame) < m.most[i] - m.least[i]) {
    if (!is_young && own.suspect_until == 0) {
      own.suspect_until = own.seen + own.seen / kTrialDivisor;
    }
    if (own.seen < own.suspect_until || own.window_size < kWindow) return;
    // A short window's range is about three standard deviations, and a long one's five.
    const double deviation = range / (is_young ? 3 : 5);
    m.mean[i] = own.window_low + range / 2, m.least[i] = -range / 2, m.most[i] = range / 2;
    m.sums[i] = 0, m.squares[i] = static_cast<double>(own.seen) * deviation * deviation;
  }
  own.window_size = own.suspect_until = 0;
}

void Standardizer::refresh(double tame) {
  if (!enabled_) return;
  const double share = 1 / static_cast<double>(count_);
  for (size_t column = grows(); column < width_; ++column) {
    review_window(column, tame);
    ColumnMoments& m = moments_[column / ColumnMoments::kColumns];
    const size_t i = column % ColumnMoments::kColumns;
    const double shift = m.sums[i] * share;
    m.squares[i] = std::max(m.squares[i] - shift * m.sums[i], 0.0);
    m.mean[i] += shift, m.least[i] -= shift, m.most[i] -= shift, m.sums[i] = 0;
    const double deviation = std::sqrt(m.squares[i] * share);
    m.scale[i] = deviation > 0 ? 1 / deviation : 0;
    m.reach[i] = deviation > 0 ? std::max(kLargestDeviation * deviation, tame) : kUnlimited;
    m.lowest[i] = std::max(m.least[i] * m.scale[i], -kLargestScore);
    m.highest[i] = std::min(m.most[i] * m.scale[i], kLargestScore);

    const Watch& own = watches_[column];
    const double fence = std::max({m.reach[i], kWildGap * -m.least[i], kWildGap * m.most[i], tame});
    m.fence[i] = own.seen < kUnjudged ? kUnlimited : fence;
    m.placeholder[i] = std::abs(own.repeated - m.mean[i]) > fence ? own.repeated : kUnlimited;
  }
  list_suspects();
  next_refresh_ = count_ + std::min(count_ / kRefreshDivisor + 1, kLongestInterval);
}

void Standardizer::serialize(Archive& archive) {
  archive("width", width_);
  archive("constant", constant_);
  archive("enabled", enabled_);
  archive("count", count_);
  archive("next_refresh", next_refresh_);
  archive.expect((constant_ == 0 || constant_ == width_) && width_ < SIZE_MAX / 2);
  const auto moment = [&](std::string_view name,
                          double (ColumnMoments::*lanes)[ColumnMoments::kColumns]) {
    auto cursor = archive.array<double>(name, {size()});
    moments_.resize(blocks());
    for (size_t at = 0; at < size(); at += ColumnMoments::kColumns) {
      cursor(moments_[at / ColumnMoments::kColumns].*lanes,
             std::min(ColumnMoments::kColumns, size() - at));
    }
  };
  if (archive.loading()) moments_.clear();
  moment("mean", &ColumnMoments::mean);
  moment("scale", &ColumnMoments::scale);
  moment("lowest_score", &ColumnMoments::lowest);
  moment("highest_score", &ColumnMoments::highest);
  moment("deviation_limit", &ColumnMoments::reach);
  moment("deviation_sum", &ColumnMoments::sums);
  moment("deviation_squares", &ColumnMoments::squares);
  moment("least_deviation", &ColumnMoments::least);
  moment("greatest_deviation", &ColumnMoments::most);
  moment("wild_deviation", &ColumnMoments::fence);
  moment("placeholder", &ColumnMoments::placeholder);
  if (!archive.has("watches")) return suspects_.clear(), watches_.assign(width_, {.seen = count_});
  archive.records(
      "watches", watches_, Column{"seen", &Watch::seen},
      Column{"seen_at_wild", &Watch::seen_at_wild}, Column{"recent_wild", &Watch::recent_wild},
      Column{"last_wild", &Watch::last_wild}, Column{"repeated", &Watch::repeated},
      Column{"window_size", &Watch::window_size},
      Column{"suspect_until", &Watch::suspect_until, true}, Column{"last", &Watch::last},
      Column{"window_low", &Watch::window_low}, Column{"window_high", &Watch::window_high});
  archive.expect(watches_.size() == width_);
  list_suspects();
}

}  // namespace ocb

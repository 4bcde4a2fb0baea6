// Puts raw features on one scale, from what has been seen of them so far.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/linear.hpp"
#include "platform/aligned.hpp"
#include "support/archive.hpp"
#include "support/limits.hpp"

namespace ocb {

// The output is each feature's z-score, with a constant 1, then padding. Scores are clipped to
// the range seen, so a model that has stopped learning does not run off along a timestamp.
// Means, scales and ranges are refreshed at growing intervals and are fixed in between.
//
// A wild value, far beyond all the others, is left out of them. One that recurs exactly, such as
// 99999, is a placeholder, and is read as the mean.
class Standardizer {
 public:
  Standardizer() = default;
  // The constant comes last. Unless `enabled`, features pass unchanged.
  Standardizer(size_t width, bool enabled);

  // One whose constant comes first, so that columns can be added.
  static Standardizer growing(bool enabled);
  // A column that has had this value in all contexts so far.
  void add_column(double past_value);

  size_t size() const { return std::max(width_, constant_ + 1); }
  size_t constant() const { return constant_; }
  bool grows() const { return constant_ < width_; }
  bool enabled() const { return enabled_; }

  // Counts a context in. True if that led to a refresh.
  bool observe(const double* x) {
    if (!enabled_) return false;
    for (size_t i = 0; count_ == 0 && i < width_; ++i) start_column(i, x[i]);
    const bool any_wild = linear_kernels().add_deviations(x, width_, moments_.data());
    if (any_wild || count_ < kYoung || !suspects_.empty() || refreshes_next()) [[unlikely]]
      watch_columns(x, any_wild);
    if (!count_context()) return false;
    refresh();
    return true;
  }

  template <class T>
  void apply(const double* x, T* z) const {
    linear_kernels().of<T>().standardize(x, width_, moments_.data(), padded<T>(size()), z);
  }

  // The same column by column, for contexts that have few of them. One that is not added to is
  // taken to be at its mean.
  void add(size_t column, double x, double times) {
    ColumnMoments& m = moments_[column / ColumnMoments::kColumns];
    const size_t i = column % ColumnMoments::kColumns;
    if (watch(column, x)) return;
    const double deviation = std::min(std::max(x - m.mean[i], -m.reach[i]), m.reach[i]);
    m.sums[i] += times * deviation, m.squares[i] += times * deviation * deviation;
    m.least[i] = std::min(m.least[i], deviation), m.most[i] = std::max(m.most[i], deviation);
  }
  bool refreshes_next() const { return enabled_ && count_ + 1 >= next_refresh_; }
  // True if a refresh is due.
  bool count_context() { return enabled_ && ++count_ >= next_refresh_; }
  // No value within `tame` of the others is wild.
  void refresh(double tame = 0);
  double mean(size_t column) const {
    return moments_[column / ColumnMoments::kColumns].mean[column % ColumnMoments::kColumns];
  }
  // 0 until the column has varied.
  double deviation(size_t column) const {
    const ColumnMoments& m = moments_[column / ColumnMoments::kColumns];
    const size_t i = column % ColumnMoments::kColumns;
    return m.highest[i] > m.lowest[i] ? 1 / m.scale[i] : 0;
  }
  double score(size_t column, double x) const {
    const ColumnMoments& m = moments_[column / ColumnMoments::kColumns];
    const size_t i = column % ColumnMoments::kColumns;
    if (x == m.placeholder[i]) x = m.mean[i];
    return std::min(std::max((x - m.mean[i]) * m.scale[i], m.lowest[i]), m.highest[i]);
  }

  void serialize(Archive& archive);

 private:
  static constexpr double kUnlimited = 4 * kLargestNumber;
  static constexpr uint64_t kYoung = 256;  // values

  // What is kept to tell a column's wild values.
  struct Watch {
    uint64_t seen = 0, seen_at_wild = 0;
    double recent_wild = 0, last_wild = kUnlimited, repeated = kUnlimited;
    uint64_t window_size = 0;
    uint64_t suspect_until = 0;  // in values seen; 0 unless the window has been too narrow
    double last = 0, window_low = 0, window_high = 0;
  };

  // True if the value is wild.
  bool watch(size_t column, double x) {
    const ColumnMoments& m = moments_[column / ColumnMoments::kColumns];
    const size_t i = column % ColumnMoments::kColumns;
    Watch& own = watches_[column];
    const bool wild = std::abs(x - m.mean[i]) > m.fence[i];
    // The window has all values of a young or suspect column, and a sample of another's.
    const bool is_taken = ++own.seen <= kYoung || own.suspect_until > 0 || refreshes_next();
    // A column that is mostly 0 must show several other values before a window says anything.
    if (is_taken && !wild && std::exchange(own.last, x) != x) {
      if (own.window_size++ == 0) own.window_low = own.window_high = x;
      own.window_low = std::min(own.window_low, x), own.window_high = std::max(own.window_high, x);
    }
    if (wild) note_wild(column, x);
    return wild;
  }
  void watch_columns(const double* x, bool any_wild);
  void list_suspects();
  void note_wild(size_t column, double x);
  void review_window(size_t column, double tame);
  size_t blocks() const { return padded<float>(size()) / ColumnMoments::kColumns; }
  void start_column(size_t column, double value);

  size_t width_ = 0, constant_ = 0;
  bool enabled_ = false;
  uint64_t count_ = 0, next_refresh_ = 1;
  Aligned<ColumnMoments> moments_;
  std::vector<Watch> watches_;
  std::vector<size_t> suspects_;
};

}  // namespace ocb

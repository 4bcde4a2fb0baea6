// Contexts of any kind as standardised columns and a constant, for the ridge fits among policies.
#pragma once

#include "features/columns.hpp"
#include "features/recurrence.hpp"

namespace ocb {

class StandardFeatures {
 public:
  // Common named features get columns of their own. The rare ones are hashed into a few more, if
  // they recur. A fit's time grows with the square of the columns.
  static constexpr size_t kMostOwnColumns = 512, kHashedColumns = 256;
  static constexpr size_t kMostNamedColumns = kMostOwnColumns + kHashedColumns;

  // The most columns that contexts like this one can come to have.
  static size_t largest_size(const Context& context) {
    const bool vector = context.kind == ContextKind::dense && context.features.size > 0;
    return vector ? context.features.size + 1 : kMostNamedColumns;
  }

  bool started() const { return shape_.settled(); }
  // Whether this could be a later state of `earlier`.
  bool extends(const StandardFeatures& earlier) const {
    return started() && columns_.fits(earlier.shape_) && size() >= earlier.size();
  }
  // For named features it grows in `observe`. It is 0 before the start.
  size_t size() const { return started() ? columns_.size() : 0; }
  bool named() const { return columns_.named(); }
  size_t constant() const { return columns_.constant(); }
  // Changes whenever `of` would give another result.
  uint64_t version() const { return columns_.version(); }
  void validate(const Context& context) const { shape_.check(context, {"context"}); }

  void observe(const Context& context, double weight) {
    if (!started()) {
      shape_.settle(context);
      columns_ = Columns(context, Columns::Scaling::standard, kMostOwnColumns);
    }
    // A key earns a column by recurring, and a weight says that it has.
    const double times = columns_.named() ? std::min(weight, kMostRepeats) : 1;
    for (double count = 0; count < times; ++count) columns_.observe(context);
    if (!columns_.named() || first_hashed_ > 0) return;
    last_.forget();
    if (recurrence_.add(columns_.apply(context, room(z_, size())))) {
      first_hashed_ = columns_.add_spare_columns(kHashedColumns), recurrence_ = {};
    }
  }

  // The scales otherwise lag behind the latest contexts. Only after the start.
  void refresh() { columns_.refresh_now(); }

  // Padded, and valid until the next call. Only after the start.
  const float* of(const Context& context) {
    if (last_.recalls(context, columns_.version())) return z_.data();
    const SparseFeatures rare = columns_.apply(context, room(z_, size()));
    for (size_t i = 0; first_hashed_ > 0 && i < rare.size(); ++i) {
      // Two columns each, so that hardly any two features are confused in both.
      for (const uint64_t hash : {rare[i].hash, rare[i].hash >> 32}) {
        z_[first_hashed_ + hash / 2 % kHashedColumns] +=
            (hash % 2 ? kHashedScale : -kHashedScale) * rare[i].value;
      }
    }
    return z_.data();
  }

  void serialize(Archive& archive) {
    archive("context_shape", shape_);
    last_.forget();
    if (!started()) return;
    archive("columns", columns_);
    archive.optional("first_hashed_column", first_hashed_);
    archive.optional("recurrence", recurrence_);
    archive.expect(columns_.fits(shape_));
    archive.expect(first_hashed_ == 0 || (columns_.named() && first_hashed_ < size() &&
                                          size() - first_hashed_ >= kHashedColumns));
  }

 private:
  static constexpr double kMostRepeats = 16;  // enough for any key to earn a column
  // Standardised, a feature that rare would be larger still. Larger is penalised less.
  static constexpr float kHashedScale = 2;

  ContextShape shape_;
  Columns columns_;
  Recurrence recurrence_;
  size_t first_hashed_ = 0;  // 0 until rare features have recurred
  Memo last_;
  Aligned<float> z_;
};

// Refuses a vector too wide for a ridge fit on all its features.
inline void validate_ridge_width(const Context& context) {
  constexpr size_t kMostFeatures = 2000;
  if (context.kind != ContextKind::dense || context.features.size <= kMostFeatures) return;
  refuse("contexts have ", context.features.size, " features, but ridge policies take at most ",
         kMostFeatures, "; pass sparse rows, or use SquareCB");
}

}  // namespace ocb

// Gives named features columns of their own, as they prove to be common.
#pragma once

#include <span>
#include <tuple>

#include "core/round.hpp"
#include "features/heavy_hitters.hpp"
#include "features/standardizer.hpp"

namespace ocb {

// A feature with no column. Its value is squashed, since nothing is known of its scale.
struct SparseFeature {
  uint64_t hash;  // of its key
  float value;
};
using SparseFeatures = std::span<const SparseFeature>;

// Turns any context into standardised features and a constant, and a sparse part for the rare ones.
//
// A vector's features are its columns, and the constant comes last. For named features the
// constant comes first, and a common key gets up to two columns: one for whether it is present,
// once that has varied, and one for its value, once that has. So a category, a tag and a number
// that may be missing need no telling apart. A missing number counts as its mean.
class Columns {
 public:
  enum class Scaling : uint8_t {
    raw,  // each key gets a column at once, which holds its value or 0
    standard,
    sparse,  // standard, but the absence of an infrequent key gives exactly 0
  };

  Columns() = default;
  // For contexts of this one's shape. Named features get fewer than `most` columns.
  Columns(const Context& context, Scaling scaling, size_t most);

  // The constant included. For named features it grows in `observe`.
  size_t size() const { return standardizer_.size(); }
  size_t constant() const { return standardizer_.constant(); }
  size_t most() const { return most_; }
  bool named() const { return most_ > 0; }
  // Whether a column only says that a key is present, as those of a category's values do.
  bool marks_presence(size_t column) const {
    return column < presences_.size() && presences_[column];
  }
  // Whether it was built for contexts of this shape.
  bool fits(const ContextShape& shape) const {
    return shape.kind() == ContextKind::dense ? !named() && size() == shape.width() + 1 : named();
  }
  // How many contexts with named features it has observed.
  uint64_t seen() const { return seen_; }
  // Changes whenever `apply` would give another result.
  uint64_t version() const { return version_; }

  // For named features: appends columns that belong to no key, stay 0, and raise the limit by their
  // number. Returns the first.
  size_t add_spare_columns(size_t count);

  // Refreshes the means and scales ahead of their schedule. Only after an `observe`.
  void refresh_now() { named() ? refresh() : standardizer_.refresh(), ++version_; }

  // Whether the next `observe` is sure to leave `apply` as it is.
  bool is_steady() const { return !named() && !standardizer_.refreshes_next(); }
  // Counts a context in. True if the means and scales were refreshed.
  bool observe(const Context& context) {
    const bool refreshed =
        named() ? observe_named(context) : standardizer_.observe(context.features.values);
    version_ += refreshed;
    return refreshed;
  }
  // For named features: brings the means and scales up to date, ahead of their schedule.
  void refresh();

  // `z` is padded. The sparse part is valid until the next call.
  template <class T>
  SparseFeatures apply(const Context& context, T* z) {
    if (named()) return apply_named(context, z);
    standardizer_.apply(context.features.values, z);
    return {};
  }
  double mean(size_t column) const { return standardizer_.mean(column); }
  double deviation(size_t column) const { return standardizer_.deviation(column); }
  // Each column as it was given: 0 or 1 for a presence, and the mean for a missing number.
  const double* raw_values(const Context& context, Aligned<double>& scratch);
  // Lists the columns that the last named context may have left other than 0. `columns` has room
  // for one more than all. Returns how many.
  size_t list_used(uint32_t* columns) const;

  void serialize(Archive& archive);

 private:
  static constexpr uint16_t kNone = 0;  // the constant's column is no key's

  struct Common {
    uint64_t key = 0;
    double first_value = 0;
    uint16_t presence = kNone, value = kNone;  // its columns
    uint32_t hits = 0;                         // since the last refresh
    double present_score = 0;
  };
  // A feature of the context at hand, and its place in `common_`.
  struct Found {
    double value;
    uint32_t place;
  };

  Features features_of(const Context& context);
  std::span<const Found> found() const { return {found_.data(), found_count_}; }
  // Sorts a context's features into `found_` and `tail_`, unless that was the last thing done.
  void locate(const Context& context);
  template <class T>
  SparseFeatures apply_named(const Context& context, T* z);
  bool observe_named(const Context& context);
  bool add_columns(const Context& context);
  void promote(uint64_t key, double value);
  uint16_t add_column(double past_value);
  void index_keys();
  void score_presences();

  Standardizer standardizer_;
  bool sparse_ = false;
  bool omits_zeros_ = false;  // once it has learned features that do, any 0 is an absent feature
  size_t most_ = 0;
  uint64_t seen_ = 0, version_ = 0;
  uint32_t unrefreshed_ = 0;       // contexts since the last refresh
  std::vector<Common> common_{1};  // the first stands for every key that is not here
  HeavyHitters heavy_hitters_;

  std::vector<uint16_t> table_;   // open addressing; places in `common_`
  std::vector<uint16_t> steady_;  // the places of the keys that have always been present
  std::vector<bool> presences_;
  std::tuple<Aligned<float>, Aligned<double>> absent_;  // the scores of a context with no keys
  std::vector<uint32_t> standing_;                      // where those are not 0

  Memo located_;
  uint64_t integer_key_ = 0;
  std::vector<Found> found_;
  std::vector<uint32_t> unknowns_;  // the positions of the features that were not found
  std::vector<SparseFeature> rare_;
  size_t found_count_ = 0, unknown_count_ = 0, rare_count_ = 0;
};

}  // namespace ocb

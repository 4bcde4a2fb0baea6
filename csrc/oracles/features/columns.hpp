// Gives named features columns of their own, as they prove to be common.
#pragma once

#include <span>

#include "oracles/features/sightings.hpp"
#include "oracles/features/standardizer.hpp"
#include "round.hpp"

namespace ocb {

// A feature with no column. Its value is squashed, since nothing is known of its scale.
struct Rare {
  uint64_t key;
  float value;
};
using Tail = std::span<const Rare>;

// Turns any context into standardised features and a constant, and a tail of rare features.
//
// A vector's features are its columns, and the constant comes last. For named features the
// constant comes first, and a common key gets up to two columns: one for whether it is present,
// once that has varied, and one for its value, once that has. So a category, a tag and a number
// that may be missing need no telling apart. A missing number counts as its mean.
class Columns {
 public:
  Columns() = default;
  // For contexts of this one's shape. Named features get fewer than `most` columns.
  // Unless `standardize`, each key gets one at once, which holds its raw value or 0.
  Columns(const Context& context, bool standardize, size_t most);

  // The constant included. For named features it grows in `observe`.
  size_t size() const { return standardizer_.size(); }
  size_t constant() const { return standardizer_.constant(); }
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

  // Counts a context in. True if the means and scales were refreshed.
  bool observe(const Context& context) {
    const bool refreshed =
        named() ? observe_named(context) : standardizer_.observe(context.features.values);
    version_ += refreshed;
    return refreshed;
  }

  // Until the next refresh, the absence of an infrequent key gives exactly 0, which can be skipped.
  void zero_usual_absences();

  // `z` is padded. The tail is valid until the next call.
  template <class T>
  Tail apply(const Context& context, T* z) {
    standardizer_.apply(named() ? spread(context) : context.features.values, z);
    return tail_;
  }

  // The same, for the context that was observed in the call just before.
  template <class T>
  Tail apply_observed(const Context& context, T* z) {
    standardizer_.apply(named() ? raw_.data() : context.features.values, z);
    return tail_;
  }

  void exchange(Archive& archive);

 private:
  static constexpr uint32_t kNone = 0;  // the constant's column is no key's

  struct Common {
    uint64_t key;
    double first_value;
    uint32_t presence = kNone, value = kNone;  // its columns
    uint64_t last_seen = 0;

    void exchange(Archive& archive) { archive(key, first_value, presence, value, last_seen); }
  };

  Features features_of(const Context& context);
  Common* find(uint64_t key);
  void index_keys();
  bool observe_named(const Context& context);
  Common* promote(uint64_t key, double value);
  uint32_t add_column(double past_value);
  // The raw columns. Also fills `tail_`.
  const double* spread(const Context& context);

  Standardizer standardizer_;
  size_t most_ = 0;
  uint64_t seen_ = 0, version_ = 0;
  std::vector<Common> common_;
  Sightings sightings_;

  std::vector<uint32_t> table_;            // open addressing; one more than a place in `common_`
  std::vector<uint32_t> steady_, valued_;  // the keys always present; the columns of values
  std::vector<bool> presences_;
  Aligned<double> raw_;
  std::vector<Rare> tail_;
  uint64_t integer_key_ = 0;
};

}  // namespace ocb

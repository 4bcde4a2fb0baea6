// The forms in which an ensemble's models see a context.
#pragma once

#include <functional>

#include "features/columns.hpp"
#include "features/principal_components.hpp"
#include "features/projection.hpp"
#include "features/random_features.hpp"

namespace ocb {

// `full` is every standardised column and a constant. `view` is the same or, if that is too wide
// for second-order fits, a reduction of it: principal components for a vector, and a random signed
// folding for named features. `expanded` is the view after some random non-linear features of it,
// which only narrow views get. With named features, all three grow.
class FeatureMap {
 public:
  // Gives the context of this number, among the first that were observed.
  using Sample = std::function<Context(size_t number)>;

  FeatureMap() = default;
  FeatureMap(const Context& context, size_t widest_view);

  // Reading a context changes only its scratch space.
  Columns& columns() const { return columns_; }
  size_t widest_view() const { return widest_view_; }
  size_t view_size() const { return view_size_; }
  size_t view_constant() const { return columns_.named() ? 0 : view_size_ - 1; }
  // The first features of the view, which hold all that vary.
  size_t varying() const { return view_size_ - (view_constant() == view_size_ - 1); }
  size_t random_size() const { return directions_.count(); }

  // True if the sizes grew.
  bool observe(const Context& context);
  // Whether `fit` still needs the first contexts.
  bool fitting() const { return next_fit_ > 0 || components_.running(); }
  // A short step of fitting the view to the first `count` contexts. True if that changed it.
  bool fit(const Sample& sample, size_t count);
  bool is_projected() const { return !projection_.empty(); }
  // One that goes on without the first contexts.
  FeatureMap fitted_copy() const {
    FeatureMap copy = *this;
    copy.next_fit_ = 0, copy.components_ = {};
    return copy;
  }

  // After the first, only `full` and `sparse` are ready. The second finds the other forms.
  void glance_at(const Context& context);
  void expand();
  void look_at(const Context& context) { glance_at(context), expand(); }
  const float* full() const { return reduces() ? full_.data() : view(); }
  const float* view() const { return expanded_.data() + random_size(); }
  const float* expanded() const { return expanded_.data(); }
  SparseFeatures sparse() const { return sparse_; }

  void serialize(Archive& archive);

 private:
  bool reduces() const { return view_size_ < columns_.size(); }
  bool projects() const;
  size_t wanted_random_size() const;
  void arrange();
  void standardise(const Context& context, float* z);
  bool keep_geometry(const Sample& sample, size_t count);
  void adopt_components();

  mutable Columns columns_;
  size_t widest_view_ = 0, view_size_ = 0;
  Aligned<float> spreads_;  // of the columns of an embedding, which are not to be equalised
  Aligned<float> signs_;
  size_t signed_columns_ = 0;
  Projection projection_;  // takes the place of the folding once there is one
  RandomDirections directions_{0, 1};
  size_t next_fit_ = 0;
  PrincipalComponents components_;

  Aligned<float> full_, expanded_;
  SparseFeatures sparse_;
  bool is_expanded_ = false;
};

}  // namespace ocb

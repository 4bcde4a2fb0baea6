// The forms in which the committee's members see a context.
#pragma once

#include "oracles/rows.hpp"
#include "oracles/standardizer.hpp"

namespace ocb {

// `full` is every standardised feature and a constant. `view` is the same or, if that is too wide
// for second-order fits, a random signed folding of it. `curved` is the view after some random
// non-linear features of it, which only narrow views get.
class Lens {
 public:
  Lens() = default;
  Lens(size_t width, size_t widest_view);

  size_t width() const { return standardizer_.width(); }
  size_t view_size() const { return view_size_; }
  size_t bends() const { return bend_slots_.size(); }

  void observe(const double* x) { standardizer_.observe(x); }
  void look_at(const double* x);

  const float* full() const { return signs_.empty() ? view() : full_.data(); }
  const float* view() const { return curved_.data() + bends(); }
  const float* curved() const { return curved_.data(); }

  // The owner has built it with the right sizes.
  void exchange(Archive& archive);

 private:
  Standardizer standardizer_;
  size_t view_size_ = 0;  // the constant, which comes last, included
  Aligned<float> signs_, full_, curved_;
  Rows<float> directions_;
  std::vector<uint32_t> bend_slots_;
};

}  // namespace ocb

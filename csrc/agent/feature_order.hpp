// Tells from a sample of a log's contexts whether it is sorted by one of their features.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/round.hpp"

namespace ocb {

enum class Sorting {
  none,          // or by time, oldest first
  newest_first,  // by a date
  by_feature,    // by any other, which may or may not stand for time
};

class FeatureOrder {
 public:
  // The next row that `add` wants.
  size_t wanted() const { return wanted_; }
  void add(const Features& features);
  Sorting sorting(size_t rows) const;

 private:
  // One feature's values over the samples that have it.
  struct Trace {
    size_t samples = 0, first = 0, last = 0;   // the last two number samples
    size_t first_change = 0, last_change = 0;  // rows, or 0
    double first_value = 0, last_value = 0;
    bool rises = false, falls = false, has_even_steps = true;

    bool is_date() const;
  };

  void add(Trace& trace, double value);
  bool is_sorted(const Trace& trace, size_t rows) const;
  bool categories_take_turns() const;

  size_t wanted_ = 0;
  std::vector<size_t> rows_;  // those sampled
  std::vector<Trace> traces_;
  std::unordered_map<uint64_t, size_t> places_;  // of the named features among the traces
};

}  // namespace ocb

// The rounds of one call, read in place from the caller's arrays.
#pragma once

#include "round.hpp"
#include "support/matrix.hpp"

namespace ocb {

class Rounds {
 public:
  Rounds() = default;
  // `contexts` and `mask` have one row for each round; a mask may be absent.
  Rounds(ContextKind kind, const Matrix& contexts, const ActionSet* actions, const Matrix& mask)
      : kind_(kind), contexts_(contexts), actions_(actions), mask_(mask) {}

  size_t size() const { return contexts_.matrix().rows; }
  size_t action_count() const { return actions_->size(); }
  const char* name() const { return contexts_.matrix().name; }

  void check(size_t begin, size_t end, const Range& range) {
    contexts_.check(begin, end, range);
    for (size_t row = begin; mask_.given() && row < end; ++row) mask_.count_available(row);
  }

  // Valid until the next call.
  Round operator[](size_t row) {
    Round round{{kind_, {contexts_[row], nullptr, contexts_.matrix().columns}}, actions_};
    round.available = actions_->size();
    if (mask_.given()) {
      round.available = mask_.count_available(row);
      round.mask = mask_[row];
    }
    return round;
  }

 private:
  ContextKind kind_ = ContextKind::dense;
  RowReader contexts_;
  const ActionSet* actions_ = nullptr;
  MaskReader mask_;
};

}  // namespace ocb

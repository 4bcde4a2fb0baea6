// The rounds of one call, read in place from the caller's arrays.
#pragma once

#include <cstring>

#include "core/context_block.hpp"
#include "core/matrix.hpp"
#include "core/round.hpp"

namespace ocb {

class Rounds {
 public:
  Rounds() = default;
  // `contexts` and `mask` have one row for each round; a mask may be absent.
  Rounds(ContextKind kind, const Matrix& contexts, const ActionSet* actions, const Matrix& mask)
      : like_{kind, {}}, contexts_(contexts), actions_(actions), mask_(mask) {
    like_.serial = take_serials(size());
  }

  // For named features, or a sparse matrix of this width. See Context for `originals`.
  void use_keyed(const KeyedRows* rows, size_t sparse_width, void* originals) {
    keyed_ = rows;
    like_ = {sparse_width ? ContextKind::sparse : ContextKind::keyed, {}, sparse_width, originals};
    like_.serial = take_serials(size());
  }

  // Gives each row its own actions, of which there are at most `most`, and then no mask.
  void use_sets(const ActionSet* const* sets, size_t most) { sets_ = sets, most_actions_ = most; }
  // The host keeps the values alive.
  void use_batch_predictions(const double* values, size_t stride, uint64_t version) {
    batch_predictions_ = {values, stride, version};
  }
  // Makes `copy_contexts` fill this array, for vectors that are contiguous in memory.
  void copy_contexts_to(char* copy) { copy_ = copy; }
  bool has_own_actions() const { return sets_ != nullptr; }
  bool changes_actions(size_t row) const {
    return sets_ && row > 0 && sets_[row] != sets_[row - 1];
  }

  size_t size() const { return keyed_ ? keyed_->size() : contexts_.matrix().rows; }
  size_t action_count() const { return sets_ ? most_actions_ : actions_->size(); }
  size_t dense_width() const { return keyed_ ? 0 : contexts_.matrix().columns; }

  // Reads these rows in. The result is valid until another is read.
  ContextBlock hold(size_t begin, size_t end) {
    if (keyed_) return {};
    const double* values = contexts_.hold(begin, end);
    if (sets_ || like_.kind != ContextKind::dense) return {};
    const Matrix& from = contexts_.matrix();
    ContextBlock block{values, end - begin, from.columns, like_.serial + begin, actions_};
    if (from.column_stride > 0 &&
        from.row_stride == from.column_stride * static_cast<ptrdiff_t>(from.columns) &&
        2 * end - begin <= size()) {
      block.row_bytes = static_cast<size_t>(from.row_stride);
      block.next = from.data + end * block.row_bytes;
      if (copy_) block.next_copy = copy_ + end * block.row_bytes;
    }
    return block;
  }
  // Best done while they are in the cache.
  void copy_contexts(size_t begin, size_t end) const {
    const Matrix& from = contexts_.matrix();
    const auto bytes = static_cast<size_t>(from.row_stride);
    if (copy_) std::memcpy(copy_ + begin * bytes, from.data + begin * bytes, (end - begin) * bytes);
  }

  void check(size_t begin, size_t end, const Range& range) {
    if (!keyed_) contexts_.check(begin, end, range);
    for (size_t row = begin; mask_.given() && row < end; ++row) mask_.count_available(row);
  }

  const ActionSet& actions(size_t row) const { return *(sets_ ? sets_[row] : actions_); }
  // Valid until the next call.
  Round operator[](size_t row) {
    Round round{like_, &actions(row)};
    round.context.features =
        keyed_ ? (*keyed_)[row] : Features{contexts_[row], nullptr, contexts_.matrix().columns};
    round.context.row = row, round.context.serial += row;
    if (batch_predictions_.values) round.batch_predictions = &batch_predictions_;
    round.available = round.size();
    if (mask_.given()) {
      round.available = mask_.count_available(row);
      round.mask = mask_[row];
    }
    return round;
  }

 private:
  Context like_;  // what all the contexts share
  const KeyedRows* keyed_ = nullptr;
  RowReader contexts_;
  const ActionSet* actions_ = nullptr;
  const ActionSet* const* sets_ = nullptr;
  size_t most_actions_ = 0;
  BatchPredictions batch_predictions_;
  MaskReader mask_;
  char* copy_ = nullptr;
};

}  // namespace ocb

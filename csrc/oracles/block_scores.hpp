// A linear model's scores for a block of rounds, worked out together and then read round by round.
#pragma once

#include "core/context_block.hpp"
#include "core/padded_rows.hpp"
#include "features/columns.hpp"
#include "kernels/blocks.hpp"

namespace ocb {

template <class T>
class BlockScores {
 public:
  bool holds(const Context& context) const { return context.serial - first_serial_ < rows_; }
  void forget() { rows_ = 0; }

  void find(const ContextBlock& block, Columns& columns, const PaddedRows<T>& weights,
            const uint32_t* slots) {
    const size_t room = (block.rows + kRowsAtOnce - 1) / kRowsAtOnce * kRowsAtOnce;
    first_serial_ = block.first_serial, rows_ = block.rows, count_ = block.actions->size();
    z_.reshape(room, weights.stride()), dots_.reshape(room, count_);
    for (size_t row = 0; row < rows_; ++row) columns.apply(block[row], z_[row]);
    block_kernels().of<T>().dots({z_[0], rows_, z_.stride()}, weights[0], slots, count_, dots_[0],
                                 dots_.stride());
  }

  // As PaddedRows::predict.
  void predict(const Context& context, double origin, double low, double high, double* out) const {
    block_kernels().finish(dots_[context.serial - first_serial_], count_, origin, low, high, out);
  }

 private:
  uint64_t first_serial_ = 0;
  size_t rows_ = 0, count_ = 0;
  PaddedRows<T> z_;
  PaddedRows<double> dots_;
};

}  // namespace ocb

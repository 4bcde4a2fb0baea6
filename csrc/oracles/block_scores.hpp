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
    has_leverages_ = false;
    z_.reshape(room, weights.stride()), dots_.reshape(room, count_);
    for (size_t row = 0; row < rows_; ++row) {
      block.fetch_ahead(row);
      columns.apply(block[row], z_[row]);
    }
    block_kernels().of<T>().dots({z_[0], rows_, z_.stride()}, weights[0], slots, count_, dots_[0],
                                 dots_.stride());
  }

  // As PaddedRows::predict.
  void predict(const Context& context, double origin, double low, double high, double* out) const {
    block_kernels().shift_and_clip(dots_[context.serial - first_serial_], count_, origin, low, high,
                                   out);
  }

  // The context's leverage under each action's least squares. The first call finds the block's.
  template <class Model>
  const double* leverages(const Context& context, Model& model, const uint32_t* slots) {
    if (!std::exchange(has_leverages_, true)) {
      leverages_.reshape(z_.count(), count_);
      model.with_grams([&](auto& grams) {
        const auto block = at_precision_of(grams[0].factors());
        for (size_t a = 0; a < count_; ++a) find_leverages(block, grams[slots[a]].factors(), a);
      });
    }
    return leverages_[context.serial - first_serial_];
  }

 private:
  StandardBlock<T> at_precision_of(Factors<T>) { return {z_[0], rows_, z_.stride()}; }
  template <class Narrower>
  StandardBlock<Narrower> at_precision_of(Factors<Narrower>) {
    narrow_z_.reshape(z_.count(), z_.stride());
    for (size_t row = 0; row < rows_; ++row)
      std::copy_n(z_[row], z_.stride(), narrow_z_.clear(row));
    return {narrow_z_[0], rows_, narrow_z_.stride()};
  }
  template <class Number>
  void find_leverages(StandardBlock<Number> block, Factors<Number> factors, size_t action) {
    block_kernels().of<Number>().leverages(block, factors, leverages_[0] + action,
                                           leverages_.stride());
  }

  uint64_t first_serial_ = 0;
  size_t rows_ = 0, count_ = 0;
  PaddedRows<T> z_;
  PaddedRows<float> narrow_z_;
  PaddedRows<double> dots_, leverages_;
  bool has_leverages_ = false;
};

}  // namespace ocb

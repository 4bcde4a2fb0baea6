// One least-squares fit in information form, which learns a long run of events in blocks.
#pragma once

#include <span>

#include "kernels/information.hpp"
#include "models/gram.hpp"

namespace ocb {

// It keeps factors of the Gram matrix and not of its inverse, so an event costs two multiply-adds a
// cell where recursive least squares takes three, and a block of them one pass over memory. Each
// event's score, as the fit stood just before it, is still exact. The weights are not at hand.
//
// The target is one more column, and holds what the weights at some earlier time fail to predict.
template <class T>
class InformationFit {
 public:
  static constexpr size_t kUnscored = SIZE_MAX;

  // What all the fits of one size share.
  struct Shared {
    Aligned<T> pivots, gains;
    std::vector<double> scores;
  };

  InformationFit(InverseGram<T>& gram, const double* weights, Shared& shared);

  // The event's score will have been added to `shared.scores[score]` after the next `flush`.
  void add(const double* z, double target, double weight, size_t score) {
    T* row = rows_.data() + count_ * stride_;
    const double missed =
        target - information_kernels().of<T>().copy_and_dot(z, weights_.data(), size_, row);
    row[size_] = static_cast<T>(missed);
    if (score != kUnscored) shared_.scores[score] += target;
    event_weights_[count_] = static_cast<T>(weight), scored_[count_] = score;
    if (++count_ == kBlockEvents) flush();
  }
  void flush();

  // Moves the prior's mean for the last feature. `pull` is the shift times that feature's penalty.
  void shift_last_prior(double pull);

  void write_to(InverseGram<T>& gram, double* weights);

 private:
  // Folding the target's column into the weights keeps it small, so that float32 resolves its
  // steps.
  static constexpr size_t kEventsBetweenFolds = 4096;

  T& cell(size_t row, size_t column) { return strips_[GramFactors<T>::place(row, column)]; }
  GramFactors<T> factors() { return {diagonal_.data(), strips_.data(), diagonal_.size()}; }
  EventBlock<T> block(size_t count);
  void fold_into_weights();
  // Calls `take(first_row, column, cells)` for the inverse of R, above its diagonal.
  template <class Take>
  void invert(Take take);

  Shared& shared_;
  size_t size_, stride_;
  Aligned<double> weights_;
  Aligned<T> diagonal_, strips_, rows_, event_weights_;
  size_t scored_[kBlockEvents];
  size_t count_ = 0, unfolded_ = 0;
};

}  // namespace ocb

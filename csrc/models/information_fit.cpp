#include "models/information_fit.hpp"

namespace ocb {

// The inverse Gram matrix is U diag(e) U', so R is the inverse of U, and d is 1 / e.
template <class T>
InformationFit<T>::InformationFit(InverseGram<T>& gram, const double* weights, Shared& shared)
    : shared_(shared),
      size_(gram.size()),
      // An odd number of cache lines spreads the rows over all the sets of a cache.
      stride_(padded<T>(size_ + 1) | padded<T>(1)),
      weights_(weights, weights + padded<double>(size_)),
      diagonal_((size_ / kPanelColumns + 1) * kPanelColumns, 1),
      strips_(GramFactors<T>::place(diagonal_.size(),
                                    size_ / GramFactors<T>::kStrip * GramFactors<T>::kStrip)),
      rows_(kBlockEvents * stride_),
      event_weights_(kBlockEvents) {
  bool is_diagonal = true;
  for (size_t j = 0; j < size_; ++j) {
    diagonal_[j] = 1 / gram.factors().diagonal[j];
    const T* column = gram.column(j);
    is_diagonal = is_diagonal && std::all_of(column, column + j, std::logical_not());
  }
  if (is_diagonal) return;
  for (size_t j = 0; j < size_; ++j) {
    for (size_t i = 0; i < j; ++i) cell(i, j) = gram.column(j)[i];
  }
  Aligned<T> inverse(strips_.size());
  invert([&](size_t first, size_t column, std::span<const T> cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      inverse[GramFactors<T>::place(first + i, column)] = cells[i];
    }
  });
  strips_ = std::move(inverse);
}

template <class T>
EventBlock<T> InformationFit<T>::block(size_t count) {
  const size_t cells = diagonal_.size() * kBlockEvents;
  return {rows_.data(),
          stride_,
          count,
          event_weights_.data(),
          room(shared_.pivots, cells),
          room(shared_.gains, cells)};
}

template <class T>
template <class Take>
void InformationFit<T>::invert(Take take) {
  constexpr size_t kStrip = GramFactors<T>::kStrip;
  // Whole strips, since a solve skips those before its first row.
  constexpr size_t kRows = kBlockEvents / kStrip * kStrip;
  for (size_t first = 0; first < size_; first += kRows) {
    const size_t count = std::min(kRows, size_ - first);
    std::ranges::fill(rows_, 0);
    for (size_t i = 0; i < count; ++i) rows_[i * stride_ + first + i] = 1;
    information_kernels().of<T>().solve(factors(), block(count), first);
    for (size_t column = first + 1; column < size_; ++column) {
      const T* cells = shared_.pivots.data() + column * kBlockEvents;
      take(first, column, std::span(cells, std::min(count, column - first)));
    }
  }
}

template <class T>
void InformationFit<T>::flush() {
  if (count_ == 0) return;
  std::fill(event_weights_.begin() + count_, event_weights_.end(), 0);
  information_kernels().of<T>().add_events(factors(), block(count_));
  const T* errors = shared_.pivots.data() + size_ * kBlockEvents;
  for (size_t event = 0; event < count_; ++event) {
    if (scored_[event] != kUnscored) shared_.scores[scored_[event]] -= errors[event];
  }
  unfolded_ += std::exchange(count_, 0);
  if (unfolded_ >= kEventsBetweenFolds) fold_into_weights();
}

template <class T>
void InformationFit<T>::shift_last_prior(double pull) {
  flush();
  cell(size_ - 1, size_) += static_cast<T>(pull / diagonal_[size_ - 1]);
}

// By back substitution.
template <class T>
void InformationFit<T>::fold_into_weights() {
  std::vector<double> steps(size_);
  for (size_t i = 0; i < size_; ++i) steps[i] = std::exchange(cell(i, size_), 0);
  for (size_t j = size_; j-- > 0;) {
    const double step = steps[j];
    const T* column = &cell(0, j);
    for (size_t i = 0; i < j; ++i) steps[i] -= step * column[i * GramFactors<T>::kStrip];
    weights_[j] += step;
  }
  unfolded_ = 0;
}

template <class T>
void InformationFit<T>::write_to(InverseGram<T>& gram, double* weights) {
  flush(), fold_into_weights();
  std::ranges::copy(weights_, weights);
  for (size_t j = 0; j < size_; ++j) gram.factors().diagonal[j] = 1 / diagonal_[j];
  invert([&](size_t first, size_t column, std::span<const T> cells) {
    std::ranges::copy(cells, gram.column(column) + first);
  });
}

template class InformationFit<float>;
template class InformationFit<double>;

}  // namespace ocb

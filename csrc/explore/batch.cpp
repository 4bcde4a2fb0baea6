#include "explore/batch.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/explore.hpp"

namespace ocb {

void inverse_gap(const Matrix& predictions, const Matrix& mask, double gamma, double* out,
                 bool precious) {
  check_rate("gamma", gamma);
  RowReader reader(predictions);
  MaskReader flags(mask);
  const size_t rows = predictions.rows, actions = predictions.columns;
  const auto check = [&](size_t begin, size_t end) {
    reader.check(begin, end, Range{});
    for (size_t row = begin; flags.given() && row < end; ++row) flags.count_available(row);
  };
  if (precious) check(0, rows);
  // Rows are weighed up to eight at a time.
  const size_t fit = kInverseGapBlock / actions,
               block = fit < 8 ? std::max<size_t>(fit, 1) : fit / 8 * 8;
  for (size_t row = 0, count = 0; row < rows; row += count) {
    const double* from = reader[row];
    double* to = out + row * actions;
    count = std::min(reader.contiguous_from(row), block);
    if (!precious) check(row, row + count);
    for (size_t i = 0; flags.given() && i < count; ++i) {
      array_kernels().hide(from + i * actions, flags[row + i], actions, to + i * actions);
    }
    explore_kernels().inverse_gap(flags.given() ? to : from, count, actions, gamma, flags.given(),
                                  to);
  }
}

void certificate(const Matrix& probabilities, const Matrix& predictions, const Matrix& mask,
                 double k, double* out) {
  // Wide enough for a distribution that was rounded to float32.
  constexpr double kSumTolerance = 1e-5;
  if (!(k >= 1e-300 && std::isfinite(k))) refuse("k must be finite and positive, not ", k);
  RowReader shares(probabilities), losses(predictions);
  MaskReader flags(mask);
  const size_t actions = predictions.columns;
  std::vector<double> offered(actions), ones(actions, 1.0);
  shares.check(0, probabilities.rows, kUnitRange);
  losses.check(0, predictions.rows, Range{});
  for (size_t row = 0; row < predictions.rows; ++row) {
    const double *p = shares[row], *y = losses[row];
    const double total = array_kernels().dot(p, ones.data(), actions);
    if (std::abs(total - 1) > kSumTolerance) {
      refuse(probabilities.where(row), " sums to ", total, ", not 1");
    }
    if (flags.given()) {
      flags.count_available(row);
      const uint8_t* available = flags[row];
      for (size_t a = 0; a < actions; ++a) {
        if (p[a] > 0 && !available[a]) {
          refuse(probabilities.where(row), " is above 0 for the masked action ", a);
        }
      }
      array_kernels().hide(y, available, actions, offered.data());
      y = offered.data();
    }
    out[row] = explore_kernels().certificate(p, y, actions, k);
  }
}

}  // namespace ocb

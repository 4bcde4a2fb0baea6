#include "evaluation/moments.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "platform/threads.hpp"

namespace ocb {
namespace {

constexpr size_t kBlock = 256, kLongestTask = 1 << 15;
constexpr Moments kNothing{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, HUGE_VAL, -HUGE_VAL, 0, 0, 0};

// Sums a run of rows, a cache-sized block at a time.
class Task {
 public:
  Task(const MomentInputs& inputs, const Logged& log)
      : inputs_(inputs),
        actions_(inputs.policy.columns),
        policy_(inputs.policy),
        model_(inputs.model),
        other_(inputs.other),
        index_(log.index),
        probabilities_(log.probabilities),
        outcomes_(log.outcomes),
        weights_(log.weights) {}

  // Stops at a row that is not a distribution, and returns where it stopped.
  size_t run(size_t row, size_t end, Moments& sums, double* mass, double* plays) {
    while (row < end) {
      size_t count = std::min(kBlock, end - row);
      const auto read = [&](RowReader& reader) -> const double* {
        if (!reader.matrix().given()) return nullptr;
        const double* values = reader[row];
        count = std::min(count, reader.contiguous_from(row));
        return values;
      };
      const double *policy = read(policy_), *model = read(model_), *other = read(other_);
      const double *index = read(index_), *probabilities = read(probabilities_);
      const double *outcomes = read(outcomes_), *weights = read(weights_);
      const size_t valid = estimate_kernels().add_mass(policy, weights, count, actions_, mass);
      if (valid < count) return row + valid;
      for (size_t i = 0, actions = actions_; i < count; ++i) {
        const size_t action = std::min<size_t>(static_cast<int64_t>(index[i]), actions - 1);
        const size_t cell = i * actions + action;
        cells_[i] = cell, chosen_[i] = policy[cell];
        // A mark, since a count would make each row wait for the last.
        if (weights[i] > 0) plays[action] = 1;
      }
      const bool plain = !model && !other && !inputs_.less_logger;
      if (!plain) refine(count, policy, model, other, probabilities, outcomes);
      if (other) sums.total_variation += total_variation(count, policy, other, weights);
      const double* residuals = plain ? outcomes : residuals_;
      merge(sums, estimate_kernels().sum_moments(chosen_, probabilities, residuals, bases_, weights,
                                                 count, inputs_.counts));
      for (size_t i = 0; inputs_.terms && i < count; ++i) {
        inputs_.ratios[row + i] = chosen_[i] / probabilities[i];
        inputs_.terms[row + i] = bases_[i] + inputs_.ratios[row + i] * residuals[i];
      }
      row += count;
    }
    return end;
  }

 private:
  double total_variation(size_t count, const double* policy, const double* other,
                         const double* weights) const {
    double total = 0;
    for (size_t i = 0; i < count; ++i) {
      for (size_t cell = i * actions_; cell < (i + 1) * actions_; ++cell) {
        total += weights[i] * std::abs(policy[cell] - other[cell]);
      }
    }
    return total / 2;
  }

  void refine(size_t count, const double* policy, const double* model, const double* other,
              const double* probabilities, const double* outcomes) {
    for (size_t i = 0; i < count; ++i) {
      const auto expected = [&](const double* shares) {
        return model && shares
                   ? array_kernels().dot(shares + i * actions_, model + i * actions_, actions_)
                   : 0;
      };
      const double predicted = model ? model[cells_[i]] : 0;
      bases_[i] = expected(policy) - expected(other);
      residuals_[i] = inputs_.direct ? 0 : outcomes[i] - predicted;
      if (other) chosen_[i] -= other[cells_[i]];
      if (!inputs_.less_logger) continue;
      // The logger's own ratio is 1, and its term is the outcome.
      chosen_[i] -= probabilities[i];
      bases_[i] -= outcomes[i] - residuals_[i];
    }
  }

  const MomentInputs& inputs_;
  size_t actions_;
  RowReader policy_, model_, other_, index_, probabilities_, outcomes_, weights_;
  size_t cells_[kBlock];
  double chosen_[kBlock], residuals_[kBlock], bases_[kBlock] = {};
};

[[noreturn]] void reject(const MomentInputs& inputs, size_t row) {
  RowReader reader(inputs.policy);
  const size_t actions = inputs.policy.columns;
  const double* shares = reader[row];
  kUnitRange.check(shares, 1, actions, inputs.policy, inputs.first_row + row);
  refuse(inputs.policy.where(inputs.first_row + row), " sums to ",
         std::accumulate(shares, shares + actions, 0.0), ", not 1");
}

}  // namespace

void merge(Moments& into, const Moments& more) {
  for (auto sum : {&Moments::weight, &Moments::term, &Moments::ratio, &Moments::weight_squared,
                   &Moments::weight_by_term, &Moments::weight_by_ratio, &Moments::term_squared,
                   &Moments::ratio_squared, &Moments::ratio_by_term, &Moments::absolute_ratio,
                   &Moments::residual, &Moments::residual_squared, &Moments::total_variation}) {
    into.*sum += more.*sum;
  }
  for (auto most : {&Moments::largest_ratio, &Moments::largest_residual, &Moments::largest_inverse,
                    &Moments::largest_share, &Moments::largest_unplayed}) {
    into.*most = std::max(into.*most, more.*most);
  }
  into.least_residual = std::min(into.least_residual, more.least_residual);
}

Moments sum_moments(const MomentInputs& inputs, const Logged& log, double* mass, double* plays) {
  const size_t rows = inputs.policy.rows, actions = inputs.policy.columns;
  const size_t stride = padded<double>(actions), tasks = (rows + kLongestTask - 1) / kLongestTask;
  std::vector<Moments> parts(tasks, kNothing);
  std::vector<size_t> stops(tasks);
  Aligned<double> columns(tasks * 2 * stride);
  const auto end_of = [&](size_t task) { return std::min(rows, (task + 1) * kLongestTask); };
  parallel_for(tasks, static_cast<double>(rows * actions), [&](size_t task, size_t) {
    double* own = &columns[task * 2 * stride];
    Moments sums = kNothing;
    stops[task] = Task(inputs, log).run(task * kLongestTask, end_of(task), sums, own, own + stride);
    parts[task] = sums;
  });
  Moments total = kNothing;
  for (size_t task = 0; task < tasks; ++task) {
    if (stops[task] < end_of(task)) reject(inputs, stops[task]);
    merge(total, parts[task]);
    const double* own = &columns[task * 2 * stride];
    for (size_t a = 0; a < actions; ++a) mass[a] += own[a], plays[a] += own[stride + a];
  }
  return total;
}

}  // namespace ocb

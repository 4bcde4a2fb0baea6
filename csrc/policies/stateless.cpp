#include "policies/stateless.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/weights.hpp"
#include "platform/threads.hpp"
#include "policies/scans.hpp"
#include "policies/workspace.hpp"

namespace ocb {
namespace {

constexpr Range kProbabilities{1e-200, 1, "the range of probabilities"};

// The least loss, after a check of them all. A tile is checked while it is in the cache.
double checked_least(const double* losses, const Matrix& source) {
  constexpr size_t kTile = 4096;
  const size_t count = source.rows, tiles = (count + kTile - 1) / kTile;
  std::vector<double> least(tiles);
  parallel_for(tiles, 0.1 * static_cast<double>(count), [&](size_t tile, size_t) {
    const double* values = losses + tile * kTile;
    const size_t size = std::min(kTile, count - tile * kTile);
    const bool valid =
        array_kernels().first_outside(values, size, Range{}.low, Range{}.high) == size;
    least[tile] = valid ? array_kernels().least(values, size) : -HUGE_VAL;
  });
  const double lowest = array_kernels().least(least.data(), tiles);
  if (lowest == -HUGE_VAL) Range{}.check(losses, count, 1, source, 0);
  return lowest;
}

}  // namespace

std::vector<double> read_all(const Matrix& matrix, const Range& range) {
  std::vector<double> values;
  values.reserve(matrix.rows * matrix.columns);
  RowReader reader(matrix);
  for (size_t row = 0; row < matrix.rows; row += reader.contiguous_from(row)) {
    const double* block = reader[row];
    values.insert(values.end(), block, block + reader.contiguous_from(row) * matrix.columns);
  }
  range.check(values.data(), matrix.rows, matrix.columns, matrix, 0);
  return values;
}

void check_cells(const Cells& table, size_t actions, const char* name) {
  if (actions == 0 || actions > kMostPolicyActions)
    refuse("actions must be from 1 to ", kMostPolicyActions);
  if (actions >> table.bits || largest_advice(StoredAdvice(table)) < actions) return;
  for (size_t row = 0; row < table.rows; ++row) {
    for (size_t f = 0; f < table.policies; ++f) {
      if (table(row, f) < actions) continue;
      refuse(Where{name, table.rows > 1 ? row : Where::kSingle}, " holds ", table(row, f),
             " for policy ", f, ", but the actions are 0 to ", actions - 1);
    }
  }
}

void policy_losses(const Cells& table, const Matrix& played, const Matrix& losses,
                   const Matrix& probabilities, double* out) {
  const std::vector<double> actions = read_all(played, {0, kMostPolicyActions - 1, "the actions"});
  const std::vector<double> drawn_with = read_all(probabilities, kProbabilities);
  std::vector<double> costs = read_all(losses, Range{});
  for (size_t j = 0; j < costs.size(); ++j) costs[j] /= drawn_with[j];
  const std::vector<uint32_t> codes(actions.begin(), actions.end());
  add_matches(StoredAdvice(table), codes.data(), costs.data(), 1.0 / table.rows, out);
}

void policy_variances(const Cells& table, const Matrix& weights, double* out) {
  std::vector<double> costs = read_all(weights, kProbabilities);
  for (double& cost : costs) cost = 1 / cost;
  if (add_costs(StoredAdvice(table), costs.data(), weights.columns, 1.0 / table.rows, out)) return;
  check_cells(table, weights.columns, "table");
  refuse("the table changed while it was in use");
}

void exp_weights(const Matrix& losses, double eta, const Cells& advice, size_t actions,
                 double* out) {
  check_rate("eta", eta);
  RowReader reader(losses);
  const double* values = reader[0];
  std::vector<double> converted;
  if (reader.contiguous_from(0) < losses.rows) {
    converted = read_all(losses, Range{});
    values = converted.data();
  }
  const double least = checked_least(values, losses);
  check_cells(advice, actions, "advice");
  weigh_advice(StoredAdvice(advice), values, least, eta, actions, out);

  // Where the floor under the float32 weights could show, the sum is taken again in float64.
  const double doubtful = 1e8 * kLeastWeight * static_cast<double>(losses.rows);
  std::vector<uint8_t> again(actions);
  for (size_t a = 0; a < actions; ++a) {
    if (out[a] > 0 && out[a] < doubtful) again[a] = true, out[a] = 0;
  }
  const bool any = std::ranges::count(again, 1) > 0;
  for (size_t f = 0; any && f < losses.rows; ++f) {
    if (again[advice(0, f)]) out[advice(0, f)] += std::exp(eta * (least - values[f]));
  }
  const double total = std::accumulate(out, out + actions, 0.0);
  for (size_t a = 0; a < actions; ++a) out[a] /= total;
}

WeightedPolicies low_variance_weights(const Cells& table, size_t actions, double rho,
                                      const Matrix& penalties) {
  if (!(rho >= 1e-12 && rho <= 0.5)) refuse("rho must be from 1e-12 to 1/2, not ", rho);
  check_cells(table, actions, "table");
  Workspace workspace(table_class(table, actions));
  if (penalties.given()) workspace.add_shares(read_all(penalties, {0, kLargestNumber}).data(), 1);
  std::vector<double> rows(table.rows);
  std::iota(rows.begin(), rows.end(), 0.0);
  const Contexts contexts{ContextKind::integer, rows.data(), 1, rows.size()};

  WeightedPolicies members;
  const auto propose = [&](const double* inverse) {
    const size_t length = shortlist_length(table.policies);
    members.add(workspace.policies(), contexts, workspace.highest(contexts, inverse, 1, length));
    for (size_t m = 0; m < members.size(); ++m) {
      members.penalties[m] = workspace.losses()[members.policies[m]];
    }
  };
  const std::vector<double> shares(rows.size(), 1.0 / static_cast<double>(rows.size()));
  solve({actions, shares, rho, step_bound(actions, rho), propose}, members);
  return members;
}

}  // namespace ocb

#include "policies/direct.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "policies/history.hpp"
#include "policies/stateless.hpp"
#include "policies/workspace.hpp"

namespace ocb {
namespace {

// Merging would part named features from the host's originals.
Policy least_cost_unmerged(const PolicyClass& policies, const Contexts& contexts,
                           const double* costs) {
  std::vector<Policy> all(policies.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<uint16_t> advice(all.size());
  std::vector<double> totals(all.size());
  for (size_t j = 0; j < contexts.count; ++j) {
    policies.act(all, contexts.slice(j, 1), advice.data());
    for (const Policy f : all) totals[f] += costs[j * policies.actions() + advice[f]];
  }
  return std::ranges::min_element(totals) - totals.begin();
}

}  // namespace

void store_checked(const PolicySource& source, Rounds& rounds, ContextStore& store) {
  if (rounds.size() > 0) source.validate(rounds[0].context);
  rounds.check(0, rounds.size(), source.context_range());
  for (size_t row = 0; row < rounds.size(); ++row) {
    const Round round = rounds[row];
    store.append(round.context, round.mask);
  }
}

Policy fit_policy(ErmOracle& oracle, const Contexts& contexts, const double* costs) {
  for (size_t j = 0; j < contexts.count; ++j) oracle.observe(contexts[j], 1);
  oracle.prepare(contexts, std::vector(contexts.count, 1.0).data());
  const Policy found = oracle.best(contexts, costs);
  oracle.keep_only({&found, 1});
  return found;
}

Policy least_cost_policy(std::shared_ptr<const PolicyClass> policies, const Contexts& contexts,
                         const double* costs) {
  const size_t actions = policies->actions();
  if (contexts.named()) return least_cost_unmerged(*policies, contexts, costs);
  History merged(actions);
  // What all of a row's actions share changes no comparison, and would drown the differences.
  std::vector<double> excess(actions);
  for (size_t j = 0; j < contexts.count; ++j) {
    const double* row = costs + j * actions;
    const double least = *std::min_element(row, row + actions);
    for (size_t a = 0; a < actions; ++a) excess[a] = row[a] - least;
    merged.add_row(contexts[j], excess.data());
  }
  Workspace workspace(policies);
  workspace.add_costs(merged.contexts(), merged.costs());

  // The scan is accurate to 1e-6 of each total, so the closest few are summed again.
  const Contexts none = merged.contexts().slice(0, 0);
  WeightedPolicies close;
  close.add(*policies, merged.contexts(), workspace.highest(none, nullptr, 1, 8));
  std::pair<double, Policy> best{HUGE_VAL, 0};
  for (size_t m = 0; m < close.size(); ++m) {
    best = std::min(best, {close.sum_along(m, merged.costs(), actions), close.policies[m]});
  }
  return best.second;
}

}  // namespace ocb

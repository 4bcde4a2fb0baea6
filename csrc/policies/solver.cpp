#include "policies/solver.hpp"

#include <algorithm>
#include <cmath>

namespace ocb {
namespace {

class Descent {
 public:
  Descent(const Problem& problem, WeightedPolicies& members)
      : problem_(problem),
        members_(members),
        rows_(problem.shares.size()),
        actions_(problem.actions),
        budget_(2.0 * static_cast<double>(actions_)),
        floor_(problem.rho / static_cast<double>(actions_)),
        mass_(rows_ * actions_),
        inverse_(mass_.size()) {
    for (size_t m = 0; m < members.size(); ++m) {
      for (size_t j = 0; j < rows_; ++j) mass_[cell(m, j)] += members.weights[m];
    }
    scale_mass(1);
  }

  SolverReport run() {
    SolverReport report;
    for (;; ++report.steps) {
      report.slack_a = keep_budget();
      // A search of the whole class is costly, so it waits until the members are all satisfied.
      Worst worst = worst_member();
      if (worst.excess <= tolerance()) {
        members_.drop_unweighted();
        bounds_.clear();
        problem_.propose(inverse_.data());
        worst = worst_member();
      }
      report.slack_b = -worst.excess;
      if (worst.excess <= tolerance()) break;
      report.capped = report.steps == problem_.step_cap;
      if (report.capped) break;
      step(worst);
    }
    members_.drop_unweighted();
    return report;
  }

 private:
  struct Worst {
    size_t member = 0;
    double excess = -HUGE_VAL;
  };

  double tolerance() const { return 1e-6 * static_cast<double>(actions_); }
  size_t cell(size_t member, size_t j) const { return j * actions_ + members_.actions[member][j]; }
  double probability(size_t at) const { return (1 - problem_.rho) * mass_[at] + floor_; }
  double excess(size_t m) const { return bounds_[m] - budget_ - members_.penalties[m]; }

  void scale_mass(double factor) {
    for (size_t j = 0; j < rows_; ++j) {
      const double share = problem_.shares[j];
      for (size_t at = j * actions_; at < (j + 1) * actions_; ++at) {
        mass_[at] *= factor;
        inverse_[at] = share / probability(at);
      }
    }
  }

  // Restores (A), and returns its slack.
  double keep_budget() {
    double spent = 0;
    for (size_t m = 0; m < members_.size(); ++m) {
      spent += members_.weights[m] * (budget_ + members_.penalties[m]);
    }
    if (spent <= budget_) return budget_ - spent;
    const double factor = budget_ / spent;
    for (double& weight : members_.weights) weight *= factor;
    for (double& bound : bounds_) bound /= factor;
    scale_mass(factor);
    return 0;
  }

  // A step only lowers variances, so an earlier value bounds each, and few need recomputing.
  Worst worst_member() {
    bounds_.resize(members_.size(), HUGE_VAL);
    std::vector<std::pair<double, size_t>> order;
    for (size_t m = 0; m < members_.size(); ++m) order.emplace_back(-excess(m), m);
    std::sort(order.begin(), order.end());
    Worst worst;
    for (const auto& [negated_bound, m] : order) {
      if (-negated_bound < worst.excess) break;
      bounds_[m] = members_.sum_along(m, inverse_.data(), actions_);
      const bool ties =
          excess(m) == worst.excess && members_.policies[m] < members_.policies[worst.member];
      if (excess(m) > worst.excess || ties) worst = {m, excess(m)};
    }
    return worst;
  }

  void step(Worst worst) {
    const size_t m = worst.member;
    double second_moment = 0;
    for (size_t j = 0; j < rows_; ++j)
      second_moment += inverse_[cell(m, j)] / probability(cell(m, j));
    const double added = (bounds_[m] + worst.excess) / (2 * (1 - problem_.rho) * second_moment);
    members_.weights[m] += added;
    for (size_t j = 0; j < rows_; ++j) {
      const size_t at = cell(m, j);
      mass_[at] += added;
      inverse_[at] = problem_.shares[j] / probability(at);
    }
  }

  const Problem& problem_;
  WeightedPolicies& members_;
  size_t rows_, actions_;
  double budget_, floor_;
  std::vector<double> mass_, inverse_;  // by context and action
  std::vector<double> bounds_;          // at least each member's variance
};

}  // namespace

void WeightedPolicies::add(const PolicySource& source, const Contexts& contexts,
                           std::vector<Policy> candidates) {
  std::erase_if(candidates, [&](Policy policy) { return std::ranges::count(policies, policy); });
  if (candidates.empty()) return;
  std::vector<uint16_t> table(candidates.size() * contexts.count);
  source.act(candidates, contexts, table.data());
  for (size_t i = 0; i < candidates.size(); ++i) {
    const auto row = table.begin() + i * contexts.count;
    policies.push_back(candidates[i]);
    actions.emplace_back(row, row + contexts.count);
  }
  weights.resize(size());
  penalties.resize(size());
}

void WeightedPolicies::drop_unweighted() {
  size_t kept = 0;
  for (size_t m = 0; m < size(); ++m) {
    if (!(weights[m] > 0)) continue;
    policies[kept] = policies[m], weights[kept] = weights[m], penalties[kept] = penalties[m];
    actions[kept++].swap(actions[m]);
  }
  policies.resize(kept), weights.resize(kept), penalties.resize(kept), actions.resize(kept);
}

double WeightedPolicies::sum_along(size_t member, const double* table, size_t action_count) const {
  const std::vector<uint16_t>& path = actions[member];
  double sums[4] = {};
  size_t j = 0;
  for (; j + 4 <= path.size(); j += 4) {
    for (size_t k = 0; k < 4; ++k) sums[k] += table[(j + k) * action_count + path[j + k]];
  }
  for (; j < path.size(); ++j) sums[0] += table[j * action_count + path[j]];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

size_t step_bound(size_t actions, double rho) {
  const double bound = 4 * (1 - std::log(rho)) * static_cast<double>(actions) / rho;
  return static_cast<size_t>(std::min(bound, 1e18)) + 1;
}

size_t shortlist_length(size_t class_size) { return std::clamp<size_t>(class_size / 1024, 16, 64); }

SolverReport solve(const Problem& problem, WeightedPolicies& members) {
  return Descent(problem, members).run();
}

}  // namespace ocb

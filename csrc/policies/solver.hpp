// Coordinate descent for weights on policies with low regret and low variance (Agarwal et al.
// 2014).
//
// With W(a|x) = (1 - rho) * (the weight of the policies that take a in x) + rho / N, and V(f) the
// mean of 1 / W(f(x)|x) over the contexts, it finds weights Q with
//   (A) the sum of Q(f) (2N + penalty(f)) is at most 2N, and
//   (B) V(f) <= 2N + penalty(f) for every policy f.
#pragma once

#include <functional>

#include "policies/policy_class.hpp"

namespace ocb {

// Some policies of a class, with what the solver needs to know of each.
struct WeightedPolicies {
  std::vector<Policy> policies;
  std::vector<double> weights, penalties;
  std::vector<std::vector<uint16_t>> actions;  // one for each context

  size_t size() const { return policies.size(); }
  // Adds those that are new, with weight and penalty 0.
  void add(const PolicySource& source, const Contexts& contexts, std::vector<Policy> candidates);
  void drop_unweighted();
  // The sum of a table of contexts by actions along a member's actions.
  double sum_along(size_t member, const double* table, size_t action_count) const;
};

struct Problem {
  size_t actions;
  std::vector<double> shares;  // of each context in the mean; they sum to 1
  double rho;                  // in (0, 1/2]
  size_t step_cap;
  // Adds to the members those likeliest to break (B), given share / W for each context and action.
  std::function<void(const double* inverse)> propose;
};

struct SolverReport {
  uint64_t steps = 0;
  bool capped = false;
  // How far (A) and (B) are from being broken; (B) over the policies that were proposed.
  double slack_a = 0, slack_b = 0;

  void serialize(Archive& archive) {
    archive("steps", steps);
    archive("capped", capped);
    archive("slack_a", slack_a);
    archive("slack_b", slack_b);
  }
};

// More steps than any solve takes, whatever is proposed and wherever it starts.
size_t step_bound(size_t actions, double rho);
// How many candidates a scan of a class of this size should propose.
size_t shortlist_length(size_t class_size);

// Starts from the members' weights, and leaves only members whose weight is positive.
SolverReport solve(const Problem& problem, WeightedPolicies& members);

}  // namespace ocb

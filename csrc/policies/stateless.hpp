// The scans and the solver over the caller's arrays, with their checks.
#pragma once

#include "learners/solver.hpp"
#include "policies/advice.hpp"

namespace ocb {

// Refuses a table with an entry that is not below `actions`. `name` is the argument's.
void check_cells(const Cells& table, size_t actions, const char* name);

// The matrices have one row a round. `out` has one entry a policy, and holds zeros.
void policy_losses(const Cells& table, const Matrix& played, const Matrix& losses,
                   const Matrix& probabilities, double* out);
void policy_variances(const Cells& table, const Matrix& weights, double* out);

// `losses` has one row a policy; `advice` is one row.
void exp_weights(const Matrix& losses, double eta, const Cells& advice, size_t actions,
                 double* out);

// `penalties` has one row a policy, or is absent.
Members low_variance_weights(const Cells& table, size_t actions, double rho,
                             const Matrix& penalties);

// For calls of a policy source that do not come through a learner.
class CheckedContexts {
 public:
  CheckedContexts(const PolicySource& source, ContextKind kind, const Matrix& contexts);
  Contexts view() const { return {kind_, values_.data(), width_, count_}; }

 private:
  ContextKind kind_;
  size_t width_, count_;
  std::vector<double> values_;
};

// The first policy of least total cost; `costs` has one row of actions for each context.
Policy least_cost_policy(std::shared_ptr<const PolicyClass> policies, const Contexts& contexts,
                         const double* costs);

// A matrix as contiguous doubles, checked.
std::vector<double> read_all(const Matrix& matrix, const Range& range = {});

}  // namespace ocb

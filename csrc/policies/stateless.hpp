// The scans and the solver over the caller's arrays, with their checks.
#pragma once

#include "policies/advice.hpp"
#include "policies/solver.hpp"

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
WeightedPolicies low_variance_weights(const Cells& table, size_t actions, double rho,
                                      const Matrix& penalties);

// A matrix as contiguous doubles, checked.
std::vector<double> read_all(const Matrix& matrix, const Range& range = {});

}  // namespace ocb

// Threaded scans over advice. Their results do not depend on the thread count.
#pragma once

#include "policies/advice.hpp"

namespace ocb {

// sums[f] += scale * the sum over rounds j of costs[j * actions + advice(j, f)].
// False, with `sums` spoiled, if some advice is not below `actions`.
bool add_costs(const Advice& advice, const double* costs, size_t actions, double scale,
               double* sums);

// sums[f] += scale * the sum of costs[j] over the rounds where advice(j, f) == played[j].
// Rounds that cost 0 are not read.
void add_matches(const Advice& advice, const uint32_t* played, const double* costs, double scale,
                 double* sums);

// For advice on one round: losses[f] += cost where it is `played`. Returns the least loss.
double add_match(const Advice& advice, uint32_t played, double cost, double* losses);

// For advice on one round, all below `actions`: sums[a] = the total of
// exp(-eta * (losses[f] - least)) over the policies that advise a, each at least kLeastWeight.
void weigh_advice(const Advice& advice, const double* losses, double least, double eta,
                  size_t actions, double* sums);

uint32_t largest_advice(const Advice& advice);

// Copies the advice into contiguous rows of `bits` a cell, each starting on a whole byte.
void pack(const Advice& advice, size_t bits, uint8_t* out);

}  // namespace ocb

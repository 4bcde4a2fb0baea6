// The past rounds of a learner that refits, with equal contexts merged.
#pragma once

#include <unordered_map>

#include "policies/contexts.hpp"

namespace ocb {

// Policies in the host language need named features as the caller gave them, so the host keeps
// those.
struct HostContexts {
  // Makes this context's original the last, at `row`. Returns a negative number on failure.
  int (*keep)(void* originals, size_t row, const Context* context) = nullptr;
  void* originals = nullptr;
};

class History {
 public:
  explicit History(size_t actions, HostContexts host = {})
      : actions_(actions), host_(host), contexts_(actions) {}

  size_t actions() const { return actions_; }
  size_t size() const { return weights_.size(); }
  Contexts contexts() const { return contexts_.view(host_.originals); }
  // The summed weight of each context's rounds.
  const std::vector<double>& weights() const { return weights_; }
  double total_weight() const { return total_weight_; }
  // The most memory that it takes, given what else a refit needs for each context.
  size_t peak_bytes(size_t refit_bytes_each) const;
  // The summed cost estimates: one row of actions for each context.
  const double* costs() const { return costs_.data(); }

  // The part of the costs that has come since `forget_recent`.
  Contexts recent_contexts() const {
    Contexts recent = contexts();
    recent.count = recent_.size(), recent.picks = recent_.data();
    return recent;
  }
  const double* recent_costs() const { return recent_costs_.data(); }
  void forget_recent();

  // A round in which one action has a cost.
  void add(const Context& context, size_t action, double cost, double weight);
  // A round with a cost for each action. Rounds with different masks are kept apart.
  // Returns the context's row.
  uint32_t add(const Context& context, const uint8_t* mask, const double* costs, double weight);
  // Only merges a row of costs: it has no weight and is not recent.
  void add_row(const Context& context, const double* costs);
  void serialize(Archive& archive);

 private:
  static constexpr uint32_t kNotRecent = UINT32_MAX;

  uint32_t row_of(const Context& context, const uint8_t* mask);
  // Returns the row's recent costs.
  double* count_round(uint32_t row, double weight);

  size_t actions_;
  HostContexts host_;
  ContextStore contexts_;
  std::vector<double> weights_, costs_, recent_costs_;
  double total_weight_ = 0;
  std::vector<uint32_t> recent_, place_in_recent_;
  std::unordered_map<uint64_t, uint32_t> rows_by_hash_;
};

}  // namespace ocb

// Boosted regression trees on histograms, for effects that come in segments and thresholds.
#pragma once

#include "models/forest.hpp"
#include "models/model.hpp"

namespace ocb {

class BoostedTrees final : public Model {
 public:
  // It reads the first `most_columns` columns. Each outcome pays for `effort` histogram cells.
  BoostedTrees(size_t most_columns, double effort) : binner_(most_columns), effort_(effort) {}

  bool applies(const Query& query) const override { return query.features.columns().size() > 1; }
  void update(const Query& query, const Example& example) override {
    learn(query, example, effort_);
  }
  void update_cheaply(const Query& query, const Example& example) override {
    // Less saves more time where trees do not help, and notices later when they would.
    constexpr double kShareAsleep = 0.2;
    learn(query, example, effort_ * kShareAsleep);
  }
  void refit(FeatureMap& features, const OutcomeSummary& summary) override;
  void replay(FeatureMap& features, const OutcomeSummary& summary, const Replay& replay) override;
  void clear_slot(uint32_t slot, const FeatureMap&) override;
  void serialize(Archive& archive, const FeatureMap& features,
                 const OutcomeSummary& summary) override;

 private:
  void predict(const Query& query, float* targets) override;
  void learn(const Query& query, const Example& example, double effort);
  const uint8_t* codes(const Query& query);
  float sum(const Query& query, uint32_t slot);
  Forest& forest_of(uint32_t slot) { return forests_[(slot - 1) / Tree::kActions]; }
  static size_t action_of(uint32_t slot) { return (slot - 1) % Tree::kActions; }
  size_t capacity() const;

  Binner binner_;
  double effort_;
  std::vector<Forest> forests_;  // one for each block of slots, after the blank one
  uint64_t coded_query_ = 0;
  const uint8_t* codes_ = nullptr;
  const Forest* summed_ = nullptr;  // the one whose trees gave `sums_`, for those codes
  float sums_[Tree::kActions] = {};
};

}  // namespace ocb

// A sum of shallow regression trees for a block of actions, refitted from its recent outcomes.
#pragma once

#include <vector>

#include "models/tree.hpp"
#include "support/random.hpp"

namespace ocb {

// The actions share the splits, and each has its own values in the leaves. A split must be
// significant, and an action's difference across it is shrunk by how far it stands out from noise.
class Forest {
 public:
  // The trees' sum for each action, without its mean.
  void predict(const uint8_t* codes, float* sums) const;
  // What the trees leave of an action's targets, summed, and their weight.
  double residuals(size_t action) const { return residual_sums_[action]; }
  double weight(size_t action) const { return weights_[action]; }

  // `residual` is the target less the trees' sum. Past `capacity` outcomes, the oldest go.
  void add(const uint8_t* codes, size_t action, double residual, double weight, size_t capacity);
  // Earns `effort`, in histogram cells, and spends it on a new tree once there is enough.
  void work(double effort, size_t columns);

  void forget(size_t action);
  // Rows now have this `stride`, and these columns a new code for what they held.
  void recode(size_t stride, std::span<const uint32_t> columns, uint8_t code);

  void serialize(Archive& archive, size_t columns);

 private:
  static constexpr size_t kLeaves = Tree::kLeaves, kSplits = Tree::kSplits;

  struct Row {
    float residual, weight;
    uint8_t action;
  };
  // Of the residuals, by action.
  struct Noise {
    float means[Tree::kActions], scales[Tree::kActions];  // a scale is 1 / the standard deviation
    float penalty;
  };

  const uint8_t* codes(size_t row) const { return &codes_[row * stride_]; }
  Noise measure_noise() const;
  void sum_residuals();
  // Adds a tree if any split is significant. Returns the cost.
  double grow(const Noise& noise, size_t columns);
  void remove(size_t tree);
  // Fits the leaves again to what the other trees leave.
  void refit(Tree& tree, const Noise& noise);

  size_t stride_ = 0;
  std::vector<uint8_t> codes_;
  std::vector<Row> rows_;
  Aligned<Tree> trees_;  // the oldest first
  double residual_sums_[Tree::kActions] = {}, weights_[Tree::kActions] = {};
  double credit_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace ocb

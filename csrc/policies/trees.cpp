#include "policies/trees.hpp"

#include <algorithm>

namespace ocb {

void Tree::exchange(Archive& archive) {
  for (size_t node = 0; node < 3; ++node) archive(features[node], thresholds[node]);
  for (uint16_t& leaf : leaves) archive(leaf);
}

void TreeOracle::admit(const Context& context) const {
  constexpr size_t kMostFeatures = 2000;
  if (depth_ == 2 && context.features.size > kMostFeatures) {
    refuse("contexts have ", context.features.size, " features, but trees of depth 2 search every ",
           "pair and take at most ", kMostFeatures, "; use depth=1 or fewer features");
  }
  const size_t histogram_bytes = bins_ * bins_ * actions() * sizeof(double);
  if (depth_ == 2 && histogram_bytes > kMostModelBytes / 32) {
    refuse(actions(), " actions are too many for ", bins_, " bins at depth 2; use fewer bins");
  }
}

bool TreeOracle::holds(Policy policy) const {
  return std::binary_search(handles_.begin(), handles_.end(), policy);
}

const Tree& TreeOracle::tree(Policy policy) const {
  return trees_.at(std::lower_bound(handles_.begin(), handles_.end(), policy) - handles_.begin());
}

void TreeOracle::act(std::span<const Policy> policies, const Contexts& contexts,
                     uint16_t* out) const {
  for (Policy policy : policies) {
    const Tree& found = tree(policy);
    for (size_t j = 0; j < contexts.count; ++j) {
      *out++ = found.leaves[found.leaf_of(contexts.row(j), contexts.width)];
    }
  }
}

Policy TreeOracle::best(const Contexts& contexts, const double* costs) {
  const Tree found = best_tree(contexts, costs, actions(), depth_, bins_);
  const auto known = std::find(trees_.begin(), trees_.end(), found);
  if (known != trees_.end()) return handles_[known - trees_.begin()];
  trees_.push_back(found);
  handles_.push_back(handles_.empty() ? 0 : handles_.back() + 1);
  return handles_.back();
}

void TreeOracle::keep_only(std::span<const Policy> policies) {
  size_t kept = 0;
  for (size_t i = 0; i < handles_.size(); ++i) {
    if (std::find(policies.begin(), policies.end(), handles_[i]) == policies.end()) continue;
    handles_[kept] = handles_[i];
    trees_[kept++] = trees_[i];
  }
  handles_.resize(kept);
  trees_.resize(kept);
}

void TreeOracle::exchange(Archive& archive) {
  archive(handles_, trees_);
  archive.expect(handles_.size() == trees_.size());
  archive.expect(std::is_sorted(handles_.begin(), handles_.end()));
  for (const Tree& stored : trees_) archive.expect(std::ranges::max(stored.leaves) < actions());
}

}  // namespace ocb

// All decision trees of depth at most 2 on binned features, as an exact ERM oracle.
#include "policies/trees.hpp"

#include <algorithm>

#include "policies/erm.hpp"

namespace ocb {
namespace {

class Trees final : public ErmOracle {
 public:
  explicit Trees(const Settings& settings)
      : ErmOracle(settings.count("actions")),
        depth_(settings.count("depth")),
        bins_(settings.count("bins")) {}

  void validate(const Context& context) const override {
    constexpr size_t kMostFeatures = 2000;
    if (depth_ < 2) return;
    if (context.features.size > kMostFeatures) {
      refuse("contexts have ", context.features.size, " features, but trees of depth 2 search ",
             "every pair and take at most ", kMostFeatures, "; use depth=1 or fewer features");
    }
    if (bins_ * bins_ * actions() * sizeof(double) > kMostModelBytes / 32) {
      refuse(actions(), " actions are too many for ", bins_, " bins at depth 2; use fewer bins");
    }
  }

  bool holds(Policy policy) const override { return std::ranges::binary_search(handles_, policy); }

  void act(std::span<const Policy> policies, const Contexts& contexts,
           uint16_t* out) const override {
    for (Policy policy : policies) {
      const TreePolicy& found = tree(policy);
      for (size_t j = 0; j < contexts.count; ++j) {
        *out++ = found.leaves[found.leaf_of(contexts.row(j), contexts.width)];
      }
    }
  }

  Policy best(const Contexts& contexts, const double* costs) override {
    const TreePolicy found = best_tree(contexts, costs, actions(), depth_, bins_);
    const auto known = std::ranges::find(trees_, found);
    if (known != trees_.end()) return handles_[known - trees_.begin()];
    trees_.push_back(found);
    handles_.push_back(handles_.empty() ? 0 : handles_.back() + 1);
    return handles_.back();
  }

  std::vector<double> describe(Policy policy) const override {
    const TreePolicy& found = tree(policy);
    std::vector<double> numbers(found.features, found.features + 3);
    numbers.insert(numbers.end(), found.thresholds, found.thresholds + 3);
    numbers.insert(numbers.end(), found.leaves, found.leaves + 4);
    return numbers;
  }

  void keep_only(std::span<const Policy> policies) override {
    size_t kept = 0;
    for (size_t i = 0; i < handles_.size(); ++i) {
      if (std::ranges::find(policies, handles_[i]) == policies.end()) continue;
      handles_[kept] = handles_[i];
      trees_[kept++] = trees_[i];
    }
    handles_.resize(kept);
    trees_.resize(kept);
  }

  void serialize(Archive& archive) override {
    archive("handles", handles_);
    archive.records("trees", trees_, Column{"features", &TreePolicy::features},
                    Column{"thresholds", &TreePolicy::thresholds},
                    Column{"leaves", &TreePolicy::leaves});
    archive.expect(handles_.size() == trees_.size() && std::ranges::is_sorted(handles_));
    for (const TreePolicy& stored : trees_)
      archive.expect(std::ranges::max(stored.leaves) < actions());
  }

 private:
  const TreePolicy& tree(Policy policy) const {
    return trees_.at(std::ranges::lower_bound(handles_, policy) - handles_.begin());
  }

  size_t depth_, bins_;
  std::vector<Policy> handles_;  // ascending
  std::vector<TreePolicy> trees_;
};

[[maybe_unused]] const bool registered = Registry<ErmOracle>::add<Trees>("trees");

}  // namespace
}  // namespace ocb

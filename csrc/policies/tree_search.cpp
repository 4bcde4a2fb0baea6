// The best tree, from one histogram of costs for each pair of features.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>

#include "kernels/classes.hpp"
#include "platform/threads.hpp"
#include "policies/trees.hpp"

namespace ocb {
namespace {

struct Feature {
  uint32_t column;
  std::vector<double> cuts;   // bin b holds the values above cuts[b - 1], up to cuts[b]
  std::vector<uint8_t> bins;  // one a context

  size_t bin_count() const { return cuts.size() + 1; }
  // The "cut" after the last bin splits nothing.
  double threshold(size_t bin) const {
    return bin < cuts.size() ? cuts[bin] : TreePolicy::kNoSplit;
  }
};

// A comparison sort would take most of a search, in mispredicted branches.
void radix_sort(std::vector<double>& values) {
  const auto digit = [](double value, size_t place) {
    const auto bits = std::bit_cast<int64_t>(value);
    return static_cast<uint8_t>((bits ^ (bits >> 63 | INT64_MIN)) >> 8 * place);
  };
  size_t starts[8][256] = {};
  for (double value : values) {
    for (size_t place = 0; place < 8; ++place) ++starts[place][digit(value, place)];
  }
  std::vector<double> moved(values.size());
  for (size_t place = 0; place < 8; ++place) {
    size_t* next = starts[place];
    if (next[digit(values[0], place)] == values.size()) continue;
    std::exclusive_scan(next, next + 256, next, size_t{0});
    for (double value : values) moved[next[digit(value, place)]++] = value;
    values.swap(moved);
  }
}

// How much of a bin each distinct value fills. One that is too common for a bin counts as just
// one bin's worth, so that the others share the remaining bins evenly.
void cap_counts(std::vector<double>& counts, double total, size_t bins) {
  std::vector<double> largest(bins);
  std::partial_sort_copy(counts.begin(), counts.end(), largest.begin(), largest.end(),
                         std::greater());
  size_t common = 0;
  for (; common + 1 < bins && largest[common] * (bins - common) > total; ++common) {
    total -= largest[common];
  }
  for (double& count : counts) count = std::min(count, total / (bins - common));
}

// A binary search without branches, of all the values at once.
std::vector<uint8_t> bins_of(const std::vector<double>& values, std::vector<double> cuts) {
  cuts.resize(std::bit_ceil(cuts.size() + 1), HUGE_VAL);
  std::vector<uint8_t> bins(values.size());
  const double *value = values.data(), *cut = cuts.data();
  for (size_t step = cuts.size() / 2; step > 0; step /= 2) {
    size_t j = 0;
    for (uint8_t& bin : bins) bin += step * (value[j++] > cut[bin + step - 1]);
  }
  return bins;
}

Feature bin_column(const Contexts& contexts, size_t column, size_t most_bins) {
  std::vector<double> values(contexts.count);
  for (size_t j = 0; j < contexts.count; ++j) values[j] = contexts.row(j)[column];
  std::vector<double> sorted = values, counts;
  radix_sort(sorted);
  counts.reserve(sorted.size());
  for (size_t j = 0; j < sorted.size(); ++j) {
    if (j == 0 || sorted[j] != sorted[j - 1]) counts.push_back(0);
    ++counts.back();
  }
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  const bool grouped = sorted.size() > most_bins;
  if (grouped) cap_counts(counts, static_cast<double>(values.size()), most_bins);

  Feature feature{static_cast<uint32_t>(column), {}, {}};
  double left = std::accumulate(counts.begin(), counts.end(), 0.0), filled = 0;
  for (size_t j = 1; j < sorted.size() && feature.bin_count() < most_bins; ++j) {
    // A bin closes when it is nearest to its share of the values that are left.
    filled += counts[j - 1];
    const size_t open_bins = most_bins - feature.cuts.size();
    if (grouped && (filled + counts[j] / 2) * open_bins <= left) continue;
    const double middle = sorted[j - 1] + (sorted[j] - sorted[j - 1]) / 2;
    feature.cuts.push_back(middle < sorted[j] ? middle : sorted[j - 1]);
    left -= std::exchange(filled, 0);
  }
  feature.bins = bins_of(values, feature.cuts);
  return feature;
}

// The best way to finish one side of a root. Ties are broken by a fixed order, with no split
// first, so it does not matter which thread saw which pair.
struct Branch {
  double cost = HUGE_VAL;
  uint32_t feature = 0;
  int32_t cut = -1;

  void consider(const Branch& other) {
    if (other.cost > cost) return;
    const auto rank = [](const Branch& b) {
      return std::tuple(b.cost, b.cut >= 0, b.feature, b.cut);
    };
    if (rank(other) < rank(*this)) *this = other;
  }
};

class Search {
 public:
  Search(const Contexts& contexts, const double* costs, size_t actions, size_t bins)
      : rows_(contexts.count),
        actions_(actions),
        stride_(padded<double>(actions)),
        bins_(bins),
        costs_(rows_ * stride_),
        features_(contexts.width) {
    for (size_t j = 0; j < rows_; ++j) {
      std::copy_n(costs + j * actions, actions, costs_.begin() + j * stride_);
    }
    parallel_for(features_.size(), 30.0 * rows_ * features_.size(), [&](size_t column, size_t) {
      features_[column] = bin_column(contexts, column, bins);
    });
    std::erase_if(features_, [](const Feature& feature) { return feature.cuts.empty(); });
    // Paired with this one, a feature gives the trees that do not split again.
    features_.push_back({0, {}, std::vector<uint8_t>(rows_)});
  }

  TreePolicy splits(size_t depth) const {
    const std::vector<Branch> branches = best_branches(depth);
    TreePolicy tree;
    double least = HUGE_VAL;
    for (size_t i = features_.size(); i-- > 0;) {
      for (size_t u = features_[i].bin_count(); u-- > 0;) {
        const Branch* sides = &branches[slot(i, u)];
        const bool simpler = tree.thresholds[0] == TreePolicy::kNoSplit;
        const double cost = sides[0].cost + sides[1].cost;
        if (cost > least || (cost == least && simpler)) continue;
        least = cost;
        tree.features[0] = features_[i].column, tree.thresholds[0] = features_[i].threshold(u);
        for (size_t side = 0; side < 2; ++side) {
          const Feature& child = features_[sides[side].feature];
          const bool splits = sides[side].cut >= 0;
          tree.features[1 + side] = splits ? child.column : 0;
          tree.thresholds[1 + side] = splits ? child.cuts[sides[side].cut] : TreePolicy::kNoSplit;
        }
      }
    }
    return tree;
  }

 private:
  // The low side of the root that cuts feature i after bin u; the high side follows it.
  size_t slot(size_t i, size_t u) const { return 2 * (i * bins_ + u); }

  std::vector<Branch> best_branches(size_t depth) const {
    const size_t count = features_.size(), plain = count - 1;
    std::vector<std::vector<Branch>> found(kMostThreads);
    const double nanoseconds =
        count * (depth == 2 ? count / 2.0 : 1) * (rows_ + 4.0 * bins_ * bins_);
    parallel_for(count, nanoseconds, [&](size_t i, size_t worker) {
      found[worker].resize(slot(count, 0));
      Aligned<double> histogram(features_[i].bin_count() * (depth == 2 ? bins_ : 1) * stride_);
      std::vector<Quadrants> quadrants(bins_ * bins_);
      for (size_t k = depth == 2 ? i : plain; k < count; ++k) {
        weigh_pair(i, k, depth, histogram.data(), quadrants.data(), found[worker].data());
      }
    });
    std::vector<Branch> best(slot(count, 0));
    for (const auto& some : found) {
      for (size_t s = 0; s < some.size(); ++s) best[s].consider(some[s]);
    }
    return best;
  }

  // One histogram serves the trees with either feature at the root.
  void weigh_pair(size_t i, size_t k, size_t depth, double* histogram, Quadrants* quadrants,
                  Branch* branches) const {
    const Feature &first = features_[i], &second = features_[k];
    class_kernels().best_leaves(first.bins.data(), first.bin_count(), second.bins.data(),
                                second.bin_count(), costs_.data(), rows_, actions_, stride_,
                                histogram, quadrants);
    const auto branch = [&](double cost, size_t feature, size_t cut) {
      const bool splits = cut < features_[feature].cuts.size();
      return splits ? Branch{cost, static_cast<uint32_t>(feature), static_cast<int32_t>(cut)}
                    : Branch{cost};
    };
    for (size_t u = 0; u < first.bin_count(); ++u) {
      for (size_t v = 0; v < second.bin_count(); ++v) {
        const Quadrants& q = *quadrants++;
        branches[slot(i, u)].consider(branch(q.low_low + q.low_high, k, v));
        branches[slot(i, u) + 1].consider(branch(q.high_low + q.high_high, k, v));
        if (depth < 2) continue;
        branches[slot(k, v)].consider(branch(q.low_low + q.high_low, i, u));
        branches[slot(k, v) + 1].consider(branch(q.low_high + q.high_high, i, u));
      }
    }
  }

  size_t rows_, actions_, stride_, bins_;
  Aligned<double> costs_;
  std::vector<Feature> features_;
};

// A leaf that no context reached takes the best action of the node above it.
void choose_leaves(TreePolicy& tree, const Contexts& contexts, const double* costs,
                   size_t actions) {
  std::vector<double> sums(4 * actions);
  size_t reached[4] = {};
  for (size_t j = 0; j < contexts.count; ++j) {
    const size_t leaf = tree.leaf_of(contexts.row(j), contexts.width);
    ++reached[leaf];
    for (size_t a = 0; a < actions; ++a) sums[leaf * actions + a] += costs[j * actions + a];
  }
  for (size_t leaf = 0; leaf < 4; ++leaf) {
    const size_t source = reached[leaf] ? leaf : reached[leaf ^ 1] ? leaf ^ 1 : 0;
    const double* row = sums.data() + source * actions;
    tree.leaves[leaf] = static_cast<uint16_t>(std::min_element(row, row + actions) - row);
  }
}

}  // namespace

TreePolicy best_tree(const Contexts& contexts, const double* costs, size_t actions, size_t depth,
                     size_t bins) {
  TreePolicy tree;
  if (depth > 0 && contexts.count > 0) tree = Search(contexts, costs, actions, bins).splits(depth);
  // A lone split belongs at the root, so that each policy has one form.
  if (tree.thresholds[0] == TreePolicy::kNoSplit) {
    tree = {{tree.features[1]}, {tree.thresholds[1], TreePolicy::kNoSplit, TreePolicy::kNoSplit}};
  }
  choose_leaves(tree, contexts, costs, actions);
  // A split between equal leaves is none, and must not make one policy look like two.
  for (size_t side = 0; side < 2; ++side) {
    if (tree.leaves[2 * side] != tree.leaves[2 * side + 1]) continue;
    tree.features[1 + side] = 0, tree.thresholds[1 + side] = TreePolicy::kNoSplit;
  }
  const bool constant = std::ranges::count(tree.leaves, tree.leaves[0]) == 4;
  if (constant) tree.features[0] = 0, tree.thresholds[0] = TreePolicy::kNoSplit;
  return tree;
}

}  // namespace ocb

#include "models/forest.hpp"

#include <cmath>
#include <memory>
#include <numeric>

namespace ocb {

void Forest::predict(const uint8_t* codes, float* sums) const {
  float total[Tree::kActions] = {};
  for (const Tree& tree : trees_) {
    const float* values = tree.values + tree.leaf_of(codes) * Tree::kActions;
    for (size_t a = 0; a < Tree::kActions; ++a) total[a] += values[a];
  }
  std::ranges::copy(total, sums);
}

void Forest::add(const uint8_t* codes, size_t action, double residual, double weight,
                 size_t capacity) {
  if (rows_.size() >= capacity) {
    const size_t dropped = rows_.size() - capacity * 7 / 8;
    rows_.erase(rows_.begin(), rows_.begin() + dropped);
    codes_.erase(codes_.begin(), codes_.begin() + dropped * stride_);
    sum_residuals();
  }
  codes_.insert(codes_.end(), codes, codes + stride_);
  const Row row{static_cast<float>(residual), static_cast<float>(weight),
                static_cast<uint8_t>(action)};
  rows_.push_back(row);
  residual_sums_[action] += double{row.weight} * row.residual, weights_[action] += row.weight;
}

void Forest::sum_residuals() {
  std::ranges::fill(residual_sums_, 0), std::ranges::fill(weights_, 0);
  for (const auto [residual, weight, action] : rows_) {
    residual_sums_[action] += double{weight} * residual, weights_[action] += weight;
  }
}

Forest::Noise Forest::measure_noise() const {
  Noise noise;
  for (size_t a = 0; a < Tree::kActions; ++a) {
    noise.means[a] = weights_[a] > 0 ? static_cast<float>(residual_sums_[a] / weights_[a]) : 0;
  }
  double squares[Tree::kActions] = {}, fourths = 0, weighted = 0, squared_weights = 0;
  for (const auto [residual, weight, action] : rows_) {
    const double apart = residual - noise.means[action], square = apart * apart;
    squares[action] += weight * square, fourths += weight * square * square;
    weighted += double{weight} * weight * square, squared_weights += double{weight} * weight;
  }
  const double weight = std::reduce(weights_, weights_ + Tree::kActions) + 1e-300;
  const double variance = std::reduce(squares, squares + Tree::kActions) / weight + 1e-60;
  // The weight of the outcomes that carry the noise, over a typical one. If no-clicks are thinned,
  // the clicks do.
  const double unit = std::clamp(weighted / (squared_weights * variance + 1e-300), 1e-3, 1.0);
  // Where outcomes are rare events, a handful in one leaf is no evidence. Kurtosis counts the
  // outcomes to each event.
  constexpr double kImaginedEvents = 2;
  const double kurtosis = fourths / weight / (variance * variance);
  noise.penalty = static_cast<float>(unit * kImaginedEvents * (1 + std::min(kurtosis, 1e4)));
  for (size_t a = 0; a < Tree::kActions; ++a) {
    const double imagined = 10 * noise.penalty;  // outcomes with the variance of all the actions
    const double own = (squares[a] + imagined * variance) / (weights_[a] + imagined);
    noise.scales[a] = static_cast<float>(1 / std::sqrt(own * unit));
  }
  return noise;
}

void Forest::remove(size_t tree) {
  const Tree& old = trees_[tree];
  for (size_t row = 0; row < rows_.size(); ++row) {
    rows_[row].residual += old.values[old.leaf_of(codes(row)) * Tree::kActions + rows_[row].action];
  }
  trees_.erase(trees_.begin() + tree);
}

void Forest::refit(Tree& tree, const Noise& noise) {
  ResidualSum sums[kSplits + kLeaves][Tree::kActions] = {};
  std::vector<uint8_t> cells(rows_.size());
  static_assert(kLeaves * Tree::kActions <= 256);
  for (size_t row = 0; row < rows_.size(); ++row) {
    const auto [residual, weight, action] = rows_[row];
    const size_t leaf = tree.leaf_of(codes(row));
    cells[row] = static_cast<uint8_t>(leaf * Tree::kActions + action);
    auto& sum = sums[kSplits + leaf][action];
    sum.residuals += weight * (residual + tree.values[cells[row]] - noise.means[action]);
    sum.weight += weight;
  }
  for (size_t node = kSplits; node-- > 0;) {
    for (size_t a = 0; a < Tree::kActions; ++a) {
      const auto &low = sums[2 * node + 1][a], &high = sums[2 * node + 2][a];
      sums[node][a] = {low.residuals + high.residuals, low.weight + high.weight};
    }
  }
  // Below 1, later trees get a share of each effect, and the sum is smoother.
  constexpr float kRate = 0.6f;
  // A difference with this z^2 is halved.
  constexpr float kHalved = 6;
  float values[kSplits + kLeaves][Tree::kActions] = {};
  for (size_t node = 0; node < kSplits; ++node) {
    for (size_t a = 0; a < Tree::kActions; ++a) {
      const auto &all = sums[node][a], &low = sums[2 * node + 1][a];
      const float share = all.weight > 0 ? low.weight / all.weight : 0;
      const float excess = low.residuals - share * all.residuals;
      const float difference = excess / (low.weight * (1 - share) + noise.penalty);
      const float z2 = excess * noise.scales[a] * difference * noise.scales[a];
      const float kept = z2 / (z2 + kHalved);
      const float step = kRate * kept * difference;
      values[2 * node + 1][a] = values[node][a] + (1 - share) * step;
      values[2 * node + 2][a] = values[node][a] - share * step;
    }
  }
  float changes[kLeaves * Tree::kActions];
  for (size_t cell = 0; cell < std::size(changes); ++cell) {
    const float value = values[kSplits + cell / Tree::kActions][cell % Tree::kActions];
    changes[cell] = value - std::exchange(tree.values[cell], value);
  }
  for (size_t row = 0; row < rows_.size(); ++row) rows_[row].residual -= changes[cells[row]];
}

double Forest::grow(const Noise& noise, size_t columns) {
  // A tree tries a random sample of the groups of columns, so small that no call stalls.
  constexpr size_t kMostCells = 2 << 20, kMostGroups = 3, kGroup = TreeGrower::kGroup;
  std::vector<uint16_t> groups;
  for (uint16_t first = 0; first < columns; first += kGroup) groups.push_back(first);
  const size_t count = std::min({groups.size(), kMostGroups, kMostCells / kGroup / rows_.size()});
  Random random(++steps_);
  for (size_t i = 0; i < count; ++i) {
    std::swap(groups[i], groups[i + random.bits() % (groups.size() - i)]);
  }
  groups.resize(std::max<size_t>(count, 1));

  size_t starts[Tree::kActions + 1] = {};
  for (const Row& row : rows_) ++starts[row.action + 1];
  std::partial_sum(starts, std::end(starts), starts);
  const auto entries = std::make_unique_for_overwrite<TreeGrower::Entry[]>(rows_.size());
  for (size_t row = 0; row < rows_.size(); ++row) {
    const auto [residual, weight, action] = rows_[row];
    const float scaled = (residual - noise.means[action]) * noise.scales[action];
    entries[starts[action]++] = {
        {weight * scaled, weight}, static_cast<uint32_t>(row * stride_), action};
  }
  TreeGrower grower(codes_.data(), std::move(groups), columns, noise.penalty);
  Tree tree{};
  if (grower.grow(tree, {entries.get(), rows_.size()})) {
    refit(trees_.emplace_back(tree), noise);
    return grower.cost();
  }
  // The next try is unlikely to do better until there are more outcomes.
  constexpr double kWaitAfterFailure = 3;
  return kWaitAfterFailure * grower.cost();
}

void Forest::work(double effort, size_t columns) {
  constexpr size_t kFewestRows = 16;
  credit_ += effort;
  if (credit_ < 0 || rows_.size() < kFewestRows || columns == 0) return;
  // More trees fit finer detail and slow each forecast. Past this, a new one replaces the oldest.
  constexpr size_t kMostTrees = 24;
  // Older trees whose leaves are brought up to date along with each new one.
  constexpr size_t kRefits = 2;
  constexpr double kCellsAPass = 8;  // what passing one row down a tree costs

  if (trees_.size() >= kMostTrees) remove(0), sum_residuals();
  const Noise noise = measure_noise();
  const size_t refits = std::min(kRefits, trees_.size());
  for (size_t k = 0; k < refits; ++k) refit(trees_[(steps_ * kRefits + k) % trees_.size()], noise);
  credit_ = -grow(noise, columns) - kCellsAPass * static_cast<double>((refits + 3) * rows_.size());
  sum_residuals();
}

void Forest::forget(size_t action) {
  for (Row& row : rows_) row.weight = row.action == action ? 0 : row.weight;
  for (Tree& tree : trees_) {
    for (size_t leaf = 0; leaf < kLeaves; ++leaf) tree.values[leaf * Tree::kActions + action] = 0;
  }
  residual_sums_[action] = weights_[action] = 0;
}

void Forest::recode(size_t stride, std::span<const uint32_t> columns, uint8_t code) {
  if (stride != stride_) {
    std::vector<uint8_t> wider(rows_.size() * stride);
    for (size_t row = 0; stride_ > 0 && row < rows_.size(); ++row) {
      std::copy_n(codes(row), stride_, &wider[row * stride]);
    }
    codes_ = std::move(wider), stride_ = stride;
  }
  for (const uint32_t column : columns) {
    for (size_t at = column; at < codes_.size(); at += stride_) codes_[at] = code;
  }
}

void Forest::serialize(Archive& archive, size_t columns) {
  archive("credit", credit_);
  archive("steps", steps_);
  archive.records("rows", rows_, Column{"residual", &Row::residual}, Column{"weight", &Row::weight},
                  Column{"action", &Row::action});
  archive.records("trees", trees_, Column{"columns", &Tree::columns}, Column{"bins", &Tree::bins},
                  Column{"values", &Tree::values});
  auto cursor = archive.array<uint8_t>("codes", {rows_.size(), columns});
  stride_ = padded<float>(columns);
  codes_.resize(rows_.size() * stride_);
  for (size_t at = 0; at < codes_.size(); at += stride_) cursor(&codes_[at], columns);
  if (!archive.loading()) return;
  archive.expect(std::ranges::all_of(codes_, [](uint8_t code) { return code < Binner::kBins; }));
  for (const Row& row : rows_) archive.expect(row.action < Tree::kActions);
  for (const Tree& tree : trees_) archive.expect(std::ranges::max(tree.columns) < columns);
  sum_residuals();
}

}  // namespace ocb

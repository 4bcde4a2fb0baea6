#include "models/boosted_trees.hpp"

namespace ocb {

// The outcomes that each forest keeps. More fit rarer effects, and take memory and time.
size_t BoostedTrees::capacity() const {
  constexpr size_t kMostRows = 1 << 16, kMostBytes = 2 << 20, kFewestRows = 512;
  const size_t rows = std::min(kMostRows, kMostBytes / std::max<size_t>(binner_.stride(), 1));
  return std::max(rows / forests_.size(), kFewestRows);
}

const uint8_t* BoostedTrees::codes(const Query& query) {
  if (std::exchange(coded_query_, query.id) != query.id) {
    codes_ = binner_.encode(query.features.columns(), query.round.context);
    summed_ = nullptr;
  }
  return codes_;
}

float BoostedTrees::sum(const Query& query, uint32_t slot) {
  const uint8_t* row = codes(query);
  const Forest& forest = forest_of(slot);
  if (std::exchange(summed_, &forest) != &forest) forest.predict(row, sums_);
  return sums_[action_of(slot)];
}

void BoostedTrees::predict(const Query& query, float* targets) {
  constexpr double kWeight = OutcomeSummary::kPriorWeight;
  const double prior = query.summary.prior();
  for (const uint32_t slot : query.slots) {
    if (slot == 0) {
      *targets++ = static_cast<float>(prior);
      continue;
    }
    const Forest& forest = forest_of(slot);
    const size_t a = action_of(slot);
    const double mean = (forest.residuals(a) + kWeight * prior) / (forest.weight(a) + kWeight);
    *targets++ = static_cast<float>(mean) + sum(query, slot);
  }
}

void BoostedTrees::learn(const Query& query, const Example& example, double effort) {
  Forest& forest = forest_of(example.slot);
  const double residual = example.target - sum(query, example.slot);
  forest.add(codes(query), action_of(example.slot), residual, example.step, capacity());
  forest.work(effort, binner_.size());
}

void BoostedTrees::clear_slot(uint32_t slot, const FeatureMap&) {
  if (slot == 0) return;
  if (slot > forests_.size() * Tree::kActions)
    forests_.emplace_back().recode(binner_.stride(), {}, 0);
  if (forest_of(slot).weight(action_of(slot)) > 0) forest_of(slot).forget(action_of(slot));
}

void BoostedTrees::refit(FeatureMap& features, const OutcomeSummary&) {
  const std::vector<uint32_t> started = binner_.extend(features.columns());
  for (Forest& forest : forests_) {
    forest.recode(binner_.stride(), started, static_cast<uint8_t>(Binner::kBins / 2));
  }
}

// The cuts move to the quantiles once, when there is a fair sample, and the trees start again.
void BoostedTrees::replay(FeatureMap& features, const OutcomeSummary& summary,
                          const Replay& replay) {
  if (replay.view_changed || replay.events.size() < Replay::kFullSample) return;
  std::vector<Context> sample;
  for (const Replay::Event& event : replay.events) sample.push_back(event.context.view());
  binner_.fit(features.columns(), sample);
  for (Forest& forest : forests_) forest = {}, forest.recode(binner_.stride(), {}, 0);
  for (const auto& [context, slot, target, weight] : replay.events) {
    forest_of(slot).add(binner_.encode(features.columns(), context.view()), action_of(slot), target,
                        summary.relative(weight), capacity());
  }
}

void BoostedTrees::serialize(Archive& archive, const FeatureMap& features,
                             const OutcomeSummary& summary) {
  archive("bins", binner_, features.columns());
  archive("forests", forests_, binner_.size());
  archive.expect(forests_.size() == (summary.slots() + Tree::kActions - 2) / Tree::kActions);
}

}  // namespace ocb

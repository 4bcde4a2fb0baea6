#include "models/stack.hpp"

namespace ocb {
namespace {

constexpr size_t kLanes = ActionBlock::kActions;
// Larger keeps the stack nearer to the linear fit, where it starts, for longer.
constexpr double kPenalty = 2;
// Its inputs get better as they learn, so it must keep moving. More is quicker, and noisier.
constexpr double kForgetting = 0.0005;

}  // namespace

Stack::Stack(const FeatureMap& features, Model& means, BayesianRidge& linear, Model& nonlinear)
    : means_(means),
      nonlinear_(nonlinear),
      linear_(linear),
      fit_(kStackInputs, 0, kPenalty, kPenalty),
      softmax_(features.columns().size()),
      neighbours_(features.varying()) {
  fit_.clear_slot(0);
  fit_.weights()[0][1] = 0.5f;
}

void Stack::clear_slot(uint32_t slot, const FeatureMap&) {
  if (slot < slots_) neighbours_.forget(slot);
  slots_ = std::max<size_t>(slots_, slot + 1);
  softmax_.clear_slot(slot);
}

void Stack::grow(const FeatureMap& features, const OutcomeSummary&) {
  softmax_.grow(features.columns().size());
  neighbours_.grow(features.varying());
}

Votes Stack::count_votes(const Query& query) {
  Votes total{};
  const OutcomeRange& range = query.summary.range();
  if (!range.varies()) return total;
  if (!query.complete) {
    row_of_slot_.resize(slots_, UINT32_MAX);
    for (uint32_t row = 0; row < query.slots.size(); ++row) row_of_slot_[query.slots[row]] = row;
  }
  const Neighbours& found = neighbours_.nearest(query.features.view());
  const auto worst = static_cast<float>(range.high() - query.summary.origin());
  const auto per_span = static_cast<float>(1 / range.span());
  for (size_t i = 0; i < found.count; ++i) {
    const NeighbourBuffer::Outcome& outcome = neighbours_[found.points[i]];
    const float won = std::clamp((worst - outcome.loss) * per_span, 0.0f, 1.0f) * outcome.weight;
    const float lost = outcome.weight - won;
    const float near = found.near_weights[i], wide = found.wide_weights[i];
    total.near_won += near * won, total.near_lost += near * lost, total.wide_won += wide * won;
    // An entry left from an earlier query names a row that another slot has now.
    const uint32_t row = query.complete ? outcome.slot : row_of_slot_[outcome.slot];
    if (row >= query.slots.size() || query.slots[row] != outcome.slot) continue;
    ActionBlock& block = block_of(row);
    block.near_won[row % kLanes] += near * won, block.near_lost[row % kLanes] += near * lost;
    block.wide_won[row % kLanes] += wide * won, block.wide_lost[row % kLanes] += wide * lost;
  }
  return total;
}

const float* Stack::quick_scores(const Query& query) {
  if (std::exchange(scored_query_, query.id) != query.id) {
    softmax_.score(query.features, room(scores_, query.slots.size()));
  }
  return scores_.data();
}

void Stack::predict(const Query& query, float* targets) {
  const OutcomeSummary& summary = query.summary;
  const size_t rows = query.slots.size();
  blocks_.resize((rows + kLanes - 1) / kLanes);
  for (ActionBlock& block : blocks_) {
    for (float* votes : {block.near_won, block.near_lost, block.wide_won, block.wide_lost}) {
      std::fill_n(votes, kLanes, 0.0f);
    }
  }
  for (size_t row = 0; row < rows; ++row) {
    block_of(row).count[row % kLanes] = static_cast<float>(summary[query.slots[row]].count);
  }
  const OutcomeRange& range = summary.range();
  const StackRound round{
      .worst_target = range.varies() ? static_cast<float>(range.high() - summary.origin()) : 0,
      .span = range.varies() ? static_cast<float>(range.span()) : 0,
      .penalty = static_cast<float>(linear_.first_penalty(query.features)),
      .mean_reward = static_cast<float>(summary.reward_of(summary.mean())),
      .votes = count_votes(query),
      .means = means_.forecast(query),
      .linear = linear_.forecast(query),
      .nonlinear = nonlinear_.forecast(query),
      .softmax_scores = query.complete ? quick_scores(query) : nullptr,
      .weights = fit_.weights()[0]};
  stack_kernels().predict(round, blocks_.data(), rows, room(chances_, rows), targets);
}

void Stack::update(const Query& query, const Example& example) {
  // A repeat would find itself among the neighbours.
  if (query.summary.range().varies() && !example.repeat) {
    forecast(query);
    const double reward = query.summary.reward_of(example.target);
    for (size_t k = 0; k < kStackInputs; ++k) {
      inputs_[k] = block_of(example.row).inputs[k][example.row % kLanes];
    }
    const double logit = fit_.weights().dot(0, inputs_);
    const NewtonStep step(logit, sigmoid(logit), reward);
    fit_.step(0, inputs_, step.target, example.step * step.weight);
    fit_.forget(0, 1 + kForgetting);
    if (query.complete) {
      softmax_.update(query.features, chances_.data(), example.slot,
                      std::clamp(static_cast<float>(reward), 0.0f, 1.0f),
                      static_cast<float>(example.step));
    }
  }
  update_cheaply(query, example);
}

void Stack::update_cheaply(const Query& query, const Example& example) {
  // A round that was predicted this well, as a share of the range, is not worth every later search.
  constexpr double kLeastError = 0.05;
  if (!neighbours_.small() && example.error < kLeastError * query.summary.range().span()) return;
  // A repeat would only push a real neighbour out of the search, and a piece of a count would give
  // the next piece away.
  if (example.repeat || query.round.is_piece) return;
  const auto weight = static_cast<float>(query.summary.relative(example.weight));
  neighbours_.add(query.features.view(),
                  {example.slot, static_cast<float>(example.target), weight});
}

// Distances count a feature by the size of its slopes.
void Stack::refit(FeatureMap& features, const OutcomeSummary& summary) {
  constexpr uint64_t kFewestOutcomes = 32;
  constexpr double kSharpness = 1.3;  // larger lets the strongest features decide alone
  const size_t width = features.varying();
  if (summary.outcomes() < kFewestOutcomes || width == 0 || !summary.range().varies()) return;
  std::vector<double> squares(width);
  for (uint32_t slot = 1; slot < slots_; ++slot) {
    const float* weights = linear_.weights()[slot];
    for (size_t i = 0; i < width; ++i) squares[i] += double{weights[i]} * weights[i];
  }
  std::vector<float> relevance(width);
  for (size_t i = 0; i < width; ++i) {
    relevance[i] =
        static_cast<float>(std::pow(std::sqrt(squares[i]) / summary.range().span(), kSharpness));
  }
  if (features.view_constant() < width) relevance[features.view_constant()] = 0;
  neighbours_.set_relevance(relevance.data());
}

void Stack::replay(FeatureMap& features, const OutcomeSummary& summary, const Replay& replay) {
  if (!replay.view_changed) return;
  neighbours_ = NeighbourBuffer(features.varying());
  for (size_t i = 0; i < replay.events.size(); ++i) {
    const Replay::Event& event = replay.events[i];
    neighbours_.add(replay.expanded[i] + features.random_size(),
                    {event.slot, static_cast<float>(event.target),
                     static_cast<float>(summary.relative(event.weight))});
  }
}

void Stack::serialize(Archive& archive, const FeatureMap&, const OutcomeSummary& summary) {
  slots_ = summary.slots();
  archive("least_squares", fit_, 1, kStackInputs);
  archive("last_inputs", inputs_);
  archive("softmax", softmax_, slots_);
  archive("neighbours", neighbours_, slots_);
}

}  // namespace ocb

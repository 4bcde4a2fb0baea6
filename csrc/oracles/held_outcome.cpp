#include "oracles/held_outcome.hpp"

#include <map>

namespace ocb {
namespace {

constexpr size_t kBytesAFeature = sizeof(double) + sizeof(uint64_t);

std::pair<uint64_t, uint64_t> identity(const ActionSet& actions) {
  return {actions.digest(), actions.features_digest() + actions.vector_width()};
}

// What the archive needs of one outcome, and of one set of actions.
struct StoredOutcome {
  HeldOutcome held;
  size_t actions = 0;

  void serialize(Archive& archive) {
    archive("context", held.context);
    archive("actions", actions);
    archive("sequence", held.sequence);
    archive("action", held.action);
    archive("loss", held.loss);
    archive("weight", held.weight);
    archive("bytes", held.bytes);
  }
};
struct StoredActions {
  std::shared_ptr<HeldActions> held = std::make_shared<HeldActions>();

  void serialize(Archive& archive) { held->serialize(archive); }
};

}  // namespace

HeldActions::HeldActions(const ActionSet& actions)
    : keys_(actions.keys(), actions.keys() + actions.size()) {
  for (size_t a = 0; actions.has_features() && a < actions.size(); ++a) {
    const Features row = actions.features(a);
    if (row.omits_zeros) features_.omit_zeros();
    for (size_t i = 0; i < row.size; ++i) features_.add(row.keys[i], row.values[i]);
    features_.end_row();
  }
  make_view(actions.has_ids(), actions.vector_width());
}

void HeldActions::make_view(bool has_ids, size_t vector_width) {
  const KeyedRows* features = features_.size() > 0 ? &features_ : nullptr;
  view_ = {keys_.data(), keys_.size(), has_ids, {features, nullptr, vector_width}, nullptr};
  bytes_ = keys_.size() * sizeof(uint64_t);
  for (size_t a = 0; a < features_.size(); ++a) bytes_ += features_[a].size * kBytesAFeature;
}

void HeldActions::serialize(Archive& archive) {
  bool has_ids = view_.has_ids();
  size_t vector_width = view_.vector_width();
  std::vector<uint64_t> ends, keys;
  std::vector<double> values;
  for (size_t a = 0; a < features_.size(); ++a) {
    const Features row = features_[a];
    keys.insert(keys.end(), row.keys, row.keys + row.size);
    values.insert(values.end(), row.values, row.values + row.size);
    ends.push_back(keys.size());
  }
  archive("keys", keys_);
  archive("has_ids", has_ids);
  archive("vector_width", vector_width);
  archive("feature_ends", ends);
  archive("feature_keys", keys);
  archive("feature_values", values);
  bool omits_zeros = features_.omits_zeros();
  archive.optional("omits_zeros", omits_zeros);
  if (!archive.loading()) return;
  if (omits_zeros) features_.omit_zeros();
  archive.expect(keys.size() == values.size() && (ends.empty() || ends.size() == keys_.size()));
  size_t at = 0;
  for (const uint64_t end : ends) {
    archive.expect(end <= keys.size());
    for (; at < end; ++at) features_.add(keys[at], values[at]);
    features_.end_row();
  }
  make_view(has_ids, vector_width);
}

HeldOutcome OutcomeCopier::copy(const Round& round, size_t action, double loss, double weight) {
  const Features& features = round.context.features;
  size_t bytes =
      2 * sizeof(HeldOutcome) + features.size * (features.keys ? kBytesAFeature : sizeof(double));
  if (!latest_ || identity(latest_->view()) != identity(*round.actions)) {
    // The first is left out of the count, which must not depend on whether a model was reloaded.
    const bool first = !latest_;
    latest_ = std::make_shared<HeldActions>(*round.actions);
    bytes += first ? 0 : latest_->bytes();
  }
  HeldOutcome held{{}, latest_, round.sequence, static_cast<uint32_t>(action), loss, weight, bytes};
  held.context.assign(round.context);
  return held;
}

void serialize_outcomes(Archive& archive, std::vector<HeldOutcome>& outcomes) {
  std::vector<StoredOutcome> stored;
  std::vector<StoredActions> sets;
  std::map<std::pair<uint64_t, uint64_t>, size_t> numbers;
  for (const HeldOutcome& held : outcomes) {
    const auto [entry, is_new] = numbers.emplace(identity(held.actions->view()), sets.size());
    if (is_new) sets.push_back({held.actions});
    stored.push_back({held, entry->second});
  }
  archive("outcomes", stored);
  archive("action_sets", sets);
  if (!archive.loading()) return;
  outcomes.clear();
  for (auto& [held, actions] : stored) {
    archive.expect(actions < sets.size() && held.action < sets[actions].held->view().size());
    archive.expect(held.weight >= 0 && held.weight <= kLargestWeight);
    held.actions = sets[actions].held;
    outcomes.push_back(std::move(held));
  }
}

}  // namespace ocb

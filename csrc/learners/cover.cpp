#include "learners/cover.hpp"

#include <cmath>

#include "kernels/ridge.hpp"
#include "learners/loss_regressor.hpp"
#include "learners/policy_learner.hpp"
#include "learners/waiting_outcomes.hpp"
#include "policies/policy_class.hpp"

namespace ocb {
namespace {

// The floor, as a share of mu. It lets the regressor try actions that no policy takes.
constexpr double kFloorShare = 0.05;
// In standard errors of an action's fit. More finds a better action sooner, and plays worse ones
// for longer.
constexpr double kBonus = 0.7;
// A heavier penalty steadies the policies at the start, and slows them.
constexpr double kPenalty = 16;
// Round t counts as (t + kHeadStart) ^ kRecency, since the early estimates are the worst. A higher
// power forgets them sooner, and averages over fewer rounds.
constexpr double kRecency = 2, kHeadStart = 20;

class Cover final : public Learner {
 public:
  Cover(const ActionSet* actions, size_t size)
      : actions_(actions),
        size_(size),
        regressor_(actions->size()),
        waiting_(actions),
        weights_(size * actions->size()),
        plays_(actions->size()) {}

  void validate(const Round& round) override {
    validate_fixed_actions(round, *actions_);
    validate_ridge_width(round.context);
    regressor_.validate(round.context);
    if (weights_.count() > 0) return;
    const size_t features = StandardFeatures::largest_size(round.context);
    if (features * weights_.stride() * sizeof(float) > kMostModelBytes) {
      refuse(size_, " policies over ", round.size(), " actions pass the limit of ",
             kMostModelBytes >> 30, " GiB for a model; use a smaller size, or fewer actions or ",
             "features");
    }
  }

  void distribute(const Round& round, double* probabilities) override {
    learn_waiting();
    consider(round);
    const float* scores = score(round.context);
    std::fill_n(probabilities, round.size(), 0.0);
    for (size_t i = 0; i < size_; ++i) add_vote(round, scores + i * round.size(), probabilities);
    const double floor = kFloorShare * mu(round);
    const double rest = 1 - floor * static_cast<double>(round.available);
    for (size_t a = 0; a < round.size(); ++a) {
      probabilities[a] = round.offers(a) ? std::min(floor + rest * probabilities[a], 1.0) : 0;
    }
  }

  // The note is each action's predicted loss.
  size_t note_size() const override { return actions_->size(); }
  Range note_range() const override { return LossRegressor::kPredictions; }
  void write_note(size_t, std::span<double> note) const override {
    std::ranges::copy(predicted_, note.begin());
  }
  void consider(const Round& round) override { predicted_ = regressor_.predict(round.context); }

  size_t best_action(const Round& round) override {
    learn_waiting();
    return least_available(score(round.context), round.mask, round.size());
  }

  void learn(const Round& round, const Outcome& outcome) override {
    regressor_.observe(round.context, outcome);
    // In a sorted batch, the later outcomes must not count for more.
    const uint64_t last = std::exchange(last_sequence_, round.sequence);
    const bool out_of_turn = round.sequence != 0 && round.sequence != last + 1;
    if (waiting_.hold(round, outcome, total_weight_, out_of_turn || !regressor_.settled())) {
      if (waiting_.full()) release_waiting();
    } else {
      discount_past(outcome.weight);
      step(round, outcome);
    }
  }

  void serialize(Archive& archive) override {
    archive("regressor", regressor_);
    scored_.forget();
    if (!regressor_.features().started()) return;
    grow();
    const size_t features = regressor_.features().size();
    archive("waiting_outcomes", waiting_, [&](const Context& held) { regressor_.validate(held); });
    archive("last_sequence", last_sequence_);
    archive("total_weight", total_weight_);
    archive.array<double>("plays", {plays_.size()})(plays_.data(), plays_.size());
    archive("gram", gram_, 1, features);
    weights_.serialize_as(archive, "weights", features, size_ * actions_->size());
  }

  bool calls_host() const override { return false; }
  bool has_twins() const override { return true; }
  std::shared_ptr<Learner> twin() const override { return make_cover(actions_, size_); }

 private:
  // The paper's minimum probability, before any scaling down.
  double mu(const Round& round) const {
    const auto available = static_cast<double>(round.available);
    return std::min(1 / available, 1 / std::sqrt(available * (total_weight_ + 1)));
  }

  // Each policy's predicted cost of each action. Valid until the next call.
  float* score(const Context& context) {
    float* scores = room(scores_, weights_.stride());
    StandardFeatures& features = regressor_.features();
    if (scored_.recalls(context, features.version())) return scores;
    const float* z = weights_.count() ? features.of(context) : nullptr;
    ridge_kernels().scores(weights_[0], weights_.stride(), z, weights_.count(), scores);
    return scores;
  }

  // Adds one policy's share to the available actions that it scores least.
  void add_vote(const Round& round, const float* scores, double* shares) const {
    const size_t best = least_available(scores, round.mask, round.size());
    if (std::count(scores, scores + round.size(), scores[best]) <= 1) {
      shares[best] += 1 / static_cast<double>(size_);
      return;
    }
    const auto tied = [&](size_t a) { return scores[a] == scores[best] && round.offers(a); };
    size_t ties = 0;
    for (size_t a = 0; a < round.size(); ++a) ties += tied(a);
    const double each = 1 / static_cast<double>(size_ * ties);
    for (size_t a = 0; a < round.size(); ++a) shares[a] += tied(a) * each;
  }

  void learn_waiting() {
    if (waiting_.size() > 0 && !regressor_.has_no_basis()) release_waiting();
  }

  void release_waiting() {
    if (waiting_.size() > 1) regressor_.features().refresh();
    regressor_.settle();
    discount_past(waiting_.weight());
    waiting_.release([&](const Round& round, const Outcome& outcome) { step(round, outcome); });
  }

  void grow() {
    const StandardFeatures& features = regressor_.features();
    if (weights_.count() == 0) {
      gram_ = {features.size(), features.constant(), kPenalty, kPenalty};
      gram_.clear_slot(0);
    }
    if (weights_.count() < features.size()) gram_.grow(features.size(), kPenalty);
    while (weights_.count() < features.size()) weights_.clear(weights_.count());
  }

  // For outcomes of this weight, which count alike among themselves and more than the past.
  void discount_past(double weight) {
    grow();
    gram_.forget(0, 1 + kRecency * weight / (total_weight_ + kHeadStart));
    total_weight_ += weight;
  }

  // Doubly robust, but one error divided by the floor would wreck the fits. So a draw that unlikely
  // teaches only the regressor: the switch estimator of Wang, Agarwal and Dudik (2017).
  void estimate_costs(const Round& round, const Outcome& outcome) {
    costs_.resize(round.size());
    for (size_t a = 0; a < round.size(); ++a) costs_[a] = regressor_.noted(outcome, a);
    if (outcome.probability * static_cast<double>(round.available) <= kFloorShare) return;
    costs_[outcome.action] += weighted_error(outcome, costs_[outcome.action]);
  }

  void step(const Round& round, const Outcome& outcome) {
    estimate_costs(round, outcome);
    regressor_.fit(round.context, outcome);

    // Each score becomes what it fell short by. Costs count from the best loss, to suit float32.
    float* residuals = score(round.context);
    scored_.forget();
    const size_t actions = round.size();
    const double least = mu(round), origin = regressor_.range().low();
    plays_[outcome.action] += outcome.weight;
    const auto parameters = static_cast<double>(weights_.count());
    const double error = std::min(regressor_.typical_error(), regressor_.range().span());
    bonuses_.resize(actions);
    for (size_t a = 0; a < actions; ++a) {
      bonuses_[a] = kBonus * least * error * std::sqrt(parameters / (plays_[a] + parameters));
    }
    covered_.assign(actions, 0.0);
    for (size_t i = 0; i < size_; ++i, residuals += actions) {
      const size_t next = least_available(residuals, round.mask, actions);
      for (size_t a = 0; a < actions; ++a) {
        const double cost = costs_[a] - (i > 0 ? bonuses_[a] / std::max(covered_[a], least) : 0);
        residuals[a] = static_cast<float>(cost - origin) - residuals[a];
      }
      covered_[next] += 1 / static_cast<double>(size_);
    }

    // From weights of 0, a step towards 1 is the gain that every regression on these features has.
    float* gain = gram_.weights().clear(0);
    gram_.step(0, regressor_.features().of(round.context), 1, outcome.weight);
    ridge_kernels().add_outer(weights_[0], weights_.stride(), gain, weights_.count(),
                              scores_.data());
  }

  const ActionSet* actions_;
  size_t size_;
  LossRegressor regressor_;
  WaitingOutcomes waiting_;
  LeastSquares<float> gram_;   // its one row of weights is scratch space for the gain
  PaddedRows<float> weights_;  // a row for each feature; the policies' actions lie side by side
  std::vector<double> plays_;  // the weight of each action's outcomes
  double total_weight_ = 0;
  uint64_t last_sequence_ = 0;

  std::span<const double> predicted_;
  Memo scored_;
  Aligned<float> scores_;
  std::vector<double> costs_, bonuses_, covered_;
};

}  // namespace

std::shared_ptr<Learner> make_cover(const ActionSet* actions, size_t size) {
  return std::make_shared<Cover>(actions, size);
}

}  // namespace ocb

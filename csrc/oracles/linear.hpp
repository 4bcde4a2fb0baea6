// What the oracles with one linear model for each action have in common.
#pragma once

#include <cmath>

#include "core/outcome_range.hpp"
#include "features/slots.hpp"
#include "models/bilinear.hpp"
#include "oracles/block_scores.hpp"
#include "oracles/served.hpp"
#include "support/registry.hpp"

namespace ocb {

// Refuses a context that is not of the settled shape, and a model past the size limit.
void validate_to_model(const Round& round, const ContextShape& shape, double bytes_per_slot);

// How many columns a model starts with.
inline size_t first_size(const Context& context) {
  return 1 + (context.kind == ContextKind::dense ? context.features.size : 0);
}

// A prediction is origin + weights . z, where z is the standardised context and a constant, plus
// a term for rare features and one that actions with features share. `Model` holds the weights and
// learns them, as LeastSquares does.
//
// When standardising, the prior expects the middle of the losses seen so far and not of the
// bounds, so the outcome's units do not matter.
template <class Model>
class LinearOracle : public Oracle {
  using T = typename Model::Number;

 public:
  static constexpr bool kOptimistic = false;
  Needs needs() const { return {standardize_, half_life_ == 0, half_life_ == 0, standardize_}; }
  const ContextShape& shape() const { return shape_; }

  void validate(const Round& round) final {
    const size_t size = started() ? columns_.size() : first_size(round.context);
    validate_to_model(round, shape_, Model::bytes_per_slot(size));
    shared_.validate(round);
  }

  void predict(const Round& round, double* losses) override {
    if (!started()) return std::fill(losses, losses + round.size(), middle());
    scores(round, origin_, lowest_, highest_, losses);
  }

  void look_ahead(const ContextBlock& block) override {
    // Narrower rows gain less from a block than its upkeep costs.
    constexpr size_t kNarrowest = 24;
    ahead_.forget();
    if (block.width < kNarrowest || !started() || shared_.started() || !needs_only_weights())
      return;
    ahead_.find(block, columns_, model_.weights(), slots_.of(*block.actions));
  }
  bool is_up_to_date() const override { return true; }

  void uncertainty(const Round& round, double* errors) override {
    if (!started()) return std::fill(errors, errors + round.size(), 1.0);
    own_leverages(round, errors);
    for (size_t a = 0; a < round.size(); ++a) {
      errors[a] = std::sqrt(errors[a] + shared_.leverage(round, a));
    }
  }

  bool covariance(const Round& round, Covariance& errors) override {
    if (!shared_.covariance(round, errors)) return false;
    own_leverages(round, errors.own.data());
    const double share = round.actions->has_ids() ? own_share_.proven() : 0;
    for (double& own : errors.own) own = share * std::sqrt(own);
    return true;
  }

  void update(const Round& round, size_t action, double loss, double weight) override {
    if (!started()) start(round, loss);
    if (half_life_ > 0) forget(slots_.at(*round.actions, action));
    observe_and_learn(enrol(round, action), loss, weight);
  }

  // Forgets everything.
  void restart() {
    shape_ = {}, slots_ = {}, range_ = {}, sparse_weights_ = {};
    shared_ = BilinearModel(shared_kind_), own_share_ = first_share();
  }

  void serialize(Archive& archive) override {
    archive("context_shape", shape_);
    if (!started()) return;
    archive("columns", columns_);
    archive("slots", slots_);
    archive("range", range_);
    archive("origin", origin_);
    archive("sparse_weights", sparse_weights_);
    archive("bilinear", shared_);
    archive("per_action_share", own_share_);
    archive.expect(columns_.fits(shape_) && shared_.fits(shape_));
    if (archive.loading()) build();
    if (archive.is_abridged() && needs_only_weights()) {
      return model_.weights().serialize_as(archive, "weights", slots_.size(), columns_.size());
    }
    archive("model", model_, slots_.size(), columns_.size());
  }

 protected:
  struct Played {
    const Round& round;
    size_t action;
    uint32_t slot;
  };

  // Named features get up to `most_columns` columns, or fewer if there are very many actions.
  LinearOracle(const Settings& settings, bool standardize, size_t most_columns,
               BilinearModel::Kind shared)
      : standardize_(standardize),
        half_life_(settings.at("half_life")),
        most_columns_(most_columns),
        shared_kind_(shared),
        shared_(shared) {}

  // `size` counts the constant.
  virtual Model make_model(size_t size, size_t constant) const = 0;
  virtual void grow_model(size_t size) = 0;

  // Of the model, to predict.
  virtual bool needs_only_weights() const { return true; }

  [[gnu::always_inline]] Played enrol(const Round& round, size_t action) {
    const auto capacity = [this] {
      return static_cast<size_t>(kModelBudget / Model::bytes_per_slot(columns_.size()));
    };
    const auto clear = [this](uint32_t fresh) { clear_slot(fresh); };
    return {round, action, slots_.to_learn(*round.actions, action, capacity, clear)};
  }

  [[gnu::always_inline]] void observe_and_learn(const Played& played, double loss, double weight) {
    const Context& context = played.round.context;
    // The next round waits for the step, so counting the context in comes later where it can.
    const bool counts_later = columns_.is_steady();
    const size_t size = columns_.size();
    const bool refreshed = !counts_later && columns_.observe(context);
    if (refreshed && columns_.size() > size) grow();
    look_at(context);
    learn_from(played, loss, weight, refreshed);
    if (counts_later) columns_.observe(context);
  }

  // Learns that `z_` led to `loss`. Costly upkeep waits until the columns are `refreshed`.
  virtual void learn_from(const Played& played, double loss, double weight, bool refreshed) {
    range_.include(loss);
    // An action's own weights only correct what its features predict.
    const bool shares = shared_.takes(played.round);
    if (standardize_ && (refreshed || shares))
      model_.set_prior(shares ? 0 : range_.middle() - origin_);
    fit(played, loss - origin_, weight);
  }

  // Moves the score of the action played towards `target`. Each part learns what those before it
  // still get wrong.
  void fit(const Played& played, double target, double weight) {
    if (shared_.takes(played.round) || !sparse_.empty())
      target = fit_others(played, target, weight);
    if (played.slot != Slots::kBlank) model_.step(played.slot, z_.data(), target, weight);
  }

  double score(const Played& played) {
    return own_share_.value() * (dot(played.slot) + sparse_weights_.dot(sparse_, played.slot)) +
           shared_.predict(played.round, played.action);
  }

  // Leaves the round's features in `z_`, unless it `needs_only_weights`.
  void scores(const Round& round, double origin, double low, double high, double* out) {
    if (ahead_.holds(round.context)) return ahead_.predict(round.context, origin, low, high, out);
    look_at(round.context);
    if (round.only || !sparse_.empty() || shared_.started()) {
      return add_up_scores(round, origin, low, high, out);
    }
    model_.weights().predict(slots_.of(*round.actions), round.size(), z_.data(), columns_.size(),
                             origin, low, high, out);
  }

  bool started() const { return shape_.settled(); }
  const Columns& columns() const { return columns_; }
  // Whether a score is just an action's own weights times a vector, and nothing is forgotten.
  bool is_plain_regression(const Round& round) const {
    return !columns_.named() && !shared_.takes(round) && half_life_ == 0;
  }

  // Leaves the context's features in `z_`.
  void look_at(const Context& context) {
    if (!in_view_.recalls(context, columns_.version()))
      sparse_ = columns_.apply(context, z_.data());
  }

  Model model_;
  Slots slots_;
  OutcomeRange range_;
  double origin_ = 0.5;
  Aligned<T> z_;
  double sparse_pace_ = 1;  // of the rare features' weights

 private:
  // Past this, ids that have long gone unplayed give up their models.
  static constexpr double kModelBudget = 2.0 * (1 << 30);

  // Of an action's own weights, where actions also share a model. Never 0, so that an id that does
  // stand out is played more and can raise it.
  static Shrinkage first_share() { return {0.1, 1000}; }

  void own_leverages(const Round& round, double* leverages) {
    const uint32_t* slots = slots_.of(*round.actions);
    if constexpr (std::is_same_v<Model, LeastSquares<T>>) {
      if (ahead_.holds(round.context) && half_life_ == 0) {
        std::copy_n(ahead_.leverages(round.context, model_, slots), round.size(), leverages);
        return;
      }
    }
    look_at(round.context);
    const double most = half_life_ > 0 ? model_.leverage(Slots::kBlank, z_.data()) : HUGE_VAL;
    for (size_t a = 0; a < round.size(); ++a) {
      const double own = model_.leverage(slots[a], z_.data()) * growth(slots_.idle(slots[a]));
      leverages[a] = std::min(own, most);
    }
  }

  double dot(uint32_t slot) { return model_.weights().dot(slot, z_.data()); }

  [[gnu::noinline]] void add_up_scores(const Round& round, double origin, double low, double high,
                                       double* out) {
    const size_t first = round.only.value_or(0), end = round.only ? first + 1 : round.size();
    if (round.only) {
      const uint32_t slot = slots_.at(*round.actions, first);
      out[first] = origin + dot(slot) + sparse_weights_.dot(sparse_, slot);
    } else {
      const uint32_t* slots = slots_.of(*round.actions);
      model_.weights().predict(slots, end, z_.data(), columns_.size(), origin, -HUGE_VAL, HUGE_VAL,
                               out);
      sparse_weights_.add_dots(sparse_, slots, end, slots_.size(), out);
    }
    if (const double share = own_share_.value(); share < 1) {
      for (size_t a = first; a < end; ++a) out[a] = origin + share * (out[a] - origin);
    }
    if (round.only) {
      out[first] += shared_.predict(round, first);
    } else {
      shared_.add_predictions(round, out);
    }
    for (size_t a = first; a < end; ++a) out[a] = std::clamp(out[a], low, high);
  }

  [[gnu::noinline]] void forget(uint32_t slot) {
    if (slot != Slots::kBlank) model_.forget(slot, growth(slots_.idle(slot) + 1));
  }

  [[gnu::noinline]] void clear_slot(uint32_t slot) {
    if (slot < model_.weights().count()) sparse_weights_.forget(slot);
    model_.clear_slot(slot);
  }

  [[gnu::noinline]] void grow() {
    grow_model(columns_.size());
    z_.resize(model_.weights().stride());
  }

  // Returns what is left of the target for the action's own weights.
  [[gnu::noinline]] double fit_others(const Played& played, double target, double weight) {
    if (shared_.takes(played.round))
      target -= shared_.update(played.round, played.action, target, weight);
    if (played.slot == Slots::kBlank) return 0;
    const double rare = sparse_weights_.dot(sparse_, played.slot), own = dot(played.slot) + rare;
    if (shared_.started()) own_share_.add(own, target, weight);
    return target - rare -
           sparse_weights_.fit(sparse_, played.slot, target - own, weight * sparse_pace_);
  }

  void build() {
    model_ = make_model(columns_.size(), columns_.constant());
    if constexpr (requires { model_.allow_mixed_precision(); }) {
      if (standardize_) model_.allow_mixed_precision();
    }
    z_.assign(model_.weights().stride(), 0);
    in_view_.forget();
  }

  [[gnu::noinline]] void start(const Round& round, double first_loss) {
    size_t most = most_columns_;
    while (most > 16 && round.size() * Model::bytes_per_slot(most) > kModelBudget) most /= 2;
    columns_ = Columns(round.context,
                       standardize_ ? Columns::Scaling::standard : Columns::Scaling::raw, most);
    shape_.settle(round.context);
    // Weights then hold only differences between losses, which float32 resolves at any scale.
    origin_ = standardize_ ? first_loss : middle();
    build();
    model_.clear_slot(Slots::kBlank);
  }

  // How much less a slot's outcomes count after this many more of any action.
  double growth(uint64_t outcomes) const {
    return half_life_ > 0 ? std::exp2(std::min(static_cast<double>(outcomes) / half_life_, 60.0))
                          : 1;
  }

  bool standardize_;
  double half_life_;  // 0 for no forgetting
  size_t most_columns_;
  ContextShape shape_;
  Columns columns_;
  Memo in_view_;
  BlockScores<T> ahead_;
  SparseFeatures sparse_;
  SparseWeights sparse_weights_;
  BilinearModel::Kind shared_kind_;
  BilinearModel shared_;
  Shrinkage own_share_ = first_share();
};

}  // namespace ocb

// A regressor that can be a member of an ensemble.
#pragma once

#include <span>

#include "core/covariance.hpp"
#include "features/feature_map.hpp"
#include "models/outcome_summary.hpp"

namespace ocb {

// One round, as the models see it. They forecast targets: losses less `summary.origin()`.
struct Query {
  const Round& round;
  const FeatureMap& features;  // holds the round's context
  const OutcomeSummary& summary;
  // A forecast has one row for each of these slots. If `complete`, they are all slots, in order.
  std::span<const uint32_t> slots;
  bool complete;
  uint64_t id;  // queries with one id have the same answers

  size_t row(uint32_t slot, size_t position) const {
    return complete ? slot : slots.size() == 1 ? 0 : position;
  }
};

// The outcome of a query's round.
struct Example {
  size_t position, row;
  uint32_t slot;
  double target, weight;
  // The weight over a typical one. Models that take small steps use it, so that heavy weights do
  // not throw them.
  double step;
  double error;  // the size of the ensemble's
  // It repeats an earlier example. It counts again, but says nothing of how well a model forecasts.
  bool repeat;
};

// The first outcomes, learned again once more is known of the features.
struct Replay {
  struct Event {
    HeldContext context;
    uint32_t slot;
    double target, weight;

    void serialize(Archive& archive) {
      archive("context", context);
      archive("slot", slot);
      archive("target", target);
      archive("weight", weight);
    }
  };

  // The last replay on an unchanged view has at least this many events.
  static constexpr size_t kFullSample = 256;

  std::span<const Event> events;
  const PaddedRows<float>& expanded;  // each event's random features and view
  bool view_changed;                  // and not only its scales
};

// The actions on offer, for a model to add its exploration bonus to.
struct Offer {
  const uint32_t* slots;
  const double* losses;  // the ensemble's
  double noise;          // the standard deviation of an outcome
  double share;          // of the model's bonus to add
  double* bonuses;

  // For a smaller share, typical leverages are near enough, and far quicker.
  static constexpr double kLeastExactShare = 0.25;
  bool deserves_exact() const { return share >= kLeastExactShare; }
};

// True for one in `times` of all hashes.
inline bool is_sampled(uint64_t hash, double times) {
  return static_cast<double>(hash >> 11) * times < 0x1p53;
}

class Model {
 public:
  virtual ~Model() = default;

  // Padded. Models that build on this one share the work.
  const float* forecast(const Query& query) {
    if (std::exchange(query_id_, query.id) != query.id) {
      predict(query, room(forecast_, by_position() ? query.round.size() : query.slots.size()));
    }
    return forecast_.data();
  }

  // For a complete query: log odds that each slot is the best, from the `full` features alone and
  // far quicker than a forecast. Null if it has none.
  virtual const float* quick_scores(const Query&) { return nullptr; }

  // Whether it knows actions by their features, so that its rows are the round's positions.
  virtual bool by_position() const { return false; }
  // It joins the ensemble with the first outcome for which this holds.
  virtual bool applies(const Query&) const { return true; }
  virtual void validate(const Round&) const {}

  virtual void update(const Query& query, const Example& example) = 0;
  // Takes the place of most updates while the model has next to no weight.
  virtual void update_cheaply(const Query& query, const Example& example) {
    update(query, example);
  }
  // Upkeep that is too costly for every outcome, at growing intervals.
  virtual void refit(FeatureMap&, const OutcomeSummary&) {}
  virtual void replay(FeatureMap&, const OutcomeSummary&, const Replay&) {}

  // The slot, which may be the next new one, is to serve another action.
  virtual void clear_slot(uint32_t, const FeatureMap&) {}
  // The features have gained columns.
  virtual void grow(const FeatureMap&, const OutcomeSummary&) {}

  // A model with no measure of its own variance leaves these to the ensemble's first that has one.
  virtual bool has_variance() const { return false; }
  virtual void add_bonuses(const Query&, const Offer&) {}
  // Where this model leads, this share of the ensemble's error is misfit that it will outgrow, and
  // not noise that calls for exploring.
  virtual double misfit() const { return 0; }
  // The variance of a forecast, relative to the noise.
  virtual double leverage(const Query&, uint32_t /*slot*/, size_t /*position*/) { return 0; }
  // False if the errors of its forecasts are independent.
  virtual bool covariance(const Query&, Covariance&) { return false; }

  virtual void serialize(Archive&, const FeatureMap&, const OutcomeSummary&) {}

 protected:
  virtual void predict(const Query& query, float* targets) = 0;

 private:
  uint64_t query_id_ = 0;
  Aligned<float> forecast_;
};

}  // namespace ocb

#include "oracles/auto/ensemble.hpp"

#include <bit>
#include <numeric>

#include "models/least_squares.hpp"

namespace ocb {
namespace {

// Past this, ids that have long gone unplayed give up their models.
constexpr double kModelBudget = 512 << 20;
// Up to this many slots, all are forecast together, whichever are on offer, and can be compared.
constexpr size_t kMostCompared = 256;
// Actions with features gain nothing from that if under one in so many slots is on offer.
constexpr size_t kLeastOffered = 3;
// A member with less weight sleeps: it is left out of predictions, and is judged and fully trained
// on one outcome in `kAuditInterval`. That saves its time, and delays its return.
constexpr double kLeastShare = 0.005;
constexpr uint64_t kAuditInterval = 8;
// In nats. Such a member learns nothing between audits. The first, which gives the bonus, always
// learns cheaply.
constexpr double kFarBehind = 8;

}  // namespace

size_t Ensemble::widest_view(size_t actions) {
  for (size_t size : {192, 128, 64, 32}) {
    const double bytes = static_cast<double>(actions) * LeastSquares<float>::bytes_per_slot(size);
    if (bytes <= kModelBudget / 2) return size;
  }
  return 16;
}

double Ensemble::bytes_per_slot(size_t columns, size_t widest_view) {
  const auto fit = LeastSquares<float>::bytes_per_slot;
  const size_t view = std::min(columns, widest_view);
  const bool expands = widest_view >= 128 && columns > 1 && columns <= 64;
  return fit(view) + fit(std::min<size_t>(view, 32)) + (expands ? fit(view + 32) : 0) +
         8.0 * padded<float>(columns);
}

Ensemble::Ensemble(FeatureMap features, MemberList list) : features_(std::move(features)) {
  start(list);
  clear_slot(Slots::kBlank);
}

void Ensemble::start(MemberList list) {
  members_ = list(features_);
  std::vector<double> handicaps(members_.size(), Hedge::kAbsent);
  handicaps[0] = members_[0].handicap;
  hedge_ = Hedge(std::move(handicaps));
  forecasts_.assign(members_.size(), 0), counts_.assign(members_.size(), 0);
  review_members();
}

void Ensemble::validate(const Round& round) const {
  for (const Member& member : members_) member.model->validate(round);
}

void Ensemble::clear_slot(uint32_t slot) {
  summary_.clear_slot(slot), shifts_.clear_slot(slot), level_.clear_slot(slot);
  for (Member& member : members_) member.model->clear_slot(slot, features_);
  queried_.forget();
}

void Ensemble::review_members() {
  // Some need this many outcomes to show their worth.
  constexpr double kGrace = 1000;
  const double least = static_cast<double>(summary_.outcomes()) < kGrace ? 0 : kLeastShare;
  awake_.clear(), any_by_position_ = false, misfit_ = 0;
  for (uint8_t m = 0; m < members_.size(); ++m) {
    if (!hedge_.includes(m)) continue;
    if (hedge_[m] >= least) awake_.push_back(m);
    any_by_position_ |= members_[m].by_position, misfit_ += hedge_[m] * members_[m].misfit;
  }
}

Query Ensemble::quick_query_for(const Round& round, std::optional<uint32_t> only) {
  const bool few_of_many = any_by_position_ && kLeastOffered * round.size() < slots_.size();
  const bool complete = slots_.size() <= kMostCompared && !few_of_many;
  const uint64_t actions = round.actions->digest() + round.actions->features_digest();
  // Among many actions, a query of one alone gives the same numbers for it.
  if (queried_.recalls(round.context, actions) && (!queried_only_ || queried_only_ == only)) {
    return {round, features_, summary_, rows_, complete, query_id_};
  }
  const bool by_slot = complete && !any_by_position_;  // whichever actions are offered
  ++query_id_, queried_only_ = by_slot ? std::nullopt : only, has_bonuses_ = false;
  features_.glance_at(round.context);
  if (complete) {
    if (rows_.size() != slots_.size()) {
      rows_.resize(slots_.size());
      std::iota(rows_.begin(), rows_.end(), 0);
    }
  } else if (only) {
    rows_.assign(1, slots_.at(*round.actions, *only));
  } else {
    const uint32_t* slots = slots_.of(*round.actions);
    rows_.assign(slots, slots + round.size());
  }
  const Query query{round, features_, summary_, rows_, complete, query_id_};
  const float* scores = nullptr;
  for (size_t i = 0; by_slot && !scores && i < awake_.size(); ++i) {
    scores = members_[awake_[i]].model->quick_scores(query);
  }
  cascade_.look_at({scores, scores ? rows_.size() : 0});
  return query;
}

Query Ensemble::query_for(const Round& round, std::optional<uint32_t> only) {
  const Query query = quick_query_for(round, only);
  features_.expand();
  return query;
}

void Ensemble::forecast_all(const Round& round, bool with_bonuses) {
  const Query query = query_for(round, round.only);
  const size_t first = round.only.value_or(0), end = round.only ? first + 1 : round.size();
  const size_t rows = query.slots.size();
  float* blend = room(blend_, rows);
  double* own = room(losses_, round.size());
  std::fill_n(blend, rows, 0.0f), std::fill(own + first, own + end, 0.0);
  double total = 0;
  for (const size_t m : awake_) {
    const float* forecast = members_[m].model->forecast(query);
    const auto weight = static_cast<float>(hedge_[m]);
    total += weight;
    if (members_[m].by_position) {
      for (size_t a = first; a < end; ++a) own[a] += weight * forecast[a];
    } else {
      for (size_t row = 0; row < rows; ++row) blend[row] += weight * forecast[row];
    }
  }
  const OutcomeRange& range = summary_.range();
  const double per_total = 1 / total;
  const double best = range.varies() ? range.low() - summary_.origin() : 0;
  const double worst = best + range.span();
  const uint32_t* slots = round.only ? nullptr : slots_.of(*round.actions);
  for (size_t a = first; a < end; ++a) {
    const uint32_t slot = slots ? slots[a] : slots_.at(*round.actions, a);
    own[a] = shifts_.shifted(slot, (own[a] + blend[query.row(slot, a)]) * per_total, best, worst);
  }
  // A mask changes which bonuses are exact.
  has_bonuses_ = with_bonuses && !round.mask;
  if (!with_bonuses) return;
  std::fill_n(room(bonuses_, end), end, 0.0);
  add_bonuses(query, slots, bonuses_.data());
}

void Ensemble::audit_cascade(const Round& given, double weight) {
  Round round = given;
  round.only.reset();
  if (!has_bonuses_ || round.mask) forecast_all(round, true);
  cascade_.record(query_for(round, {}), slots_.of(*round.actions), losses_.data(), bonuses_.data(),
                  weight);
}

void Ensemble::add_predictions(const Round& round, double share, double* losses, double* bonuses) {
  // A logged action gets the forecast that choosing it would have noted.
  const Query query = quick_query_for(round, round.only);
  const bool quick =
      (bonuses || round.only) && !round.is_ranked && cascade_.has_favourite() &&
      cascade_.forecast(query, slots_.of(*round.actions), room(losses_, round.size()));
  quick ? void(has_bonuses_ = false) : forecast_all(round, bonuses);
  const size_t first = round.only.value_or(0), end = round.only ? first + 1 : round.size();
  const double level = summary_.origin() + level_.of_all();
  for (size_t a = first; a < end; ++a) losses[a] += share * (level + losses_[a]);
  for (size_t a = 0; bonuses && !quick && a < end; ++a) bonuses[a] += share * bonuses_[a];
}

double Ensemble::predict(const Round& given, size_t action) {
  Round round = given;
  round.only = action;
  double* losses = room(one_loss_, round.size());
  losses[action] = 0;
  add_predictions(round, 1, losses, nullptr);
  return losses[action];
}

template <class Visit>
void Ensemble::for_variances(Visit visit) {
  // A smaller share of the bonus is not worth its own leverages.
  constexpr double kLeastOwnShare = 0.05;
  double rest = 1;
  for (const size_t m : awake_) {
    if (m == 0 || hedge_[m] < kLeastOwnShare || !members_[m].model->has_variance()) continue;
    visit(*members_[m].model, hedge_[m]);
    rest -= hedge_[m];
  }
  if (rest > kLeastOwnShare / 10) visit(*members_[0].model, rest);
}

void Ensemble::add_bonuses(const Query& query, const uint32_t* slots, double* bonuses) {
  // Until each action has had about this many outcomes, their features are the cheaper way to
  // learn.
  constexpr double kAffordable = 30;
  const double even = static_cast<double>(summary_.outcomes()) /
                      static_cast<double>(std::max(query.round.available, slots_.size()));
  const double by_id =
      query.round.actions->has_features() ? std::sqrt((even + 1) / (even + kAffordable)) : 1;
  const double deviation = noise();
  for_variances([&](Model& model, double part) {
    if (!model.by_position()) part *= by_id;
    model.add_bonuses(query, {slots, losses_.data(), deviation, part, bonuses});
  });
}

void Ensemble::add_uncertainties(const Round& round, double share, double* sums) {
  const Query query = query_for(round, {});
  const uint32_t* slots = slots_.of(*round.actions);
  for_variances([&](Model& model, double part) {
    for (size_t a = 0; a < round.size(); ++a) {
      sums[a] += share * part * std::sqrt(model.leverage(query, slots[a], a));
    }
  });
}

bool Ensemble::covariance(const Round& round, Covariance& errors) {
  const size_t leader = std::ranges::min_element(hedge_.regrets()) - hedge_.regrets().begin();
  return members_[leader].model->covariance(query_for(round, {}), errors);
}

void Ensemble::add_probing_bonuses(const Round& round, double share, double* bonuses) {
  const uint32_t* slots = slots_.of(*round.actions);
  shifts_.add_bonuses(quick_query_for(round, {}), {slots, losses_.data(), noise(), share, bonuses});
}

void Ensemble::mark_overdue(const Round& round, uint8_t* overdue) {
  // About the bonus, in standard deviations, that would win a poor action a try.
  constexpr double kTypicalGap = 1;
  const uint32_t* slots = slots_.of(*round.actions);
  const LevelShifts::Probing bonus = shifts_.probing(summary_);
  for (size_t a = 0; a < round.size(); ++a) overdue[a] = bonus(slots[a]) > kTypicalGap;
}

double Ensemble::forecast_of(size_t member, const Query& query, const Example& example) {
  Model& model = *members_[member].model;
  const double forecast =
      model.forecast(query)[members_[member].by_position ? example.position : example.row];
  const OutcomeRange& range = summary_.range();
  if (!range.varies()) return forecast;
  return std::clamp(forecast, range.low() - summary_.origin(), range.high() - summary_.origin());
}

double Ensemble::blend(const Query& query, const Example& example) {
  features_.expand();
  double sum = 0, total = 0;
  std::ranges::fill(counts_, 0);
  for (const size_t m : awake_) {
    counts_[m] = 1, forecasts_[m] = forecast_of(m, query, example);
    sum += hedge_[m] * forecasts_[m], total += hedge_[m];
  }
  return total > 0 ? sum / total : 0;
}

// A round that was predicted well tells settled models little, so one of several stands for them
// all. That adds under 6% to the variance of a fit.
double Ensemble::thinning(const Example& example) const {
  // One that stands for others has about this share of the typical error, between them all.
  constexpr double kErrorShare = 0.5, kFewest = 3, kMost = 16, kSettledCount = 100;
  const double times = std::min(kMost, kErrorShare * summary_.typical_error() / example.error);
  if (!(times >= kFewest) || example.weight > 1 || example.repeat ||
      summary_[example.slot].count < kSettledCount || !early_.empty()) {
    return 1;
  }
  return is_sampled(scramble(summary_.outcomes()), times) ? times : 0;
}

void Ensemble::train(const Query& query, const Example& example, double first_step) {
  const bool audits = is_audited(summary_.outcomes(), kAuditInterval);
  for (size_t m = 0; audits && m < members_.size(); ++m) {
    if (counts_[m] == 1 || !hedge_.includes(m)) continue;
    counts_[m] = kAuditInterval, forecasts_[m] = forecast_of(m, query, example);
  }
  if (summary_.range().varies() && !example.repeat) {
    hedge_.update(forecasts_.data(), counts_.data(), example.target, errors(), first_step);
  }
  // Backwards, so that a model's inputs have not yet learned the outcome.
  for (size_t m = members_.size(); m-- > 0;) {
    Model& model = *members_[m].model;
    const bool joins = !hedge_.includes(m) && model.applies(query);
    if (joins) hedge_.include(m, members_[m].handicap);
    const bool has_no_row = example.slot == Slots::kBlank && !members_[m].by_position;
    if (!hedge_.includes(m) || has_no_row) continue;
    if (joins || counts_[m] == 1 || (counts_[m] > 0 && m > 0)) {
      model.update(query, example);
    } else if (m == 0 || hedge_.regrets()[m] < kFarBehind) {
      model.update_cheaply(query, example);
    }
  }
}

double Ensemble::update(const Round& given, size_t action, const Feedback& feedback) {
  const auto [loss, weight, evidence, repeat] = feedback;
  const auto capacity = [&] {
    const double bytes = bytes_per_slot(features_.columns().size(), features_.widest_view());
    return static_cast<size_t>(kModelBudget / bytes);
  };
  const uint32_t slot =
      slots_.to_learn(*given.actions, action, capacity, [&](uint32_t fresh) { clear_slot(fresh); });
  const bool first = summary_.outcomes() == 0, had_scale = summary_.range().varies();
  if (first) summary_.start(loss), observe(given.context);
  Round round = given;
  round.only = action;
  const Query query = quick_query_for(round, action);
  const std::optional<double> quick = cascade_.forecast(slot, summary_);
  const double level = level_.for_slot(slot);
  Example example{action, query.row(slot, action),
                  slot,   loss - summary_.origin() - level,
                  weight, summary_.relative(weight) * evidence,
                  0,      repeat && !first};

  const double average = quick ? *quick : blend(query, example);
  const double best = had_scale ? summary_.range().low() - summary_.origin() : 0;
  const double forecast = shifts_.shifted(slot, average, best, best + summary_.range().span());
  example.error = std::abs(example.target - forecast);
  const double times = thinning(example);
  if (times > 0 && quick) blend(query, example);
  if (times > 0 && cascade_.has_favourite() && had_scale && !example.repeat) {
    audit_cascade(given, times * example.step);
  }
  if (had_scale && slot != Slots::kBlank && !example.repeat) {
    shifts_.update(summary_, slot, average, example.target, example.step / evidence);
  }
  // Before this many outcomes, the residuals mostly show the model's own progress.
  constexpr uint64_t kSettledAge = 500;
  if (summary_.outcomes() > kSettledAge && had_scale && !example.repeat) {
    const double still = quick ? average : members_[0].model->forecast(query)[example.row];
    level_.update(slot, example.target + level - still, example.target - forecast,
                  summary_.typical_error(), example.step);
  }
  if (times > 0) {
    example.weight *= times, example.step *= times;
    train(query, example, example.step / evidence);
  }
  summary_.add_error(loss, summary_.origin() + level + forecast,
                     example.repeat ? 0 : weight / evidence);
  summary_.count(slot, example.target, weight);

  if (!first) observe(round.context);
  if (slot != Slots::kBlank && (first || !early_.empty())) {
    early_.push_back({{}, slot, example.target, weight});
    early_.back().context.assign(round.context);
  }
  if (summary_.outcomes() >= next_refit_ || summary_.range().varies() != had_scale) refit();
  if (!early_.empty() && features_.fitting()) {
    const auto sample = [&](size_t number) { return early_[number].context.view(); };
    if (features_.fit(sample, early_.size())) replay(true);
  }
  review_members();
  queried_.forget();
  return summary_.origin() + level + forecast;
}

void Ensemble::observe(const Context& context) {
  queried_.forget();
  if (!features_.observe(context)) return;
  for (Member& member : members_) member.model->grow(features_, summary_);
}

void Ensemble::refit() {
  // Refits come whenever the outcomes have grown by one part in `kGrowth`, or by so many.
  constexpr uint64_t kGrowth = 4, kLongestInterval = 1 << 16;
  const uint64_t outcomes = summary_.outcomes(), last = next_refit_;
  next_refit_ = outcomes + std::min(outcomes / kGrowth + 1, kLongestInterval);
  summary_.refit();
  for (Member& member : members_) member.model->refit(features_, summary_);
  // The first outcomes came before the features' scales were known, and would mislead for long.
  // Past the first few, learning them again once for each doubling is enough.
  const size_t count = early_.size();
  const bool due = count <= 32 || 4 * count <= 5 * std::bit_floor(count);
  if (count > 0 && count < 2 * Replay::kFullSample && due && outcomes == last) replay(false);
  if (count >= Replay::kFullSample && !features_.fitting()) early_ = {};
}

void Ensemble::replay(bool view_changed) {
  PaddedRows<float> expanded(features_.random_size() + features_.view_size());
  for (const Replay::Event& event : early_) {
    features_.look_at(event.context.view());
    std::copy_n(features_.expanded(), expanded.stride(), expanded.clear(expanded.count()));
  }
  for (Member& member : members_) {
    member.model->replay(features_, summary_, {early_, expanded, view_changed});
  }
}

void Ensemble::serialize(Archive& archive, MemberList list) {
  archive("feature_map", features_);
  archive("slots", slots_);
  archive("outcomes", summary_);
  archive.expect(summary_.slots() == slots_.size());
  const auto start_blank = [&](auto clear) {
    for (uint32_t slot = 0; slot < slots_.size(); ++slot) clear(slot);
  };
  if (!archive.optional("level_shifts", shifts_, slots_.size())) {
    start_blank([&](uint32_t slot) { shifts_.clear_slot(slot); });
  }
  if (!archive.optional("shared_level", level_, slots_.size())) {
    start_blank([&](uint32_t slot) { level_.clear_slot(slot); });
  }
  archive.optional("cascade", cascade_);
  archive("next_refit", next_refit_);
  archive("early_outcomes", early_);
  for (const Replay::Event& event : early_) {
    ContextShape shape;
    shape.settle(event.context.view());
    archive.expect(event.slot - 1 < slots_.size() - 1 && features_.columns().fits(shape));
  }
  if (archive.loading()) start(list);
  // By name, so that a member that is newer than a stored ensemble joins it untrained.
  std::vector<double> regrets = hedge_.regrets();
  archive.scope("members", [&](Archive& all) {
    for (size_t m = 0; m < members_.size(); ++m) {
      Model& model = *members_[m].model;
      if (!all.has(members_[m].name)) {
        start_blank([&](uint32_t slot) { model.clear_slot(slot, features_); });
        model.refit(features_, summary_);
        if (!model.by_position()) regrets[m] = Hedge::kLargestRegret;
        continue;
      }
      all.scope(members_[m].name, [&](Archive& own) {
        own("regret", regrets[m]);
        own.optional("last_forecast", forecasts_[m]);
        own("model", model, features_, summary_);
      });
    }
  });
  archive.expect(std::isfinite(regrets[0]));
  hedge_ = Hedge(std::move(regrets));
  review_members();
}

}  // namespace ocb

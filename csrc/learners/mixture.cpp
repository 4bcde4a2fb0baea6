#include "learners/mixture.hpp"

#include <cmath>
#include <numeric>

#include "learners/loss_regressor.hpp"

namespace ocb {
namespace {

// Epochs grow by a tenth: about 80 refits in 10^4 rounds. Doubling them measured worse.
uint64_t epoch_end_after(uint64_t outcomes) {
  return std::max(outcomes + 1, (outcomes * 11 + 9) / 10);
}

// A fitted policy changes little after a few thousand rounds, while its refits outgrow the caches.
// So its epochs come to grow faster, by up to three tenths.
double fitted_growth(uint64_t outcomes) {
  return std::min(0.1 * std::sqrt(std::sqrt(static_cast<double>(outcomes) / 2000)), 0.3);
}

// Waiting outcomes of no more weight than this are not worth a refit of their own.
constexpr double kLightWait = 32;

}  // namespace

MixtureLearner::MixtureLearner(std::shared_ptr<PolicySearch> search, const ActionSet* actions,
                               HostContexts host)
    : search_(std::move(search)),
      actions_(actions),
      history_(actions->size(), host),
      regressor_(std::make_shared<LossRegressor>(actions->size())),
      waiting_(actions),
      balance_(actions->size()) {}

Range MixtureLearner::note_range() const {
  return search_->workspace() ? kUnitRange : LossRegressor::kPredictions;
}

void MixtureLearner::configure(const Settings& settings, std::shared_ptr<Schedule> schedule) {
  solves_ = settings.at("solve") != 0;
  psi_ = settings.at("psi");
  elimination_ = settings.at("elimination");
  warm_ = settings.at("warm") != 0;
  practical_ = settings.at("practical") != 0;
  approximate_ = settings.at("approximate") != 0;
  regresses_ = practical_ && !workspace();
  step_cap_ = settings.count("step_cap");
  schedule_ = std::move(schedule);
  if (outcomes_ == 0) baseline_ = practical_ ? 0.5 : 0;
  // Solved weights belong with the rho that they were solved for.
  if (outcomes_ > 0 && !solves_ && !schedule_->calls_host()) {
    mixture_.rho = scheduled_rho(outcomes_ + 1, mixture_.outcomes, mixture_.weight);
  }
}

double MixtureLearner::scheduled_rho(uint64_t round, uint64_t outcomes, double weight) const {
  const double time = practical_ ? weight : static_cast<double>(outcomes);
  return schedule_->at({round, actions_->size(), time, 1});
}

void MixtureLearner::validate(const Round& round) {
  validate_fixed_actions(round, *actions_);
  if (round.context.kind >= ContextKind::keyed && !search_->source().takes_named_features()) {
    refuse("contexts must be vectors or integers for this class of policies; Regression, Experts ",
           "and oracles in Python take dicts, data frames and sparse rows");
  }
  search_->source().validate(round.context);
  if (!workspace()) regressor_->validate(round.context);
  // Every later context joins the history's table.
  if (history_.size() == 0) return;
  ContextShape shape;
  shape.settle(history_.contexts()[0]);
  shape.check(round.context, {"context"});
}

void MixtureLearner::ask(const Round& round, size_t count) {
  advice_.resize(count);
  if (round.batch_predictions && round.batch_predictions->version == mixture_.outcomes) {
    std::copy_n(round.batch_prediction(), count, advice_.begin());
  } else {
    search_->source().act({mixture_.policies.data(), count},
                          Contexts::of(round.context, round.mask), advice_.data());
  }
}

void MixtureLearner::distribute(const Round& round, double* probabilities) {
  finish_waiting();
  if (round.sequence != 0) burst_.end();
  const bool follows_host = outcomes_ > 0 && schedule_->calls_host();
  const double rho =
      follows_host ? scheduled_rho(round.number, outcomes_, history_.total_weight()) : mixture_.rho;
  ask(round, mixture_.policies.size());
  std::fill_n(probabilities, round.size(), rho / static_cast<double>(round.size()));
  for (size_t i = 0; i < advice_.size(); ++i) {
    double& probability = probabilities[advice_[i]];
    probability = std::min(probability + (1 - rho) * mixture_.weights[i], 1.0);
  }
  if (round.mask) spread_masked_shares(round, probabilities);
  consider(round);
}

void MixtureLearner::consider(const Round& round) {
  if (regresses_) predicted_ = regressor_->predict(round.context);
}

void MixtureLearner::write_note(size_t, std::span<double> note) const {
  if (regresses_ && note.size() == predicted_.size()) {
    std::ranges::copy(predicted_, note.begin());
  } else {
    std::ranges::fill(note, baseline_);
  }
}

// The leader's action or, if that is masked, the available one with the most weight.
size_t MixtureLearner::best_action(const Round& round) {
  finish_waiting();
  ask(round, std::min<size_t>(mixture_.policies.size(), 1));
  if (!advice_.empty() && round.offers(advice_[0])) return advice_[0];
  ask(round, mixture_.policies.size());
  row_.assign(round.size(), 0.0);
  for (size_t i = 0; i < advice_.size(); ++i) row_[advice_[i]] -= mixture_.weights[i];
  return least_available(row_.data(), round.mask, round.size());
}

bool MixtureLearner::ends_epoch(const Outcome& outcome) const {
  const double weight = history_.total_weight() + outcome.weight;
  if (regresses_ && approximate_ &&
      weight < (1 + fitted_growth(mixture_.outcomes)) * mixture_.weight) {
    return false;
  }
  if (outcomes_ + 1 >= epoch_end_after(mixture_.outcomes)) return true;
  // Heavy outcomes end it sooner. Each is then like many, so with weights of 1 this never decides.
  return practical_ && weight >= 1.1 * mixture_.weight + 1;
}

void MixtureLearner::check_room() const {
  // A solve holds the action of each candidate: those of the mixture, and a scan's shortlist.
  constexpr size_t kShortlist = 64;
  const size_t candidates = 2 * mixture_.policies.size() + (search_->workspace() ? kShortlist : 1);
  // A regression's design has every column, however few features a context names.
  const size_t columns = regresses_ ? regressor_->features().size() + actions_->size() : 0;
  const size_t each = candidates * sizeof(uint16_t) + columns * sizeof(float);
  if (history_.peak_bytes(each) + shrunk_.peak_bytes() <= kMostModelBytes) return;
  refuse("this learner keeps its past, and ", history_.size(), " distinct contexts have reached ",
         "its limit of ", kMostModelBytes >> 30, " GiB; Cover and SquareCB run in constant memory");
}

void MixtureLearner::learn(const Round& round, const Outcome& outcome) {
  check_room();
  if (!ends_epoch(outcome)) return record(round, outcome);
  all_or_nothing([&] { record(round, outcome), refit(); });
}

void MixtureLearner::finish_waiting() {
  if (waiting_.size() == 0 && !burst_.misled()) [[likely]]
    return;
  if (regresses_ && waiting_.size() > 0 && regressor_->has_no_basis()) return;
  const bool lopsided = (waiting_.size() > 1 && waiting_.weight() > kLightWait) ||
                        (burst_.misled() && mixture_.outcomes < outcomes_);
  if (lopsided) all_or_nothing([&] { release_waiting(), refit(); });
  release_waiting();
  burst_.end();
}

void MixtureLearner::all_or_nothing(const std::function<void()>& work) {
  const State before = calls_host() ? state_of(*this) : State();
  try {
    work();
  } catch (const HostError&) {
    restore(*this, before);
    throw;
  }
}

void MixtureLearner::record(const Round& round, const Outcome& outcome) {
  const double past = history_.total_weight();
  add_costs(round, outcome);
  search_->observe(round.context, outcome.weight);
  loss_sum_ += outcome.weight * outcome.loss;
  ++outcomes_;
  if (!practical_) return;
  burst_.add(round);
  if (elimination_ > 0) balance_.add(round, outcome);
  if (regresses_) regressor_->observe(round.context, outcome);
  if (waiting_.hold(round, outcome, past, regresses_ && !regressor_->settled())) {
    if (waiting_.full()) release_waiting();
  } else if (regresses_) {
    regressor_->fit(round.context, outcome);
  }
}

void MixtureLearner::add_costs(const Round& round, const Outcome& outcome) {
  const bool predicted = outcome.note.size() > 1;
  const double baseline = predicted ? 0 : outcome.note[0];
  if (!predicted && !round.mask) {
    history_.add(round.context, outcome.action, estimated_cost(outcome, baseline), outcome.weight);
  } else {
    row_.assign(round.size(), 0.0);
    for (size_t a = 0; predicted && a < round.size(); ++a) {
      row_[a] =
          regressor_->features().started() ? regressor_->noted(outcome, a) : double{outcome.loss};
    }
    row_[outcome.action] += weighted_error(outcome, baseline + row_[outcome.action]);
    const uint32_t row = add_row(round, outcome.weight, predicted, true);
    const bool shrinks =
        regresses_ && approximate_ && (!round.mask || search_->source().takes_masks());
    if (shrinks && shrunk_.size() == outcomes_) shrunk_.add(row, outcome);
  }
  baseline_sum_ += outcome.weight * baseline;
}

uint32_t MixtureLearner::add_row(const Round& round, double weight, bool predicted, bool counts) {
  // A policy that takes masks never incurs a masked action's cost, so a prediction serves there.
  const uint8_t* kept_mask = search_->source().takes_masks() ? round.mask : nullptr;
  if (round.mask && !(kept_mask && predicted)) {
    average_over_masked(round.mask, round.size(), row_.data());
  }
  for (double& cost : row_) cost *= weight;
  return history_.add(round.context, kept_mask, row_.data(), counts ? weight : 0);
}

void MixtureLearner::release_waiting() {
  if (waiting_.size() == 0) return;
  const bool fits = regressor_->features().started();
  if (fits && waiting_.size() > 1) regressor_->features().refresh();
  const double shift = fits ? regressor_->settle() : 0;
  waiting_.release([&](const Round& round, const Outcome& outcome) {
    if (fits) regressor_->fit(round.context, outcome);
    if (shift == 0 || !LossRegressor::is_guessed(outcome)) return;
    // Its costs were estimated from the earlier guess.
    row_.assign(round.size(), shift);
    row_[outcome.action] -= shift / std::max(outcome.probability, kLeastProbability);
    add_row(round, outcome.weight, true, false);
  });
  renew_baseline();
}

void MixtureLearner::renew_baseline() {
  baseline_ = practical_ ? (0.5 + loss_sum_) / (history_.total_weight() + 1) : 0;
}

void MixtureLearner::refit() {
  const bool shrinks = regresses_ && shrunk_.size() == outcomes_;
  const auto shrunk = shrinks ? shrunk_.of(history_, *regressor_) : std::vector<double>();
  const Policy leader = search_->leader(history_, shrinks ? shrunk.data() : history_.costs());
  Mixture next{{leader}, {1}, outcomes_, history_.total_weight(), 1, {}};
  ++oracle_calls_;
  history_.forget_recent();
  if (!schedule_->calls_host()) next.rho = scheduled_rho(outcomes_ + 1, outcomes_, next.weight);
  // A drop is for good, so it waits for the rest of a batch or of a table of counts.
  if (elimination_ > 0 && next.rho < 0.5 &&
      (!practical_ || (waiting_.size() == 0 && balance_.holds()))) {
    workspace()->eliminate(elimination_ * std::sqrt(2.0) * next.rho * history_.total_weight());
  }
  if (solves_) solve_weights(next);
  search_->keep_only(next.policies);
  mixture_ = std::move(next);
  burst_.note_refit();
  if (waiting_.size() == 0 || !practical_) renew_baseline();
}

// Takes weight from the leader until every policy's estimate has a low enough variance.
void MixtureLearner::solve_weights(Mixture& next) {
  const size_t actions = actions_->size();
  const Contexts contexts = history_.contexts();
  const double total = history_.total_weight();
  // A fitted policy's regret is measured against the noise, and not against the bounds.
  const double psi = psi_ * (regresses_ && approximate_ ? regressor_->typical_error() : 1);
  const double slope = psi > 0 ? static_cast<double>(actions) / (psi * next.rho * total) : 0;

  WeightedPolicies members;
  members.add(search_->source(), contexts, next.policies);
  const double leading_cost = members.sum_along(0, history_.costs(), actions);
  // An oracle may later find a policy that beats its leader. Beside a fit to shrunk costs, that is
  // mostly the noise of the unbiased ones.
  const bool keeps_leader = workspace() || (regresses_ && shrunk_.size() == outcomes_);
  double least_cost = leading_cost;
  const auto add_members = [&](std::vector<Policy> policies) {
    const size_t first = members.size();
    members.add(search_->source(), contexts, std::move(policies));
    for (size_t m = first; m < members.size(); ++m) {
      const double cost = members.sum_along(m, history_.costs(), actions);
      members.penalties[m] = slope * std::max(cost - leading_cost, 0.0);
      if (cost < least_cost && !keeps_leader)
        least_cost = cost, next.policies[0] = members.policies[m];
    }
  };
  if (warm_ && mixture_.policies.size() > 1) {
    add_members({mixture_.policies.begin() + 1, mixture_.policies.end()});
    for (size_t i = 1; i < mixture_.policies.size(); ++i) {
      const auto at = std::ranges::find(members.policies, mixture_.policies[i]);
      // Rescaling shrinks old weights without end, and each policy that is kept slows every choice.
      const bool matters = mixture_.weights[i] > next.rho / static_cast<double>(actions);
      members.weights[at - members.policies.begin()] = matters ? mixture_.weights[i] : 0;
    }
  }

  Problem problem{actions, history_.weights(), next.rho,
                  step_cap_ ? step_cap_ : step_bound(actions, next.rho),
                  [&](const double* inverse) {
                    ++oracle_calls_;
                    add_members(search_->challengers(history_, inverse, slope));
                  }};
  for (double& share : problem.shares) share /= total;
  next.report = solve(problem, members);

  // The leftover goes to the leader. Normalising the weights instead could break (A).
  const double spent = std::accumulate(members.weights.begin(), members.weights.end(), 0.0);
  next.weights[0] = std::max(1 - spent, 0.0);
  next.policies.insert(next.policies.end(), members.policies.begin(), members.policies.end());
  next.weights.insert(next.weights.end(), members.weights.begin(), members.weights.end());
}

void MixtureLearner::estimated_losses(double* out) {
  Workspace current = *workspace();
  current.add_costs(history_.recent_contexts(), history_.recent_costs());
  const double total = history_.total_weight();
  for (size_t f = 0; f < current.policies().size(); ++f) {
    out[f] = total > 0 ? (current.losses()[f] + baseline_sum_) / total : 0;
  }
}

void MixtureLearner::serialize(Archive& archive) {
  archive("history", history_);
  archive("mixture", mixture_);
  archive("outcomes", outcomes_);
  archive("oracle_calls", oracle_calls_);
  archive("baseline", baseline_);
  archive("loss_sum", loss_sum_);
  archive("baseline_sum", baseline_sum_);
  search_->serialize(archive);
  if (!workspace()) archive.optional("regressor", *regressor_);
  archive.optional("waiting_outcomes", waiting_,
                   [&](const Context& held) { regressor_->validate(held); });
  archive.optional("shrunk_costs", shrunk_, history_);
  archive.optional("burst", burst_);
  if (elimination_ > 0) archive.optional("play_balance", balance_);
  if (!archive.loading()) return;
  archive.expect(mixture_.policies.size() == mixture_.weights.size());
  for (Policy policy : mixture_.policies) archive.expect(search_->source().holds(policy));
  const PolicySource& source = search_->source();
  archive.expect(source.takes_named_features() || !history_.contexts().named());
  archive.expect(source.takes_masks() || !history_.contexts().masks);
  if (history_.size() > 0) {
    source.validate(history_.contexts()[0]);
    if (!workspace()) regressor_->validate(history_.contexts()[0]);
  }
  for (size_t row = 0; row < history_.size(); ++row) {
    check_index(history_.contexts()[row], context_range(), {"a stored context"});
  }
}

}  // namespace ocb

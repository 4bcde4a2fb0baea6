#include "oracles/auto/committee.hpp"

#include <cstring>
#include <numeric>

#include "kernels/weights.hpp"

namespace ocb {
namespace {

constexpr uint32_t kNoSeat = UINT32_MAX;
// The members that take small steps are not thrown by one heavy outcome.
constexpr double kHeaviestStep = 8;
// Of the exponential weights: 1 would be Bayes' rule under normal noise. Regrets are in nats.
constexpr double kLearningRate = 0.7, kLargestRegret = 16, kForgetting = 0.0005;
constexpr double kCurvedPenalty = 3, kStackPenalty = 2;
constexpr float kSoftmaxRate = 0.35f, kLeastSoftmaxSlope = 0.03f;
// The work that a round may spend on exact leverages.
constexpr size_t kLeverageCells = 8192;

size_t lane(size_t seat) { return seat % Panel::kActions; }

double penalty_for(size_t view_size) { return 3 + 0.2 * static_cast<double>(view_size); }

}  // namespace

size_t Committee::widest_view(size_t actions) {
  constexpr double kBudget = 256 << 20;
  for (size_t size : {192, 128, 64, 32}) {
    if (static_cast<double>(actions) * LeastSquares<float>::bytes_per_slot(size) <= kBudget)
      return size;
  }
  return 16;
}

double Committee::bytes_per_slot(size_t width, size_t widest_view) {
  const size_t view = std::min(width + 1, widest_view);
  return LeastSquares<float>::bytes_per_slot(view) + 8.0 * padded<float>(width + 1) +
         (widest_view >= 128 && width > 0 && view <= 64
              ? LeastSquares<float>::bytes_per_slot(view + 32)
              : 0);
}

Committee::Committee(size_t width, size_t widest_view)
    : widest_view_(widest_view),
      lens_(width, widest_view),
      stack_(kStackInputs, 0, kStackPenalty, kStackPenalty),
      softmax_(width + 1),
      softmax_squares_(width + 1),
      memory_(lens_.view_size() - 1),
      regrets_(kMembers),
      trust_(kMembers, 1.0) {
  const size_t size = lens_.view_size(), curved_size = size + lens_.bends();
  linear_ = {size, size - 1, penalty_for(size), kInterceptPenalty};
  if (lens_.bends() > 0)
    curved_ = {curved_size, curved_size - 1, kCurvedPenalty, kInterceptPenalty};
  stack_.add_slot();
  // The stack starts out as the linear fit.
  stack_.weights()[0][1] = 0.5f;
  // The extremes must earn their trust: early on they would look good by chance.
  regrets_[kMean] = regrets_[kCurved] = regrets_[kStacked] = 3;
  find_trust();
  add_slot();
}

void Committee::add_slot() {
  tallies_.emplace_back();
  linear_.add_slot();
  if (lens_.bends() > 0) curved_.add_slot();
  softmax_.add();
  softmax_squares_.add(0.3f * static_cast<float>(lens_.width() + 1));
}

double Committee::typical_error() const {
  const double scale = range_.scale();
  return std::sqrt((squared_errors_ + scale * scale / 4) / static_cast<double>(outcomes_ + 1));
}

double Committee::loss_of(float reward) const {
  if (!range_.varies()) return origin_;
  return range_.high() - range_.span() * reward;
}

void Committee::convene(const Context& context, const uint32_t* slots, size_t count,
                        uint64_t digest) {
  const double* x = context.features.values;
  if (rivals()) digest = 0;
  if (convened_ && digest == convened_digest_ &&
      std::equal(convened_context_.begin(), convened_context_.end(), x)) {
    return;
  }
  convened_ = true, convened_digest_ = digest;
  convened_context_.assign(x, x + lens_.width());
  if (!rivals()) {
    seated_.assign(slots, slots + count);
  } else if (seated_.size() != slots_.size()) {
    seated_.resize(slots_.size());
    std::iota(seated_.begin(), seated_.end(), 0);
  }
  gather_evidence(context);

  const double per_span = range_.varies() ? 1 / range_.span() : 0;
  const double mean_loss = total_loss_ / (total_weight_ + 1);
  const double gap = range_.high() - origin_;
  // Where the stack leads, most of the error is the simpler members' misfit and not noise.
  noise_ = static_cast<float>(typical_error() * (1 - 0.55 * trust_[kStacked]) / range_.scale());
  Sitting sitting{static_cast<float>(gap),
                  static_cast<float>(per_span),
                  static_cast<float>(linear_.prior()),
                  static_cast<float>(penalty_for(lens_.view_size())),
                  static_cast<float>((gap - mean_loss) * per_span),
                  static_cast<float>(total_weight_ / static_cast<double>(slots_.size())),
                  noise_,
                  rivals(),
                  count_votes(),
                  {},
                  stack_.weights()[0]};
  for (size_t m = 0; m < kMembers; ++m) sitting.trust[m] = static_cast<float>(trust_[m]);
  committee_kernels().deliberate(sitting, panels_.data(), seated_.size());
}

void Committee::gather_evidence(const Context& context) {
  lens_.look_at(context.features.values);
  panels_.resize((seated_.size() + Panel::kActions - 1) / Panel::kActions);
  for (size_t first = 0; first < seated_.size(); first += Panel::kActions) {
    Panel& p = panel(first);
    const uint32_t* slots = &seated_[first];
    const size_t count = std::min(Panel::kActions, seated_.size() - first);
    linear_.weights().dots(slots, count, lens_.view(), p.linear_loss);
    if (lens_.bends() > 0) {
      curved_.weights().dots(slots, count, lens_.curved(), p.curved_loss);
    } else {
      std::memcpy(p.curved_loss, p.linear_loss, sizeof p.curved_loss);
    }
    if (rivals()) softmax_.dots(slots, count, lens_.full(), p.rival_score);
    for (size_t i = 0; i < count; ++i) {
      const Tally& tally = tallies_[slots[i]];
      p.count[i] = static_cast<float>(tally.count);
      p.typical_leverage[i] = tally.typical_leverage;
      p.loss_sum[i] = static_cast<float>(tally.loss_sum);
    }
    for (float* votes : {p.near_won, p.near_lost, p.wide_won, p.wide_lost}) {
      std::fill_n(votes, Panel::kActions, 0.0f);
    }
  }
}

Votes Committee::count_votes() {
  Votes total{};
  if (!range_.varies()) return total;
  if (!rivals()) {
    seat_of_slot_.resize(slots_.size(), kNoSeat);
    for (uint32_t seat = 0; seat < seated_.size(); ++seat) seat_of_slot_[seated_[seat]] = seat;
  }
  const Neighbours& found = memory_.nearest(lens_.view());
  const auto gap = static_cast<float>(range_.high() - origin_);
  const auto per_span = static_cast<float>(1 / range_.span());
  for (size_t i = 0; i < found.count; ++i) {
    const Memory::Episode& episode = memory_[found.points[i]];
    const float won = std::clamp((gap - episode.loss) * per_span, 0.0f, 1.0f) * episode.weight;
    const float lost = episode.weight - won, near = found.near_weights[i],
                wide = found.wide_weights[i];
    total.near_won += near * won, total.near_lost += near * lost, total.wide_won += wide * won;
    // An entry left from an earlier sitting names a seat that another slot has now.
    const uint32_t seat = rivals() ? episode.slot : seat_of_slot_[episode.slot];
    if (seat >= seated_.size() || seated_[seat] != episode.slot) continue;
    Panel& p = panel(seat);
    p.near_won[lane(seat)] += near * won, p.near_lost[lane(seat)] += near * lost;
    p.wide_won[lane(seat)] += wide * won, p.wide_lost[lane(seat)] += wide * lost;
  }
  return total;
}

void Committee::add_predictions(const Round& round, double share, double* sums) {
  const uint32_t* slots = slots_.of(*round.actions);
  convene(round.context, slots, round.size(), round.actions->digest());
  for (size_t a = 0; a < round.size(); ++a) {
    const size_t at = seat(slots, a);
    sums[a] += share * loss_of(panel(at).reward[lane(at)]);
  }
}

void Committee::add_hopes(const Round& round, double share, double* sums) {
  const uint32_t* slots = slots_.of(*round.actions);
  convene(round.context, slots, round.size(), round.actions->digest());
  float* hopes = room(scores_, 2 * padded<float>(round.size()));
  float* rewards = hopes + padded<float>(round.size());
  float lead = -HUGE_VALF;
  for (size_t a = 0; a < round.size(); ++a) {
    const size_t at = seat(slots, a);
    hopes[a] = panel(at).hope[lane(at)];
    rewards[a] = round.offers(a) ? panel(at).reward[lane(at)] : -HUGE_VALF;
    lead = std::max(lead, rewards[a] + 0.5f * hopes[a]);
  }

  // Leverage at this very context is costly, so it is found only where it could change the lead.
  contenders_.resize(round.size());
  size_t count = 0;
  for (uint32_t a = 0; a < round.size(); ++a) {
    contenders_[count] = a;
    count += rewards[a] + 3 * hopes[a] >= lead;
  }
  const size_t stride = linear_.weights().stride();
  const size_t most = std::max<size_t>(kLeverageCells / (stride * stride), 2);
  if (count > most) {
    // Ties go by slot, so that the order of the actions does not matter.
    const auto ahead = [&](uint32_t a, uint32_t b) {
      return std::pair(rewards[a] + hopes[a], slots[a]) >
             std::pair(rewards[b] + hopes[b], slots[b]);
    };
    std::partial_sort(&contenders_[0], &contenders_[most], &contenders_[0] + count, ahead);
    count = most;
  }
  for (size_t rank = 0; count > 1 && rank < count; ++rank) {
    const size_t a = contenders_[rank], at = seat(slots, a), i = lane(at);
    if (slots[a] == Slots::kBlank) continue;
    const auto leverage = static_cast<float>(linear_.leverage(slots[a], lens_.view()));
    const Panel& p = panel(at);
    hopes[a] = std::sqrt(p.doubt[i] + kSlopeHope * noise_ * noise_ *
                                          std::max(leverage - p.least_leverage[i], 0.0f));
  }
  share *= range_.scale();
  for (size_t a = 0; a < round.size(); ++a) sums[a] += share * hopes[a];
}

void Committee::add_uncertainties(const Round& round, double share, double* sums) {
  const uint32_t* slots = slots_.of(*round.actions);
  convene(round.context, slots, round.size(), round.actions->digest());
  for (size_t a = 0; a < round.size(); ++a) {
    sums[a] += share * std::sqrt(linear_.leverage(slots[a], lens_.view()));
  }
}

double Committee::update(const Round& round, size_t action, double loss, double weight) {
  const double* x = round.context.features.values;
  if (outcomes_ == 0) {
    origin_ = loss;
    lens_.observe(x);
    convened_ = false;
  }
  uint32_t slot = slots_.of(*round.actions)[action];
  if (slot == Slots::kBlank) {
    add_slot();
    slot = slots_.enrol(*round.actions, action);
    convened_ = false;
  }
  // Among many actions, a sitting of this one alone gives the same numbers for it.
  const bool reusable = convened_ && convened_digest_ == round.actions->digest();
  const uint32_t* slots = reusable ? slots_.of(*round.actions) : &slot;
  convene(round.context, slots, reusable ? round.size() : 1, reusable ? convened_digest_ : slot);
  const size_t at = seat(slots, reusable ? action : 0);
  const double predicted = loss_of(panel(at).reward[lane(at)]);

  const bool had_scale = range_.varies();
  const double reward = (range_.high() - loss) / range_.scale(),
               step = std::min(weight, kHeaviestStep);
  range_.include(loss);
  const double error = std::min(std::abs(loss - predicted), range_.span());
  if (had_scale) {
    weigh_members(at, reward, step);
    const double bounded = std::clamp(reward, 0.0, 1.0);
    teach_stack(at, bounded, step);
    if (rivals()) teach_softmax(slot, static_cast<float>(bounded), static_cast<float>(step));
  }
  squared_errors_ += error * error;

  const double target = loss - origin_;
  Tally& tally = tallies_[slot];
  const double leverage = linear_.step(slot, lens_.view(), target, weight);
  tally.typical_leverage += static_cast<float>((leverage - tally.typical_leverage) *
                                               std::max(1 / (tally.count + 1), 0.1));
  if (lens_.bends() > 0) curved_.step(slot, lens_.curved(), target, weight);
  // Once memory is full, a round that was predicted well is not worth an older one's place.
  if (!memory_.full() || error >= 0.05 * range_.span()) {
    memory_.remember(lens_.view(), {slot, static_cast<float>(target), static_cast<float>(step)});
  }
  tally.count += weight, tally.loss_sum += weight * target;
  total_weight_ += weight, total_loss_ += weight * target;
  if (outcomes_ > 0) lens_.observe(x);
  if (++outcomes_ >= next_housekeeping_ || range_.varies() != had_scale) keep_house();
  convened_ = false;
  return predicted;
}

void Committee::weigh_members(size_t seat, double reward, double weight) {
  const double noise = typical_error() / range_.span(),
               rate = kLearningRate * weight / (2 * noise * noise);
  for (size_t m = 0; m < kMembers; ++m) {
    const double error = reward - std::clamp(panel(seat).opinions[m][lane(seat)], 0.0f, 1.0f);
    regrets_[m] += rate * error * error;
  }
  // No member falls so far behind, or for so long, that it could not come back.
  const double least = *std::min_element(regrets_.begin(), regrets_.end());
  for (double& regret : regrets_)
    regret = std::min(regret - least, kLargestRegret) * (1 - kForgetting);
  find_trust();
}

void Committee::find_trust() {
  const double total = weight_kernels().exp_weights(regrets_.data(), kMembers, 0, 1, trust_.data());
  for (double& trust : trust_) trust *= 1 / total;
}

void Committee::teach_stack(size_t seat, double reward, double weight) {
  const Panel& p = panel(seat);
  alignas(64) float inputs[kStackInputs];
  for (size_t k = 0; k < kStackInputs; ++k) inputs[k] = p.stack_inputs[k][lane(seat)];
  logistic_step(stack_, 0, inputs, p.logit[lane(seat)], p.opinions[kStacked][lane(seat)], reward,
                weight);
  // Its inputs get better as they learn, so it must keep moving.
  stack_.forget(0, 1 + kForgetting);
}

// The likelihood of the reward, if it is the chance that this action is the only one that wins.
void Committee::teach_softmax(uint32_t slot, float reward, float weight) {
  const float own = std::min(panel(slot).chance[lane(slot)], 0.999f);
  const float for_others = reward - (1 - reward) * own / (1 - own);
  for (uint32_t other = 1; other < slots_.size(); ++other) {
    const float slope =
        other == slot ? own - reward : for_others * panel(other).chance[lane(other)];
    if (std::abs(slope) < kLeastSoftmaxSlope) continue;
    committee_kernels().adagrad_step(softmax_[other], softmax_squares_[other], lens_.full(),
                                     softmax_.stride(), weight * slope, kSoftmaxRate);
  }
}

void Committee::keep_house() {
  next_housekeeping_ = outcomes_ + std::min<uint64_t>(outcomes_ / 4 + 1, 1 << 16);
  // An unfamiliar context is expected to bring something between the mean and the middle of the
  // losses seen. Where successes are rare, that is hopeful enough to go looking for them.
  const double prior = 0.6 * (range_.middle() - origin_) + 0.4 * total_loss_ / total_weight_;
  linear_.set_prior(prior);
  if (lens_.bends() > 0) curved_.set_prior(prior);

  const size_t width = lens_.view_size() - 1;
  if (outcomes_ < 32 || width == 0 || !range_.varies()) return;
  std::vector<double> squares(width);
  for (uint32_t slot = 1; slot < slots_.size(); ++slot) {
    const float* weights = linear_.weights()[slot];
    for (size_t i = 0; i < width; ++i) squares[i] += double{weights[i]} * weights[i];
  }
  std::vector<float> relevance(width);
  for (size_t i = 0; i < width; ++i) {
    relevance[i] = static_cast<float>(std::pow(std::sqrt(squares[i]) / range_.span(), 1.3));
  }
  memory_.focus(relevance.data());
}

void Committee::exchange(Archive& archive) {
  size_t width = lens_.width(), widest_view = widest_view_;
  archive(width, widest_view);
  if (archive.loading()) {
    archive.expect(archive.could_hold(width) && widest_view % 16 == 0 && widest_view - 16 < 192);
    *this = Committee(width, widest_view);
  }
  archive(lens_, slots_, range_, origin_, total_weight_, total_loss_, squared_errors_, outcomes_,
          next_housekeeping_, tallies_, regrets_, trust_);
  const size_t slots = slots_.size();
  archive.expect(tallies_.size() == slots && regrets_.size() == kMembers &&
                 trust_.size() == kMembers);
  linear_.exchange(archive, slots);
  if (lens_.bends() > 0) curved_.exchange(archive, slots);
  stack_.exchange(archive, 1);
  softmax_.exchange(archive, slots);
  softmax_squares_.exchange(archive, slots);
  memory_.exchange(archive, slots);
}

}  // namespace ocb

#include "models/bilinear.hpp"

#include <bit>
#include <numeric>

#include "kernels/features.hpp"
#include "models/evidence.hpp"

namespace ocb {
namespace {

constexpr size_t kMostExact = 320, kMostContextColumns = 1024, kMostActionColumns = 512;
static_assert(kMostActionColumns <= 32 * SparseWeights::kBlock, "blocks are bits of one word");
constexpr size_t kMostCells = size_t{1} << 22, kWellObserved = 4096;
constexpr float kRate = 0.18f;

Context features_of(const ActionSet& actions, size_t action) {
  return {ContextKind::keyed, actions.features(action)};
}

}  // namespace

void BilinearModel::validate(const Round& round) const {
  const size_t width = round.actions->vector_width();
  if (width == 0 || vector_width_ == 0 || width == vector_width_) return;
  refuse("actions have ", width, " features, but earlier ones had ", vector_width_);
}

void BilinearModel::observe(const Round& round) {
  const ActionSet& actions = *round.actions;
  if (!started_) {
    context_columns_ = Columns(round.context, Columns::Scaling::standard, kMostContextColumns);
    const size_t most =
        std::clamp<size_t>(kMostCells / context_columns_.size(), 4, kMostActionColumns);
    // An outcome then moves only the rows of the categories that its action has.
    action_columns_ = Columns({ContextKind::keyed, {}}, Columns::Scaling::sparse, most);
    started_ = true;
  }
  if (vector_width_ == 0) vector_width_ = actions.vector_width();
  if (context_columns_.observe(round.context)) forget_view();
  // The scale of the actions' features comes from all that are offered, not from the few played.
  if (actions.has_features() && actions.unordered_digest() != observed_digest_) {
    observed_digest_ = actions.unordered_digest();
    // In an order that is not the caller's. Once the scales have settled, a sample keeps them up.
    order_.clear();
    for (size_t a = 0; a < actions.size(); ++a) {
      order_.emplace_back(scramble(actions.key(a) + action_columns_.seen()), a);
    }
    const size_t count =
        action_columns_.seen() < kWellObserved ? order_.size() : order_.size() / 8 + 1;
    std::partial_sort(order_.begin(), order_.begin() + count, order_.end());
    for (size_t i = 0; i < count; ++i) {
      if (action_columns_.observe(features_of(actions, order_[i].second))) forget_view();
    }
    // Until the scales have seen an action, its features are clipped to the others' range.
    if (action_columns_.seen() == count) action_columns_.refresh(), forget_view();
  }
  if (context_columns_.size() > context_size_ || action_columns_.size() > action_size_) grow();
}

void BilinearModel::grow() {
  const size_t old_context = context_size_, old_action = action_size_;
  context_size_ = context_columns_.size(), action_size_ = action_columns_.size();
  const auto constant = static_cast<uint32_t>(context_columns_.constant());
  for (PaddedRows<float>* rows : {&matrix_, &rates_}) {
    rows->widen(context_size_);
    for (size_t j = old_action; j < action_size_; ++j) rows->clear(j);
  }
  if (old_action == 0 && kind_ != Kind::gradient) {
    exact_cells_.push_back({0, constant});
    exact_ = {exact_size(), random_size(), penalties_[kRandom], 1};
    exact_.clear_slot(0);
  }
  // The actions' own effects come first, in case the exact fit has no room for all.
  for (const Group group : {kAction, kContext, kProduct}) {
    for (uint32_t j = group == kContext ? 0 : 1; j < (group == kContext ? 1 : action_size_); ++j) {
      for (uint32_t i = j < old_action ? old_context : 0; i < context_size_; ++i) {
        if ((i == constant) != (group == kAction)) continue;
        const size_t peers = (j ? action_size_ : 1) * (group != kAction ? context_size_ : 1);
        // A part of the room is kept for the effects of action features that appear later.
        const size_t room = group == kAction    ? kMostExact
                            : group == kContext ? kMostExact / 2
                                                : kMostExact - 32;
        if (kind_ == Kind::gradient || exact_size() >= room) {
          rates_[j][i] = kRate / std::sqrt(static_cast<float>(peers));
          continue;
        }
        exact_cells_.push_back({j, i});
        exact_.reserve_feature(penalties_[group_of(exact_size() - 1)]);
      }
    }
  }
  if (kind_ == Kind::gradient && old_action == 0) rates_[0][constant] = 2 * kRate;
  exact_.take_reserved();
  context_directions_.resize(random_size(), context_size_, constant);
  action_directions_.resize(random_size(), action_size_, 0);
  size_scratch();
}

void BilinearModel::size_scratch() {
  z_.assign(matrix_.stride(), 0.0f);
  psi_.assign(padded<float>(action_size_), 0.0f);
  folded_ = psi_;
  context_random_.resize(random_size()), action_random_.resize(random_size());
  exact_inputs_.assign(padded<float>(exact_size()), 0.0f);
  used_.resize(action_size_ + 1);
  used_psi_ = used_dots_ = psi_;
  forget_view();
  sparse_ends_.clear();
}

void BilinearModel::encode(const ActionSet& actions) {
  if (sparse_ends_.size() == actions.size() && encoded_digest_ == actions.features_digest() &&
      encoded_version_ == action_columns_.version()) {
    return;
  }
  encoded_digest_ = actions.features_digest(), encoded_version_ = action_columns_.version();
  encoded_.reshape(actions.size(), action_size_);
  encoded_random_.reshape(actions.size(), std::max<size_t>(random_size(), 1));
  encoded_sparse_.clear(), sparse_ends_.clear();
  for (size_t a = 0; a < actions.size(); ++a) {
    const SparseFeatures sparse = action_columns_.apply(features_of(actions, a), encoded_[a]);
    encoded_sparse_.insert(encoded_sparse_.end(), sparse.begin(), sparse.end());
    sparse_ends_.push_back(encoded_sparse_.size());
    if (random_size() > 0) action_directions_.all_dots(encoded_[a], encoded_random_[a]);
  }
}

void BilinearModel::add_predictions(const Round& round, double* sums) {
  if (!started_) return;
  encode(*round.actions);
  look_at(round.context);
  // The context becomes one weight for each action column, so that each action costs one dot.
  matrix_.all_dots(z_.data(), folded_.data());
  for (size_t at = 0; !context_sparse_.empty() && at < action_size_; at += SparseWeights::kBlock) {
    context_weights_.add_block(context_sparse_, at / SparseWeights::kBlock, &folded_[at],
                               static_cast<float>(context_share_.value()));
  }
  std::fill(folded_.begin() + action_size_, folded_.end(), 0.0f);
  float* dots = room(dots_, round.size());
  encoded_.all_dots(folded_.data(), dots);
  if (random_size() > 0) {
    feature_kernels().add_rectified_dots(encoded_random_[0], round.size(), context_random_.data(),
                                         exact_.weights()[0], random_size(), dots);
  }
  for (size_t a = 0, start = 0; start < encoded_sparse_.size(); start = sparse_ends_[a++]) {
    dots[a] += action_weights_.dot({&encoded_sparse_[start], sparse_ends_[a] - start}, 0);
  }
  for (size_t a = 0; a < round.size(); ++a) sums[a] += dots[a];
}

void BilinearModel::look_at(const Context& context) {
  if (context_in_view_.recalls(context, 0)) return;
  context_sparse_ = context_columns_.apply(context, z_.data());
  if (random_size() > 0) context_directions_.all_dots(z_.data(), context_random_.data());
}

void BilinearModel::look_at(const Round& round, size_t action) {
  look_at(round.context);
  if (action_in_view_.recalls(round.context, action)) return;
  prediction_.reset();
  const SparseFeatures sparse =
      action_columns_.apply(features_of(*round.actions, action), psi_.data());
  action_sparse_.assign(sparse.begin(), sparse.end());
  used_count_ = action_columns_.list_used(used_.data());
  uint32_t blocks = 0;
  for (size_t r = 0; r < used_count_; ++r) {
    used_psi_[r] = psi_[used_[r]];
    blocks |= uint32_t{1} << used_[r] / SparseWeights::kBlock;
  }
  used_blocks_.clear();
  for (; blocks; blocks &= blocks - 1) used_blocks_.push_back(std::countr_zero(blocks));
  if (random_size() > 0) {
    action_directions_.all_dots(psi_.data(), action_random_.data());
    for (size_t r = 0; r < random_size(); ++r)
      exact_inputs_[r] = action_random_[r] + context_random_[r];
    feature_kernels().rectify(exact_inputs_.data(), random_size());
  }
  float* inputs = exact_inputs_.data() + random_size();
  for (const Cell& cell : exact_cells_)
    *inputs++ = psi_[cell.action_column] * z_[cell.context_column];
}

// The arithmetic of `add_predictions`, to the last bit, on the rows that this action uses.
double BilinearModel::prediction_in_view() {
  if (prediction_) return *prediction_;
  matrix_.dots(used_.data(), used_count_, z_.data(), used_dots_.data());
  std::ranges::fill(folded_, 0.0f);
  for (size_t r = 0; r < used_count_; ++r) folded_[used_[r]] = used_dots_[r];
  for (size_t k = 0; !context_sparse_.empty() && k < used_blocks_.size(); ++k) {
    context_weights_.add_block(context_sparse_, used_blocks_[k],
                               &folded_[used_blocks_[k] * SparseWeights::kBlock],
                               static_cast<float>(context_share_.value()));
  }
  float* dot = used_dots_.data();
  linear_kernels().narrow.dots(psi_.data(), psi_.size(), nullptr, 1, folded_.data(), dot);
  if (random_size() > 0) {
    feature_kernels().add_rectified_dots(action_random_.data(), 1, context_random_.data(),
                                         exact_.weights()[0], random_size(), dot);
  }
  return prediction_.emplace(*dot + action_weights_.dot(action_sparse_, 0));
}

double BilinearModel::predict(const Round& round, size_t action) {
  if (!started_) return 0;
  look_at(round, action);
  return prediction_in_view();
}

double BilinearModel::leverage(const Round& round, size_t action) {
  if (!started_ || kind_ == Kind::gradient) return 0;
  look_at(round, action);
  return exact_.leverage(0, exact_inputs_.data());
}

bool BilinearModel::covariance(const Round& round, Covariance& errors) {
  if (!started_ || kind_ == Kind::gradient) return false;
  errors.own.assign(round.size(), 0);
  errors.loadings.reshape(round.size(), exact_size());
  for (size_t a = 0; a < round.size(); ++a) {
    float* loadings = errors.loadings.clear(a);
    if (!round.offers(a)) continue;
    look_at(round, a);
    exact_.loadings(0, exact_inputs_.data(), loadings);
  }
  return true;
}

void BilinearModel::prior_covariance(const Round& round, Covariance& errors) {
  BilinearModel untrained(Kind::exact);
  untrained.observe(round);
  untrained.covariance(round, errors);
}

BilinearModel::Group BilinearModel::group_of(size_t exact_feature) const {
  if (exact_feature < random_size()) return kRandom;
  const Cell& cell = exact_cells_[exact_feature - random_size()];
  const bool constant = cell.context_column == context_columns_.constant();
  if (cell.action_column == 0) return constant ? kGroups : kContext;
  if (constant) return kAction;
  return static_cast<Group>(kProduct + action_columns_.marks_presence(cell.action_column) +
                            context_columns_.marks_presence(cell.context_column));
}

// Each group's penalty moves towards the noise over the mean square of the weights that the data
// determine.
void BilinearModel::fit_penalties() {
  constexpr double kLightest = 0.5, kHeaviest = 1e5, kWorthwhile = 1.3;
  if (!(noise_ > 0)) return;
  const float* variances = exact_.weight_variances(0);
  Evidence groups[kGroups + 1];
  for (size_t k = 0; k < exact_size(); ++k) {
    const double g = std::max(1 - exact_.penalty(k) * variances[k], 0.0);
    groups[group_of(k)] +=
        {g, g * g, exact_.penalty(k) * std::pow(exact_.weights()[0][k], 2) / noise_};
  }
  bool changed = false;
  for (size_t group = 0; group < kGroups; ++group) {
    if (!(groups[group].squares > 0)) continue;
    const double change = 1 / (refits_seldom() ? groups[group].change() : groups[group].change(1));
    if (change < kWorthwhile && change > 1 / kWorthwhile) continue;
    penalties_[group] = std::clamp(penalties_[group] * change, kLightest, kHeaviest);
    changed = true;
  }
  if (!changed) return;
  std::vector<float> penalties(exact_size());
  for (size_t k = 0; k < exact_size(); ++k) {
    // A column that has turned out to mark a category is in another group than it began in.
    const double wanted = group_of(k) == kGroups ? 1 : penalties_[group_of(k)];
    penalties[k] = static_cast<float>(std::max(wanted, exact_.penalty(k) / 2));
  }
  exact_.change_penalties(0, penalties);
  exact_.set_penalties(penalties);
}

double BilinearModel::step_exact(double error, double weight) {
  float own[kRowBytes / sizeof(float)];
  exact_.weights().all_dots(exact_inputs_.data(), own);
  const double leverage = exact_.step(0, exact_inputs_.data(), error + own[0], weight);
  typical_leverage_ += 0.05 * (leverage - typical_leverage_);
  // The error includes the fit's own uncertainty, which the leverage takes out again.
  const double squared_error = weight * error * error / (1 + weight * leverage);
  noise_ += (squared_error - noise_) * std::min(2.0 / static_cast<double>(++outcomes_), 1.0);
  if (outcomes_ >= next_fit_) {
    next_fit_ = outcomes_ + outcomes_ / (refits_seldom() ? 3 : 6);
    fit_penalties();
  }
  const float* weights = exact_.weights()[0] + random_size();
  for (const Cell& cell : exact_cells_)
    matrix_[cell.action_column][cell.context_column] = *weights++;
  return error / (1 + weight * leverage);
}

double BilinearModel::step_gradient(double residual, double weight) {
  float decay = 1 / (kRate * kRate);
  if (kind_ == Kind::gradient) {
    // Every cell that moves adds its own noise to a prediction, so many must settle sooner.
    decay *= std::max(static_cast<float>(used_count_ * context_size_) / 8, 1.0f);
  } else {
    // These cells move no faster than the latest exact one has been found to deserve.
    const double first_rate = kRate / std::sqrt(static_cast<double>(action_size_ * context_size_));
    const double penalty = exact_.penalty(exact_size() - 1);
    weight *= std::min(1 / (first_rate * penalty), 1.0);
  }
  return linear_kernels().product_step(matrix_[0], rates_[0],
                                       {used_.data(), used_psi_.data(), used_count_}, z_.data(),
                                       matrix_.stride(), residual, weight, decay);
}

double BilinearModel::sparse_effect() {
  double effect = 0;
  for (size_t k = 0; !context_sparse_.empty() && k < used_blocks_.size(); ++k) {
    float weights[SparseWeights::kBlock] = {};
    context_weights_.add_block(context_sparse_, used_blocks_[k], weights);
    effect += std::inner_product(weights, std::end(weights),
                                 &psi_[used_blocks_[k] * SparseWeights::kBlock], 0.0f);
  }
  return effect;
}

double BilinearModel::update(const Round& round, size_t action, double target, double weight) {
  const bool was_encoded =
      !sparse_ends_.empty() && encoded_digest_ == round.actions->features_digest();
  const uint64_t observed_before = observed_digest_;
  const bool first = !started_;
  observe(round);
  double residual = target - predict(round, action);
  prediction_.reset();
  const double effect = sparse_effect(), share = context_share_.value();
  if (effect != 0) context_share_.add(effect, residual + share * effect, weight);
  // Each part learns what those before it still get wrong.
  if (kind_ != Kind::gradient) residual = step_exact(residual, weight);
  if (!action_sparse_.empty()) residual -= action_weights_.fit(action_sparse_, 0, residual, weight);
  if (exact_cells_.size() < action_size_ * context_size_)
    residual = step_gradient(residual, weight);
  if (!context_sparse_.empty()) {
    const double missed = residual - (1 - share) * effect;
    residual -=
        share * context_weights_.fit(context_sparse_, psi_.data(), used_blocks_, missed, weight);
  }
  // Actions that stay the same are encoded here, so that no choice has to wait for it.
  if (first || (was_encoded && observed_digest_ == observed_before)) encode(*round.actions);
  return target - residual;
}

void BilinearModel::serialize(Archive& archive) {
  archive("started", started_);
  if (!started_) return;
  archive("vector_width", vector_width_);
  archive("observed_digest", observed_digest_);
  archive("context_columns", context_columns_);
  archive("action_columns", action_columns_);
  archive("context_sparse_weights", context_weights_);
  archive("action_sparse_weights", action_weights_);
  archive.optional("context_sparse_share", context_share_);
  archive("typical_leverage", typical_leverage_);
  archive("noise", noise_);
  archive("outcomes", outcomes_);
  archive("next_fit", next_fit_);
  archive("penalties", penalties_);
  archive.records("ridge_cells", exact_cells_, Column{"action_column", &Cell::action_column},
                  Column{"context_column", &Cell::context_column});
  context_size_ = context_columns_.size(), action_size_ = action_columns_.size();
  archive.expect(action_columns_.named() && action_columns_.most() <= kMostActionColumns);
  archive.expect(exact_cells_.empty() == (kind_ == Kind::gradient));
  matrix_.serialize_as(archive, "weights", action_size_, context_size_);
  rates_.serialize_as(archive, "rates", action_size_, context_size_);
  if (kind_ != Kind::gradient) archive("ridge", exact_, 1, exact_size());
  archive("context_random_features", context_directions_, random_size(), context_size_,
          context_columns_.constant());
  archive("action_random_features", action_directions_, random_size(), action_size_, 0);
  if (!archive.loading()) return;
  for (const Cell& cell : exact_cells_) {
    archive.expect(cell.action_column < action_size_ && cell.context_column < context_size_);
  }
  size_scratch();
}

}  // namespace ocb

// What stands between a learner and a native regressor, so that it is right however outcomes come.
#pragma once

#include <cmath>

#include "models/bilinear.hpp"
#include "oracles/oracle.hpp"
#include "oracles/outcome_fence.hpp"
#include "oracles/reorder_buffer.hpp"
#include "oracles/weight_splitter.hpp"

namespace ocb {

// What a regressor needs of Served.
struct Needs {
  bool any_unit;               // its results do not depend on the unit of the losses
  bool decision_order;         // it was not told to forget by arrival
  bool light_weights;          // its fit depends on the order of heavy outcomes
  bool tame_outcomes = false;  // it clips none itself, and can `restart()`
};

// A regressor that can learn the events of a long log together, as Ridge does.
template <class Regressor>
concept Queues = requires(Regressor regressor) { regressor.end_queue(); };

// The regressor is an Oracle that also has `Needs needs()`, `const ContextShape& shape()` and
// `kOptimistic`. It sees losses of a moderate size, in the order of their decisions.
template <class Regressor>
class Served final : public Regressor {
 public:
  using Regressor::Regressor;

  void predict(const Round& round, double* losses) override {
    catch_up(round);
    Regressor::predict(round, losses);
    to_learner(round, losses);
  }

  bool predict_optimistically(const Round& round, double* plain, double* optimistic) override {
    if constexpr (Regressor::kOptimistic) {
      catch_up(round);
      Regressor::predict_optimistically(round, plain, optimistic);
      to_learner(round, plain), to_learner(round, optimistic);
    } else {
      predict(round, plain);
    }
    return Regressor::kOptimistic;
  }

  void uncertainty(const Round& round, double* errors) override {
    catch_up(round);
    Regressor::uncertainty(round, errors);
  }

  bool covariance(const Round& round, Covariance& errors) override {
    if (!round.actions->has_features()) return false;
    catch_up(round);
    if (this->shape().settled()) return Regressor::covariance(round, errors);
    BilinearModel::prior_covariance(round, errors);
    return true;
  }

  double mean_lateness() const override { return order_.mean_lateness(); }
  double robust(double loss) const override {
    return fence_.tamed(Regressor::robust(loss * per_unit_) * unit_);
  }

  void learn(const Round& round, size_t action, const ScaledLoss& scaled, double weight) override {
    end_queue();
    const double loss = this->relative(scaled);
    // The usual case, kept short because the next round waits for it.
    if (weight == 1 && is_in_turn(round) && (!is_fenced(scaled) || fence_.holds(loss))) [[likely]] {
      Regressor::update(round, action, in_units(loss), 1);
      if (needs_.decision_order) order_.count_prompt(round.sequence, in_units(loss));
      return splitter_.count(1);
    }
    learn_in_turn(round, action, scaled, weight);
  }

  bool queue_logged(const Round& round, const Outcome& outcome, size_t remaining) override {
    if constexpr (Queues<Regressor>) {
      const bool fenced = is_fenced(outcome.loss);
      if (!is_in_turn(round) || (fenced && !fence_.is_reviewed())) return false;
      if (!Regressor::may_queue(round, outcome.weight, remaining)) return false;
      double loss = this->relative(outcome.loss);
      if (fenced && !fence_.holds(loss)) loss = fence_.add(loss, false).loss;
      Regressor::queue_update(round, outcome.action, in_units(loss), outcome.weight);
      order_.count_prompt(round.sequence, in_units(loss));
    }
    return Queues<Regressor>;
  }
  std::vector<double> finish_queued(bool is_last) override {
    std::vector<double> losses;
    if constexpr (Queues<Regressor>) losses = Regressor::queued_predictions();
    for (double& loss : losses) loss *= unit_;
    if (is_last) end_queue();
    return losses;
  }

  [[gnu::always_inline]] void catch_up(const Round& round) override {
    end_queue();
    // A forecast of a logged event decides nothing, and need not be up to date.
    if (round.only) return;
    order_.catch_up(round.sequence, in_turn());
    splitter_.catch_up(piece());
  }
  bool holds_outcomes() const override { return !order_.empty(); }
  bool is_up_to_date() const override {
    return order_.empty() && splitter_.empty() && Regressor::is_up_to_date();
  }
  void drop_held_outcomes() override { order_ = {}; }

  void set_bounded(bool bounded) override {
    Regressor::set_bounded(bounded);
    set_limits();
  }

  void serialize(Archive& archive) override {
    end_queue();
    Regressor::serialize(archive);
    const auto check = [&](const HeldOutcome& held) {
      archive.expect(this->shape().fits(held.context.view()));
    };
    archive.optional("bounded", this->bounded_);
    archive.optional("anchor", this->anchor_);
    archive.optional("unit", unit_);
    archive.optional("seeks_unit", seeks_unit_);
    archive.optional("has_vectors", has_vectors_);
    archive.optional("restarts", this->restarts_);
    if (needs_.tame_outcomes) archive.optional("outcome_fence", fence_);
    archive.optional("reorder_buffer", order_, check);
    archive.optional("weight_splitter", splitter_, check);
    archive.expect(unit_ > 0 && std::isfinite(1 / unit_ + unit_ + this->anchor_));
    set_limits();
  }

 private:
  // In units. Sums of such losses stay finite in float32.
  static constexpr double kLargestLoss = 1e18;

  auto piece() {
    return [this](const Round& round, size_t action, double loss, double weight) {
      Regressor::update(round, action, loss, weight);
    };
  }
  auto in_turn() {
    return [this](const Round& round, size_t action, double loss, double weight) {
      if (weight == 0) return;
      needs_.light_weights ? splitter_.add(round, action, loss, weight, piece())
                           : piece()(round, action, loss, weight);
    };
  }

  double in_units(double loss) const {
    return std::clamp(loss * per_unit_, -kLargestLoss, kLargestLoss);
  }
  // Tight bounds are fence enough.
  bool is_fenced(const ScaledLoss& scaled) const { return scaled.loose && needs_.tame_outcomes; }
  // Whether learning it would fix the shape of later input.
  bool settles_shape(const Round& round) const {
    return !this->shape().settled() || (!has_vectors_ && round.actions->vector_width() > 0);
  }
  // Whether its outcome settles nothing, and waits for none.
  bool is_in_turn(const Round& round) const {
    return !settles_shape(round) && !seeks_unit_ && order_.is_prompt(round.sequence) &&
           splitter_.empty();
  }
  void end_queue() {
    if constexpr (Queues<Regressor>) Regressor::end_queue();
  }

  [[gnu::noinline]] void learn_in_turn(const Round& round, size_t action, const ScaledLoss& scaled,
                                       double weight) {
    const bool is_first = !this->shape().settled();
    if (is_first && scaled.loose && needs_.any_unit) {
      this->anchor_ = scaled.anchor, seeks_unit_ = true;
    }
    double loss = this->relative(scaled);
    if (is_fenced(scaled)) loss = pass_fence(loss, is_first);
    if (seeks_unit_) seek_unit(loss);
    loss = in_units(loss);
    if (settles_shape(round)) [[unlikely]] {
      // Later input is checked against this, so some of it must be learned now.
      const double piece = needs_.light_weights ? std::min(weight, 1.0) : weight;
      Regressor::update(round, action, loss, piece);
      has_vectors_ |= round.actions->vector_width() > 0, weight -= piece;
    }
    if (needs_.decision_order) {
      order_.add(round, action, loss, weight, in_turn());
    } else {
      in_turn()(round, action, loss, weight);
    }
  }

  double pass_fence(double loss, bool is_first) {
    const auto [tamed, must_restart] = fence_.add(loss, is_first);
    if constexpr (requires { Regressor::restart(); }) {
      if (must_restart) {
        Regressor::restart();
        order_ = {}, splitter_ = {}, has_vectors_ = false, seeks_unit_ = true, ++this->restarts_;
      }
    }
    return tamed;
  }

  // Under loose bounds, the first outcome other than 0 sets the unit. Those before it are 0 in any.
  void seek_unit(double loss) {
    if (const double size = std::abs(loss); size > 1e-290) {
      // It may be mere rounding error, so there is more room for larger ones than for smaller.
      constexpr int kHeadroom = 30;
      unit_ = std::exp2(std::ilogb(size) + kHeadroom), seeks_unit_ = false;
    }
    set_limits();
  }

  void set_limits() {
    per_unit_ = 1 / unit_;
    const Range range = this->loss_range();
    this->lowest_ = std::max((range.low - this->anchor_) * per_unit_, -kLargestLoss);
    this->highest_ = std::min((range.high - this->anchor_) * per_unit_, kLargestLoss);
  }

  void to_learner(const Round& round, double* losses) const {
    for (size_t a = 0; unit_ != 1 && a < round.size(); ++a) losses[a] *= unit_;
  }

  const Needs needs_ = this->needs();
  double unit_ = 1, per_unit_ = 1;
  bool seeks_unit_ = false, has_vectors_ = false;
  OutcomeFence fence_;
  ReorderBuffer order_;
  WeightSplitter splitter_;
};

}  // namespace ocb

// What stands between a learner and a native regressor, so that it is right however outcomes come.
#pragma once

#include <cmath>

#include "models/bilinear.hpp"
#include "oracles/oracle.hpp"
#include "oracles/reorder_buffer.hpp"
#include "oracles/weight_splitter.hpp"

namespace ocb {

// What a regressor needs of Served.
struct Needs {
  bool any_unit;        // its results do not depend on the unit of the losses
  bool decision_order;  // it was not told to forget by arrival
  bool light_weights;   // its fit depends on the order of heavy outcomes
};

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
  double robust(double loss) const override { return Regressor::robust(loss / unit_) * unit_; }

  void learn(const Round& round, size_t action, const ScaledLoss& scaled, double weight) override {
    // The usual case, kept short because the next round waits for it.
    if (is_plain_ && weight == 1 && order_.is_prompt(round.sequence) && splitter_.empty() &&
        (has_vectors_ || round.actions->vector_width() == 0)) [[likely]] {
      const double loss =
          std::clamp(this->relative(scaled) * per_unit_, -kLargestLoss, kLargestLoss);
      Regressor::update(round, action, loss, 1);
      if (needs_.decision_order) order_.count_prompt(round.sequence, loss);
      return splitter_.count(1);
    }
    learn_in_turn(round, action, scaled, weight);
    is_plain_ = !seeks_unit_;
  }

  [[gnu::always_inline]] void catch_up(const Round& round) override {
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
    Regressor::serialize(archive);
    const auto check = [&](const HeldOutcome& held) {
      archive.expect(this->shape().fits(held.context.view()));
    };
    archive.optional("bounded", this->bounded_);
    archive.optional("anchor", this->anchor_);
    archive.optional("unit", unit_);
    archive.optional("seeks_unit", seeks_unit_);
    archive.optional("has_vectors", has_vectors_);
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

  [[gnu::noinline]] void learn_in_turn(const Round& round, size_t action, const ScaledLoss& scaled,
                                       double weight) {
    const size_t width = round.actions->vector_width();
    const bool settles = !this->shape().settled() || (width > 0 && !has_vectors_);
    if (settles || seeks_unit_) [[unlikely]]
      find_scale(scaled);
    const double loss = std::clamp(this->relative(scaled) * per_unit_, -kLargestLoss, kLargestLoss);
    if (settles) [[unlikely]] {
      // Later input is checked against this, so some of it must be learned now.
      const double piece = needs_.light_weights ? std::min(weight, 1.0) : weight;
      Regressor::update(round, action, loss, piece);
      has_vectors_ |= width > 0, weight -= piece;
    }
    if (needs_.decision_order) {
      order_.add(round, action, loss, weight, in_turn());
    } else {
      in_turn()(round, action, loss, weight);
    }
  }

  // Under loose bounds, the first outcome other than 0 sets the unit. Those before it are 0 in any.
  void find_scale(const ScaledLoss& scaled) {
    if (!this->shape().settled() && scaled.loose && needs_.any_unit) {
      this->anchor_ = scaled.anchor, seeks_unit_ = true;
    }
    if (const double size = std::abs(this->relative(scaled)); seeks_unit_ && size > 1e-290) {
      // It may be mere rounding error, so there is more room for larger ones than for smaller.
      constexpr int kHeadroom = 30;
      unit_ = std::exp2(std::ilogb(size) + kHeadroom), seeks_unit_ = false;
    }
    set_limits();
  }

  void set_limits() {
    per_unit_ = 1 / unit_;
    is_plain_ = this->shape().settled() && !seeks_unit_;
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
  bool is_plain_ = false;  // the shape and the unit are settled
  ReorderBuffer order_;
  WeightSplitter splitter_;
};

}  // namespace ocb

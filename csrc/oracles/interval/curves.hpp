// Models of the loss along an interval, in which all actions share what is learned.
#pragma once

#include "core/outcome_range.hpp"
#include "oracles/interval/single_index.hpp"

namespace ocb {

// The same round with other actions, and without its number: outcomes are in order by now.
inline Round offering(const Round& round, const ActionSet* actions) {
  Round other{round.context, actions, nullptr, actions->size(), round.number};
  other.is_piece = round.is_piece, other.batch_predictions = round.batch_predictions;
  return other;
}

// An action here is a cell of the interval.
class Curve {
 public:
  virtual ~Curve() = default;

  // Whether it has seen enough to predict. It then stays so.
  virtual bool ready() const { return true; }
  // If it is ready, this comes before the next four, which are about the same context. `round`
  // offers one action. A curve that `leads` the others may take more time.
  virtual void locate(const Round& round, bool leads) = 0;
  virtual double loss(size_t cell) const = 0;
  // Adds `share` times each cell's loss, or its exploration bonus.
  virtual void add_losses(double share, double* losses) = 0;
  virtual void add_bonuses(double /*share*/, double* /*bonuses*/) const {}
  virtual void update(const Round& round, size_t cell, double loss, double weight) = 0;
  virtual void serialize(Archive& archive) = 0;
};

// Any shape: an oracle's predictions for equal runs of cells.
class BinnedCurve final : public Curve {
 public:
  // `bins` must outlive it. The losses are `loose` if they may have any scale.
  BinnedCurve(std::shared_ptr<Oracle> oracle, const ActionSet* bins, size_t cells, bool loose)
      : oracle_(std::move(oracle)), bins_(bins), width_(cells / bins->size()), loose_(loose) {}

  void locate(const Round& round, bool) override {
    Round binned = offering(round, bins_);
    binned.is_ranked = true;
    has_bonuses_ = oracle_->predict_optimistically(binned, room(plain_, bins_->size()),
                                                   room(optimistic_, bins_->size()));
  }
  double loss(size_t cell) const override { return plain_[cell / width_]; }
  void add_losses(double share, double* losses) override {
    for (size_t bin = 0; bin < bins_->size(); ++bin) add(bin, share * plain_[bin], losses);
  }
  void add_bonuses(double share, double* bonuses) const override {
    for (size_t bin = 0; has_bonuses_ && bin < bins_->size(); ++bin) {
      add(bin, share * (plain_[bin] - optimistic_[bin]), bonuses);
    }
  }
  void update(const Round& round, size_t cell, double loss, double weight) override {
    oracle_->learn(offering(round, bins_), cell / width_, {loss, 0, loose_}, weight);
  }
  void serialize(Archive& archive) override { oracle_->serialize(archive); }

 private:
  void add(size_t bin, double value, double* cells) const {
    for (double& cell : std::span(cells + bin * width_, width_)) cell += value;
  }

  std::shared_ptr<Oracle> oracle_;
  const ActionSet* bins_;
  size_t width_;
  bool loose_, has_bonuses_ = false;
  Aligned<double> plain_, optimistic_;
};

// A hurdle model: past a threshold the outcome is always the same, as with no sale or a lost bid.
// Before it, the loss is a straight line in the action.
class ThresholdCurve final : public Curve {
 public:
  ThresholdCurve(ScalarRegression index, Places places)
      : sale_(std::move(index), std::move(places)) {}

  bool ready() const override { return found_; }
  void locate(const Round& round, bool leads) override { sale_.locate(round, leads); }
  double loss(size_t cell) const override {
    return no_sale_ + sale_.mean(cell) * (line_.at(sale_.places().even[cell]) - no_sale_);
  }
  void add_losses(double share, double* losses) override {
    const double base = share * no_sale_;
    sale_.add_along(base, share * line_.at(0) - base, share * line_.slope, losses);
  }

  void update(const Round& round, size_t cell, double loss, double weight) override {
    if (ready()) sale_.update(round, cell, loss != no_sale_, weight);
    // No sale is the worst outcome that two different actions in a row have had.
    if (loss == last_loss_ && cell != last_cell_ && (!found_ || loss > no_sale_)) {
      no_sale_ = loss, found_ = true, line_ = {.loss = loss};
    }
    if (found_ && loss != no_sale_) line_.add(sale_.places().even[cell], loss, weight);
    last_cell_ = cell, last_loss_ = loss;
  }

  void serialize(Archive& archive) override {
    archive("sale", sale_);
    archive("line", line_);
    archive("found", found_);
    archive("no_sale", no_sale_);
    archive("last_cell", last_cell_);
    archive("last_loss", last_loss_);
  }

 private:
  // Least squares, by Welford's updates.
  struct Line {
    // Keeps two nearly equal actions from giving a wild slope.
    static constexpr double kRidge = 1e-4;

    double count = 0, action = 0, loss = 0, squares = 0, products = 0, slope = 0;

    double at(double place) const { return loss + slope * (place - action); }
    void add(double place, double value, double weight) {
      const double before = place - action;
      count += weight;
      action += weight / count * before, loss += weight / count * (value - loss);
      squares += weight * before * (place - action), products += weight * before * (value - loss);
      slope = products / (squares + kRidge);
    }
    void serialize(Archive& archive) {
      archive("count", count);
      archive("action", action);
      archive("loss", loss);
      archive("squares", squares);
      archive("products", products);
      archive("slope", slope);
    }
  };

  SingleIndex<SaleLink> sale_;
  Line line_;
  bool found_ = false;
  double no_sale_ = 0, last_loss_ = HUGE_VAL;
  size_t last_cell_ = 0;
};

// One best action for each context, with the loss rising on both sides from a level of its own.
class ValleyCurve final : public Curve {
 public:
  ValleyCurve(ScalarRegression index, Places places, ScalarRegression levels)
      : shape_(std::move(index), std::move(places)), levels_(std::move(levels)) {}

  bool ready() const override { return range_.varies(); }
  void locate(const Round& round, bool leads) override {
    shape_.locate(round, leads);
    level_ = levels_.predict(round, leads) - 0.5;
  }
  double loss(size_t cell) const override {
    return range_.low() + range_.span() * (level_ + shape_.mean(cell));
  }
  void add_losses(double share, double* losses) override {
    const double scale = share * range_.span();
    shape_.add_along(share * range_.low() + scale * level_, scale, losses);
  }

  void update(const Round& round, size_t cell, double loss, double weight) override {
    const bool located = ready();
    range_.include(loss);
    if (!located) return;
    const double scaled = (loss - range_.low()) / range_.span();
    levels_.update(round, 0.5 + scaled - shape_.mean(cell), weight);
    shape_.update(round, cell, scaled - level_, weight);
  }

  void serialize(Archive& archive) override {
    archive("shape", shape_);
    archive("levels", levels_);
    archive("range", range_);
  }

 private:
  SingleIndex<ValleyLink> shape_;
  ScalarRegression levels_;
  OutcomeRange range_;
  double level_ = 0;
};

}  // namespace ocb

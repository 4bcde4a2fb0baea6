#include "agent/position_effects.hpp"

#include <cfloat>
#include <cmath>

#include "support/hash.hpp"
#include "support/limits.hpp"

namespace ocb {
namespace {

// Imagined outcomes in each slot that were just as predicted. More would steady the first pages,
// and take longer to notice a slot that is seldom seen.
constexpr double kPriorOutcomes = 3;
// The same for each item's level, and for the slope of 1. Fewer are less biased, and noisier.
constexpr double kPriorLevel = 3, kPriorSlope = 1;
// A predicted worth of exactly 0 or 1 would explain away every outcome that contradicts it.
constexpr double kLeastWorth = 1e-6, kMostWorth = 0.95;
// Sums are halved while the predictions in them are this many times too high.
constexpr double kOverestimate = 1.25;
// A refit takes as long as learning a few pages does.
constexpr uint64_t kRefitInterval = 8;
// A later slot gets the better item once it leads by this factor, and by this many standard errors
// on each side. Less would reorder pages by chance, or for a bias of the predictions.
constexpr double kClearLead = 1.15, kClearErrors = 2;

}  // namespace

double PositionEffects::worth(double predicted) const {
  return std::clamp(gain(predicted), kLeastWorth, kMostWorth);
}

double PositionEffects::mean_worth(std::span<const Observed> page) const {
  double total = 0, sum = 0;
  for (size_t s = 0; s < page.size(); ++s) {
    if (std::isnan(page[s].loss)) continue;
    total += examination(s), sum += examination(s) * worth(page[s].predicted);
  }
  return sum / total;
}

size_t PositionEffects::better_slots(size_t slot, size_t slots) const {
  size_t count = 0;
  for (size_t later = slot + 1; later < std::min(slots, slots_.size()); ++later) {
    count += slots_[later].low > kClearLead * slots_[slot].high;
  }
  return count;
}

void PositionEffects::attribute(std::span<const Observed> page, bool whole,
                                Attribution* out) const {
  std::fill_n(out, page.size(), Attribution{});
  if (!range_.varies()) return;
  if (whole) return backfit(page, out);
  for (size_t s = 0; s < page.size(); ++s) {
    if (std::isnan(page[s].loss)) continue;
    const double chance = examination(s), own = worth(page[s].predicted), got = gain(page[s].loss);
    const double examined = got + (1 - got) * chance * (1 - own) / (1 - chance * own);
    out[s] = {(got / examined - got) * range_.span(), examined};
  }
}

// Each item is taught the loss that would explain the page's, were the others as predicted.
void PositionEffects::backfit(std::span<const Observed> page, Attribution* out) const {
  const auto predicted = [&](size_t s) {
    return std::clamp(page[s].predicted, range_.low(), range_.high());
  };
  double total = 0, sum = 0;
  for (size_t s = 0; s < page.size(); ++s) {
    if (!std::isnan(page[s].loss)) total += examination(s), sum += examination(s) * predicted(s);
  }
  for (size_t s = 0; s < page.size(); ++s) {
    if (std::isnan(page[s].loss)) continue;
    const double target = predicted(s) + (page[s].loss * total - sum) / examination(s);
    out[s] = {page[s].loss - target, examination(s) * examination(s)};
  }
}

void PositionEffects::update(std::span<const Observed> page, bool whole, double weight) {
  for (const Observed& each : page) {
    if (!std::isnan(each.loss)) range_.include(each.loss);
  }
  const double mean = whole && range_.varies() ? mean_worth(page) : 0;
  slots_.resize(std::clamp(page.size(), slots_.size(), kMostSlots),
                slots_.size() ? slots_.back() : Slot{});
  longest_page_ = std::max(longest_page_, page.size());
  cells_.resize(slots_.size() * kBuckets);
  for (size_t s = 0; s < page.size(); ++s) {
    auto [predicted, loss, item] = page[s];
    if (std::isnan(loss)) continue;
    if (mean > 0) {
      const double part = examination(s) * worth(predicted) / mean;
      loss = range_.high() - part * (range_.high() - loss);
    }
    predicted = std::clamp(predicted, range_.low(), range_.high());
    Cell& cell = cells_[std::min(s, slots_.size() - 1) * kBuckets + scramble(item) % kBuckets];
    cell.weight += weight, cell.losses += weight * loss, cell.predictions += weight * predicted;
    cell.products += weight * loss * predicted, cell.squares += weight * predicted * predicted;
  }
  if (++pages_ % kRefitInterval == 0 && range_.varies()) refit();
}

PositionEffects::Cell PositionEffects::in_gains(const Cell& cell) const {
  const double high = range_.high(), span = range_.span(), all = cell.weight * high;
  const auto product = [&](double left, double right, double both) {
    return (high * (all - left - right) + both) / span / span;
  };
  return {cell.weight, std::max(all - cell.losses, 0.0) / span,
          std::max(all - cell.predictions, 0.0) / span,
          product(cell.losses, cell.predictions, cell.products),
          product(cell.predictions, cell.predictions, cell.squares)};
}

// One step of alternating fits, of gain = examination * (level + slope * prediction).
void PositionEffects::refit() {
  Cell items[kBuckets];
  double gains = 0, seen = 0, predicted = 0;
  for (size_t at = 0; at < cells_.size(); ++at) {
    if (cells_[at].weight == 0) continue;
    const Cell cell = in_gains(cells_[at]);
    const double chance = slots_[at / kBuckets].examination;
    Cell& item = items[at % kBuckets];
    item.weight += chance * cell.weight, item.predictions += chance * cell.predictions;
    item.squares += chance * cell.squares;
    item.losses += cell.losses, item.products += cell.products;
    gains += cell.losses, seen += chance * cell.weight, predicted += chance * cell.predictions;
  }
  // Predictions are far too high until the first time-outs come, and would hide the slope of all
  // the later ones.
  if (predicted > kOverestimate * gains + 3 * std::sqrt(predicted)) {
    for (Cell& c : cells_)
      c = {c.weight / 2, c.losses / 2, c.predictions / 2, c.products / 2, c.squares / 2};
    return;
  }
  const double mean = (gains + 1) / (seen + 1);
  double covariance = kPriorSlope * mean, variance = covariance;
  for (const Cell& item : items) {
    if (item.weight == 0) continue;
    covariance += item.products - item.losses * item.predictions / item.weight;
    variance += std::max(item.squares - item.predictions * item.predictions / item.weight, 0.0);
  }
  const double slope = std::clamp(covariance / variance, 0.0, 1.0);
  double levels[kBuckets];
  for (size_t b = 0; b < kBuckets; ++b) {
    levels[b] = (items[b].losses - slope * items[b].predictions + kPriorLevel * (1 - slope)) /
                (items[b].weight + kPriorLevel / mean);
  }

  double highest = 0;
  for (size_t s = 0; s < slots_.size(); ++s) {
    double weight = 0, got = 0, expected = 0;
    for (size_t b = 0; b < kBuckets; ++b) {
      const Cell cell = in_gains(cells_[s * kBuckets + b]);
      weight += cell.weight, got += cell.losses;
      expected += std::max(levels[b] * cell.weight + slope * cell.predictions, 0.0);
    }
    Slot& slot = slots_[s];
    if (weight > 0) {
      const double margin = 1 + kClearErrors / std::sqrt(got + kPriorOutcomes);
      slot.examination = (got + kPriorOutcomes) / (expected + kPriorOutcomes);
      slot.low = slot.examination / margin, slot.high = slot.examination * margin;
    } else {
      // A slot without outcomes is like the one above it.
      slot = {.examination = s > 0 ? slots_[s - 1].examination : 1, .high = DBL_MAX};
    }
    highest = std::max(highest, slot.examination);
  }
  for (Slot& slot : slots_) slot.examination /= highest;
}

void PositionEffects::serialize(Archive& archive) {
  archive("range", range_);
  archive("pages", pages_);
  archive("longest_page", longest_page_);
  archive.expect(longest_page_ <= kMostActions);
  archive.records("slots", slots_, Column{"examination", &Slot::examination},
                  Column{"low", &Slot::low}, Column{"high", &Slot::high});
  archive.records("cells", cells_, Column{"weight", &Cell::weight}, Column{"losses", &Cell::losses},
                  Column{"predictions", &Cell::predictions}, Column{"products", &Cell::products},
                  Column{"squares", &Cell::squares});
  archive.expect(slots_.size() <= kMostSlots && cells_.size() == slots_.size() * kBuckets);
  for (const Slot& slot : slots_) archive.expect(slot.examination > 0 && slot.examination <= 1);
  for (const Cell& cell : cells_) {
    archive.expect(cell.weight >= 0 && std::isfinite(cell.weight + cell.losses + cell.predictions +
                                                     cell.products + cell.squares));
  }
}

}  // namespace ocb

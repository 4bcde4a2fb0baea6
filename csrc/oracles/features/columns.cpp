#include "oracles/features/columns.hpp"

#include <bit>
#include <cmath>

#include "support/hash.hpp"

namespace ocb {
namespace {

float squash(double value) {
  if (value == 1) return 1;
  return static_cast<float>(std::copysign(std::min(std::log2(1 + std::abs(value)), 4.0), value));
}

size_t home_of(uint64_t key, size_t table_size) {
  return key * kGoldenRatio >> 32 & (table_size - 1);
}

}  // namespace

Columns::Columns(const Context& context, bool standardize, size_t most) {
  const bool by_position = context.kind == ContextKind::dense && context.features.size > 0;
  standardizer_ = by_position ? Standardizer(context.features.size, standardize)
                              : Standardizer::growing(standardize);
  most_ = by_position ? 0 : most;
  index_keys();
}

Features Columns::features_of(const Context& context) {
  if (context.kind != ContextKind::integer) return context.features;
  // An integer is a category.
  static constexpr double kPresent = 1;
  integer_key_ = std::bit_cast<uint64_t>(*context.features.values);
  integer_key_ = scramble(integer_key_);
  return {&kPresent, &integer_key_, 1};
}

Columns::Common* Columns::find(uint64_t key) {
  for (size_t at = home_of(key, table_.size()); table_[at]; at = (at + 1) & (table_.size() - 1)) {
    if (common_[table_[at] - 1].key == key) return &common_[table_[at] - 1];
  }
  return nullptr;
}

void Columns::index_keys() {
  table_.assign(std::bit_ceil(4 * common_.size() + 16), 0);
  steady_.clear();
  valued_.clear();
  presences_.assign(named() ? size() : 0, false);
  for (uint32_t place = 0; place < common_.size(); ++place) {
    size_t at = home_of(common_[place].key, table_.size());
    while (table_[at]) at = (at + 1) & (table_.size() - 1);
    table_[at] = place + 1;
    if (!standardizer_.enabled()) continue;
    if (common_[place].presence == kNone) steady_.push_back(place);
    if (common_[place].presence != kNone) presences_[common_[place].presence] = true;
    if (common_[place].value != kNone) valued_.push_back(common_[place].value);
  }
}

uint32_t Columns::add_column(double past_value) {
  if (size() >= most_) return kNone;
  standardizer_.add_column(past_value);
  return static_cast<uint32_t>(size() - 1);
}

Columns::Common* Columns::promote(uint64_t key, double value) {
  if (std::max(size(), common_.size()) + 1 >= most_) return nullptr;
  if (!standardizer_.enabled()) return &common_.emplace_back(Common{key, 0, kNone, add_column(0)});
  // The fuller the columns, the more a key must prove, so that ids cannot crowd out later keys.
  if (seen_ > 1 && !sightings_.recurs(key, seen_, 2 + std::min<size_t>(size() / 16, 14))) {
    return nullptr;
  }
  return &common_.emplace_back(Common{key, value, seen_ > 1 ? add_column(0) : kNone});
}

bool Columns::observe_named(const Context& context) {
  const Features features = features_of(context);
  const size_t size_before = size(), keys_before = common_.size();
  ++seen_;
  for (size_t i = 0; i < features.size; ++i) {
    Common* common = find(features.keys[i]);
    if (!common) common = promote(features.keys[i], features.values[i]);
    if (!common) continue;
    common->last_seen = seen_;
    if (common->value == kNone && features.values[i] != common->first_value) {
      common->value = add_column(common->first_value);
    }
  }
  for (uint32_t place : steady_) {
    if (common_[place].last_seen != seen_) common_[place].presence = add_column(1);
  }
  const bool changed = size() > size_before || common_.size() > keys_before;
  if (changed) index_keys();
  const bool refreshed = standardizer_.observe(spread(context));
  if (changed && !refreshed) standardizer_.refresh();
  // Missing numbers stand at their means, which have moved.
  if (refreshed || changed) spread(context);
  return refreshed || changed;
}

void Columns::zero_usual_absences() {
  for (const Common& common : common_) {
    if (common.presence != kNone) standardizer_.drop_slight_negatives(common.presence);
  }
}

const double* Columns::spread(const Context& context) {
  const Features features = features_of(context);
  raw_.assign(padded<float>(size()), 0.0);
  for (uint32_t column : valued_) raw_[column] = standardizer_.mean(column);
  tail_.clear();
  for (size_t i = 0; i < features.size; ++i) {
    const double value = features.values[i];
    if (const Common* common = find(features.keys[i])) {
      raw_[common->presence] = 1, raw_[common->value] = value;
      // With every column taken, a value that has only now begun to vary is left to the tail.
      if (common->value != kNone || value == common->first_value || size() < most_) continue;
    }
    if (value != 0) tail_.push_back({features.keys[i], squash(value)});
  }
  raw_[kNone] = 0;
  return raw_.data();
}

void Columns::exchange(Archive& archive) {
  archive(standardizer_, most_, seen_, common_, sightings_);
  if (!archive.loading()) return;
  archive.expect(named() == standardizer_.grows());
  for (const Common& common : common_)
    archive.expect(std::max(common.presence, common.value) < size());
  index_keys();
  ++version_;
}

}  // namespace ocb

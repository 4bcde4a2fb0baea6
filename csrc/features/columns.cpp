#include "features/columns.hpp"

#include <bit>
#include <cmath>

#include "support/hash.hpp"

namespace ocb {
namespace {

constexpr size_t kMostColumns = 4096;

float squash(double value) {
  if (value == 1) return 1;
  return static_cast<float>(std::copysign(std::min(std::log2(1 + std::abs(value)), 4.0), value));
}

size_t home_of(uint64_t key, size_t last) { return key * kGoldenRatio >> 32 & last; }

}  // namespace

Columns::Columns(const Context& context, Scaling scaling, size_t most)
    : sparse_(scaling == Scaling::sparse) {
  const bool by_position = context.kind == ContextKind::dense && context.features.size > 0;
  const bool standardize = scaling != Scaling::raw;
  standardizer_ = by_position ? Standardizer(context.features.size, standardize)
                              : Standardizer::growing(standardize);
  most_ = by_position ? 0 : std::min(most, kMostColumns);
  if (named()) index_keys(), score_presences();
}

Features Columns::features_of(const Context& context) {
  if (context.kind != ContextKind::integer) return context.features;
  // An integer is a category.
  static constexpr double kPresent = 1;
  integer_key_ = scramble(std::bit_cast<uint64_t>(*context.features.values));
  return {&kPresent, &integer_key_, 1};
}

void Columns::index_keys() {
  table_.assign(std::bit_ceil(16 * common_.size()), 0);
  const size_t last = table_.size() - 1;
  steady_.clear();
  presences_.assign(size(), false);
  for (uint16_t place = 1; place < common_.size(); ++place) {
    size_t at = home_of(common_[place].key, last);
    while (table_[at]) at = (at + 1) & last;
    table_[at] = place;
    if (common_[place].presence != kNone) {
      presences_[common_[place].presence] = true;
    } else if (standardizer_.enabled()) {
      steady_.push_back(place);
    }
  }
  located_.forget();
}

void Columns::score_presences() {
  // The score of absence, for a mark that one context in ten has.
  constexpr double kSlight = -1.0 / 3;
  auto& [narrow, wide] = absent_;
  wide.assign(padded<float>(size()), 0.0);
  wide[kNone] = 1;
  standing_.assign(1, kNone);
  for (Common& common : common_) {
    if (common.presence == kNone) continue;
    common.present_score = standardizer_.score(common.presence, 1);
    const double absent = standardizer_.score(common.presence, 0);
    if (absent == 0 || (sparse_ && absent > kSlight)) continue;
    wide[common.presence] = absent;
    standing_.push_back(common.presence);
  }
  narrow.assign(wide.begin(), wide.end());
}

void Columns::locate(const Context& context) {
  if (located_.recalls(context, 0)) return;
  const Features features = features_of(context);
  if (found_.size() < features.size) {
    found_.resize(features.size), unknowns_.resize(features.size), rare_.resize(features.size);
  }
  // Whether a key is known cannot be foreseen, so only a collision takes a branch.
  const size_t last = table_.size() - 1;
  size_t known = 0, zeros = 0;
  for (uint32_t i = 0; i < features.size; ++i) {
    if (omits_zeros_ && features.values[i] == 0) {
      ++zeros;
      continue;
    }
    const uint64_t key = features.keys[i];
    size_t at = home_of(key, last);
    while (std::min<uint64_t>(table_[at], common_[table_[at]].key ^ key)) at = (at + 1) & last;
    const uint32_t place = table_[at];
    found_[known] = {features.values[i], place};
    unknowns_[i - known - zeros] = i;
    known += place != 0;
  }
  found_count_ = known, unknown_count_ = features.size - known - zeros;

  size_t rare = 0;
  const auto add_rare = [&](uint64_t key, double value) {
    if (value != 0) rare_[rare++] = {scramble(key + kGoldenRatio), squash(value)};
  };
  for (size_t k = 0; k < unknown_count_; ++k) {
    add_rare(features.keys[unknowns_[k]], features.values[unknowns_[k]]);
  }
  // With every column taken, a value that has only now begun to vary is left to the sparse part.
  for (size_t k = 0; size() >= most_ && k < known; ++k) {
    const Common& common = common_[found_[k].place];
    if (common.value == kNone && found_[k].value != common.first_value) {
      add_rare(common.key, found_[k].value);
    }
  }
  rare_count_ = rare;
}

template <class T>
SparseFeatures Columns::apply_named(const Context& context, T* z) {
  locate(context);
  std::copy_n(std::get<Aligned<T>>(absent_).data(), padded<T>(size()), z);
  for (const auto [value, place] : found()) {
    const Common& common = common_[place];
    z[common.presence] = static_cast<T>(common.present_score);
    z[common.value] = static_cast<T>(standardizer_.score(common.value, value));
  }
  z[kNone] = 1;
  return {rare_.data(), rare_count_};
}
template SparseFeatures Columns::apply_named(const Context&, float*);
template SparseFeatures Columns::apply_named(const Context&, double*);

const double* Columns::raw_values(const Context& context, Aligned<double>& scratch) {
  if (!named()) return context.features.values;
  locate(context);
  double* values = room(scratch, size());
  for (size_t column = 0; column < size(); ++column) {
    values[column] = presences_[column] ? 0 : mean(column);
  }
  for (const auto [value, place] : found()) {
    values[common_[place].presence] = 1, values[common_[place].value] = value;
  }
  return values;
}

size_t Columns::list_used(uint32_t* columns) const {
  const double* absent = std::get<Aligned<double>>(absent_).data();
  size_t count = std::copy(standing_.begin(), standing_.end(), columns) - columns;
  for (const Found& each : found()) {
    for (const uint16_t column : {common_[each.place].presence, common_[each.place].value}) {
      columns[count] = column;
      count += absent[column] == 0;
    }
  }
  return count;
}

uint16_t Columns::add_column(double past_value) {
  if (size() >= most_) return kNone;
  standardizer_.add_column(past_value);
  return static_cast<uint16_t>(size() - 1);
}

size_t Columns::add_spare_columns(size_t count) {
  const size_t first = size();
  for (most_ += count; size() < first + count;) add_column(0);
  index_keys(), refresh();
  return first;
}

void Columns::promote(uint64_t key, double value) {
  if (std::max(size() + 1, common_.size()) >= most_) return;
  if (!standardizer_.enabled()) return common_.push_back({key, 0, kNone, add_column(0)});
  // Every column costs time in every round. The more there are, the more a key must prove, so that
  // ids cannot crowd out later keys.
  const uint64_t gap = std::clamp<size_t>(8192 / size(), 8, 128);
  // In a long run some ids recur by chance, so the proof grows with the run too.
  const uint64_t times = 2 + std::max<size_t>(size() / 16, std::bit_width(seen_ / 32) / 2);
  if (seen_ > 1 && !heavy_hitters_.recurs(key, seen_, std::min<uint64_t>(times, 16), gap)) return;
  common_.push_back({key, value, seen_ > 1 ? add_column(0) : kNone});
}

bool Columns::add_columns(const Context& context) {
  const size_t size_before = size(), keys_before = common_.size();
  for (const auto [value, place] : found()) {
    Common& common = common_[place];
    ++common.hits;
    if ((common.value == kNone) & (value != common.first_value)) {
      common.value = add_column(common.first_value);
    }
  }
  for (const uint16_t place : steady_) {
    if (common_[place].hits < unrefreshed_) common_[place].presence = add_column(1);
  }
  const Features features = features_of(context);
  for (size_t k = 0; k < unknown_count_; ++k) {
    promote(features.keys[unknowns_[k]], features.values[unknowns_[k]]);
  }
  for (size_t place = keys_before; place < common_.size(); ++place) common_[place].hits = 1;
  return size() > size_before || common_.size() > keys_before;
}

bool Columns::observe_named(const Context& context) {
  if (context.features.omits_zeros && !omits_zeros_) omits_zeros_ = true, located_.forget();
  locate(context);
  ++seen_, ++unrefreshed_;
  const bool changed = add_columns(context);
  if (changed) index_keys(), locate(context);
  for (const auto [value, place] : found()) {
    if (const uint16_t column = common_[place].value) standardizer_.add(column, value, 1);
  }
  if (!standardizer_.count_context() && !changed) return false;
  refresh();
  return true;
}

// Presences are only counted until now, so that a context takes time for its own keys alone.
void Columns::refresh() {
  for (Common& common : common_) {
    const uint32_t hits = std::exchange(common.hits, 0);
    if (common.presence == kNone) continue;
    if (hits > 0) standardizer_.add(common.presence, 1, hits);
    if (hits < unrefreshed_) standardizer_.add(common.presence, 0, unrefreshed_ - hits);
  }
  unrefreshed_ = 0, ++version_;
  // One action may well stand far from many near-copies, so among actions only a gap as large as
  // a placeholder's can be wild.
  constexpr double kLeastWildGap = 500;
  standardizer_.refresh(sparse_ ? kLeastWildGap : 0);
  score_presences();
}

void Columns::serialize(Archive& archive) {
  archive("standardizer", standardizer_);
  archive("sparse", sparse_);
  archive.optional("omits_zeros", omits_zeros_);
  archive("most_columns", most_);
  archive("contexts", seen_);
  archive("since_refresh", unrefreshed_);
  archive("heavy_hitters", heavy_hitters_);
  archive.records("common_keys", common_, Column{"key", &Common::key},
                  Column{"first_value", &Common::first_value},
                  Column{"presence_column", &Common::presence},
                  Column{"value_column", &Common::value}, Column{"hits", &Common::hits});
  if (!archive.loading()) return;
  ++version_;
  archive.expect(named() == standardizer_.grows() && most_ <= kMostColumns);
  if (!named()) return;
  archive.expect(size() <= most_ && common_.size() - 1 < most_);
  common_[0] = {};
  std::vector<bool> taken(size());
  for (const Common& common : common_) {
    for (const uint16_t column : {common.presence, common.value}) {
      archive.expect(column < size() && (column == kNone || !taken[column]));
      taken[column] = true;
    }
  }
  index_keys(), score_presences();
}

}  // namespace ocb

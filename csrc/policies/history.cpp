#include "policies/history.hpp"

namespace ocb {

size_t History::peak_bytes(size_t refit_bytes_each) const {
  // A context's weight, start, place among the recent ones, and node in the hash table.
  constexpr size_t kBookkeeping = 72;
  const size_t table = actions_ * sizeof(double);
  // The costs and their recent part are kept. A refit adds four more tables of their size, and
  // between refits a vector that grows is held twice.
  const size_t refit = size() * (4 * table + refit_bytes_each);
  return contexts_.bytes() + size() * (2 * table + kBookkeeping) +
         std::max(refit, contexts_.bytes());
}

uint32_t History::row_of(const Context& context, const uint8_t* mask) {
  const uint64_t key = contexts_.hash(context, mask);
  const auto known = rows_by_hash_.find(key);
  if (known != rows_by_hash_.end() && contexts_.holds_at(known->second, context, mask)) {
    return known->second;
  }
  const auto row = static_cast<uint32_t>(size());
  const bool named = context.kind >= ContextKind::keyed || contexts().named();
  if (named && host_.keep && host_.keep(host_.originals, row, &context) < 0) throw HostError();
  rows_by_hash_.emplace(key, row);
  contexts_.append(context, mask);
  costs_.resize(costs_.size() + actions_);
  place_in_recent_.push_back(kNotRecent);
  weights_.push_back(0);
  return row;
}

double* History::count_round(uint32_t row, double weight) {
  if (place_in_recent_[row] == kNotRecent) {
    place_in_recent_[row] = static_cast<uint32_t>(recent_.size());
    recent_.push_back(row);
    recent_costs_.resize(recent_.size() * actions_);
  }
  weights_[row] += weight;
  total_weight_ += weight;
  return &recent_costs_[place_in_recent_[row] * actions_];
}

void History::add(const Context& context, size_t action, double cost, double weight) {
  const uint32_t row = row_of(context, nullptr);
  count_round(row, weight)[action] += cost;
  costs_[row * actions_ + action] += cost;
}

uint32_t History::add(const Context& context, const uint8_t* mask, const double* costs,
                      double weight) {
  const uint32_t row = row_of(context, mask);
  double *recent = count_round(row, weight), *all = &costs_[row * actions_];
  for (size_t a = 0; a < actions_; ++a) recent[a] += costs[a], all[a] += costs[a];
  return row;
}

void History::add_row(const Context& context, const double* costs) {
  const size_t first = row_of(context, nullptr) * actions_;
  for (size_t a = 0; a < actions_; ++a) costs_[first + a] += costs[a];
}

void History::forget_recent() {
  for (uint32_t row : recent_) place_in_recent_[row] = kNotRecent;
  recent_.clear();
  recent_costs_.clear();
}

void History::serialize(Archive& archive) {
  archive("weights", weights_);
  archive("costs", costs_);
  archive("total_weight", total_weight_);
  archive("recent_rows", recent_);
  archive("recent_costs", recent_costs_);
  contexts_.serialize(archive, size());
  if (!archive.loading()) return;
  // The solver's bound on its steps needs these.
  for (double weight : weights_) archive.expect(weight >= 0 && weight <= total_weight_);
  archive.expect(costs_.size() == size() * actions_);
  archive.expect(recent_costs_.size() == recent_.size() * actions_);
  rows_by_hash_.clear();
  const Contexts all = contexts();
  for (uint32_t row = 0; row < size(); ++row) {
    rows_by_hash_.emplace(contexts_.hash(all[row], all.mask(row)), row);
  }
  place_in_recent_.assign(size(), kNotRecent);
  for (uint32_t place = 0; place < recent_.size(); ++place) {
    archive.expect(recent_[place] < size());
    place_in_recent_[recent_[place]] = place;
  }
}

}  // namespace ocb

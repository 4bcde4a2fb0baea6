#include "agent/log_order.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace ocb {
namespace {

// Sorted stretches count as such if they are this many times longer than chance would make them.
// Real streams have runs too: a daily price series has 3 or 4.
constexpr double kLeastExcess = 8;
// A run at either end of the log counts if chance would give it once in e to this power.
constexpr double kLeastSurprise = 12;
// The feature that sorts a log could be the number of a day. So of this last share of the rows,
// every other one stays at the end, where a late change still shows. More follows such a change
// better, and leans further towards the feature's last values.
constexpr double kLateShare = 0.2;

void number_rows(std::vector<size_t>& order, size_t count) {
  if (!order.empty()) return;
  order.resize(count);
  std::iota(order.begin(), order.end(), 0);
}

template <class Place>
void sort_by(std::vector<size_t>& order, size_t count, Place place) {
  number_rows(order, count);
  std::vector<std::pair<double, size_t>> placed(count);
  for (size_t at = 0; at < count; ++at) placed[at] = {place(at), order[at]};
  std::ranges::sort(placed);
  for (size_t at = 0; at < count; ++at) order[at] = placed[at].second;
}

void shuffle_sorted_stretches(std::span<const double> outcomes, std::vector<size_t>& order) {
  const size_t count = outcomes.size();
  Random random;
  size_t rises = 0, falls = 0;
  for (size_t row = 1; row < count; ++row) {
    rises += outcomes[row] > outcomes[row - 1], falls += outcomes[row] < outcomes[row - 1];
  }
  // By chance, half of the neighbours that differ would fall. A sample of pairs says how many do.
  const size_t stretches = std::min(rises, falls) + 1;
  const size_t pairs = std::clamp<size_t>(64 * count / stretches, 1, 4 * count);
  size_t differ = 0;
  for (size_t pair = 0; pair < pairs; ++pair) {
    differ += outcomes[random.bits() % count] != outcomes[random.bits() % count];
  }
  if (static_cast<double>(differ) / pairs * count / 2 < kLeastExcess * stretches) return;

  number_rows(order, count);
  const double direction = falls <= rises ? 1 : -1;
  for (size_t row = 1, start = 0; row < count; ++row) {
    if (direction * (outcomes[row] - outcomes[row - 1]) < 0) start = row;
    std::swap(order[row], order[start + random.bits() % (row - start + 1)]);
  }
}

void interleave_actions(std::span<const uint64_t> actions, std::vector<size_t>& order) {
  const size_t count = actions.size();
  std::unordered_map<uint64_t, std::pair<size_t, size_t>> runs;  // the first row, and the length
  for (size_t row = 0, end; row < count; row = end) {
    for (end = row; end < count && actions[end] == actions[row];) ++end;
    if (!runs.emplace(actions[row], std::pair(row, end - row)).second) return;
  }
  if (runs.size() < 2 || static_cast<double>(count) < kLeastExcess * runs.size()) return;

  sort_by(order, count, [&](size_t at) {
    const auto [first, length] = runs[actions[at]];
    return (static_cast<double>(at - first) + 0.5) / length;
  });
}

}  // namespace

void OddOrder::count(Rounds& rounds, std::span<const double> outcomes, bool is_reward,
                     std::span<const size_t> rows) {
  const auto row = [&](size_t at) { return rows.empty() ? at : rows[at]; };
  while (features_.wanted() < rows_ + outcomes.size()) {
    features_.add(rounds[row(features_.wanted() - rows_)].context.features);
  }
  const double direction = is_reward ? 1 : -1;
  Silence silence = silence_;
  for (size_t at = 0; at < outcomes.size(); ++at) {
    const double outcome = outcomes[row(at)];
    if (!(direction * outcome >= direction * silence.outcome)) silence = {outcome, 0, rows_ + at};
    const bool is_silent = outcome == silence.outcome;
    silence.count += is_silent, silence.last_run = (silence.last_run + 1) * is_silent;
  }
  silence_ = silence, rows_ += outcomes.size();
}

// Such a log begins with nothing but clicks, and ends with nothing but time-outs.
bool OddOrder::shows_a_time_out() const {
  if (silence_.before_first == 0 || silence_.last_run == 0) return false;
  const double share = static_cast<double>(silence_.count) / static_cast<double>(rows_);
  return static_cast<double>(silence_.before_first) * -std::log1p(-share) > kLeastSurprise &&
         static_cast<double>(silence_.last_run) * -std::log(share) > kLeastSurprise;
}

bool OddOrder::is_odd() {
  sorting_ = features_.sorting(rows_);
  return sorting_ != Sorting::none || shows_a_time_out();
}

double OddOrder::place(double outcome) {
  const auto ratio = [](size_t part, size_t whole) { return static_cast<double>(part) / whole; };
  const size_t row = placed_++;
  if (sorting_ == Sorting::newest_first) return 1 - ratio(row + 1, rows_);
  if (sorting_ == Sorting::by_feature) {
    const double left = 1 - ratio(row, rows_);
    return left < kLateShare && row % 2 ? 1 - left / 2 : random_.uniform() * (1 - kLateShare / 2);
  }
  // The time-outs keep their order. Each click came before as many of them as end the log.
  if (outcome == silence_.outcome) return ratio(silent_placed_++, silence_.count);
  const double lead = ratio(silence_.last_run, silence_.count);
  return row < silence_.before_first ? lead * ratio(row, silence_.before_first)
                                     : lead + ratio(silent_placed_, silence_.count);
}

std::vector<size_t> mixed_order(Rounds& rounds, std::span<const double> outcomes, bool is_reward,
                                std::span<const uint64_t> actions) {
  std::vector<size_t> order;
  shuffle_sorted_stretches(outcomes, order);
  interleave_actions(actions, order);
  OddOrder odd;
  odd.count(rounds, outcomes, is_reward, order);
  if (odd.is_odd()) {
    sort_by(order, outcomes.size(), [&](size_t at) { return odd.place(outcomes[order[at]]); });
  }
  return order;
}

}  // namespace ocb

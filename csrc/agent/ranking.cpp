#include "agent/ranking.hpp"

#include <cmath>

#include "agent/batch.hpp"
#include "agent/log_order.hpp"

namespace ocb {
namespace {

void check_room(const Round& round, size_t slots, size_t row) {
  if (slots <= round.available) return;
  refuse(Where{"k", row}, " is ", slots, ", but only ", round.available, " actions are available");
}

}  // namespace

Round RankingSampler::start(const Round& round) {
  round.mask ? left_.assign(round.mask, round.mask + round.size()) : left_.assign(round.size(), 1);
  Round rest = round;
  rest.mask = left_.data();
  return rest;
}

double* RankingSampler::slot_losses(const Round& rest, const double* scores, size_t slot,
                                    size_t slots) {
  double* losses = room(losses_, rest.size());
  array_kernels().hide(scores, rest.mask, rest.size(), losses);
  const size_t spared = std::min(agent_.positions().better_slots(slot, slots), rest.available - 1);
  if (spared == 0) return losses;
  // The actions that are kept for later slots count as worse, by as much as they are better.
  sorted_.assign(losses, losses + rest.size());
  std::nth_element(sorted_.begin(), sorted_.begin() + spared, sorted_.end());
  const double wanted = sorted_[spared];
  for (size_t a = 0; a < rest.size(); ++a) losses[a] = wanted + std::abs(losses[a] - wanted);
  return losses;
}

const double* RankingSampler::distribution(const Round& rest, const double* scores, size_t slot,
                                           size_t slots) {
  double* probabilities = room(probabilities_, rest.size());
  learner_.distribute_by(rest, slot_losses(rest, scores, slot, slots), probabilities);
  agent_.floor().apply(rest, probabilities);
  return probabilities;
}

bool RankingSampler::draws_by_gaps(const Round& round, size_t slots) {
  // For fewer actions, a distribution is as quick.
  constexpr size_t kFewest = 48;
  if (slots < 2 || round.available < kFewest) return false;
  for (size_t slot = 1; slot < slots; ++slot) {
    if (agent_.positions().better_slots(slot, slots) > 0) return false;
  }
  return learner_.is_inverse_gap() && agent_.floor().empty();
}

void RankingSampler::draw_numbered(Round& round, Page page, const uint64_t* key,
                                   const Visit& visit) {
  round.number = agent_.rounds() + 1;
  const double* scores = learner_.scores(round);
  const bool by_gaps = !key && draws_by_gaps(round, page.size);
  Round rest = start(round);
  for (size_t slot = 0; slot < page.size; ++slot) {
    const bool is_quick = by_gaps && slot > 0;
    const double* shares =
        is_quick && !visit ? nullptr : distribution(rest, scores, slot, page.size);
    GapDraws::Drawn drawn;
    if (is_quick) {
      if (slot == 1) gaps_.start(round, scores, static_cast<size_t>(page.index[0]));
      const double gamma = learner_.setting(rest);
      drawn = gaps_.draw(gamma, agent_.random().uniform());
    } else {
      drawn.action =
          key ? agent_.random().keyed(*key).action(rest, shares, learner_.greedy_action(), slot)
              : sample(shares, round.size(), learner_.greedy_action(), agent_.random().uniform());
      drawn.probability = shares[drawn.action];
    }
    // Infinite predictions look like those of the actions that are already placed.
    if (!left_[drawn.action]) refuse("the model is damaged: it would show an action twice");
    page.index[slot] = static_cast<double>(drawn.action),
    page.probability[slot] = drawn.probability;
    learner_.write_note(drawn.action, {page.note + slot, 1});
    if (visit) visit(slot, shares);
    left_[drawn.action] = 0, --rest.available;
  }
}

void RankingSampler::rank(Decision& decision, Page page, const uint64_t* key) {
  Round round = decision.round();
  agent_.validate(round, {"context"});
  check_room(round, page.size, Where::kSingle);
  // Code of the host's may fail after the first slot.
  const RandomStream before = agent_.random();
  try {
    draw(round, page, key);
  } catch (...) {
    agent_.random().rewind(before);
    throw;
  }
  decision.id = take_ids(1);
  decision.sequence = round.sequence;
  round.sequence += page.size - 1;
  agent_.count_decision(round);
}

void RankingSampler::check_slots(Job& job, Rounds& rounds, size_t slots) {
  job.then(rounds.size(), [=, &rounds](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) check_room(rounds[row], slots, row);
  });
}

void RankingSampler::rank(Job& job, Rounds& rounds, size_t slots, double* pages, uint64_t* sequence,
                          const uint64_t* keys) {
  check_slots(job, rounds, slots);
  for_each_round(job, agent_, rounds, {slots, keys ? 0 : slots, sequence}, [=](Agent& agent) {
    return [=, sampler = RankingSampler(agent)](Round& round, size_t row) mutable {
      const Page page{pages + row * slots * Page::kFields, slots};
      sampler.draw_numbered(round, page, keys ? keys + row : nullptr);
    };
  });
}

size_t RankingSampler::check_actions(const Round& round, std::span<const double> index,
                                     Where where) {
  const size_t length = std::ranges::find(index, Page::kNoSlot) - index.begin();
  start(round);
  for (const double action : index.first(length)) {
    if (action == Page::kUnknown) continue;
    const bool listed = action >= 0 && action < static_cast<double>(round.size());
    if (!listed || !std::exchange(left_[static_cast<size_t>(action)], 0)) {
      refuse(where, " names an action twice, or one that was not on offer");
    }
  }
  return length;
}

void RankingSampler::check_outcomes(const PageFeedback& feedback, size_t row) const {
  kWeights.check(feedback.weight, {"weight", row});
  for (const double outcome : std::span(feedback.outcomes, feedback.count)) {
    if (!std::isnan(outcome)) agent_.check_outcome(outcome, feedback.is_reward, 1, row);
  }
}

void RankingSampler::check(Decision& decision, Page page, const PageFeedback& feedback, size_t row,
                           ContextShape& common) {
  const Round round = decision.round();
  const Where where{"decision", row};
  if (feedback.count != 1 && feedback.count != page.size) refuse(where, " has other slots");
  check_outcomes(feedback, row);
  if (check_actions(round, {page.index, page.size}, where) < page.size) refuse(where, " has a gap");
  for (size_t slot = 0; slot < page.size; ++slot) {
    learner_.note_range().check(page.note[slot], where);
  }
  agent_.validate(round, where);
  common.check(round.context, where);
  common.settle(round.context);
}

void RankingSampler::learn(Decision& decision, Page page, const PageFeedback& feedback) {
  ContextShape any;
  check(decision, page, feedback, Where::kSingle, any);
  Round round = decision.round();
  update(round, {page.index, page.size}, page.probability, page.note, feedback);
}

void RankingSampler::learn(Job& job, Rounds& rounds, const Pages& pages) {
  struct Shared {
    RowReader index, probabilities, outcomes, weights, notes;
    // To notice a sorted log by: each page's summed outcomes, and its first action.
    std::vector<double> totals = {};
    std::vector<uint64_t> leaders = {};
    std::vector<size_t> order = {};
  };
  const Logged& log = pages.log;
  const auto read = std::make_shared<Shared>(
      Shared{RowReader(log.index), RowReader(log.probabilities), RowReader(log.outcomes),
             RowReader(log.weights), pages.sequence ? RowReader(pages.notes) : RowReader()});
  const size_t slots = log.index.columns;
  const auto feedback = [=](size_t row) {
    return PageFeedback{read->outcomes[row], log.outcomes.columns, log.is_reward,
                        *read->weights[row]};
  };
  agent_.check(job, rounds);
  job.then(rounds.size(), [=, this, &rounds](size_t begin, size_t end) {
    read->probabilities.check(begin, end, kLoggedProbabilities);
    if (pages.sequence) read->notes.check(begin, end, learner_.note_range());
    for (size_t row = begin; row < end; ++row) {
      check_actions(rounds[row], {read->index[row], slots}, {"action", row});
      check_outcomes(feedback(row), row);
      if (pages.sequence) continue;
      double total = 0;
      for (const double outcome : std::span(read->outcomes[row], log.outcomes.columns)) {
        total += std::isnan(outcome) ? 0 : outcome;
      }
      const double first = *read->index[row];
      read->totals.push_back(total);
      read->leaders.push_back(first < 0 ? row
                                        : rounds.actions(row).key(static_cast<size_t>(first)));
    }
  });
  if (!pages.sequence && rounds.size() > 0) {
    job.then([=, &rounds, is_reward = log.is_reward] {
      read->order = mixed_order(rounds, read->totals, is_reward, read->leaders);
    });
  }
  job.then(rounds.size(), [=, this, &rounds](size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) {
      const size_t row = read->order.empty() ? at : read->order[at];
      Round round = rounds[row];
      // Checked again, since another thread could have overwritten a log's array.
      const double* index = read->index[row];
      const size_t length = check_actions(round, {index, slots}, {"action", row});
      notes_.assign(length, 0);
      for (size_t slot = 0; !pages.sequence && slot < length; ++slot) {
        if (index[slot] == Page::kUnknown) continue;
        Round one = round;
        one.only = static_cast<uint32_t>(index[slot]), one.is_ranked = true;
        learner_.consider(one);
        learner_.write_note(*one.only, {&notes_[slot], 1});
      }
      if (pages.sequence) round.sequence = pages.sequence[row];
      update(round, {index, length}, read->probabilities[row],
             pages.sequence ? read->notes[row] : notes_.data(), feedback(row));
    }
  });
}

void RankingSampler::update(Round& round, std::span<const double> index,
                            const double* probabilities, const double* notes,
                            const PageFeedback& feedback) {
  const size_t slots = index.size();
  const bool whole = feedback.count == 1 && slots > 1;
  const auto outcome = [&](size_t slot) { return feedback.outcomes[whole ? 0 : slot]; };
  const auto loss = [&](size_t slot) {
    return agent_.bounds().scaled_loss(outcome(slot), feedback.is_reward);
  };
  const auto observe = [&] {
    observed_.clear();
    for (size_t slot = 0; slot < slots; ++slot) {
      const bool known = index[slot] >= 0 && feedback.weight > 0 && !std::isnan(outcome(slot));
      const double own = known ? learner_.as_predicted(loss(slot)) : NAN;
      const uint64_t item = known ? round.actions->key(static_cast<size_t>(index[slot])) : 0;
      observed_.push_back({notes[slot], own, item});
    }
  };
  PositionEffects& positions = agent_.positions();
  observe();
  attributions_.resize(slots);
  positions.attribute(observed_, whole, attributions_.data());

  const uint64_t first = round.sequence;
  std::optional<Outcome> leading;
  for (size_t slot = 0; slot < slots; ++slot) {
    round.sequence = first ? first + slot : 0;
    if (std::isnan(observed_[slot].loss)) continue;
    Outcome own{static_cast<size_t>(index[slot]),
                probabilities[slot],
                {notes + slot, 1},
                loss(slot),
                feedback.weight};
    if (!leading) leading = own;
    own.loss.offset -= attributions_[slot].shift;
    own.weight = std::min(own.weight * attributions_[slot].share, kLargestWeight);
    agent_.teach(round, own);
  }
  // The first outcomes set the scale of the predictions.
  if (!positions.varies()) observe();
  if (leading) positions.update(observed_, whole, feedback.weight);
  agent_.end_round(round, leading.value_or(Outcome{}));
}

void RankingSampler::distributions(Job& job, Rounds& rounds, const Matrix& index, Query query,
                                   double* out) {
  const size_t width = rounds.action_count();
  for_each_round(job, agent_, rounds, {}, [=](Agent& agent) {
    return [=, sampler = RankingSampler(agent), pages = RowReader(index)](Round& round,
                                                                          size_t row) mutable {
      sampler.write_distributions(round, row, {pages[row], index.columns}, query, out, width);
    };
  });
}

void RankingSampler::write_distributions(Round& round, size_t row, std::span<const double> logged,
                                         Query query, double* out, size_t width) {
  const size_t slots = logged.size(), length = check_actions(round, logged, {"action", row});
  Random random(hash_pair(query.seed, row));
  round.number = agent_.rounds() + 1;
  const double* scores = query.greedy ? learner_.expected_losses(round) : learner_.scores(round);
  Round rest = start(round);
  for (size_t slot = 0; slot < length; ++slot) {
    const size_t at = (row * slots + slot) * width;
    offered_ = left_;
    for (size_t a = 0; query.allowed && a < round.size(); ++a) {
      offered_[a] = left_[a] && query.allowed[at + a];
    }
    rest.mask = offered_.data();
    rest.available = array_kernels().count_set(rest.mask, round.size());
    if (rest.available == 0) continue;
    // Slots with actions of their own cannot pass one on.
    const size_t sharing = query.allowed ? 0 : length;
    if (query.greedy) {
      const double* losses = slot_losses(rest, scores, slot, sharing);
      out[at + (std::min_element(losses, losses + round.size()) - losses)] = 1;
    } else {
      std::copy_n(distribution(rest, scores, slot, sharing), round.size(), out + at);
    }
    if (!query.logged) {
      left_[sample(out + at, round.size(), kNoGreedyAction, random.uniform())] = 0;
    } else if (logged[slot] >= 0) {
      left_[static_cast<size_t>(logged[slot])] = 0;
    }
  }
}

}  // namespace ocb

// A learner gives a distribution over actions and learns from outcomes.
// It neither checks input, samples nor loops: the agent and its samplers do.
#pragma once

#include <memory>

#include "core/context_block.hpp"
#include "core/matrix.hpp"
#include "core/round.hpp"
#include "kernels/explore.hpp"
#include "support/archive.hpp"

namespace ocb {

class Learner {
 public:
  virtual ~Learner() = default;

  // Refuses rounds of this shape, with these actions, if it cannot take them. Changes nothing.
  virtual void validate(const Round& round) = 0;

  // The values that a validated context may hold.
  virtual Range context_range() const { return {}; }

  // One probability for each action, 0 for unavailable ones. `probabilities` is padded.
  virtual void distribute(const Round& round, double* probabilities) = 0;

  // An action that the last distribution made likely, if that was at hand.
  size_t greedy_action() const { return greedy_action_; }

  // What to keep with the decision, after `distribute` led to `action`. Outcomes may come late,
  // so anything that has to be fixed before the draw travels this way.
  virtual size_t note_size() const { return 1; }
  virtual Range note_range() const { return kUnitRange; }
  // A waiting decision may have been made when notes had another size.
  virtual bool reads_note(size_t size) const { return size == note_size(); }
  virtual void write_note(size_t action, std::span<double> note) const = 0;

  // Takes the place of `distribute` before the note of a decision that someone else made.
  virtual void consider(const Round&) {}

  // The available action that looks best.
  virtual size_t best_action(const Round& round) = 0;

  virtual void learn(const Round& round, const Outcome& outcome) = 0;

  // As Oracle's: for a log, in place of `consider` and `learn`. The outcome has no note.
  virtual bool queue_logged(const Round&, const Outcome&, size_t /*remaining*/) { return false; }
  virtual void finish_queued(bool /*is_last*/) {}

  virtual void serialize(Archive& archive) = 0;

  // Whether any method runs code of the host language.
  virtual bool calls_host() const = 0;

  // The rest lets threads share a batch. A twin has the same settings, and predicts alike once it
  // has read what `serialize_for_predictions` wrote.
  virtual bool has_twins() const { return false; }
  virtual std::shared_ptr<Learner> twin() const { return nullptr; }
  virtual void serialize_for_predictions(Archive& archive) { serialize(archive); }
  // False if the next prediction may first learn outcomes that were held back.
  virtual bool is_up_to_date() const { return false; }
  // Takes the place of `distribute` for a round that a twin has decided.
  virtual void catch_up(const Round&) {}
  // These rounds come next, and no outcome before them.
  virtual void look_ahead(const ContextBlock&) {}

 protected:
  size_t greedy_action_ = kNoGreedyAction;
};

}  // namespace ocb

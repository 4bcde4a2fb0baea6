// A host's oracle that is given outcomes in the order of their decisions.
#pragma once

#include "core/outcome_range.hpp"
#include "oracles/host.hpp"
#include "oracles/reorder_buffer.hpp"

namespace ocb {

// The host keeps and stores the context and action of an outcome that must wait, under a ticket.
class OrderedHostOracle final : public HostOracle {
 public:
  // Each returns a negative number on failure. The first gives the ticket.
  using Keep = int64_t (*)(void* object, const Round* round, size_t action);
  using UpdateKept = int (*)(void* object, int64_t ticket, double loss, double weight);

  OrderedHostOracle(void* object, Predict predict, Predict uncertainty, Update update, Keep keep,
                    UpdateKept update_kept)
      : HostOracle(object, predict, uncertainty, update), keep_(keep), update_kept_(update_kept) {}

  void predict(const Round& round, double* losses) override {
    catch_up(round);
    HostOracle::predict(round, losses);
    // The few clicks that passed before the wait began are no reason to prefer their actions.
    if (order_.is_first_wait() && !losses_.varies())
      std::fill_n(losses, round.size(), losses_.low());
  }

  void update(const Round& round, size_t action, double loss, double weight) override {
    const auto keep = [&] {
      const auto ticket = static_cast<double>(keep_(object_, &round, action));
      if (ticket < 0) throw HostError();
      Round stand_in{{ContextKind::integer, {&ticket, nullptr, 1}}, &one_action_, nullptr, 1};
      stand_in.sequence = round.sequence;
      return copier_.copy(stand_in, 0, loss, weight);
    };
    order_.add(round, action, loss, weight, InTurn{*this, &round}, keep);
    losses_.include(loss);
  }

  void catch_up(const Round& round) override {
    order_.catch_up(round.sequence, InTurn{*this, nullptr});
  }

  void serialize(Archive& archive) override {
    archive.optional("reorder_buffer", order_, [&](const HeldOutcome& held) {
      archive.expect(held.context.view().features.size == 1);
    });
    if (!archive.optional("losses", losses_)) losses_.include(0), losses_.include(1);
  }

 private:
  struct InTurn {
    OrderedHostOracle& oracle;
    const Round* present;  // any other round stands in for a ticket

    void operator()(const Round& round, size_t action, double loss, double weight) const {
      if (&round == present) return oracle.HostOracle::update(round, action, loss, weight);
      const auto ticket = static_cast<int64_t>(*round.context.features.values);
      if (oracle.update_kept_(oracle.object_, ticket, loss, weight) < 0) throw HostError();
    }
  };

  Keep keep_;
  UpdateKept update_kept_;
  uint64_t key_ = 0;
  ActionSet one_action_{&key_, 1, true, {}, nullptr};
  // A few outcomes out of turn do no harm, and their errors are raised by the call that gave them.
  ReorderBuffer order_{8};
  OutcomeCopier copier_;
  OutcomeRange losses_;
};

}  // namespace ocb

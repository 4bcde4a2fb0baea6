#include "agent/batch.hpp"

#include <chrono>
#include <mutex>

#include "kernels/blocks.hpp"
#include "platform/threads.hpp"

namespace ocb {
namespace {

using Clock = std::chrono::steady_clock;

// A smaller batch is not worth the upkeep of sharing it.
constexpr size_t kFewestShared = 48;
// A block's contexts and results should stay in the second-level cache.
constexpr size_t kBlockCells = 16384, kLongestBlock = 32 * kRowsAtOnce;
// Fewer blocks to a batch would leave threads idle at its end.
constexpr size_t kFewestBlocks = 48;
// The first turn of a batch shows whether it is long enough for replicas. Later ones end to let
// signals and other threads in. Longer turns lose less at their ends.
constexpr std::chrono::microseconds kFirstTurn{30}, kTurn{15'000};
constexpr size_t kMostBlocksInTurn = 1 << 14;

double nanoseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

size_t block_rows(const Rounds& rounds) {
  const size_t rows = std::min({kBlockCells / (rounds.dense_width() + rounds.action_count()),
                                rounds.size() / kFewestBlocks, kLongestBlock});
  return std::max<size_t>(rows / kRowsAtOnce, 1) * kRowsAtOnce;
}

// The decision numbers and random numbers of one batch.
class Numbering {
 public:
  Numbering(Agent& agent, Deciding deciding) : agent_(agent), deciding_(deciding) {}

  bool decides() const { return deciding_.sequence != nullptr; }

  // The next numbers, for these rows.
  Block number(size_t begin, size_t end) {
    if (!decides()) return {begin, end};
    if (!random_before_) random_before_ = agent_.random(), before_ = agent_.decisions();
    const Block block{begin, end, agent_.decisions() + 1, deciding_.numbers};
    taken_ += (end - begin) * block.step;
    agent_.count_to(agent_.decisions() + (end - begin) * block.step);
    return block;
  }
  void write(const Block& block) const {
    for (size_t row = block.begin; decides() && row < block.end; ++row) {
      deciding_.sequence[row] = block.first + (row - block.begin) * block.step;
    }
  }
  void skip_draws(size_t rows) { agent_.random().skip(rows * deciding_.draws); }

  // Unless another thread has drawn since, and holds a later number.
  void take_back() {
    if (random_before_ && agent_.decisions() == before_ + taken_) {
      agent_.rewind(*random_before_, before_);
    }
  }

 private:
  Agent& agent_;
  Deciding deciding_;
  std::optional<RandomStream> random_before_;
  uint64_t before_ = 0, taken_ = 0;
};

// A batch whose blocks may go to replicas. Each is checked as it is used, which saves a pass over
// the memory. So that a refusal changes nothing, the agent hears of the decisions only at the end.
class SharedBatch {
 public:
  SharedBatch(Agent& agent, Rounds& rounds, Deciding deciding, BlockWork work)
      : numbering(agent, deciding),
        agent_(agent),
        rounds_(rounds),
        work_(std::move(work)),
        block_rows_(block_rows(rounds)) {}

  // All that cannot wait for a block's turn.
  void check_early(size_t begin, size_t end) {
    if (begin == 0) checks_early_ = !agent_.learner().is_up_to_date();
    agent_.validate(rounds_, begin, end);
    if (checks_early_) rounds_.check(begin, end, agent_.learner().context_range());
  }

  // True once nothing is left. It may return without the lock.
  bool take_turn(ModelLock& lock) {
    // Since the last turn another thread may have taught the model, or tied it to another shape.
    agent_.validate(rounds_, 0, 1);
    plan_blocks();
    if (!agent_.learner().is_up_to_date()) catch_up();
    range_ = agent_.learner().context_range();

    Replicas& replicas = agent_.replicas();
    if (!replicas.keep_for(lock.revision)) lock.is_contended = false;
    const size_t threads = std::min(thread_count(), planned_.size());
    const bool steps_aside = lock.is_contended || lock.is_wanted();
    const auto loans = replicas.borrow(agent_, threads - !steps_aside, time_ahead());
    const bool leaves = steps_aside && !loans.empty();
    const bool is_trial = rows_done_ == 0 && loans.empty() && (threads > 1 || steps_aside);

    const auto start = Clock::now();
    if (leaves) {
      lock.leave();
      run_blocks(nullptr, loans, start + kTurn);
    } else {
      // The agent's own stream stands after the planned blocks.
      const RandomStream after = agent_.random();
      run_blocks(&agent_, loans, start + (is_trial ? kFirstTurn : kTurn));
      agent_.random() = after;
    }
    const double took = nanoseconds_since(start) * static_cast<double>(loans.size() + !leaves);
    time_ += took;
    if (!leaves) replicas.count_work(took);
    if (leaves) lock.try_enter(true);
    if (failure_) std::rethrow_exception(failure_);
    return rows_done_ == rounds_.size();
  }

  void count_decisions() {
    if (!numbering.decides()) return;
    Round last = rounds_[rounds_.size() - 1];
    agent_.validate(last, {"contexts", rounds_.size() - 1});
    last.sequence = last_sequence_;
    agent_.learner().catch_up(last);
    agent_.count_decision(last);
  }

  Numbering numbering;

 private:
  struct Planned {
    Block block;
    RandomStream random;
    bool is_done = false;
  };
  struct alignas(kRowBytes) Reader {
    Rounds rounds;
  };

  void plan_blocks() {
    if (numbering.decides()) agent_.random().start();
    while (rows_planned_ < rounds_.size() && planned_.size() < kMostBlocksInTurn) {
      const size_t rows = std::min(block_rows_, rounds_.size() - rows_planned_);
      const Block block = numbering.number(rows_planned_, rows_planned_ + rows);
      planned_.push_back({block, agent_.random()});
      numbering.skip_draws(rows);
      rows_planned_ = block.end, last_sequence_ = block.first + (rows - 1) * block.step;
    }
  }

  // A prediction makes the model learn what it has held back, which replicas must not do alone.
  void catch_up() {
    rounds_.check(0, 1, agent_.learner().context_range());
    Round round = rounds_[0];
    agent_.distribute(round);
  }

  double time_ahead() const {
    const auto left = static_cast<double>(rounds_.size() - rows_done_);
    return rows_done_ ? time_ / static_cast<double>(rows_done_) * left : 0;
  }

  void run_blocks(Agent* original, const std::vector<Replicas::Loan>& loans,
                  Clock::time_point end) {
    const size_t first_loan = original != nullptr, workers = first_loan + loans.size();
    while (readers_.size() < workers) readers_.push_back({rounds_});
    std::atomic<bool> is_over{false};
    parallel_for_among(workers, planned_.size(), [&](size_t task, size_t worker) {
      Planned& planned = planned_[task];
      if (is_over.load(std::memory_order_relaxed) || planned.block.begin >= failed_row_) return;
      try {
        Agent& agent = worker < first_loan ? *original : loans[worker - first_loan]->agent();
        run_block(agent, readers_[worker].rounds, planned);
      } catch (...) {
        const std::lock_guard guard(failure_mutex_);
        if (planned.block.begin < failed_row_) {
          failed_row_ = planned.block.begin, first_failure_ = std::current_exception();
        }
      }
      if (Clock::now() > end) is_over = true;
    });
    std::erase_if(planned_, [&](const Planned& planned) {
      if (planned.is_done) rows_done_ += planned.block.end - planned.block.begin;
      return planned.is_done;
    });
    // Only the first bad row is named, whichever thread came to one first.
    if (first_failure_ && planned_.front().block.begin == failed_row_) failure_ = first_failure_;
  }

  void run_block(Agent& agent, Rounds& rounds, Planned& planned) {
    const Block& block = planned.block;
    const ContextBlock contexts = rounds.hold(block.begin, block.end);
    if (!checks_early_) rounds.check(block.begin, block.end, range_);
    rounds.copy_contexts(block.begin, block.end);
    agent.random() = planned.random;
    agent.learner().look_ahead(contexts);
    work_(agent, rounds, {block.begin, block.end});
    numbering.write(block);
    planned.is_done = true;
  }

  Agent& agent_;
  Rounds& rounds_;
  BlockWork work_;
  size_t block_rows_;
  bool checks_early_ = false;
  Range range_;
  std::vector<Planned> planned_;  // in order, and not yet done
  std::vector<Reader> readers_;   // one for each worker
  size_t rows_planned_ = 0, rows_done_ = 0;
  uint64_t last_sequence_ = 0;
  double time_ = 0;  // of all workers together
  std::mutex failure_mutex_;
  std::atomic<size_t> failed_row_{SIZE_MAX};
  std::exception_ptr first_failure_, failure_;
};

void share(Job& job, Agent& agent, Rounds& rounds, Deciding deciding, BlockWork work) {
  const auto batch = std::make_shared<SharedBatch>(agent, rounds, deciding, std::move(work));
  job.on_failure([batch] { batch->numbering.take_back(); });
  job.then(rounds.size(), [batch](size_t begin, size_t end) { batch->check_early(begin, end); });
  job.repeat([batch, &job] { return batch->take_turn(job.lock()); });
  if (deciding.sequence) job.then([batch] { batch->count_decisions(); });
}

void run_in_order(Job& job, Agent& agent, Rounds& rounds, Deciding deciding, BlockWork work) {
  const auto numbering = std::make_shared<Numbering>(agent, deciding);
  job.on_failure([numbering] { numbering->take_back(); });
  agent.check(job, rounds);
  job.then(rounds.size(), [=, &agent, &rounds](size_t begin, size_t end) {
    rounds.copy_contexts(begin, end);
    const Block block = numbering->number(begin, end);
    work(agent, rounds, block);
    numbering->write(block);
    if (numbering->decides()) agent.count_decision(rounds[begin]);
  });
}

}  // namespace

void for_each_block(Job& job, Agent& agent, Rounds& rounds, Deciding deciding, BlockWork work) {
  const bool shares = rounds.size() >= kFewestShared && agent.learner().has_twins();
  (shares ? share : run_in_order)(job, agent, rounds, deciding, std::move(work));
}

}  // namespace ocb

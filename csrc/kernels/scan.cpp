#include "kernels/scan.hpp"

#include "kernels/simd.hpp"

// A vector of cells is never widened. It is read as 32-bit words, and shifting the words brings
// each of their cells to the bottom in turn; the sums stay in that order until `add_totals`.
namespace ocb::OCB_PATH {
namespace {

constexpr size_t kWords = kLanes<float>, kBytes = sizeof(U32);

template <size_t kBits>
using Cell = std::conditional_t<kBits == 16, uint16_t, uint8_t>;

template <class Step>
OCB_INLINE auto with_bits(size_t bits, Step step) {
  if (bits == 4) return step.template operator()<4>();
  return bits == 8 ? step.template operator()<8>() : step.template operator()<16>();
}

template <size_t kBits>
OCB_INLINE uint32_t cell_at(const uint8_t* row, size_t f) {
  if constexpr (kBits == 16) {
    uint16_t cell;
    __builtin_memcpy(&cell, row + 2 * f, 2);
    return cell;
  }
  return kBits == 8 ? row[f] : row[f / 2] >> (f % 2 * 4) & 15;
}

OCB_INLINE U32 load_words(const uint8_t* from) { return reinterpret_cast<U32>(load(from)); }

// Keeps the largest cell seen. Packed tables are the engine's own, and were checked when built.
template <size_t kBits>
struct Largest {
  using Cells = Vec<Cell<kBits>>;

  OCB_INLINE void include(U32 words) {
    const auto cells = reinterpret_cast<Cells>(words);
    if constexpr (kBits > 4) {
      seen = cells > seen ? cells : seen;
      OCB_PIN(seen);
    }
  }
  OCB_INLINE uint32_t value() const {
    return fold(seen, [](auto a, auto b) { return a > b ? a : b; })[0];
  }

  Cells seen{};
};

// Calls `add(row, words, sums)` for each row at each vector of cells, and adds the sums on.
template <size_t kBits, class Add>
OCB_INLINE void scan(const RowGroup& group, float* partial, Add add) {
  constexpr size_t kPerWord = 32 / kBits;
  const size_t bytes = (group.cells * kBits + 7) / 8, whole = bytes / kBytes * kBytes;
  const uint8_t* rows[kGroupRows];
  for (size_t r = 0; r < kGroupRows; ++r) rows[r] = group.rows[r];
  const auto step = [&](size_t at, auto fetch) __attribute__((always_inline)) {
    F32 sums[kPerWord] = {};
    OCB_UNROLL for (size_t r = 0; r < kGroupRows; ++r) {
      fetch(r);
      U32 words = load_words(rows[r] + at);
      OCB_PIN(words);
      add(r, words, sums);
      OCB_UNROLL for (size_t k = 0; k < kPerWord; ++k) OCB_PIN(sums[k]);
    }
    OCB_UNROLL for (size_t k = 0; k < kPerWord; ++k, partial += kWords) {
      store(partial, load(partial) + sums[k]);
    }
  };
  // The hardware would have to find each row's stream anew, so the fetching runs on into the next.
  constexpr size_t kAhead = 1536;
  const size_t turn = whole > kAhead ? whole - kAhead : 0;
  size_t at = 0;
  for (; at < turn; at += kBytes) {
    step(at, [&](size_t r) { __builtin_prefetch(rows[r] + at + kAhead); });
  }
  for (; at < whole; at += kBytes) {
    step(at, [&](size_t r) { __builtin_prefetch(group.upcoming[r] + at - turn); });
  }
  if (whole == bytes) return;
  uint8_t rest[kGroupRows][kBytes] = {};
  for (size_t r = 0; r < kGroupRows; ++r) {
    __builtin_memcpy(rest[r], rows[r] + whole, bytes - whole);
    rows[r] = rest[r];
  }
  step(0, [](size_t) {});
}

// Within each 16 bytes, the lanes of the first or second half of a and b by turns.
template <class Lane, size_t kHalf>
OCB_INLINE U32 interleave(auto a, auto b) {
  constexpr size_t kRun = 16 / sizeof(Lane);
  return reinterpret_cast<U32>(
      shuffle(reinterpret_cast<Vec<Lane>>(a), reinterpret_cast<Vec<Lane>>(b), [](size_t i) {
        return i % 2 * kLanes<Lane> + i / kRun * kRun + kHalf * kRun / 2 + i % kRun / 2;
      }));
}

// For up to 16 actions: each of a cost's four bytes is looked up for a whole vector of cells.
template <size_t kBits>
uint32_t lookups_by_bytes(const RowGroup& group, const float* costs, size_t stride,
                          float* partial) {
  using Bytes = Vec<uint8_t>;
  constexpr size_t kPerByte = 8 / kBits;
  Bytes tables[kGroupRows][sizeof(float)];
  for (size_t r = 0; r < kGroupRows; ++r) {
    uint32_t bits[16];
    __builtin_memcpy(bits, costs + r * stride, sizeof bits);
    for (size_t byte = 0; byte < sizeof(float); ++byte) {
      uint8_t plane[kBytes];
      for (size_t i = 0; i < 16; ++i) plane[i] = static_cast<uint8_t>(bits[i] >> 8 * byte);
      for (size_t i = 16; i < kBytes; ++i) plane[i] = plane[i % 16];
      tables[r][byte] = load(plane);
    }
  }
  Largest<kBits> largest;
  scan<kBits>(group, partial, [&](size_t r, U32 words, F32* sums) __attribute__((always_inline)) {
    largest.include(words);
    OCB_UNROLL for (size_t part = 0; part < kPerByte; ++part) {
      const auto cells =
          reinterpret_cast<Bytes>(kBits == 8 ? words : words >> 4 * part & 0x0f0f0f0f);
      Bytes found[sizeof(float)];
      OCB_UNROLL for (size_t byte = 0; byte < sizeof(float); ++byte) {
        found[byte] = look_up_bytes(tables[r][byte], cells);
      }
      const U32 low[] = {interleave<uint8_t, 0>(found[0], found[1]),
                         interleave<uint8_t, 1>(found[0], found[1])};
      const U32 high[] = {interleave<uint8_t, 0>(found[2], found[3]),
                          interleave<uint8_t, 1>(found[2], found[3])};
      const auto sum = [&](size_t k) -> F32& { return sums[k * kPerByte + part]; };
      OCB_UNROLL for (size_t half = 0; half < 2; ++half) {
        sum(2 * half) += reinterpret_cast<F32>(interleave<uint16_t, 0>(low[half], high[half]));
        sum(2 * half + 1) += reinterpret_cast<F32>(interleave<uint16_t, 1>(low[half], high[half]));
      }
      if (r + 1 < kGroupRows) continue;
      // Each sum holds the cells of one word. A transposition gives it one cell of each.
      const U32 pairs[] = {
          interleave<uint32_t, 0>(sum(0), sum(1)), interleave<uint32_t, 1>(sum(0), sum(1)),
          interleave<uint32_t, 0>(sum(2), sum(3)), interleave<uint32_t, 1>(sum(2), sum(3))};
      OCB_UNROLL for (size_t half = 0; half < 2; ++half) {
        sum(2 * half) =
            reinterpret_cast<F32>(interleave<uint64_t, 0>(pairs[half], pairs[half + 2]));
        sum(2 * half + 1) =
            reinterpret_cast<F32>(interleave<uint64_t, 1>(pairs[half], pairs[half + 2]));
      }
    }
  });
  return largest.value();
}

template <size_t kBits, size_t kSize = kWords>
uint32_t lookups(const RowGroup& group, const float* costs, size_t stride, size_t actions,
                 float* partial) {
  if constexpr (kSize > kLongestLookUp || kSize > size_t{1} << kBits) {
    __builtin_trap();
  } else {
    if (kSize < smaller(actions, size_t{1} << kBits)) {
      return lookups<kBits, 2 * kSize>(group, costs, stride, actions, partial);
    }
    if constexpr (kLooksUpByBytes && kSize == 16 && kBits <= 8) {
      return lookups_by_bytes<kBits>(group, costs, stride, partial);
    }
    // A local copy, which the stores to `partial` cannot alias, stays in registers if it fits.
    alignas(64) float tables[kGroupRows][kSize];
    for (size_t r = 0; r < kGroupRows; ++r)
      __builtin_memcpy(tables[r], costs + r * stride, sizeof tables[r]);
    Largest<kBits> largest;
    scan<kBits>(group, partial, [&](size_t r, U32 words, F32* sums) __attribute__((always_inline)) {
      largest.include(words);
      OCB_UNROLL for (size_t k = 0; k < 32 / kBits; ++k) {
        sums[k] += look_up<kSize>(tables[r], words >> (k * kBits));
      }
    });
    return largest.value();
  }
}

uint32_t add_lookups(const RowGroup& group, const float* costs, size_t stride, size_t actions,
                     float* partial) {
  return with_bits(group.bits, [&]<size_t kBits>() {
    return lookups<kBits>(group, costs, stride, actions, partial);
  });
}

// Each cell gathers one bit from each round, and the summed costs of a few bits are then looked up.
// Without mask registers, that halves the work of comparing and adding round by round.
template <size_t kBits>
void add_match_patterns(const RowGroup& group, const uint32_t* played, const float* costs,
                        float* partial) {
  using Cells = Vec<Cell<kBits>>;
  constexpr size_t kDigit = __builtin_ctz(kWords), kDigits = (kGroupRows + kDigit - 1) / kDigit;
  alignas(64) float tables[kDigits][kWords] = {};
  Cells wanted[kGroupRows], pattern{};
  for (size_t r = 0; r < kGroupRows; ++r) {
    wanted[r] = splat(static_cast<Cell<kBits>>(played[r]));
    const size_t bit = kGroupRows - 1 - r;
    float* table = tables[bit / kDigit];
    const auto is_set = (lane_numbers<uint32_t>() >> bit % kDigit & 1) != 0;
    store(table, load(table) + (is_set ? splat(costs[r]) : F32{}));
  }
  scan<kBits>(group, partial, [&](size_t r, U32 words, F32* sums) __attribute__((always_inline)) {
    const auto minus_one = reinterpret_cast<Cells>(reinterpret_cast<Cells>(words) == wanted[r]);
    pattern = (r == 0 ? Cells{} : pattern + pattern) - minus_one;
    if (r + 1 < kGroupRows) return;
    OCB_UNROLL for (size_t k = 0; k < 32 / kBits; ++k) {
      OCB_UNROLL for (size_t digit = 0; digit < kDigits; ++digit) {
        const U32 index = reinterpret_cast<U32>(pattern) >> (k * kBits + digit * kDigit);
        sums[k] += look_up<kWords>(tables[digit], index);
      }
    }
  });
}

void add_matches(const RowGroup& group, const uint32_t* played, const float* costs,
                 float* partial) {
  with_bits(group.bits, [&]<size_t kBits>() {
    if constexpr (kBits > 4 && kWords == 8) {
      return add_match_patterns<kBits>(group, played, costs, partial);
    }
    constexpr uint32_t kCell = (1u << kBits) - 1;
    U32 wanted[kGroupRows];
    F32 cost[kGroupRows];
    for (size_t r = 0; r < kGroupRows; ++r) {
      wanted[r] = splat(played[r] * (0xffffffff / kCell));
      cost[r] = splat(costs[r]);
    }
    scan<kBits>(group, partial, [&](size_t r, U32 words, F32* sums) __attribute__((always_inline)) {
      const U32 differences = words ^ wanted[r];
      OCB_UNROLL for (size_t k = 0; k < 32 / kBits; ++k) {
        sums[k] = add_where_equal(sums[k], cost[r], differences & kCell << (k * kBits), U32{});
      }
    });
  });
}

void carry(float* partial, size_t cells, double* totals) {
  for (size_t at = 0; at < (cells + 127) / 128 * 128; at += kWords) {
    const F32 sums = load(partial + at);
    double* to = totals + at;
    store(to, load(to) + widen_half<0>(sums));
    store(to + kWords / 2, load(to + kWords / 2) + widen_half<1>(sums));
    store(partial + at, F32{});
  }
}

void add_totals(double* __restrict totals, size_t bits, size_t cells, double scale,
                double* __restrict sums) {
  with_bits(bits, [&]<size_t kBits>() {
    constexpr size_t kPerWord = 32 / kBits, kBlock = kPerWord * kWords;
    size_t at = 0;
    for (; at + kBlock <= cells; at += kBlock) {
      for (size_t word = 0; word < kWords; ++word) {
        OCB_UNROLL for (size_t k = 0; k < kPerWord; ++k) {
          sums[at + word * kPerWord + k] += scale * totals[at + k * kWords + word];
        }
      }
    }
    for (size_t f = 0; at + f < cells; ++f) {
      sums[at + f] += scale * totals[at + f % kPerWord * kWords + f / kPerWord];
    }
  });
  __builtin_memset(totals, 0, (cells + 127) / 128 * 128 * sizeof(double));
}

uint32_t largest_cell(const uint8_t* row, size_t bits, size_t cells) {
  return with_bits(bits, [&]<size_t kBits>() {
    Largest<kBits> largest;
    constexpr size_t kStep = kBytes * 8 / kBits;
    size_t f = 0;
    for (; f + kStep <= cells; f += kStep) largest.include(load_words(row + f * kBits / 8));
    uint32_t value = largest.value();
    for (; f < cells; ++f) value = cell_at<kBits>(row, f) > value ? cell_at<kBits>(row, f) : value;
    return value;
  });
}

uint32_t add_exact_lookups(const RowGroup& group, const double* const* costs, size_t actions,
                           double* __restrict sums) {
  return with_bits(group.bits, [&]<size_t kBits>() -> uint32_t {
    constexpr size_t kStep = kBytes * 8 / kBits;
    const auto limit = static_cast<Cell<kBits>>(smaller(actions - 1, (size_t{1} << kBits) - 1));
    // Four rows and their tables fit in the general registers.
    for (size_t r = 0; r < kGroupRows; r += 4) {
      const uint8_t* const rows[] = {group.rows[r], group.rows[r + 1], group.rows[r + 2],
                                     group.rows[r + 3]};
      const double* const tables[] = {costs[r], costs[r + 1], costs[r + 2], costs[r + 3]};
      const auto add = [&](size_t f) __attribute__((always_inline)) {
        double sum = sums[f];
        OCB_UNROLL for (size_t i = 0; i < 4; ++i) sum += tables[i][cell_at<kBits>(rows[i], f)];
        OCB_PIN(sum);
        sums[f] = sum;
      };
      // Cells are checked just before their use, so that the wait for memory overlaps the lookups.
      size_t f = 0;
      for (; f + kStep <= group.cells; f += kStep) {
        Largest<kBits> largest;
        OCB_UNROLL for (size_t i = 0; i < 4; ++i) {
          const uint8_t* next = r == 0 ? group.rows[4 + i] : group.upcoming[i];
          __builtin_prefetch(next + f * kBits / 8, 0, 2);
          largest.include(load_words(rows[i] + f * kBits / 8));
        }
        if (largest.value() > limit) return largest.value();
        OCB_UNROLL for (size_t k = 0; k < kStep; ++k) add(f + k);
      }
      for (; f < group.cells; ++f) {
        for (const uint8_t* row : rows) {
          if (cell_at<kBits>(row, f) > limit) return cell_at<kBits>(row, f);
        }
        add(f);
      }
    }
    return 0;
  });
}

double add_exact_match(const uint8_t* row, size_t bits, size_t cells, uint32_t played, double cost,
                       double* __restrict sums) {
  return with_bits(bits, [&]<size_t kBits>() {
    F64 lows[2] = {splat(kInfinity), splat(kInfinity)};
    size_t f = 0;
    if constexpr (kBits > 4) {
      for (; f + kWords <= cells; f += kWords) {
        const U32 advice = load_widened(reinterpret_cast<const Cell<kBits>*>(row) + f);
        const F32 hit = advice == played ? splat(1.0f) : F32{};
        const F64 halves[] = {widen_half<0>(hit), widen_half<1>(hit)};
        OCB_UNROLL for (size_t k = 0; k < 2; ++k) {
          double* to = sums + f + k * kWords / 2;
          const F64 sum = fma(halves[k], splat(cost), load(to));
          store(to, sum);
          lows[k] = min(lows[k], sum);
        }
      }
    }
    double least = fold(min(lows[0], lows[1]), kMin)[0];
    for (; f < cells; ++f) {
      sums[f] += cell_at<kBits>(row, f) == played ? cost : 0;
      least = sums[f] < least ? sums[f] : least;
    }
    return least;
  });
}

template <size_t kFrom, size_t kTo>
void repack_as(const uint8_t* __restrict row, size_t cells, uint8_t* __restrict to) {
  // By pairs, so that a byte of nibbles is read or written once.
  for (size_t pair = 0; pair < cells / 2; ++pair) {
    const uint32_t even = kFrom == 4 ? row[pair] & 15 : cell_at<kFrom>(row, 2 * pair);
    const uint32_t odd = kFrom == 4 ? row[pair] >> 4 : cell_at<kFrom>(row, 2 * pair + 1);
    using Pair = std::conditional_t<kTo == 16, uint32_t, Cell<2 * kTo>>;
    const auto both = static_cast<Pair>(even | odd << kTo);
    __builtin_memcpy(to + pair * sizeof both, &both, sizeof both);
  }
  if (cells % 2 == 0) return;
  const auto last = static_cast<Cell<kTo>>(cell_at<kFrom>(row, cells - 1));
  __builtin_memcpy(to + (cells - 1) * kTo / 8, &last, sizeof last);
}

void repack(const uint8_t* row, size_t bits, size_t cells, size_t new_bits, uint8_t* to) {
  with_bits(bits, [&]<size_t kFrom>() {
    with_bits(new_bits, [&]<size_t kTo>() { repack_as<kFrom, kTo>(row, cells, to); });
  });
}

}  // namespace

const ScanKernels scan_kernels = {kLongestLookUp,  add_lookups,  add_matches,
                                  carry,           add_totals,   add_exact_lookups,
                                  add_exact_match, largest_cell, repack};

}  // namespace ocb::OCB_PATH

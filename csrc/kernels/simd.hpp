// Vectors of the target's own width, and the only intrinsics in the project.
//
// Only kernels/*.cpp may include this. They are compiled once for each path, so all their code
// sits in anonymous namespaces and calls nothing from the standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define OCB_INLINE [[gnu::always_inline]] inline
#define OCB_UNROLL _Pragma("GCC unroll 32")

#if defined(__AVX512F__)
#define OCB_VECTOR_BYTES 64
#define OCB_X86(operation) _mm512_##operation
#elif defined(__AVX2__)
#define OCB_VECTOR_BYTES 32
#define OCB_X86(operation) _mm256_##operation
#elif defined(__x86_64__)
#define OCB_VECTOR_BYTES 16
#define OCB_X86(operation) _mm_##operation
#else
#define OCB_VECTOR_BYTES 16
#endif

// Makes the compiler hold a value in a register here. It then cannot reload it from memory,
// postpone its computation, or turn the scalar loop around it into gathers.
#if defined(__x86_64__)
#define OCB_PIN(value) asm volatile("" : "+v"(value))
#else
#define OCB_PIN(value)
#endif

// GCC 12 warns about the deliberately undefined operands inside its own intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

namespace ocb::OCB_PATH {
namespace {

template <class T>
constexpr size_t kLanes = OCB_VECTOR_BYTES / sizeof(T);

template <class T, size_t kCount>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kCount * sizeof(T))));
};
template <class T, size_t kCount = kLanes<T>>
using Vec = typename VectorOf<T, kCount>::Type;
using F32 = Vec<float>;
using F64 = Vec<double>;
using U32 = Vec<uint32_t>;

template <class V>
constexpr size_t kLanesOf = sizeof(V) / sizeof(V{}[0]);

constexpr double kInfinity = __builtin_inf();

OCB_INLINE constexpr size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

template <class T>
OCB_INLINE Vec<T> splat(T value) {
  return value - Vec<T>{};
}

template <class T>
OCB_INLINE Vec<T> load(const T* from) {
  Vec<T> vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class T>
OCB_INLINE void store(T* to, Vec<T> vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

// Lane i holds i.
template <class T>
OCB_INLINE Vec<T> lane_numbers() {
  return []<size_t... kLane>(std::index_sequence<kLane...>) {
    return Vec<T>{static_cast<T>(kLane)...};
  }(std::make_index_sequence<kLanes<T>>{});
}

// The first `count` lanes (at most all) from memory and `fill` in the rest, reading no further.
OCB_INLINE F64 load_first(const double* from, size_t count, double fill = 0) {
#if defined(__AVX512F__)
  return _mm512_mask_loadu_pd(splat(fill), _bzhi_u32(0xff, count), from);
#elif defined(__AVX2__)
  const auto wanted = lane_numbers<int64_t>() < static_cast<int64_t>(count);
  return wanted ? _mm256_maskload_pd(from, reinterpret_cast<__m256i>(wanted)) : splat(fill);
#else
  return F64{count > 0 ? from[0] : fill, count > 1 ? from[1] : fill};
#endif
}

OCB_INLINE void store_first(double* to, size_t count, F64 vector) {
#if defined(__AVX512F__)
  _mm512_mask_storeu_pd(to, _bzhi_u32(0xff, count), vector);
#else
  // AVX2's masked store is microcoded on AMD processors.
  OCB_UNROLL for (size_t i = 0; i < kLanes<double>; ++i) {
    if (i < count) to[i] = vector[i];
  }
#endif
}

// Calls `step(offset, count)` over `size` values of T; only the last `count` can be short.
template <class T, class Step>
OCB_INLINE void for_vectors(size_t size, Step step) {
  size_t at = 0;
  for (; at + kLanes<T> <= size; at += kLanes<T>) step(at, kLanes<T>);
  if (at < size) step(at, size - at);
}

// As load_first and store_first, but plain moves where `count` is known to be whole.
OCB_INLINE F64 load(const double* from, size_t count, double fill = 0) {
  const bool whole = __builtin_constant_p(count) && count == kLanes<double>;
  return whole ? load(from) : load_first(from, count, fill);
}
OCB_INLINE void store(double* to, size_t count, F64 vector) {
  const bool whole = __builtin_constant_p(count) && count == kLanes<double>;
  whole ? store(to, vector) : store_first(to, count, vector);
}

// a * b + c, with one rounding where the processor can.
template <class V>
OCB_INLINE V fma(V a, V b, V c) {
#if defined(__FMA__)
  if constexpr (sizeof(a[0]) == 8) {
    return OCB_X86(fmadd_pd)(a, b, c);
  } else {
    return OCB_X86(fmadd_ps)(a, b, c);
  }
#elif defined(__aarch64__)
  if constexpr (sizeof(a[0]) == 8) {
    return vfmaq_f64(c, a, b);
  } else {
    return vfmaq_f32(c, a, b);
  }
#else
  return a * b + c;
#endif
}

// Both give `b` where either is NaN.
#if defined(OCB_X86)
OCB_INLINE F64 min(F64 a, F64 b) { return OCB_X86(min_pd)(a, b); }
OCB_INLINE F32 min(F32 a, F32 b) { return OCB_X86(min_ps)(a, b); }
OCB_INLINE F64 max(F64 a, F64 b) { return OCB_X86(max_pd)(a, b); }
OCB_INLINE F32 max(F32 a, F32 b) { return OCB_X86(max_ps)(a, b); }
#else
template <class V>
OCB_INLINE V min(V a, V b) {
  return a < b ? a : b;
}
template <class V>
OCB_INLINE V max(V a, V b) {
  return a > b ? a : b;
}
#endif

template <class V>
OCB_INLINE V sqrt(V vector) {
#if defined(OCB_X86)
  if constexpr (sizeof(vector[0]) == 8) {
    return OCB_X86(sqrt_pd)(vector);
  } else {
    return OCB_X86(sqrt_ps)(vector);
  }
#elif defined(__aarch64__)
  if constexpr (sizeof(vector[0]) == 8) {
    return vsqrtq_f64(vector);
  } else {
    return vsqrtq_f32(vector);
  }
#else
  OCB_UNROLL for (size_t i = 0; i < kLanesOf<V>; ++i) vector[i] = __builtin_sqrt(vector[i]);
  return vector;
#endif
}

template <class V>
OCB_INLINE V clip(V value, V low, V high) {
  return min(max(value, low), high);
}

// GCC 12 may spill an AVX-512 mask at its own width and reload it wider, with junk in the high
// bits. It cannot if the mask passes through a general register.
OCB_INLINE uint32_t mask_bits(uint32_t mask) {
  asm("" : "+r"(mask));
  return mask;
}

// Bit i is set where a[i] <= b[i].
OCB_INLINE unsigned lanes_at_most(F64 a, F64 b) {
#if defined(__AVX512F__)
  return mask_bits(_mm512_cmp_pd_mask(a, b, _CMP_LE_OQ));
#elif defined(OCB_X86)
  return OCB_X86(movemask_pd)(reinterpret_cast<F64>(a <= b));
#else
  return (a[0] <= b[0]) | (a[1] <= b[1]) << 1;
#endif
}

// Lane i takes lane `pick(i)` of a and b laid end to end.
template <class V, class Pick>
OCB_INLINE V shuffle(V a, V b, Pick) {
  return [&]<size_t... kLane>(std::index_sequence<kLane...>) __attribute__((always_inline)) {
    return __builtin_shufflevector(a, b, Pick{}(kLane)...);
  }(std::make_index_sequence<kLanesOf<V>>{});
}

// Combines lanes kDistance apart, then twice as far, and so on. Every lane gets the result.
template <size_t kDistance = 1, class V, class Combine>
OCB_INLINE V fold(V vector, Combine combine) {
  if constexpr (kDistance >= kLanesOf<V>) {
    return vector;
  } else {
    const V partner = shuffle(vector, vector, [](size_t i) { return i ^ kDistance; });
    return fold<2 * kDistance>(combine(vector, partner), combine);
  }
}

constexpr auto kAdd = [](auto a, auto b) { return a + b; };
constexpr auto kMin = [](auto a, auto b) { return min(a, b); };
constexpr auto kMax = [](auto a, auto b) { return max(a, b); };

// Lane i gets the fold of vectors[i % kCount], in the same order of operations. Overwrites them.
template <size_t kCount, size_t kDistance = 1, class V, class Combine>
OCB_INLINE V fold_each(V* vectors, Combine combine) {
  if constexpr (kCount == 1) {
    return fold<kDistance>(vectors[0], combine);
  } else {
    constexpr size_t kSecond = kLanesOf<V>;
    OCB_UNROLL for (size_t k = 0; k < kCount / 2; ++k) {
      const V a = vectors[2 * k], b = vectors[2 * k + 1];
      vectors[k] = combine(
          shuffle(a, b, [](size_t i) { return i & kDistance ? kSecond + (i ^ kDistance) : i; }),
          shuffle(a, b, [](size_t i) { return i & kDistance ? kSecond + i : i ^ kDistance; }));
    }
    return fold_each<kCount / 2, 2 * kDistance>(vectors, combine);
  }
}

// Lane i gets the sum of lanes 0 to i.
template <size_t kDistance = 1, class V>
OCB_INLINE V running_sum(V vector) {
  if constexpr (kDistance >= kLanesOf<V>) {
    return vector;
  } else {
    const V earlier = shuffle(V{}, vector, [](size_t i) { return kLanesOf<V> + i - kDistance; });
    return running_sum<2 * kDistance>(vector + earlier);
  }
}

template <class V>
OCB_INLINE V last_lane(V vector) {
  return shuffle(vector, vector, [](size_t) { return kLanesOf<V> - 1; });
}

// Each lane gets the one before it, and the first the last of `earlier`.
template <class V>
OCB_INLINE V previous_lanes(V earlier, V vector) {
  return shuffle(earlier, vector, [](size_t i) { return kLanesOf<V> + i - 1; });
}

// Half kHalf of the lanes, as doubles.
template <size_t kHalf>
OCB_INLINE F64 widen_half(F32 vector) {
#if defined(__AVX512F__)
  return _mm512_cvtps_pd(_mm512_extractf32x8_ps(vector, kHalf));
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(_mm256_extractf128_ps(vector, kHalf));
#elif defined(__aarch64__)
  return kHalf ? vcvt_high_f64_f32(vector) : vcvt_f64_f32(vget_low_f32(vector));
#else
  return F64{vector[2 * kHalf], vector[2 * kHalf + 1]};
#endif
}

OCB_INLINE F32 narrow(F64 low, F64 high) {
#if defined(__AVX512F__)
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
#elif defined(__AVX2__)
  return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
#elif defined(__aarch64__)
  return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
#else
  return __builtin_shufflevector(__builtin_convertvector(low, Vec<float, 2>),
                                 __builtin_convertvector(high, Vec<float, 2>), 0, 1, 2, 3);
#endif
}

// One vector's worth of small unsigned integers, in 32-bit lanes.
template <class Cell>
OCB_INLINE U32 load_widened(const Cell* from) {
  Vec<Cell, kLanes<float>> cells;
  __builtin_memcpy(&cells, from, sizeof cells);
#if defined(__AVX512F__)
  if constexpr (sizeof(Cell) == 1) {
    return reinterpret_cast<U32>(_mm512_cvtepu8_epi32(reinterpret_cast<__m128i>(cells)));
  } else {
    return reinterpret_cast<U32>(_mm512_cvtepu16_epi32(reinterpret_cast<__m256i>(cells)));
  }
#elif defined(__AVX2__)
  if constexpr (sizeof(Cell) == 1) {
    return reinterpret_cast<U32>(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
  } else {
    return reinterpret_cast<U32>(_mm256_cvtepu16_epi32(reinterpret_cast<__m128i>(cells)));
  }
#elif defined(__aarch64__)
  if constexpr (sizeof(Cell) == 1) {
    return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(__builtin_bit_cast(uint32_t, cells)))));
  } else {
    return vmovl_u16(cells);
  }
#else
  return U32{cells[0], cells[1], cells[2], cells[3]};
#endif
}

template <class Cell>
OCB_INLINE void store_narrowed(Cell* to, Vec<int64_t> values) {
#if defined(__AVX512F__)
  const auto lanes = reinterpret_cast<__m512i>(values);
  const __m128i cells =
      sizeof(Cell) == 1 ? _mm512_cvtepi64_epi8(lanes) : _mm512_cvtepi64_epi16(lanes);
  __builtin_memcpy(to, &cells, 8 * sizeof(Cell));
#else
  OCB_UNROLL for (size_t i = 0; i < kLanes<int64_t>; ++i) to[i] = static_cast<Cell>(values[i]);
#endif
}

// The lanes must be from 0 to 255.
OCB_INLINE void store_bytes(uint8_t* to, Vec<int32_t> values) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const auto lanes = reinterpret_cast<__m256i>(values);
  const __m128i shorts =
      _mm_packs_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
  _mm_storeu_si64(to, _mm_packus_epi16(shorts, shorts));
#else
  const auto bytes = __builtin_convertvector(values, Vec<uint8_t, kLanes<float>>);
  __builtin_memcpy(to, &bytes, sizeof bytes);
#endif
}

// The lanes must fit 16 bits.
OCB_INLINE void store_shorts(int16_t* to, Vec<int32_t> values) {
  const auto shorts = __builtin_convertvector(values, Vec<int16_t, kLanes<float>>);
  __builtin_memcpy(to, &shorts, sizeof shorts);
}

// Lane i gets a[2 i] * b[2 i] + a[2 i + 1] * b[2 i + 1].
OCB_INLINE Vec<int32_t> paired_products(Vec<int16_t> a, Vec<int16_t> b) {
#if defined(OCB_X86)
  using Lanes = Vec<long long>;
  return reinterpret_cast<Vec<int32_t>>(
      OCB_X86(madd_epi16)(reinterpret_cast<Lanes>(a), reinterpret_cast<Lanes>(b)));
#elif defined(__aarch64__)
  return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
#else
  const auto even = [](auto pairs) {
    return reinterpret_cast<Vec<int32_t>>(reinterpret_cast<U32>(pairs) << 16) >> 16;
  };
  const auto odd = [](auto pairs) { return reinterpret_cast<Vec<int32_t>>(pairs) >> 16; };
  return even(a) * even(b) + odd(a) * odd(b);
#endif
}

// For each run of eight bytes, the sum of their absolute differences.
OCB_INLINE Vec<uint64_t> byte_distances(Vec<uint8_t> a, Vec<uint8_t> b) {
#if defined(OCB_X86)
  using Lanes = Vec<long long>;
  return reinterpret_cast<Vec<uint64_t>>(
      OCB_X86(sad_epu8)(reinterpret_cast<Lanes>(a), reinterpret_cast<Lanes>(b)));
#elif defined(__aarch64__)
  return reinterpret_cast<Vec<uint64_t>>(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vabdq_u8(a, b)))));
#else
  auto sums = reinterpret_cast<Vec<uint64_t>>(a > b ? a - b : b - a);
  sums = (sums & 0x00ff00ff00ff00ff) + (sums >> 8 & 0x00ff00ff00ff00ff);
  sums += sums >> 16;
  return (sums + (sums >> 32)) & 0xffff;
#endif
}

// Bit kBitsPerShort * i is set where a[i] < b[i], and no other.
#if defined(__AVX512F__)
constexpr size_t kBitsPerShort = 1;
OCB_INLINE uint32_t lanes_below(Vec<int16_t> a, Vec<int16_t> b) {
  return mask_bits(
      _mm512_cmplt_epi16_mask(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
}
#elif defined(OCB_X86)
constexpr size_t kBitsPerShort = 2;
OCB_INLINE uint32_t lanes_below(Vec<int16_t> a, Vec<int16_t> b) {
  return OCB_X86(movemask_epi8)(reinterpret_cast<Vec<long long>>(a < b)) & 0x55555555;
}
#elif defined(__aarch64__)
constexpr size_t kBitsPerShort = 1;
OCB_INLINE uint32_t lanes_below(Vec<int16_t> a, Vec<int16_t> b) {
  return vaddvq_u16(vcltq_s16(a, b) & uint16x8_t{1, 2, 4, 8, 16, 32, 64, 128});
}
#else
constexpr size_t kBitsPerShort = 1;
OCB_INLINE uint32_t lanes_below(Vec<int16_t> a, Vec<int16_t> b) {
  uint32_t bits = 0;
  OCB_UNROLL for (size_t i = 0; i < kLanes<int16_t>; ++i) bits |= uint32_t{a[i] < b[i]} << i;
  return bits;
}
#endif

// The longest table that `look_up` reads faster than scalar loads do.
#if defined(__AVX512F__)
constexpr size_t kLongestLookUp = 256;
#elif defined(__AVX2__)
constexpr size_t kLongestLookUp = 32;
#else
constexpr size_t kLongestLookUp = 0;
#endif

// table[index % kSize] in each lane, by permutes. kSize is a power of two, at least one vector.
template <size_t kSize>
OCB_INLINE F32 look_up(const float* table, U32 index) {
#if defined(__AVX512F__)
  const auto lanes = reinterpret_cast<__m512i>(index);
  if constexpr (kSize == 16) return _mm512_permutexvar_ps(lanes, load(table));
  if constexpr (kSize == 32) return _mm512_permutex2var_ps(load(table), lanes, load(table + 16));
#elif defined(__AVX2__)
  const auto lanes = reinterpret_cast<__m256i>(index);
  if constexpr (kSize == 8) return _mm256_permutevar8x32_ps(load(table), lanes);
#endif
  if constexpr (kSize > kLanes<float>) {
    constexpr size_t kHalf = kSize / 2;
    const F32 low = look_up<kHalf>(table, index), high = look_up<kHalf>(table + kHalf, index);
#if defined(__AVX2__) && !defined(__AVX512F__)
    return _mm256_blendv_ps(low, high, reinterpret_cast<F32>(index << (31 - __builtin_ctz(kHalf))));
#else
    return (index & uint32_t{kHalf}) != 0 ? high : low;
#endif
  }
  __builtin_unreachable();
}

// Without a permute of 16 floats, a table of them is read fastest a byte of each at a time.
#if defined(__AVX2__) && !defined(__AVX512F__)
constexpr bool kLooksUpByBytes = true;
#else
constexpr bool kLooksUpByBytes = false;
#endif

// Byte i takes that of its own 16 in `table` which `index[i]`, below 16, names.
OCB_INLINE Vec<uint8_t> look_up_bytes(Vec<uint8_t> table, Vec<uint8_t> index) {
#if defined(__AVX2__)
  using Lanes = Vec<long long>;
  return reinterpret_cast<Vec<uint8_t>>(
      OCB_X86(shuffle_epi8)(reinterpret_cast<Lanes>(table), reinterpret_cast<Lanes>(index)));
#else
  for (size_t i = 0; i < kLanes<uint8_t>; ++i) index[i] = table[index[i] % 16];
  return index;
#endif
}

// sum + value in the lanes where a equals b.
OCB_INLINE F32 add_where_equal(F32 sum, F32 value, U32 a, U32 b) {
#if defined(__AVX512F__)
  const auto equal =
      _mm512_cmpeq_epi32_mask(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b));
  return _mm512_mask_add_ps(sum, equal, sum, value);
#else
  return sum + (a == b ? value : F32{});
#endif
}

}  // namespace
}  // namespace ocb::OCB_PATH

// What a design's `tick` is written in: vectors with a lane for each instance of a module.
// They are an extension that g++ and clang++ share.

#include <stdint.h>

#if defined(__AVX512F__)
#define MOST_LANES 16
#elif defined(__AVX2__)
#define MOST_LANES 8
#else
#define MOST_LANES 4
#endif

#define VECTOR(name, scalar) typedef scalar name __attribute__((vector_size(lanes * sizeof(scalar))))
#define LANES(most)                                              \
    constexpr int lanes = most < MOST_LANES ? most : MOST_LANES; \
    VECTOR(u32, uint32_t);                                       \
    VECTOR(i32, int32_t);                                        \
    VECTOR(u64, uint64_t);                                       \
    VECTOR(i64, int64_t)
#define AS(type, ...) __builtin_convertvector(__VA_ARGS__, type)
#define INLINE inline __attribute__((always_inline))
#define EACH_LANE _Pragma("GCC unroll 16") for (int lane = 0; lane < int(sizeof(V) / 4); lane++)

// A number for each lane, which is either a table's pointer or rises evenly.
template <int rise> struct Even {
    uint32_t first;
    INLINE uint32_t operator[](int lane) const { return first + uint32_t(rise) * lane; }
};

template <class V, class Numbers> static INLINE V spread(Numbers numbers) {
    V values = {};
    EACH_LANE values[lane] = numbers[lane];
    return values;
}

template <class V> static INLINE V spread(Even<0> number) { return V{} + number.first; }

template <class V, class Numbers> static INLINE V load(const uint32_t *words, Numbers addresses) {
    V values = {};
    EACH_LANE values[lane] = words[addresses[lane]];
    return values;
}

template <class V> static INLINE V load(const uint32_t *words, Even<1> addresses) {
    V values;
    __builtin_memcpy(&values, words + addresses.first, sizeof values);
    return values;
}

template <class V, class Numbers> static INLINE void store(uint32_t *words, Numbers addresses, V values) {
    EACH_LANE words[addresses[lane]] = values[lane];
}

template <class V> static INLINE void store(uint32_t *words, Even<1> addresses, V values) {
    __builtin_memcpy(words + addresses.first, &values, sizeof values);
}

template <class V> static INLINE uint32_t any(V values) {
    uint32_t bits = 0;
    EACH_LANE bits |= values[lane];
    return bits;
}

// AVX2: Intel since Haswell, and AMD since Zen.
#include "internal.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL kernel_avx2
#define TARGET __attribute__((target("avx2")))
enum { INPUT_OFFSET = 0, TILE_ROWS = 1 };
typedef int32_t Sums __attribute__((vector_size(32)));

static inline TARGET Sums dot(Sums partial, int32_t four, const int8_t *weights) {
    __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi32(four), _mm256_load_si256((const void *)weights));
    return (Sums)_mm256_add_epi16((__m256i)partial, pairs);
}

#define BEGIN_RUN(sums) ((Sums){0})
#define END_RUN(sums, partial) ((sums) + (Sums)_mm256_madd_epi16((__m256i)(partial), _mm256_set1_epi16(1)))

#include "kernel.h"
#endif

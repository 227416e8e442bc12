// AVX-VNNI: Intel since Alder Lake, whose desktop processors have no AVX-512.
#include "internal.h"

#ifdef __x86_64__
#ifdef IKKI_EMULATED
#include "emulated.h"  // from the tests, for a processor that lacks the instructions
#else
#include <immintrin.h>
#define TARGET __attribute__((target("avx2,avxvnni")))
#endif

#define KERNEL kernel_avx_vnni
enum { INPUT_OFFSET = 0, TILE_ROWS = 2 };
typedef int32_t Sums __attribute__((vector_size(32)));

static inline TARGET Sums dot(Sums sums, int32_t four, const int8_t *weights) {
    __m256i loaded = _mm256_load_si256((const void *)weights);
    return (Sums)_mm256_dpbusd_avx_epi32((__m256i)sums, _mm256_set1_epi32(four), loaded);
}

#include "kernel.h"
#endif

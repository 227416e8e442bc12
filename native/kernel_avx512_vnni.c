// AVX-512 VNNI: Intel's servers since Cascade Lake, and AMD since Zen 4.
#include "internal.h"

#ifdef __x86_64__
#ifdef IKKI_EMULATED
#include "emulated.h"  // from the tests, for a processor that lacks the instructions
#else
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")))
#endif

#define KERNEL kernel_avx512_vnni
enum { INPUT_OFFSET = 0, TILE_ROWS = 4 };
typedef int32_t Sums __attribute__((vector_size(64)));

static inline TARGET Sums dot(Sums sums, int32_t four, const int8_t *weights) {
    return (Sums)_mm512_dpbusd_epi32((__m512i)sums, _mm512_set1_epi32(four), _mm512_load_si512(weights));
}

#include "kernel.h"
#endif

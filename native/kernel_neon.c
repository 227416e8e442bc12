// NEON with dot products: Arm since the Cortex-A55 and A75, Graviton 2 and Apple's M1.
#include "internal.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define KERNEL kernel_neon
#define TARGET __attribute__((target("+dotprod")))
enum { INPUT_OFFSET = 128, TILE_ROWS = 4 };  // SDOT is signed on both sides
typedef int32_t Sums __attribute__((vector_size(16)));

static inline TARGET Sums dot(Sums sums, int32_t four, const int8_t *weights) {
    return (Sums)vdotq_s32((int32x4_t)sums, vld1q_s8(weights), vreinterpretq_s8_s32(vdupq_n_s32(four)));
}

#include "kernel.h"
#endif

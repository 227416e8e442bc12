// The reference, for any processor. It uses no intrinsics, only the vector types of GCC and Clang.
#include "internal.h"

#define KERNEL kernel_portable
#define TARGET
enum { INPUT_OFFSET = 0, TILE_ROWS = 2 };
typedef int32_t Sums __attribute__((vector_size(16)));
typedef uint32_t Words __attribute__((vector_size(16)));
typedef int16_t Halves __attribute__((vector_size(16)));
typedef uint16_t UnsignedHalves __attribute__((vector_size(16)));

// Shifts take each half's two bytes apart and, at the end of a run, each word's two halves.
static inline Sums dot(Sums partial, int32_t four, const int8_t *weights) {
    UnsignedHalves inputs = (UnsignedHalves)(four + (Sums){0}), packed;
    memcpy(&packed, weights, sizeof packed);
    Halves low = (Halves)(inputs & 255) * ((Halves)(packed << 8) >> 8);
    Halves high = (Halves)(inputs >> 8) * ((Halves)packed >> 8);
    return (Sums)((Halves)partial + low + high);
}

#define BEGIN_RUN(sums) ((Sums){0})
#define END_RUN(sums, partial) ((sums) + ((Sums)((Words)(partial) << 16) >> 16) + ((partial) >> 16))

#include "kernel.h"

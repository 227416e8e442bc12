// Which kernels this processor can run.
#include "internal.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(__aarch64__) && defined(_WIN32)
#include <windows.h>
#endif

enum { AVX2 = 1, AVX_VNNI = 2, AVX512_VNNI = 4, DOT_PRODUCT = 8 };

static const struct {
    const char *name;
    const Kernel *kernel;
    unsigned needs;
} kernels[] = {
#if defined(__x86_64__)
    {"avx512-vnni", &kernel_avx512_vnni, AVX512_VNNI},
    {"avx-vnni", &kernel_avx_vnni, AVX_VNNI},
    {"avx2", &kernel_avx2, AVX2},
#elif defined(__aarch64__)
    {"neon", &kernel_neon, DOT_PRODUCT},
#endif
    {"portable", &kernel_portable, 0},
};

static inline bool has(unsigned long bits, unsigned long wanted) { return (bits & wanted) == wanted; }

static unsigned features(void) {
#if defined(__x86_64__)
    enum { YMM_SAVED = 0x6, ZMM_SAVED = 0xe6 };  // the system must save the registers when it switches tasks
    unsigned a, b, c, d, saved, subleaves;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX)) return 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has(saved, YMM_SAVED) || !__get_cpuid_count(7, 0, &subleaves, &b, &c, &d) || !has(b, bit_AVX2))
        return 0;
    unsigned found = AVX2;
#ifdef IKKI_EMULATED
    found |= AVX_VNNI | AVX512_VNNI;
#endif
    if (has(saved, ZMM_SAVED) && has(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) &&
        has(c, bit_AVX512VNNI))
        found |= AVX512_VNNI;
    if (subleaves >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) && has(a, bit_AVXVNNI)) found |= AVX_VNNI;
    return found;
#elif defined(__aarch64__) && defined(__linux__)
    return has(getauxval(AT_HWCAP), HWCAP_ASIMDDP) ? DOT_PRODUCT : 0;
#elif defined(__aarch64__) && defined(_WIN32)
    return IsProcessorFeaturePresent(PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE) ? DOT_PRODUCT : 0;
#elif defined(__aarch64__) && defined(__APPLE__)
    return DOT_PRODUCT;  // every Mac has it
#else
    return 0;
#endif
}

// Rows of whole numbers that span 254 are quantised exactly, so the product must equal that of plain loops.
// The first row and outputs are the extremes, which show a sum that saturates.
static bool multiplies_exactly(const Kernel *kernel) {
    enum { ROWS = 7, SIZE = BLOCK };
    _Alignas(64) int8_t packed[SIZE * SIZE], matrix[SIZE * SIZE];
    int32_t totals[SIZE] = {0}, zero_points[ROWS];
    uint8_t bytes[ROWS * SIZE];
    float scales[SIZE], biases[SIZE] = {0}, row_scales[ROWS], in[ROWS * SIZE], out[ROWS * SIZE];
    for (int i = 0; i < SIZE; i++) scales[i] = 1;
    for (int i = 0; i < SIZE * SIZE; i++)
        matrix[i] = (int8_t)(i < SIZE ? 16 : i < 2 * SIZE ? -16 : i * 37 % 33 - 16);
    for (int i = 0; i < ROWS * SIZE; i++)
        in[i] = (float)((i % SIZE == 0               ? 0
                         : i < SIZE || i % SIZE == 1 ? 254
                                                     : i * 101 % 255) -
                        i / SIZE * 40);
    Linear linear = {SIZE, SIZE, packed, totals, scales, biases};
    Quantised quantised = {bytes, zero_points, row_scales};
    pack(&linear, matrix, SIZE, SIZE);
    kernel->quantise(in, ROWS, SIZE, false, quantised);
    kernel->multiply(&linear, quantised, ROWS, false, out);
    for (int at = 0; at < ROWS * SIZE; at++) {
        int32_t sum = 0;
        for (int i = 0; i < SIZE; i++)
            sum += (int32_t)in[at / SIZE * SIZE + i] * matrix[at % SIZE * SIZE + i];
        if (out[at] != (float)sum) return false;
    }
    return true;
}

const char *ikki_kernel_name(int32_t kernel) {
    return kernel >= 0 && (size_t)kernel < sizeof kernels / sizeof *kernels ? kernels[kernel].name : NULL;
}

ikki_status ikki_kernel_check(int32_t kernel) {
    if (!ikki_kernel_name(kernel) || !has(features(), kernels[kernel].needs)) return IKKI_KERNEL_UNSUPPORTED;
    return multiplies_exactly(kernels[kernel].kernel) ? IKKI_OK : IKKI_KERNEL_WRONG;
}

const Kernel *kernel_at(int32_t kernel) { return kernels[kernel].kernel; }

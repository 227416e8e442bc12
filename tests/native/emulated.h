// VNNI for processors without it: SIMDe's portable versions of the intrinsics that two kernels use.
#define TARGET
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/load.h>
#include <simde/x86/avx512/set1.h>

#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32  // the same operation, in AVX's encoding

#pragma once

// Include this before any Highway header. Kernels keep vectors in arrays, which the sizeless
// vectors of SVE and RISC-V forbid; SSSE3 would only lengthen the build.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#endif

// The fallback is SCALAR, not EMU128, whose MaxOfLanes turns -inf into the lowest finite number.
#define HWY_BROKEN_EMU128 1

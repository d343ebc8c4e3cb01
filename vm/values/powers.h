/* Exact powers, for converting between decimal and binary with integers alone. */
#ifndef LX_POWERS_H
#define LX_POWERS_H

#include <stdint.h>

__extension__ typedef unsigned __int128 lx_wide;

/* The last power of five that fits 63 bits, and the last power of ten that fits 64. */
enum { LX_LAST_POWER_OF_FIVE = 27, LX_LAST_POWER_OF_TEN = 19 };

static inline uint64_t lx_power_of_five(int exponent) {
#define LX_FOUR_POWERS(first) (first), (first)*5, (first)*25, (first)*125
    static const uint64_t powers[] = {LX_FOUR_POWERS(UINT64_C(1)),
                                      LX_FOUR_POWERS(UINT64_C(625)),
                                      LX_FOUR_POWERS(UINT64_C(390625)),
                                      LX_FOUR_POWERS(UINT64_C(244140625)),
                                      LX_FOUR_POWERS(UINT64_C(152587890625)),
                                      LX_FOUR_POWERS(UINT64_C(95367431640625)),
                                      LX_FOUR_POWERS(UINT64_C(59604644775390625))};
#undef LX_FOUR_POWERS
    return powers[exponent];
}

static inline uint64_t lx_power_of_ten(int exponent) {
    return lx_power_of_five(exponent) << exponent;
}

#endif

/* Exact powers, for converting between decimal and binary with integers alone. */
#ifndef LX_POWERS_H
#define LX_POWERS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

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

static inline double lx_power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* The float nearest to a quotient. Converting large integers first would round twice. */
static inline double lx_nearest_quotient(uint64_t dividend, uint64_t divisor) {
    if ((dividend | divisor) >> 53 == 0 || dividend == 0) return (double)(int64_t)dividend / (double)divisor;
    int dividend_shift = __builtin_clzll(dividend), divisor_shift = __builtin_clzll(divisor);
    lx_wide wide = (lx_wide)(dividend << dividend_shift) << 62;
    divisor <<= divisor_shift;
    uint64_t quotient = (uint64_t)(wide / divisor);
    /* The quotient has bits to spare, so its last can stand for any remainder. */
    quotient |= (uint64_t)wide != quotient * divisor;
    return (double)(int64_t)quotient * lx_power_of_two(divisor_shift - dividend_shift - 62);
}

/* The float nearest to digits * 10^exponent, for an exponent within LX_LAST_POWER_OF_FIVE of zero. */
static inline double lx_scale_by_ten(uint64_t digits, int exponent) {
    uint64_t five = lx_power_of_five(abs(exponent));
    if (exponent < 0) return lx_nearest_quotient(digits, five) * lx_power_of_two(exponent);
    lx_wide product = (lx_wide)digits * five;
    return (product >> 63 == 0 ? (double)(int64_t)product : (double)product) * lx_power_of_two(exponent);
}

#endif

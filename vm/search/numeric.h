/* Values that a query takes for numbers. */
#ifndef LX_NUMERIC_H
#define LX_NUMERIC_H

#include "vm/values/value.h"

lx_value lx_numeric_value_slowly(lx_text text);

/* The number that `text` spells, whitespace around it aside, in ASCII digits with an optional sign, point
 * and exponent: an LX_INTEGER if it is an integer that fits, else an LX_FLOAT. None for any other text. */
static inline lx_value lx_numeric_value(lx_text text) {
    if (text.length == 0 || text.length > 8 || !lx_can_overread(text.bytes, 8))
        return lx_numeric_value_slowly(text);
    /* All digits at once, behind leading zeros: a loop would mispredict its end on most values. */
    uint64_t digits = (lx_load_64(text.bytes) ^ 0x3030303030303030U) << (64 - 8 * text.length);
    if (((digits + 0x7676767676767676U) | digits) & 0x8080808080808080U) return lx_numeric_value_slowly(text);
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFU;
    return lx_integer((int64_t)((digits * 10000 + (digits >> 32)) & 0xFFFFFFFFU));
}

#endif

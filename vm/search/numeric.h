/* Values that a query takes for numbers. */
#ifndef LX_NUMERIC_H
#define LX_NUMERIC_H

#include "vm/values/value.h"

lx_value lx_numeric_value_slowly(lx_text text);

/* The number that `text` spells, whitespace around it aside, in ASCII digits with an optional sign, point
 * and exponent: an LX_INTEGER if it is an integer that fits, else an LX_FLOAT. None for any other text. */
static inline lx_value lx_numeric_value(lx_text text) {
    if (text.length == 0 || text.length > 18) return lx_numeric_value_slowly(text);
    int64_t integer = 0;
    for (size_t index = 0; index < text.length; index++) {
        if (!lx_is_digit(text.bytes[index])) return lx_numeric_value_slowly(text);
        integer = integer * 10 + (text.bytes[index] - '0');
    }
    return lx_integer(integer);
}

#endif

/* Values that a query takes for numbers. */
#ifndef LX_NUMERIC_H
#define LX_NUMERIC_H

#include "vm/values/number.h"
#include "vm/values/value.h"

lx_value lx_numeric_value_slowly(lx_text text);

/* The number that `text` spells, whitespace around it aside, in ASCII digits with an optional sign, point
 * and exponent: an LX_INTEGER if it is an integer that fits, else an LX_FLOAT. None for any other text. */
static inline lx_value lx_numeric_value(lx_text text) {
    if (text.length == 0 || text.length > 16 || !lx_can_overread(text.bytes, 8))
        return lx_numeric_value_slowly(text);
    /* Eight digits at once, behind leading zeros: a loop would mispredict its end on most values. */
    size_t padding = 8 * (-text.length % 8);
    uint64_t head = ((lx_load_64(text.bytes) ^ LX_EIGHT_ZEROS) << padding) ^ LX_EIGHT_ZEROS;
    if (!lx_are_eight_digits(head)) return lx_numeric_value_slowly(text);
    if (text.length <= 8) return lx_integer((int64_t)lx_value_of_eight_digits(head));
    uint64_t tail = lx_load_64(text.bytes + text.length - 8);
    if (!lx_are_eight_digits(tail)) return lx_numeric_value_slowly(text);
    return lx_integer((int64_t)(lx_value_of_eight_digits(head) * 100000000 + lx_value_of_eight_digits(tail)));
}

#endif

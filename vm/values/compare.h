/* Python's equality and order. Nothing is converted: "1" differs from 1, though 1, 1.0 and True agree. */
#ifndef LX_COMPARE_H
#define LX_COMPARE_H

#include "grammar/base/arena.h"
#include "vm/values/value.h"

/* One bit each, so that `<=` is a test against LX_LESS | LX_EQUAL. NaN is unordered. */
typedef enum lx_order { LX_UNORDERED = 0, LX_LESS = 1, LX_EQUAL = 2, LX_GREATER = 4 } lx_order;

#define LX_ORDER_OF(a, b) ((lx_order)(((a) < (b)) | ((a) == (b)) << 1 | ((a) > (b)) << 2))

bool lx_values_equal_slowly(lx_value a, lx_value b);

static inline bool lx_values_equal(lx_value a, lx_value b) {
    if (a.type == LX_TEXT) return b.type == LX_TEXT && lx_text_equal(lx_value_text(a), lx_value_text(b));
    if (a.type == LX_INTEGER && b.type == LX_INTEGER) return a.integer == b.integer;
    return lx_values_equal_slowly(a, b);
}

/* Orders two numbers, strings, bytes, lists or datetimes. Any other pair is LX_FAILED. */
lx_status lx_values_order(lx_value a, lx_value b, lx_order *order, lx_error *error);

/* A stable sort in place, with scratch from `arena`. Fails as lx_values_order does. */
lx_status lx_values_sort(lx_arena *arena, lx_value *items, size_t count, bool descending, lx_error *error);

#endif

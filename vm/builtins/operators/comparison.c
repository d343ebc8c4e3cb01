/* Comparing values. */
#include "vm/builtins/results.h"
#include "vm/values/compare.h"

static inline lx_status negate(lx_call *call, const lx_value *arguments, lx_value *result) {
    (void)call;
    return lx_give(result, lx_bool(!lx_is_true(arguments[0])));
}
LX_FUNCTION(op_not, negate, (LX_TAKES_ANY), .signature = "(expression)",
            .summary = "True for None, False, zero and anything empty. The strings '0' and 'false' are not "
                       "empty, so they give false.",
            .example = {"op_not(v('user'))", "true", "{\"user\":\"\"}"});

static inline lx_status equal(lx_call *call, const lx_value *arguments, lx_value *result) {
    (void)call;
    return lx_give(result, lx_bool(lx_values_equal(arguments[0], arguments[1])));
}
LX_FUNCTION(op_eq, equal, (LX_TAKES_ANY, LX_TAKES_ANY), .signature = "(value1, value2)",
            .summary = "Whether two values are equal, as `==`. Nothing is converted: a field is a string, "
                       "and '1' differs from 1.",
            .example = {"op_eq(v('status'), '200')", "true", "{\"status\":200}"});

static inline lx_status unequal(lx_call *call, const lx_value *arguments, lx_value *result) {
    (void)call;
    return lx_give(result, lx_bool(!lx_values_equal(arguments[0], arguments[1])));
}
LX_FUNCTION(op_ne, unequal, (LX_TAKES_ANY, LX_TAKES_ANY), .signature = "(value1, value2)",
            .summary = "Whether two values differ, as `!=`. A string always differs from a number.",
            .example = {"op_ne('1', 1)", "true"});

static inline lx_status none_if_equal(lx_call *call, const lx_value *arguments, lx_value *result) {
    (void)call;
    return lx_give(result, lx_values_equal(arguments[0], arguments[1]) ? lx_none() : arguments[0]);
}
LX_FUNCTION(
    op_nullif, none_if_equal, (LX_TAKES_ANY, LX_TAKES_ANY), .signature = "(expression1, expression2)",
    .summary =
        "None if the two are equal, and otherwise the first. It turns a placeholder into a missing value.",
    .example = {"op_nullif(v('referer'), '-')", NULL, "{\"referer\":\"-\"}"});

#define ORDER_FUNCTION(function, accepted, ...)                                                          \
    static inline lx_status function##_row(lx_call *call, const lx_value *arguments, lx_value *result) { \
        lx_order order;                                                                                  \
        lx_status status = lx_values_order(arguments[0], arguments[1], &order, call->error);             \
        *result = lx_bool((order & (accepted)) != 0);                                                    \
        return status;                                                                                   \
    }                                                                                                    \
    LX_FUNCTION(function, function##_row, (LX_TAKES_ANY, LX_TAKES_ANY), .signature = "(value1, value2)", \
                __VA_ARGS__)

ORDER_FUNCTION(
    op_lt, LX_LESS,
    .summary =
        "As `<`, for two numbers, strings, bytes, lists or datetimes. Strings go by code point, so '10' is "
        "less than '9'. Any other pair fails, such as a string with a number, or anything with None.",
    .example = {"op_lt('10', '9')", "true"});
ORDER_FUNCTION(op_le, LX_LESS | LX_EQUAL, .summary = "As `<=`, for the pairs that op_lt can order.",
               .example = {"op_le(2, 2.0)", "true"});
ORDER_FUNCTION(op_gt, LX_GREATER,
               .summary = "As `>`, for the pairs that op_lt can order. Convert a field with ct_int or "
                          "ct_float to compare it with a number.",
               .example = {"op_gt(ct_int(v('status')), 399)", "true", "{\"status\":\"404\"}"});
ORDER_FUNCTION(op_ge, LX_GREATER | LX_EQUAL, .summary = "As `>=`, for the pairs that op_lt can order.",
               .example = {"op_ge([1, 2], [1, 10])", "false"});

LX_INLINE lx_status pick(lx_call *call, const lx_value *values, size_t count, lx_order better,
                         lx_value *result) {
    if (count == 1) {
        if (values->type != LX_LIST)
            return lx_fail_type(call->error, "a list, or several arguments", *values);
        if (values->length == 0) return lx_fail(call->error, LX_FAILED, "the list is empty");
        count = values->length;
        values = values->items;
    }
    lx_value best = values[0];
    for (size_t index = 1; index < count; index++) {
        lx_order order;
        lx_status status = lx_values_order(values[index], best, &order, call->error);
        if (status != LX_OK) return status;
        if (order == better) best = values[index];
    }
    return lx_give(result, best);
}

#define EXTREME_FUNCTION(function, better, ...)                                                           \
    static inline lx_status function##_pair(lx_call *call, const lx_value *arguments, lx_value *result) { \
        return pick(call, arguments, 2, better, result);                                                  \
    }                                                                                                     \
    static lx_status function##_row(lx_call *call, const lx_value *arguments, lx_value *result) {         \
        return pick(call, arguments, call->argument_count, better, result);                               \
    }                                                                                                     \
    LX_PAIRED_FUNCTION(function, function##_pair, function##_row, LX_TAKES_ANY, 1,                        \
                       .signature = "(value, /, ...)", __VA_ARGS__)

EXTREME_FUNCTION(op_max, LX_GREATER,
                 .summary = "The greatest argument, or the greatest element of a lone list; the first wins a "
                            "tie. Strings are not read as numbers.",
                 .example = {"op_max(3, 7.5)", "7.5"});
EXTREME_FUNCTION(op_min, LX_LESS,
                 .summary = "The least argument, or the least element of a lone list; the first wins a tie. "
                            "Strings are not read as numbers.",
                 .example = {"op_min([4, 2, 9])", "2"});

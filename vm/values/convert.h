/* Turning a value into the kind that a function wants. Each fails with LX_FAILED and a message. */
#ifndef LX_CONVERT_H
#define LX_CONVERT_H

#include "grammar/base/buffer.h"
#include "vm/values/value.h"

static inline lx_text lx_bool_text(lx_value truth) {
    return truth.integer != 0 ? LX_LITERAL("true") : LX_LITERAL("false");
}

/* For bytes that are about to become text. */
lx_status lx_check_utf8(lx_text bytes, lx_error *error);
/* Says that `wanted`, such as "a number", was expected and `value` came. */
LX_COLD lx_status lx_fail_type(lx_error *error, const char *wanted, lx_value value);

/* The text that assigning `value` would store. None and tables fail. */
lx_status lx_to_text(lx_arena *arena, lx_value value, lx_text *text, lx_error *error);

/* The same, but None gives the empty text. */
static inline lx_status lx_to_text_or_empty(lx_arena *arena, lx_value value, lx_text *text, lx_error *error) {
    *text = value.type == LX_NONE ? LX_LITERAL("") : lx_value_text(value);
    return value.type == LX_NONE || value.type == LX_TEXT ? LX_OK : lx_to_text(arena, value, text, error);
}

/* An LX_INTEGER or LX_FLOAT, from one of these, a bool, or a string that spells one. */
lx_status lx_to_number(lx_value value, lx_value *number, lx_error *error);
/* As lx_to_number, but a float fails. */
lx_status lx_to_integer(lx_value value, int64_t *integer, lx_error *error);
/* A list or a dict, as `type` says, from one or from its JSON text. */
lx_status lx_to_container(lx_arena *arena, lx_value value, lx_type type, lx_value *container,
                          lx_error *error);
/* A list of strings, from one or from a string cut at commas and trimmed. */
lx_status lx_to_name_list(lx_arena *arena, lx_value value, lx_value *names, lx_error *error);

/* From a pair of strings, or from one string, which stands for both. */
static inline bool lx_read_name_pair(lx_value item, lx_text pair[2]) {
    bool is_pair = item.type == LX_LIST && item.length == 2;
    for (size_t side = 0; side < 2; side++) {
        lx_value name = is_pair ? item.items[side] : item;
        if (name.type != LX_TEXT) return false;
        pair[side] = lx_value_text(name);
    }
    return true;
}

#endif

/* Building dicts and looking keys up. */
#ifndef LX_DICT_H
#define LX_DICT_H

#include "grammar/base/arena.h"
#include "vm/values/value.h"

/* `pairs` alternates text keys and values. It is compacted in place and becomes the dict's items: a
 * repeated key keeps its first place and its last value. Only a large dict uses `arena`, as scratch. */
lx_status lx_dict_from_pairs(lx_arena *arena, lx_value *pairs, size_t pair_count, lx_value *dict);

/* The value under `key`, or NULL. This scans: index a dict that is large and searched often. */
static inline const lx_value *lx_dict_find(lx_value dict, lx_text key) {
    for (size_t entry = 0; entry < dict.length; entry++) {
        if (lx_text_equal(lx_dict_key(dict, entry), key)) return &dict.items[2 * entry + 1];
    }
    return NULL;
}

/* The entries of `base`, with those of `changes` set. */
lx_status lx_dict_merge(lx_arena *arena, lx_value base, lx_value changes, lx_value *merged);

#endif

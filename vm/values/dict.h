/* Building lists and dicts, and looking keys up. */
#ifndef LX_DICT_H
#define LX_DICT_H

#include "grammar/base/dictionary.h"
#include "vm/values/value.h"

/* Uninitialised room for the items of a list or dict, or NULL. */
static inline lx_value *lx_new_values(lx_arena *arena, size_t count) {
    return count > LX_LONGEST_VALUE ? NULL : lx_arena_allocate(arena, count * sizeof(lx_value));
}

/* Gives the end of the copy. */
static inline lx_value *lx_copy_values(lx_value *out, const lx_value *values, size_t count) {
    for (size_t index = 0; index < count; index++) out[index] = values[index];
    return out + count;
}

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

/* Adds the dict's keys to the empty `keys`. False if memory ran out. */
bool lx_dict_list_keys(lx_value dict, lx_dictionary *keys);

/* lx_dict_find, given such an index. */
static inline const lx_value *lx_dict_find_indexed(lx_value dict, const lx_dictionary *keys, lx_text key) {
    size_t entry = lx_dictionary_find(keys, key);
    return entry == LX_ABSENT ? NULL : &dict.items[2 * entry + 1];
}

/* The keys (`side` 0) or the values (1), as a new list. */
lx_status lx_dict_side(lx_arena *arena, lx_value dict, size_t side, lx_value *list);
/* The entries of `base`, with those of `changes` set. */
lx_status lx_dict_merge(lx_arena *arena, lx_value base, lx_value changes, lx_value *merged);

#endif

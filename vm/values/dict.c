/* Building dicts. */
#include "vm/values/dict.h"

/* Up to this many entries, comparing keys costs less than hashing them. */
enum { MOST_SCANNED = 24 };

static size_t scan_for_key(const lx_value *pairs, size_t count, lx_text key) {
    const lx_value *found = lx_dict_find(lx_dict(pairs, count), key);
    return found == NULL ? count : (size_t)(found - pairs) / 2;
}

lx_status lx_dict_from_pairs(lx_arena *arena, lx_value *pairs, size_t pair_count, lx_value *dict) {
    lx_dictionary seen = {.keys.arena = arena};
    size_t kept = 0;
    for (size_t entry = 0; entry < pair_count; entry++) {
        lx_text key = lx_value_text(pairs[2 * entry]);
        size_t place =
            pair_count <= MOST_SCANNED ? scan_for_key(pairs, kept, key) : lx_dictionary_add(&seen, key);
        if (place == LX_ABSENT) return LX_OUT_OF_MEMORY;
        kept += place == kept;
        if (place == entry) continue;
        pairs[2 * place] = pairs[2 * entry];
        pairs[2 * place + 1] = pairs[2 * entry + 1];
    }
    *dict = lx_dict(pairs, kept);
    return LX_OK;
}

lx_status lx_dict_merge(lx_arena *arena, lx_value base, lx_value changes, lx_value *merged) {
    size_t count = (size_t)base.length + changes.length;
    lx_value *pairs = lx_new_values(arena, 2 * count);
    if (pairs == NULL) return LX_OUT_OF_MEMORY;
    lx_copy_values(lx_copy_values(pairs, base.items, lx_item_count(base)), changes.items,
                   lx_item_count(changes));
    return lx_dict_from_pairs(arena, pairs, count, merged);
}

bool lx_dict_list_keys(lx_value dict, lx_dictionary *keys) {
    for (size_t entry = 0; entry < dict.length; entry++) {
        if (lx_dictionary_add(keys, lx_dict_key(dict, entry)) == LX_ABSENT) return false;
    }
    return true;
}

lx_status lx_dict_side(lx_arena *arena, lx_value dict, size_t side, lx_value *list) {
    lx_value *items = lx_new_values(arena, dict.length);
    if (items == NULL) return LX_OUT_OF_MEMORY;
    for (size_t entry = 0; entry < dict.length; entry++) items[entry] = dict.items[2 * entry + side];
    *list = lx_list(items, dict.length);
    return LX_OK;
}

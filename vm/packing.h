/* Numbers, text and values as position-independent bytes: the contents of a .lxb, and the keys of the
 * cache of prepared objects. Numbers are little-endian. */
#ifndef LX_PACKING_H
#define LX_PACKING_H

#include "grammar/base/buffer.h"
#include "vm/values/value.h"

void lx_pack_32(lx_buffer *out, uint32_t number);
void lx_pack_text(lx_buffer *out, lx_text text);
/* As text, but its first byte is aligned to 8 within `out`, so that it can be used where it lies. */
void lx_pack_block(lx_buffer *out, lx_text block);
/* A datetime is packed as its text. Stops, as if out of memory, once `out` is longer than `limit`. */
void lx_pack_value(lx_buffer *out, lx_value value, size_t limit);

/* Reads bytes that were aligned to 8 at their start and are not trusted. After the first fault
 * `is_damaged` stays set and every read gives something empty. Results point into the bytes. */
typedef struct lx_unpacker {
    lx_text rest;
    lx_arena *arena; /* for lists, dicts and tables */
    bool is_damaged;
    bool lacks_memory; /* which also counts as damage */
} lx_unpacker;

uint32_t lx_unpack_32(lx_unpacker *in);
lx_text lx_unpack_text(lx_unpacker *in);
lx_text lx_unpack_block(lx_unpacker *in);
lx_value lx_unpack_value(lx_unpacker *in);
/* Zeroed room for `count` items, each of which takes at least a byte of what is left; else NULL. */
void *lx_unpack_array(lx_unpacker *in, size_t count, size_t size);

#endif

/* A changing set of rows, in order of first arrival, from which tables are made. */
#include "runtime/resources/keyed_rows.h"

#include <stdlib.h>

/* The arena is compacted when it passes this many times what is alive, and this size. */
enum { MOST_GROWTH = 4, SMALL_ARENA = 4 << 20, ROW_OVERHEAD = 16 };

void lx_pack_cell(lx_buffer *packed, lx_text cell) {
    lx_buffer_add(packed, &(uint32_t){(uint32_t)cell.length}, sizeof(uint32_t));
    lx_buffer_add_text(packed, cell);
}

void lx_keyed_rows_free(lx_keyed_rows *set) {
    lx_arena_free(&set->arena);
    lx_dictionary_free(&set->keys);
    lx_buffer_free(&set->rows);
    *set = (lx_keyed_rows){.has_changed = true};
}

static size_t size_of(lx_text key, lx_text row) {
    return row.bytes == NULL ? 0 : key.length + row.length + ROW_OVERHEAD;
}

static lx_status append(lx_keyed_rows *set, lx_text key, lx_text row) {
    row.bytes = lx_arena_copy(&set->arena, row);
    if (row.bytes == NULL || lx_buffer_reserve(&set->rows, sizeof row) == NULL) return LX_OUT_OF_MEMORY;
    if (key.length > 0) {
        key.bytes = lx_arena_copy(&set->arena, key);
        if (key.bytes == NULL || lx_dictionary_add(&set->keys, key) == LX_ABSENT) return LX_OUT_OF_MEMORY;
    }
    lx_buffer_add(&set->rows, &row, sizeof row);
    set->live_bytes += size_of(key, row);
    set->has_changed = true;
    return LX_OK;
}

static lx_status compact(lx_keyed_rows *set) {
    lx_keyed_rows fresh = {0};
    lx_status status = LX_OK;
    for (uint32_t number = 0; status == LX_OK && number < lx_dictionary_count(&set->keys); number++) {
        lx_text row = LX_ITEMS(set->rows, lx_text)[number];
        if (row.bytes != NULL) status = append(&fresh, lx_dictionary_key(&set->keys, number), row);
    }
    fresh.has_changed = set->has_changed;
    lx_keyed_rows_free(status == LX_OK ? set : &fresh);
    if (status == LX_OK) *set = fresh;
    return status;
}

lx_status lx_keyed_rows_put(lx_keyed_rows *set, lx_text key, lx_text row) {
    if (key.length == 0) return append(set, key, row);
    if (set->arena.size > MOST_GROWTH * set->live_bytes + SMALL_ARENA && compact(set) != LX_OK)
        return LX_OUT_OF_MEMORY;
    uint32_t number = lx_dictionary_find(&set->keys, key);
    if (number == LX_ABSENT) return append(set, key, row);
    lx_text *place = &LX_ITEMS(set->rows, lx_text)[number];
    if (place->bytes != NULL && lx_text_equal(*place, row)) return LX_OK;
    row.bytes = lx_arena_copy(&set->arena, row);
    if (row.bytes == NULL) return LX_OUT_OF_MEMORY;
    set->live_bytes += size_of(key, row) - size_of(key, *place);
    *place = row;
    set->has_changed = true;
    return LX_OK;
}

void lx_keyed_rows_remove(lx_keyed_rows *set, lx_text key) {
    uint32_t number = lx_dictionary_find(&set->keys, key);
    if (number == LX_ABSENT) return;
    lx_text *place = &LX_ITEMS(set->rows, lx_text)[number];
    set->has_changed |= place->bytes != NULL;
    set->live_bytes -= size_of(key, *place);
    *place = (lx_text){0};
}

lx_status lx_keyed_rows_copy(const lx_keyed_rows *set, lx_table_builder *builder, lx_error *error) {
    size_t column_count = builder->shape.column_count;
    lx_text *cells = calloc(column_count, sizeof *cells);
    lx_status status = cells == NULL ? LX_OUT_OF_MEMORY : LX_OK;
    for (size_t number = 0; status == LX_OK && number < LX_ITEM_COUNT(set->rows, lx_text); number++) {
        const char *next = LX_ITEMS(set->rows, lx_text)[number].bytes;
        if (next == NULL) continue;
        for (size_t column = 0; column < column_count; column++) {
            cells[column] = (lx_text){next + sizeof(uint32_t), lx_load_32(next)};
            next = cells[column].bytes + cells[column].length;
        }
        status = lx_table_add_row(builder, cells, column_count, error);
    }
    free(cells);
    return status;
}

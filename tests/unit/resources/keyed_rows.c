/* Rows that are replaced and removed by key. */
#include "runtime/resources/keyed_rows.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { KEYS = 500, CHANGES = 400000 };

Test(keyed_rows, agree_with_an_array_and_forget_their_history) {
    lx_keyed_rows set = {0};
    lx_buffer key = {0}, cell = {0}, row = {0};
    unsigned model[KEYS] = {0}, count = 0;
    for (unsigned change = 1; change <= CHANGES; change++) {
        unsigned mixed = change * 2654435761U >> 8, slot = mixed % KEYS;
        key.length = cell.length = row.length = 0;
        lx_buffer_print(&key, "%u", slot);
        lx_buffer_print(&cell, "%060u", change);
        lx_pack_cell(&row, lx_buffer_text(&key));
        lx_pack_cell(&row, lx_buffer_text(&cell));
        model[slot] = mixed % 7 == 0 ? 0 : change;
        if (model[slot] == 0) {
            lx_keyed_rows_remove(&set, lx_buffer_text(&key));
        } else if (lx_keyed_rows_put(&set, lx_buffer_text(&key), lx_buffer_text(&row)) != LX_OK) {
            cr_assert_fail();
        }
    }
    cr_expect_lt(set.arena.size, 12 << 20);
    lx_table_builder builder = {0};
    const lx_table *table = NULL;
    lx_arena arena = {0};
    cr_assert_eq(lx_table_add_row(&builder, (lx_text[]){LX_LITERAL("k"), LX_LITERAL("v")}, 2, NULL), LX_OK);
    cr_assert_eq(lx_keyed_rows_copy(&set, &builder, NULL), LX_OK);
    cr_assert_eq(lx_table_finish(&builder, true, &arena, &table), LX_OK);
    for (unsigned slot = 0; slot < KEYS; slot++) count += model[slot] != 0;
    cr_expect_eq(table->row_count, count);
    for (uint32_t index = 0; index < table->row_count; index++) {
        unsigned long slot = strtoul(lx_arena_copy(&arena, lx_table_cell(table, index, 0)), NULL, 10);
        cr_expect_eq(strtoul(lx_arena_copy(&arena, lx_table_cell(table, index, 1)), NULL, 10), model[slot]);
    }
    lx_arena_free(&arena);
    lx_keyed_rows_free(&set);
    lx_buffer_free(&key);
    lx_buffer_free(&cell);
    lx_buffer_free(&row);
}

/* Cases that are too large to write out. The others are in tests/language. */
#include <criterion/criterion.h>

#include "grammar/base/buffer.h"
#include "tests/support/rules.h"

Test(fields, endless_names_keep_their_meaning_as_the_table_turns_over) {
    lx_buffer input = {0}, output = {0};
    for (int number = 0; number < 30000; number++) {
        lx_buffer_print(&input, "{`odd%d`:1,`k`:`new%d`,`even%d`:2}\n", number, number, number);
        lx_buffer_print(&output, "{`e`:2,`new%d`:`x`}\n", number);
    }
    expect_output("e_set(v('k'), 'x')\ne_drop_fields('odd.*', 'k')\ne_rename('even.*', 'e')", input.bytes,
                  output.bytes);
    lx_buffer_free(&input);
    lx_buffer_free(&output);
}

Test(flow, large_constants_share_one_budget) {
    lx_buffer rule = {0};
    for (int count = 0; count < 12; count++) {
        lx_buffer_print(&rule, "e_if(v('a'), e_set('b', op_mul('x', %d)))\n", 30000000 + count);
    }
    expect_output(rule.bytes, "{}", "{}");
    expect_failure(rule.bytes, "{`a`:1}", "constant values need more than");
    lx_buffer_free(&rule);
}

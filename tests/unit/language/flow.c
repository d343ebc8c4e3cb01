/* Conditions, flow control, the order of output, and how events fail. */
#include <criterion/criterion.h>

#include "grammar/base/buffer.h"
#include "tests/support/rules.h"

Test(operators, give_the_deciding_operand_and_stop_early) {
    expect_value_on("{`a`:``}", "v('a') or 'none'", "none");
    expect_value_on("{`a`:`x`}", "v('a') and v('b')", NULL);
    expect_value_on("{`a`:`x`}", "v('a') or ct_int('oops')", "x");
    expect_value_on("{`a`:``}", "op_coalesce(v('b'), v('a'), ct_int('oops'))", "");
    expect_value_on("{`a`:`x`}", "[not v('a'), op_and(v('a'), 5), op_or(v('b'), 0)]", "[false, true, false]");
}

Test(operators, chain_and_convert_nothing) {
    expect_output("e_keep(1 < ct_int(v('n')) <= 3 != 4)", "{`n`:1}\n{`n`:3}\n{`n`:4}", "{`n`:3}");
    expect_value_on("{`n`:1}", "v('n') == 1", "false");
    expect_failure("e_keep(v('n') > 0)", "{`n`:1}", "op_gt");
}

Test(flow, mixed_conditions) {
    const char *input = "{`a`:1}\n{`b`:1}\n{`a`:1,`b`:1}\n{`c`:1}";
    expect_output("e_if(not (v('a') and v('b')) and (v('a') or v('b')), DROP)", input,
                  "{`a`:1,`b`:1}\n{`c`:1}");
    expect_output("e_if(v('a') and not v('b') or v('c'), DROP)", input, "{`b`:1}\n{`a`:1,`b`:1}");
}

Test(flow, switch_takes_the_first_and_if_takes_all) {
    expect_output("e_switch(v('a'), e_set('r', 1), v('b'), e_set('r', 2), default=e_set('r', 3))",
                  "{`a`:1,`b`:1}\n{`b`:1}\n{}", "{`a`:1,`b`:1,`r`:`1`}\n{`b`:1,`r`:`2`}\n{`r`:`3`}");
    expect_output("e_if(True, e_set('a', 1), v('a'), e_set('b', 2))", "{}", "{`a`:`1`,`b`:`2`}");
}

Test(flow, an_ended_event_goes_no_further) {
    expect_output("e_if(v('a'), e_compose(e_output('t'), e_set('x', 1)))\ne_set('y', 1)", "{`a`:1}\n{}",
                  "{`y`:`1`}\nt: {`a`:1}");
}

Test(flow, split_events_finish_one_by_one) {
    expect_output("e_coutput()\ne_if(v('k'), e_split('k', sep=';'))\ne_coutput(topic='c')\ne_split('k')",
                  "{`k`:`1,2;3`}\n{}",
                  "{`k`:`1,2;3`}\n{`k`:`1,2`,`__topic__`:`c`}\n{`k`:`1`}\n{`k`:`2`}\n{`k`:`3`,`__topic__`:`c`"
                  "}\n{`k`:`3`}\n"
                  "{}\n{`__topic__`:`c`}\n{}");
}

Test(flow, a_branch_not_taken_cannot_fail) {
    expect_output("e_if(v('a'), e_set('b', op_div_true(1, 0)))", "{}", "{}");
    expect_output("e_set('b', op_if(v('a'), ct_int(res_local('p', 'x')), 1))", "{}", "{`b`:`1`}");
    expect_failure("e_if(v('a'), e_set('b', op_div_true(1, 0)))", "{`a`:1}", "op_div_true");
}

Test(flow, a_computed_pattern_fails_the_event_and_a_literal_one_the_rule) {
    expect_failure("e_set('a', regex_match('x', op_add('(', '')))", "{}", "regex_match");
    expect_refusal("e_set('a', regex_match('x', '('))", "1:");
    expect_refusal("e_if(False, e_drop_fields('a', '('))", "1:32");
}

Test(flow, an_event_that_needs_too_much_memory_fails) {
    expect_failure("e_set('a', op_mul(v('a'), 600000000))", "{`a`:``}\n{`a`:`x`}\n{`a`:``}", "256 MiB");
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

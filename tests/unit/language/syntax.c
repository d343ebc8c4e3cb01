/* Literals, layout, and what the parser and checker refuse. */
#include <criterion/criterion.h>

#include "grammar/base/buffer.h"
#include "tests/support/rules.h"

Test(syntax, numbers) {
    expect_value("[1_000, 0x1F, 0o17, 0b11, 00, +5, -9223372036854775808]",
                 "[1000, 31, 15, 3, 0, 5, -9223372036854775808]");
    expect_value("[1.5, .5, 2., 1e3, -0.0, 1_0.2_5]", "[1.5, 0.5, 2.0, 1000.0, -0.0, 10.25]");
    expect_refusal("e_set('a', 9223372036854775808)", "1:12: this integer does not fit");
    expect_refusal("e_set('a', 012)", "not a number");
    expect_refusal("e_set('a', 12ms)", "not a number");
}

Test(syntax, strings) {
    expect_value("'\\x41\\101\\u65e5\\U0001F600\\ud83d\\ude00'", "AA日😀😀");
    expect_value("'\\d' r'\\n\\'' u\"'\"", "\\d\\n\\''");
    expect_value("'a\\\r\nb'", "ab");
    expect_value("op_len(b'\\xe6\\x97\\u1234')", "8");
    expect_refusal("e_set('a', '\\ud83d')", "not a Unicode character");
    expect_refusal("e_set('a', b'x' 'y')", "bytes and text");
}

Test(syntax, containers) {
    expect_value("{'b': 1, 2: (), None: (1,), 'b': [True, null],}",
                 "{`b`: [true, null], `2`: [], `null`: [1]}");
    expect_value_on("{`k`:`x`}", "{v('k'): (1, v('k'))}", "{`x`: [1, `x`]}");
}

Test(syntax, layout_as_editors_save_it) {
    expect_output("\xEF\xBB\xBF# note\r\n\r\n  e_set ('a',\r\n 1) ; e_set('b', \\\r\n '#');;\r\n", "{}",
                  "{`a`:`1`,`b`:`#`}");
    expect_output("", "{`a`:1}", "{`a`:1}");
    expect_refusal("e_set('a', 'caf\xE9')", "1:16: the rule is not UTF-8");
    expect_refusal("e_set('名称'，1)", "1:11: only ASCII");
}

Test(syntax, python_that_is_left_out_names_its_substitute) {
    expect_refusal("e_set('a', 2 * 3)", "op_mul");
    expect_refusal("e_set('a', v('a') + 1)", "op_add");
    expect_refusal("e_set('a', -v('a'))", "op_neg");
    expect_refusal("e_set('a', v('a')[0])", "op_index");
    expect_refusal("e_keep('x' in v('a'))", "op_in");
    expect_refusal("e_set('a', 1 if v('a') else 2)", "op_if");
    expect_refusal("e_set('a', f'{x}')", "str_format");
    expect_refusal("e_set('a', {1, 2})", "no sets");
    expect_refusal("a = 1", "e_set");
}

Test(syntax, errors_point_at_their_cause) {
    expect_refusal("KEEP\ne_if(True,\n  e_set('a', 1)\n", "2:5: this bracket is never closed");
    expect_refusal("e_set('a', 'x)\n", "1:12: this string is not closed");
    expect_refusal("e_set('a' 1)", "1:11: a ',' or a closing bracket is missing");
    expect_refusal("KEEP KEEP", "1:6: two statements");
    expect_refusal("e_set('a', [1))", "1:14: this bracket does not match");
}

Test(syntax, misspellings_get_suggestions) {
    expect_refusal("e_sett('a', 1)", "1:1: unknown function e_sett; did you mean e_set?");
    expect_refusal("e_set('a', 1, mdoe='add')", "1:15: e_set has no parameter mdoe; did you mean mode?");
    expect_refusal("e_set('a', Ture)", "did you mean True?");
    expect_refusal("e_set('a', status)", "v(");
}

Test(syntax, arguments) {
    expect_output("e_set(value1=2, key1='a')", "{}", "{`a`:`2`}");
    expect_refusal("e_set('a')", "value1 is missing");
    expect_refusal("e_set('a', 1, 'b')", "1:15: this argument lacks its partner");
    expect_refusal("e_set('a', 1, key1='b')", "given twice");
    expect_refusal("e_drop(1, 2)", "too many arguments");
    expect_refusal("e_set('a', 1, mode='replace')", "1:20: the mode is not");
    expect_refusal("e_has('a')", "an action such as");
    expect_refusal("e_set('a', DROP)", "a value is needed");
    expect_refusal("e_if(True, None)", "an action such as");
    expect_refusal("e_table_map(tab_parse_csv(res_file(v('f'))), 'a', 'b')", "loaded before any event");
}

Test(syntax, deep_nesting_is_refused) {
    static const char *const openers[] = {"[", "op_not(", "not "};
    for (size_t opener = 0; opener < LX_COUNT(openers); opener++) {
        lx_buffer rule = {0};
        for (int count = 0; count < 100000; count++) lx_buffer_print(&rule, "%s", openers[opener]);
        expect_refusal(rule.bytes, "nested");
        lx_buffer_free(&rule);
    }
}

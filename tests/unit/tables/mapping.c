/* e_dict_map, e_table_map, tab_parse_csv and tab_to_dict. */
#include <criterion/criterion.h>

#include "tests/support/rules.h"

Test(dict_map, an_equal_key_then_the_first_in_any_case_then_the_star) {
    expect_output("e_dict_map({'*': 0, 'Ab': 1, 'aB': 2, '2*': 3}, 'k', 'r')",
                  "{`k`:`aB`}\n{`k`:`AB`}\n{`k`:`20`}\n{`k`:``}\n{}",
                  "{`k`:`aB`,`r`:`2`}\n{`k`:`AB`,`r`:`1`}\n{`k`:`20`,`r`:`0`}\n{`k`:``,`r`:`0`}\n{}");
    expect_output("e_dict_map({'ab': 1}, 'k', 'r', case_insensitive=False)", "{`k`:`Ab`}", "{`k`:`Ab`}");
}

Test(dict_map, case_is_folded_beyond_ascii) {
    expect_output("e_dict_map({'ÉTÉ': 1}, 'k', 'r')", "{`k`:`été`}", "{`k`:`été`,`r`:`1`}");
    expect_output("e_dict_map({'k': 1}, 'k', 'r')", "{`k`:`\u212A`}", "{`k`:`\u212A`,`r`:`1`}");
}

Test(dict_map, short_keys_differ_by_length_and_by_their_last_byte) {
    expect_output(
        "e_dict_map({'a': 1, '123456789012345': 2}, 'k', 'r', missing='-'); e_drop_fields('k')",
        "{`k`:`a\\u0000`}\n{`k`:`123456789012345`}\n{`k`:`123456789012346`}\n{`k`:`1234567890123456`}",
        "{`r`:`-`}\n{`r`:`2`}\n{`r`:`-`}\n{`r`:`-`}");
}

Test(dict_map, several_fields_and_missing) {
    expect_output("e_dict_map({'1': 'x', '2': 'y'}, ['a', 'b'], 'r', missing=v('m'))",
                  "{`a`:1,`b`:2}\n{`a`:1,`b`:3,`m`:`z`}\n{`b`:3,`m`:`z`}\n{`m`:`z`}",
                  "{`a`:1,`b`:2,`r`:`y`}\n{`a`:1,`b`:3,`m`:`z`,`r`:`x`}\n{`b`:3,`m`:`z`,`r`:`z`}\n{`m`:`z`}");
}

Test(dict_map, arguments_may_come_from_the_event) {
    expect_output("e_dict_map(v('d'), 'k', v('to')); e_drop_fields('d|k|to')",
                  "{`d`:{`1`:`x`},`k`:1,`to`:`p`}\n{`d`:{`1`:`y`},`k`:1,`to`:`q`}", "{`p`:`x`}\n{`q`:`y`}");
    expect_failure("e_dict_map({'1': 'x'}, 'k', 'r', mode=v('m'))", "{`k`:2,`m`:`often`}", "mode");
}

Test(table_map, the_first_row_that_fits_wins) {
    const char *rule = "e_table_map(tab_parse_csv('a,b,r\\n1,x,one\\n*,Y,two\\n2,y,hidden\\n2,*,three\\n"
                       "1,x,repeat\\n*,*,rest\\n9,9,hidden'), ['a', ('c', 'b')], 'r'); e_keep_fields('r')";
    expect_output(rule, "{`a`:1,`c`:`X`}\n{`a`:2,`c`:`y`}\n{`a`:2,`c`:`z`}\n{`a`:9,`c`:9}\n{`a`:1}",
                  "{`r`:`one`}\n{`r`:`two`}\n{`r`:`three`}\n{`r`:`rest`}\n{}");
}

Test(table_map, keys_are_text) {
    expect_output("e_table_map(tab_parse_csv('k,r\\n007,a\\n7,b\\n12345678901234567891,c'), 'k', 'r')",
                  "{`k`:`007`}\n{`k`:7}\n{`k`:12345678901234567891}\n{`k`:12345678901234567892}",
                  "{`k`:`007`,`r`:`a`}\n{`k`:7,`r`:`b`}\n{`k`:12345678901234567891,`r`:`c`}\n"
                  "{`k`:12345678901234567892}");
    expect_output("e_table_map(tab_parse_csv('a,b,r\\nxy,z,1'), ['a', 'b'], 'r')", "{`a`:`x`,`b`:`yz`}",
                  "{`a`:`x`,`b`:`yz`}");
    expect_output("e_table_map(tab_parse_csv('k,r\\nA,1', case_insensitive=False), 'k', 'r')", "{`k`:`a`}",
                  "{`k`:`a`}");
}

Test(table_map, outputs_and_missing) {
    expect_output("e_table_map(tab_parse_csv('K,A,B\\n1,x,'), 'k', [('a', 'p'), 'b'], missing=['?', '!'])",
                  "{`k`:1}\n{`k`:2}", "{`k`:1,`p`:`x`}\n{`k`:2,`p`:`?`,`b`:`!`}");
    expect_failure("e_table_map(tab_parse_csv('k,a\\n1,x'), 'k', 'a', missing=[1, 2])", "{`k`:2}",
                   "2 values for 1 output");
}

Test(table_map, a_wrong_column_is_an_error_that_lists_the_columns) {
    expect_refusal("e_table_map(tab_parse_csv('sku,name\\n7,bolt'), 'sku', 'nmae')",
                   "no column \"nmae\"; its columns are \"sku\", \"name\"");
    expect_refusal("e_table_map('sku,name', 'sku', 'name')", "tab_parse_csv");
}

Test(parse_csv, what_spreadsheets_export) {
    expect_value("tab_to_dict(tab_parse_csv(b'\\xEF\\xBB\\xBFsku,name\\r\\n7,bolt\\r\\n'), 'sku', 'name')",
                 "{`7`: `bolt`}");
    expect_value("tab_to_dict(tab_parse_csv(';;\\n Sku ;NAME;\\n\\n7;a,b;;;\\n;;\\n8'), 'sku', 'name')",
                 "{`7`: `a,b`, `8`: ``}");
    expect_value("tab_to_dict(tab_parse_csv('1|2\\n1|3', headers='a, b'), 'a', ['b', 'a'])", "{`1`: `3,1`}");
}

Test(parse_csv, what_is_not_a_table) {
    const char *rule = "e_table_map(tab_parse_csv(v('t')), 'a', 'b')";
    expect_failure(rule, "{`t`:`a,b\\n7,\\`bo`}", "line 2: either it is cut off");
    expect_failure(rule, "{`t`:` \\n,,`}", "no column names");
    expect_failure(rule, "{`t`:`a,b\\r\\n\\`\\r\\n\\`,2\\r\\n1,2,3`}", "line 4 has 3 cells");
    expect_refusal("e_table_map(tab_parse_csv(b'a,b\\n1,\\xE9'), 'a', 'b')",
                   "line 2 of the table is not UTF-8");
    expect_refusal("e_table_map(tab_parse_csv('a,b', sep=',,'), 'a', 'b')", "one character");
}

Test(hosted, lookups_are_refused_with_a_substitute) {
    expect_refusal("e_redis_map('a', 'b')", "e_table_map");
    expect_refusal("e_threat_intelligence('ip', 'a')", "e_table_map");
}

Test(mapping, padding_short_rows_cannot_take_gigabytes) {
    expect_refusal("e_table_map(tab_parse_csv(op_add(op_mul('a,', 60000), op_mul('\\n1', 60000))), 'a', 'b')",
                   "its rows have cells for too few of them");
    expect_value(
        "tab_to_dict(tab_parse_csv(op_add('k,v', op_mul(',a', 200), op_mul('\\n1', 60000))), 'k', 'v')",
        "{\"1\": \"\"}");
}

/* Reading, writing, removing and renaming fields. */
#include <criterion/criterion.h>

#include "grammar/base/buffer.h"
#include "tests/support/rules.h"

static void expect_mode(const char *mode, const char *value, const char *output) {
    lx_buffer rule = {0};
    lx_buffer_print(&rule, "e_set('a', '%s', mode='%s')", value, mode);
    expect_output(rule.bytes, "{}\n{`a`:``}\n{`a`:`None`}\n{`a`:null}", output);
    lx_buffer_free(&rule);
}

Test(modes, tell_missing_from_empty_from_text) {
    expect_mode("overwrite", "", "{`a`:``}\n{`a`:``}\n{`a`:``}\n{`a`:``}");
    expect_mode("fill", "x", "{`a`:`x`}\n{`a`:`x`}\n{`a`:`None`}\n{`a`:`x`}");
    expect_mode("add", "x", "{`a`:`x`}\n{`a`:``}\n{`a`:`None`}\n{`a`:`x`}");
    expect_mode("overwrite-auto", "x", "{`a`:`x`}\n{`a`:`x`}\n{`a`:`x`}\n{`a`:`x`}");
    expect_mode("fill-auto", "x", "{`a`:`x`}\n{`a`:`x`}\n{`a`:`None`}\n{`a`:`x`}");
    expect_mode("add-auto", "", "{}\n{`a`:``}\n{`a`:`None`}\n{`a`:null}");
}

Test(fields, named_by_the_event) {
    expect_output("e_set(v('k'), v(v('from')), mode=v('m'))",
                  "{`k`:`x`,`from`:`m`,`m`:`add`}\n{`k`:``,`from`:`m`,`m`:`add`}\n{`m`:`add`}",
                  "{`k`:`x`,`from`:`m`,`m`:`add`,`x`:`add`}\n{`k`:``,`from`:`m`,`m`:`add`}\n{`m`:`add`}");
    expect_output("e_drop_fields(v('p'))", "{`p`:`a.`,`ab`:1}\n{`p`:`p`,`ab`:1}", "{`p`:`a.`}\n{`ab`:1}");
    expect_output("e_set('a\"\\n', 1)", "{}", "{`a\\`\\n`:`1`}");
}

Test(fields, time_takes_only_seconds) {
    expect_output("e_set(F_TIME, 12.5)", "{}", "{`__time__`:`12.5`}");
    expect_output("e_set(F_TIME, 'soon', mode='add')", "{`__time__`:1}", "{`__time__`:1}");
    expect_failure("e_set(F_TIME, '12.')", "{}", "Unix seconds");
    expect_failure("e_set(v('k'), -1)", "{`k`:`__time__`}", "Unix seconds");
}

Test(fields, keep_their_json_through_a_rename) {
    expect_output("e_rename('a', 'x', 'b', 'y', 'c.*', 'z')",
                  "{`a`:2.50,`b`:[1, {}],`c1`:null,`d`:12345678901234567891}",
                  "{`x`:2.50,`y`:[1, {}],`z`:null,`d`:12345678901234567891}");
    expect_output("e_set('b', v('a'))\ne_rename('a', 'c')", "{`a`:`\\u00e9\\n`}",
                  "{`c`:`\\u00e9\\n`,`b`:`é\\n`}");
}

Test(fields, a_rename_never_makes_a_key_twice) {
    expect_output("e_rename('a.', 'b')",
                  "{`a1`:1,`a2`:2}\n{`a1`:1,`b`:2}\n{`b`:null,`a1`:1}\n{`a1`:null,`a2`:2}",
                  "{`b`:1,`a2`:2}\n{`a1`:1,`b`:2}\n{`b`:1}\n{`a1`:null,`b`:2}");
    expect_output("e_rename('a', 'b', 'b', 'c')\ne_set('a', 1)", "{`a`:0}", "{`c`:0,`a`:`1`}");
}

Test(fields, are_selected_by_whole_names) {
    const char *input = "{`a.b`:1,`axb`:2,`a.bc`:null,`__tag__:t`:3}";
    expect_output("e_drop_fields('a.b')", input, "{`a.bc`:null,`__tag__:t`:3}");
    expect_output("e_drop_fields(['a.b', 'a.bc'], regex=False)", input, "{`axb`:2,`__tag__:t`:3}");
    expect_output("e_keep_fields(F_META, 'axb')", input, "{`axb`:2,`__tag__:t`:3}");
    expect_output("e_keep_fields('none')", input, "{}");
}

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

Test(targets, topic_and_tags_go_on_the_sent_event_only) {
    expect_output("e_coutput(v('t'), source=7, tags={'a': 1, 'b': None})", "{`t`:`x`}",
                  "{`t`:`x`}\nx: {`t`:`x`,`__source__`:`7`,`__tag__:a`:`1`}");
    expect_output("e_output('ignored', project='p', logstore=v('l'))", "{`l`:`s`}", "store://p/s: {`l`:`s`}");
    expect_failure("e_output(project='p')", "{}", "together");
}

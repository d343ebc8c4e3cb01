/* The function reference: its families, and its pages in Markdown. */
#include "tools/lx/reference.h"

#define GENERATED "<!-- Made from the declarations in vm/builtins by `build/lx functions --pages docs`. -->\n"

const family families[] = {
    {"events", "Events, conditions and flow",
     "Read, write, drop and rename fields; test, split and route events. [Queries](../queries.md) describes "
     "what "
     "`e_search` takes, and [the language](../language.md) the values of `mode`."},
    {"extraction", "Extracting fields",
     "Turn the text of one field into several. Text that does not fit leaves the event unchanged. "
     "[The language](../language.md) describes the values of `mode`."},
    {"mapping", "Lookups and tables", "Enrich events from a dictionary or a table."},
    {"resources", "Parameters and resources",
     "Values from outside the rule. They are loaded before the first event, so their arguments cannot come "
     "from "
     "one. In [`lx test`](../writing-rules.md#test), stand-ins answer for them."},
    {"operators", "Operators",
     "Comparison, arithmetic and logic. A field's value is text: convert it with `ct_int` or `ct_float` to "
     "compare it as a number."},
    {"conversions", "Conversions", "Between text, numbers and booleans, and between bases."},
    {"mathematics", "Mathematics", "Functions of numbers. Text that spells a number serves as one."},
    {"strings", "Strings", "Lengths and positions count characters, not bytes, and positions start at 0."},
    {"collections", "Lists and dictionaries",
     "Each gives a new value and leaves its arguments as they were. Assigned to a field, a list or "
     "dictionary "
     "becomes JSON text."},
    {"dates", "Dates and times",
     "[Dates](../dates.md) lists the spellings, formats and time zones that these take."},
    {"regex", "Regular expressions",
     "[Patterns](../patterns.md) describes the syntax, and the names that `grok` knows."},
    {"structured", "JSON and XML", "Parse a document, or pick values out of it."},
    {"encodings", "Encodings, digests and ciphers",
     "Give a key with `res_local`, so that it stays out of the rule."},
    {"network", "Addresses, URLs and user agents", "Take apart and classify what web logs hold."},
    {0},
};

bool next_function(const family *within, size_t *cursor, lx_function *function) {
    while (lx_function_at((*cursor)++, function)) {
        if (within == NULL || strcmp(function->family, within->name) == 0) return true;
    }
    return false;
}

lx_text first_sentence(const lx_function *function) {
    if (function->refusal != NULL) return LX_LITERAL("Not available.");
    const char *end = function->summary;
    for (bool is_code = false; *end != '\0' && (is_code || strncmp(end, ". ", 2) != 0); end++)
        is_code ^= *end == '`';
    return (lx_text){function->summary, (size_t)(end - function->summary) + (*end == '.')};
}

static void add_lines(lx_buffer *text, const char *indent, const char *label, const char *lines) {
    do {
        size_t length = strcspn(lines, "\n");
        lx_buffer_print(text, "%s%s%.*s\n", indent, label, (int)length, lines);
        lines += length + (lines[length] == '\n');
    } while (*lines != '\0');
}

static const char *result_of(const lx_function *function) {
    const char *result = function->example_result;
    if (result == NULL) return "None";
    if (result[0] != '\0') return result;
    return function->is_action ? "nothing, at the default target" : "the empty string";
}

void add_example(lx_buffer *text, const lx_function *function, const char *indent) {
    const char *input = function->example_input;
    if (input != NULL || function->is_action)
        add_lines(text, indent, "# event: ", input == NULL ? "{}" : input);
    add_lines(text, indent, "", function->example);
    bool is_like = function->example_varies || function->example_needs_setup;
    add_lines(text, indent, is_like ? "# gives, say: " : "# gives: ", result_of(function));
}

/* Outside code spans, Markdown would take these characters for markup. In a table, `|` ends a cell anywhere.
 */
static void add_prose(lx_buffer *page, lx_text prose, bool is_cell) {
    bool is_code = false;
    for (size_t offset = 0; offset < prose.length; offset++) {
        char byte = prose.bytes[offset];
        is_code ^= byte == '`';
        bool is_markup = strchr("*<&\\", byte) != NULL ||
                         lx_text_starts_with(lx_text_from(prose, offset), LX_LITERAL("__"));
        if ((is_markup && !is_code) || (byte == '|' && is_cell)) lx_buffer_add_byte(page, '\\');
        lx_buffer_add_byte(page, byte);
    }
}

void add_function_section(lx_buffer *page, const lx_function *function) {
    lx_buffer_print(page, "## %s\n\n", function->name);
    if (function->refusal != NULL) {
        lx_buffer_add_string(page, "Not available: ");
        add_prose(page, lx_text_of(function->refusal), false);
        lx_buffer_add_string(page, ".\n");
        return;
    }
    lx_buffer_print(page, "`%s%s`\n\n", function->name, function->signature);
    add_prose(page, lx_text_of(function->summary), false);
    lx_buffer_add_string(page, "\n\n```python\n");
    add_example(page, function, "");
    lx_buffer_add_string(page, "```\n");
}

/* Ends a link to a function's heading, whose anchor is in lower case. */
static void add_anchor(lx_buffer *page, const char *name) {
    lx_buffer_add_byte(page, '#');
    for (const char *at = name; *at != '\0'; at++) lx_buffer_add_byte(page, lx_ascii_lower(*at));
    lx_buffer_add_byte(page, ')');
}

void add_family_page(lx_buffer *page, const family *subject) {
    lx_buffer_print(page, GENERATED "# %s\n\n%s\n[All functions](../functions.md) explains the notation.\n\n",
                    subject->title, subject->introduction);
    lx_buffer_add_string(page, "| Function | What it does |\n|---|---|\n");
    lx_function function;
    for (size_t cursor = 0; next_function(subject, &cursor, &function);) {
        lx_buffer_print(page, "| [`%s`](", function.name);
        add_anchor(page, function.name);
        lx_buffer_add_string(page, " | ");
        add_prose(page, first_sentence(&function), true);
        lx_buffer_add_string(page, " |\n");
    }
    for (size_t cursor = 0; next_function(subject, &cursor, &function);) {
        lx_buffer_add_byte(page, '\n');
        add_function_section(page, &function);
    }
}

static void add_link(lx_buffer *page, const lx_function *function) {
    lx_buffer_print(page, "[`%s`](functions/%s.md", function->name, function->family);
    add_anchor(page, function->name);
}

void add_index_page(lx_buffer *page) {
    lx_buffer_add_string(page, GENERATED "# Functions\n\n"
                                         "`lx functions NAME` shows any of these in the terminal. [The "
                                         "language](language.md) says how they combine.\n\n"
                                         "Signatures read as in Python. Parameters before `/` are given by "
                                         "position only, and those after `*` or `...` by\n"
                                         "keyword only. `...` stands for more arguments like those before "
                                         "it, and `a|b` is one parameter with two names.\n"
                                         "After `# gives:`, an example shows the events that an action "
                                         "leaves, or the text that assigning a value stores.\n"
                                         "Every example that needs no file or service runs as a test.\n");
    lx_function function;
    for (const family *subject = families; subject->name != NULL; subject++) {
        lx_buffer_print(page, "\n## [%s](functions/%s.md)\n\n", subject->title, subject->name);
        for (size_t cursor = 0; next_function(subject, &cursor, &function);) {
            if (function.refusal != NULL) continue;
            add_link(page, &function);
            lx_buffer_add_byte(page, '\n');
        }
    }
    lx_buffer_add_string(page, "\n## Not available\n\nA rule that calls one of these is refused.\n\n"
                               "| Function | Why, and what to use |\n|---|---|\n");
    for (size_t cursor = 0; next_function(NULL, &cursor, &function);) {
        if (function.refusal == NULL) continue;
        lx_buffer_print(page, "| `%s` | ", function.name);
        add_prose(page, lx_text_of(function.refusal), true);
        lx_buffer_add_string(page, " |\n");
    }
}

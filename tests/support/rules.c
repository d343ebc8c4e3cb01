/* Running rules in tests, through the public header. */
#include "tests/support/rules.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "grammar/base/buffer.h"
#include "runtime/lx.h"

typedef struct outcome {
    lx_buffer output, others, reasons;
    lx_buffer value; /* of the field that expect_value assigns */
    bool has_value;
} outcome;

static void receive_lines(void *self, lx_text target, lx_text ndjson, size_t count) {
    (void)count;
    outcome *result = self;
    if (target.length == 0) lx_buffer_add_text(&result->output, ndjson);
    while (target.length > 0 && ndjson.length > 0) {
        size_t length = lx_text_find(ndjson, LX_LITERAL("\n")) + 1;
        lx_buffer_print(&result->others, "%.*s: %.*s", LX_PRINT(target), (int)length, ndjson.bytes);
        ndjson = lx_text_from(ndjson, length);
    }
}

static void receive_event(void *self, lx_text target, lx_event event) {
    (void)target;
    outcome *result = self;
    for (size_t index = 0; index < event.field_count; index++) {
        if (!lx_text_is(event.fields[index].name, "the_value")) continue;
        lx_buffer_add_text(&result->value, event.fields[index].value);
        result->has_value = true;
    }
}

static void receive_failure(void *self, const lx_failed_event *failure) {
    lx_buffer_print(&((outcome *)self)->reasons, "%s\n", failure->reason);
}

static lx_buffer with_quotes(const char *text) {
    lx_buffer copy = {0};
    for (; *text != '\0'; text++) lx_buffer_add_byte(&copy, (char)(*text == '`' ? '"' : *text));
    return copy;
}

static outcome run(const char *rule, const char *input) {
    outcome result = {0};
    lx_error error = {0};
    lx_program *program = NULL;
    lx_instance *instance = NULL;
    lx_context *context = NULL;
    lx_receiver receiver = {receive_lines, receive_event, receive_failure, &result};
    cr_assert_eq(lx_program_compile("rule", lx_text_of(rule), NULL, &program, &error), LX_OK, "%s\n%s", rule,
                 error.message);
    cr_assert_eq(lx_instance_new(program, NULL, &instance, &error), LX_OK, "%s\n%s", rule, error.message);
    cr_assert_eq(lx_context_new(instance, &receiver, &context), LX_OK);
    lx_buffer json = with_quotes(input);
    cr_assert_leq(lx_context_push_ndjson(context, lx_buffer_text(&json)), LX_FAILED, "%s", rule);
    lx_buffer_free(&json);
    lx_context_free(context);
    lx_instance_free(instance);
    lx_program_free(program);
    return result;
}

static void release(outcome *result) {
    lx_buffer_free(&result->output);
    lx_buffer_free(&result->others);
    lx_buffer_free(&result->reasons);
    lx_buffer_free(&result->value);
}

static void expect_no_failure(const char *rule, const outcome *result) {
    cr_expect_eq(result->reasons.length, 0, "%s\nfailed: %.*s", rule,
                 LX_PRINT(lx_buffer_text(&result->reasons)));
}

static lx_text without_last_newline(const lx_buffer *buffer) {
    lx_text text = lx_buffer_text(buffer);
    text.length -= lx_text_ends_with(text, LX_LITERAL("\n"));
    return text;
}

void expect_output(const char *rule, const char *input, const char *output) {
    outcome result = run(rule, input);
    expect_no_failure(rule, &result);
    lx_buffer_add_text(&result.output, lx_buffer_text(&result.others));
    lx_buffer wanted = with_quotes(output);
    lx_text got = without_last_newline(&result.output), expected = without_last_newline(&wanted);
    cr_expect(lx_text_equal(got, expected), "%s\ngave     %.*s\nexpected %.*s", rule, LX_PRINT(got),
              LX_PRINT(expected));
    lx_buffer_free(&wanted);
    release(&result);
}

static outcome run_assignment(const char *expression, const char *input) {
    lx_buffer rule = {0};
    lx_buffer_print(&rule, "e_set('the_value', %s)", expression);
    outcome result = run(rule.bytes, input);
    lx_buffer_free(&rule);
    return result;
}

void expect_value_on(const char *input, const char *expression, const char *value) {
    outcome result = run_assignment(expression, input);
    expect_no_failure(expression, &result);
    lx_buffer wanted = with_quotes(value == NULL ? "" : value);
    lx_text got = lx_buffer_text(&result.value);
    bool is_same = value == NULL ? !result.has_value
                                 : result.has_value && (lx_text_is(got, value) ||
                                                        lx_text_equal(got, lx_buffer_text(&wanted)));
    cr_expect(is_same, "%s\ngave     %.*s\nexpected %s", expression,
              LX_PRINT(result.has_value ? got : LX_LITERAL("nothing")), value == NULL ? "nothing" : value);
    lx_buffer_free(&wanted);
    release(&result);
}

void expect_value(const char *expression, const char *value) {
    expect_value_on("{}", expression, value);
}

static void expect_reason(const char *rule, outcome result, const char *reason) {
    lx_text reasons = lx_buffer_text(&result.reasons);
    cr_expect(reasons.length > 0 && lx_text_find(reasons, lx_text_of(reason)) != LX_NOT_FOUND,
              "%s\nshould fail with: %s\nfailures: %.*s", rule, reason, LX_PRINT(reasons));
    release(&result);
}

void expect_failure(const char *rule, const char *input, const char *reason) {
    expect_reason(rule, run(rule, input), reason);
}

void expect_value_fails(const char *expression, const char *reason) {
    expect_reason(expression, run_assignment(expression, "{}"), reason);
}

void expect_refusal(const char *rule, const char *message) {
    lx_error error = {0};
    lx_program *program = NULL;
    lx_status status = lx_program_compile("rule", lx_text_of(rule), NULL, &program, &error);
    cr_expect(status == LX_INVALID && strstr(error.message, message) != NULL,
              "%.200s\nshould be refused with: %s\ngot: %s", rule, message, error.message);
    lx_program_free(program);
}

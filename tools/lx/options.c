/* Parsing a subcommand's options, and printing its help. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "grammar/base/spelling.h"
#include "tools/lx/command.h"

enum { HELP_COLUMN = 28 };

static const option help_option = {"help", 'h', NULL, "show this", false};

const option *option_at(const command *subject, size_t index) {
    for (size_t list = 0; list < LX_COUNT(subject->options) && subject->options[list] != NULL; list++) {
        for (const option *entry = subject->options[list]; entry->name != NULL; entry++) {
            if (index-- == 0) return entry;
        }
    }
    return index == 0 ? &help_option : NULL;
}

/* Finds the option that `word` names, and the value attached to it, if any. */
static lx_status find_option(invocation *call, const char *word, given_option *given) {
    bool is_long = word[1] == '-';
    const char *start = word + 1 + is_long;
    lx_spelling spelling = {.written = {start, strcspn(start, "=")}};
    const option *entry;
    for (size_t index = 0; (entry = option_at(call->command, index)) != NULL; index++) {
        lx_spelling_offer(&spelling, lx_text_of(entry->name));
        if (!lx_text_is(spelling.written, entry->name)) continue;
        const char *rest = start + spelling.written.length;
        *given = (given_option){entry, *rest == '=' ? rest + 1 : NULL};
        return LX_OK;
    }
    for (size_t index = 0; !is_long && (entry = option_at(call->command, index)) != NULL; index++) {
        if (entry->letter != start[0] || (entry->value == NULL && start[1] != '\0')) continue;
        *given = (given_option){entry, start[1] == '\0' ? NULL : start + 1};
        return LX_OK;
    }
    lx_error_set(&call->error, "unknown option %.*s; ", (int)strcspn(word, "="), word);
    if (spelling.best.bytes != NULL) {
        lx_error_append(&call->error, "did you mean --%.*s?", LX_PRINT(spelling.best));
    } else {
        lx_error_append(&call->error, "see lx %s --help", call->command->name);
    }
    return LX_INVALID;
}

static lx_status add_option(invocation *call, char **words, size_t count, size_t *index) {
    given_option given;
    if (find_option(call, words[*index], &given) != LX_OK) return LX_INVALID;
    const option *entry = given.option;
    if (entry->value == NULL) {
        if (given.value != NULL) return lx_fail(&call->error, LX_INVALID, "--%s takes no value", entry->name);
        given.value = "";
    } else if (given.value == NULL) {
        if (++*index == count)
            return lx_fail(&call->error, LX_INVALID, "--%s needs %s", entry->name, entry->value);
        given.value = words[*index];
    }
    if (entry->value != NULL && !entry->repeats && option_value(call, entry->name) != NULL) {
        return lx_fail(&call->error, LX_INVALID, "--%s is given twice", entry->name);
    }
    call->options[call->option_count++] = given;
    return LX_OK;
}

lx_status parse_arguments(invocation *call, char **words, size_t count, bool *wants_help) {
    call->options = LX_NEW(&call->arena, given_option, count);
    call->operands = LX_NEW(&call->arena, const char *, count);
    if (call->options == NULL || call->operands == NULL) return LX_OUT_OF_MEMORY;
    bool takes_options = true;
    for (size_t index = 0; index < count; index++) {
        const char *word = words[index];
        if (!takes_options || word[0] != '-' || word[1] == '\0') {
            call->operands[call->operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            takes_options = false;
        } else if (add_option(call, words, count, &index) != LX_OK) {
            return LX_INVALID;
        }
    }
    *wants_help = option_value(call, help_option.name) != NULL;
    return LX_OK;
}

void print_help(const command *subject) {
    printf("Usage: lx %s %s [OPTIONS]\n\n%s\n\nOptions:\n", subject->name, subject->operands,
           subject->summary);
    const option *entry;
    for (size_t index = 0; (entry = option_at(subject, index)) != NULL; index++) {
        int width = entry->letter == 0 ? printf("      ") : printf("  -%c, ", entry->letter);
        width += printf("--%s %s", entry->name, entry->value == NULL ? "" : entry->value);
        printf("%*s %s\n", LX_MAX(HELP_COLUMN - width, 0), "", entry->help);
    }
    printf("\nExample:\n  %s\n", subject->example);
}

const char *next_option_value(const invocation *call, const char *name, size_t *cursor) {
    while (*cursor < call->option_count) {
        given_option given = call->options[(*cursor)++];
        if (strcmp(given.option->name, name) == 0) return given.value;
    }
    return NULL;
}

const char *option_value(const invocation *call, const char *name) {
    return next_option_value(call, name, &(size_t){0});
}

lx_status option_number(invocation *call, const char *name, uint64_t least, uint64_t most, uint64_t *number) {
    const char *value = option_value(call, name);
    if (value == NULL) return LX_OK;
    char *end;
    errno = 0;
    *number = strtoull(value, &end, 10);
    if (lx_is_digit(value[0]) && *end == '\0' && errno == 0 && *number >= least && *number <= most)
        return LX_OK;
    return lx_fail(&call->error, LX_INVALID,
                   "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", name, least, most,
                   value);
}

/* The value may be a secret, so the message does not repeat it. */
lx_status split_option(invocation *call, const char *name, const char *value, lx_pair *pair) {
    const char *sign = strchr(value, '=');
    if (sign == NULL || sign == value)
        return lx_fail(&call->error, LX_INVALID, "--%s takes NAME=VALUE", name);
    *pair = (lx_pair){{value, (size_t)(sign - value)}, lx_text_of(sign + 1)};
    return LX_OK;
}

const char *take_operand(invocation *call) {
    if (call->operand_count == 0) return NULL;
    call->operand_count--;
    return *call->operands++;
}

lx_status expect_no_operands(invocation *call) {
    if (call->operand_count == 0) return LX_OK;
    return lx_fail(&call->error, LX_INVALID, "unexpected argument %s; see lx %s --help", call->operands[0],
                   call->command->name);
}

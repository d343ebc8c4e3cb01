/* The lx command: finds the subcommand, runs it and reports how it ended. */
#include <errno.h>
#include <signal.h>

#include "grammar/base/spelling.h"
#include "tools/lx/command.h"
#include "tools/lx/generate/generate.h"
#include "tools/lx/job.h"
#include "tools/lx/store.h"
#include "tools/lx/terminal.h"

/* In the order of the help. */
static const command *const commands[] = {
    &run_command,
    &compile_command,
    &disasm_command,
    &check_command,
    &preview_command,
    &test_command,
    &bench_command,
    &functions_command,
    &store_create_command,
    &store_put_command,
    &store_list_command,
    &store_delete_command,
    &store_retention_command,
    &store_index_command,
    &store_reindex_command,
    &query_command,
    &job_run_command,
    &job_status_command,
    &job_reset_command,
#ifdef LX_WITH_SERVER
    &serve_command,
#endif
};

/* Lists the commands that start with the word `group`, or all if that is NULL. */
static void list_commands(FILE *stream, const char *group) {
    fprintf(stream, "Usage: lx COMMAND [ARGUMENTS]\n\nCommands:\n");
    for (size_t index = 0; index < LX_COUNT(commands); index++) {
        const command *subject = commands[index];
        if (group != NULL && !lx_text_is(first_word(subject), group)) continue;
        fprintf(stream, "  %-16s %.*s\n", subject->name, (int)strcspn(subject->summary, "\n"),
                subject->summary);
    }
    fprintf(stream, "\n`lx COMMAND --help` gives its options, and `lx --version` the version.\n");
    if (group == NULL) fprintf(stream, "\nExample:\n  %s\n", run_command.example);
}

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static lx_status start_command(invocation *call, const command *subject, char **words, size_t count) {
    call->command = subject;
    bool wants_help = false;
    lx_status status = parse_arguments(call, words, count, &wants_help);
    if (status != LX_OK) return status;
    if (!wants_help) return subject->run(call);
    print_help(subject);
    return LX_OK;
}

static lx_status dispatch(invocation *call, char **words, size_t count) {
    lx_spelling first = {.written = lx_text_of(words[0])};
    lx_spelling second = {.written = lx_text_of(count > 1 ? words[1] : "")};
    if (words[0][0] == '-') lx_spelling_offer(&first, LX_LITERAL("--version"));
    if (words[0][0] == '-') lx_spelling_offer(&first, LX_LITERAL("--help"));
    bool is_group = false;
    for (size_t index = 0; index < LX_COUNT(commands); index++) {
        const command *subject = commands[index];
        lx_text word = first_word(subject);
        lx_spelling_offer(&first, word);
        if (!lx_text_equal(word, first.written)) continue;
        if (subject->name[word.length] == '\0') return start_command(call, subject, words + 1, count - 1);
        is_group = true;
        lx_text next = lx_text_of(subject->name + word.length + 1);
        if (lx_text_equal(next, second.written)) return start_command(call, subject, words + 2, count - 2);
        lx_spelling_offer(&second, next);
    }
    if (is_group && (count == 1 || is_help(words[1]))) {
        list_commands(count == 1 ? stderr : stdout, words[0]);
        return count == 1 ? LX_INVALID : LX_OK;
    }
    const lx_spelling *wrong = is_group ? &second : &first;
    lx_error_set(&call->error, "unknown command %s%s%s", words[0], is_group ? " " : "",
                 is_group ? words[1] : "");
    lx_spelling_suggest(wrong, &call->error);
    if (wrong->best.bytes == NULL) lx_error_append(&call->error, "; see lx --help");
    return LX_INVALID;
}

/* An alias may give --data-dir before the command's name, or between its two words. */
static void postpone_data_directory(char **words, size_t count) {
    size_t place = count > 1 && words[0][0] != '-';
    size_t length = strcmp(words[place], "--data-dir") == 0
                        ? 2
                        : lx_text_starts_with(lx_text_of(words[place]), LX_LITERAL("--data-dir="));
    size_t end = place + length;
    while (end < count && strcmp(words[end], "--") != 0) end++;
    for (; length > 0 && end <= count; length--) {
        char *word = words[place];
        memmove(words + place, words + place + 1, (end - place - 1) * sizeof *words);
        words[end - 1] = word;
    }
}

static lx_status interpret(invocation *call, char **words, size_t count) {
    if (count == 0) {
        list_commands(stderr, NULL);
        return LX_INVALID;
    }
    for (size_t index = 0; index < count && strcmp(words[index], "--") != 0; index++) {
        if (strcmp(words[index], "--version") != 0) continue;
        printf("lx %s\n", lx_version());
        return LX_OK;
    }
    if (strcmp(words[0], "--generate") == 0)
        return generate(count == 2 ? words[1] : "", (command_list){commands, LX_COUNT(commands)},
                        &call->error);
    postpone_data_directory(words, count);
    if (!is_help(words[0])) return dispatch(call, words, count);
    if (count == 1) {
        list_commands(stdout, NULL);
        return LX_OK;
    }
    /* lx help run is lx run --help. */
    memmove(words, words + 1, (count - 1) * sizeof *words);
    words[count - 1] = "--help";
    return dispatch(call, words, count);
}

int main(int count, char **words) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Each line of a message then goes out in one write. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    invocation call = {0};
    lx_status status = interpret(&call, words + 1, count > 0 ? (size_t)count - 1 : 0);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status <= LX_FAILED) {
        bool reader_left = errno == EPIPE;
        status = lx_fail_errno(&call.error, "cannot write standard output");
        if (reader_left) call.error.message[0] = '\0';
    }
    const char *message = lx_error_text(&call.error, status);
    if (status > LX_FAILED && message[0] != '\0') print_error(message);
    lx_arena_free(&call.arena);
    return (int)LX_MIN(status, LX_IO_ERROR);
}

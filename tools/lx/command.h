/* Subcommands and their options. Each subcommand is one file, and one row of the table in main.c. */
#ifndef LX_COMMAND_H
#define LX_COMMAND_H

#include <stdio.h>

#include "grammar/base/buffer.h"
#include "grammar/base/error.h"
#include "runtime/lx.h"

/* A list of options ends with a zeroed one. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are in the order that help shows them.
typedef struct option {
    const char *name;  /* without its dashes */
    char letter;       /* or 0 */
    const char *value; /* what the help calls its value; NULL if it takes none */
    const char *help;
    bool repeats;
} option;

typedef struct given_option {
    const option *option;
    const char *value;
} given_option;

/* A parsed command line. */
typedef struct invocation {
    const struct command *command;
    given_option *options; /* in the order given */
    size_t option_count;
    const char **operands;
    size_t operand_count;
    lx_arena arena; /* lasts until the command ends */
    lx_error error;
} invocation;

typedef struct command {
    const char *name; /* one word, or two: "store put" */
    const char *operands;
    const char *summary;
    const char *example;
    const option *options[4]; /* lists, which commands may share; the unused ones are NULL */
    /* Its status is the exit status. `call->error` is printed unless that is LX_OK or LX_FAILED, or
     * the message is empty. */
    lx_status (*run)(invocation *call);
} command;

extern const command run_command, compile_command, disasm_command, check_command, preview_command,
    test_command, bench_command, functions_command;
extern const command serve_command;

/* Fills in `call` from the words after the command's name. With `--help` among them, sets `wants_help`. */
lx_status parse_arguments(invocation *call, char **words, size_t count, bool *wants_help);
void print_help(const command *subject);
/* Walks all the lists of a command, and then --help. NULL after that. */
const option *option_at(const command *subject, size_t index);
/* The command's first word, which names its group if another follows. */
static inline lx_text first_word(const command *subject) {
    return (lx_text){subject->name, strcspn(subject->name, " ")};
}

/* The option's value, "" for one that takes none, or NULL if it was not given. */
const char *option_value(const invocation *call, const char *name);
/* For an option that repeats: the next value from `*cursor` on, which starts at 0; or NULL. */
const char *next_option_value(const invocation *call, const char *name, size_t *cursor);
/* Leaves `*number` alone if the option was not given. */
lx_status option_number(invocation *call, const char *name, uint64_t least, uint64_t most, uint64_t *number);
/* Splits the value of an option at its first "=". */
lx_status split_option(invocation *call, const char *name, const char *value, lx_pair *pair);
/* Removes the first operand and gives it, or NULL. */
const char *take_operand(invocation *call);
/* LX_INVALID if any are left. */
lx_status expect_no_operands(invocation *call);

#endif

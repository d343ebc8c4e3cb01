/* lx test: runs files of cases, and counts those that pass. */
#include "tools/lx/command.h"
#include "tools/lx/test/cases.h"

static const option options[] = {
    {"only", 'k', "TEXT", "run just the cases whose name contains this", false},
    {"verbose", 'v', NULL, "list the cases that pass, too", false},
    {0},
};

typedef struct tally {
    size_t passed, failed, faulty_files;
} tally;

static lx_status run_cases(const invocation *call, const case_file *file, tally *counts) {
    const char *only = option_value(call, "only");
    for (size_t index = 0; index < LX_ITEM_COUNT(file->cases, test_case) && !ferror(stdout); index++) {
        const test_case *subject = &LX_ITEMS(file->cases, test_case)[index];
        if (only != NULL && strstr(subject->name.bytes, only) == NULL) continue;
        lx_status status = run_case(file, subject);
        if (status == LX_OUT_OF_MEMORY) return status;
        ++*(status == LX_OK ? &counts->passed : &counts->failed);
        if (status == LX_OK && option_value(call, "verbose") != NULL) print_case(file, subject, GREEN, "ok");
    }
    return LX_OK;
}

static lx_status test(invocation *call) {
    if (call->operand_count == 0)
        return lx_fail(&call->error, LX_INVALID, "name a file of cases. Example: %s", call->command->example);
    tally counts = {0};
    for (const char *path; (path = take_operand(call)) != NULL;) {
        case_file file;
        lx_status status = read_case_file(&file, path);
        counts.faulty_files += status == LX_INVALID;
        if (status == LX_OK) status = run_cases(call, &file, &counts);
        close_case_file(&file);
        if (status == LX_OUT_OF_MEMORY) return status;
    }
    printf("%s%zu passed, %zu failed", ink(stdout, counts.failed + counts.faulty_files > 0 ? RED : GREEN),
           counts.passed, counts.failed);
    if (counts.faulty_files > 0)
        printf("; %zu file%s not run, for mistakes", counts.faulty_files,
               counts.faulty_files == 1 ? "" : "s");
    printf("%s\n", ink(stdout, PLAIN));
    if (counts.faulty_files > 0) return LX_INVALID;
    if (counts.passed + counts.failed == 0)
        return lx_fail(&call->error, LX_INVALID, "no case has that in its name");
    return counts.failed > 0 ? LX_FAILED : LX_OK;
}

const command test_command = {
    .name = "test",
    .operands = "CASES...",
    .summary =
        "Run the cases in YAML files, and show where a rule departs from them.\n"
        "A file is a list of cases such as\n\n"
        "  - name: errors are flagged\n"
        "    rule: e_if(e_search(\"status>=500\"), e_set(\"bad\", 1))\n"
        "    input: [{status: 503}]\n"
        "    output: [{status: 503, bad: 1}]\n\n"
        "Further keys: rule_file, input_file, output_file, targets, failures, refusal, warnings, params,\n"
        "resources and now. In a diff, - is what was expected and + what the rule gave.\n"
        "Exit status: 0 all passed, 1 some failed, 2 a mistake in a file.",
    .example = "lx test enrich.test.yaml",
    .options = {options},
    .run = test,
};

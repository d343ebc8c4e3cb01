/* Checking a rule against the field names of a sample. */
#include "runtime/author/rehearsal.h"

static lx_status add_names(const lx_batch *batch, lx_dictionary *names) {
    for (lx_name name = 0; name < lx_names_count(&batch->names); name++) {
        if (lx_dictionary_keep(names, names->keys.arena, lx_name_text(&batch->names, name)) == LX_ABSENT)
            return LX_OUT_OF_MEMORY;
    }
    return LX_OK;
}

static lx_status read_names(lx_instance *instance, const lx_endpoint *sample, lx_dictionary *names,
                            lx_error *error) {
    lx_rehearsal rehearsal;
    lx_status status = lx_rehearsal_init(&rehearsal, instance);
    if (status == LX_OK) status = lx_rehearsal_open(&rehearsal, sample, error);
    for (uint32_t left = LX_SAMPLED_EVENTS; left > 0 && lx_rehearsal_has_more(&rehearsal, &status, error);) {
        if (rehearsal.chunk.piece != LX_WHOLE_RECORDS) continue;
        status = lx_runner_read(&rehearsal.runner, &rehearsal.feed, rehearsal.chunk.bookmark, left, error);
        if (status == LX_OK) status = add_names(rehearsal.runner.batch, names);
        left -= LX_MIN(left, rehearsal.runner.batch->source_count);
    }
    lx_rehearsal_free(&rehearsal);
    return status;
}

/* Under the empty rule, every name that the batch knows has come from the input. */
static lx_status sample_names(const lx_endpoint *sample, const lx_environment *environment,
                              lx_dictionary *names, lx_error *error) {
    lx_program *program = NULL;
    lx_instance *instance = NULL;
    lx_status status = lx_program_compile("", LX_LITERAL(""), NULL, &program, error);
    if (status == LX_OK) status = lx_instance_new(program, environment, &instance, error);
    if (status == LX_OK) status = read_names(instance, sample, names, error);
    lx_instance_free(instance);
    lx_program_free(program);
    return status;
}

lx_status lx_rule_check(const char *name, const char *rule, const lx_endpoint *sample,
                        const lx_compile_options *options, lx_error *error) {
    lx_arena arena = {0};
    lx_dictionary names = {.keys.arena = &arena};
    lx_status status = LX_OK;
    if (sample != NULL)
        status = sample_names(sample, options == NULL ? NULL : options->environment, &names, error);
    lx_text text = lx_text_of(rule == NULL ? "" : rule);
    lx_program *program = NULL;
    if (status == LX_OK)
        status = lx_program_make(name, rule == NULL ? NULL : &text, options, &names, &program, error);
    lx_program_free(program);
    lx_arena_free(&arena);
    return status;
}

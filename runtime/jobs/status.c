/* The status of jobs, from what is stored, so that any process can tell it. */
#include <inttypes.h>
#include <stddef.h>
#include <sys/stat.h>

#include "grammar/base/error.h"
#include "runtime/jobs/ledger.h"
#include "runtime/pipeline/state.h"

/* A job is in the last of these that any of its parts is in. */
typedef enum job_state { FINISHED, NEW, STOPPED, INTERRUPTED, RUNNING, STALLED, FAILED } job_state;
static const char *const state_names[] = {"finished", "new",     "stopped", "interrupted",
                                          "running",  "stalled", "failed"};

typedef struct survey {
    const lx_job *job;
    lx_arena arena;
    bool is_locked;
    job_state state;
    lx_job_status status;
    lx_target_count *targets;
    const char **failure_files;
} survey;

static lx_backlog measure(const lx_job *job, lx_endpoint endpoint) {
    lx_backlog unknown = {-1, -1}, backlog = unknown;
    lx_environment quiet = job->environment;
    quiet.notify = NULL;
    endpoint.follows = false;
    lx_source *source = NULL;
    lx_error error = {0};
    if (lx_source_open(&endpoint, &quiet, &source, &error) != LX_OK) return unknown;
    bool is_measured =
        source->methods->measure != NULL && source->methods->measure(source, &backlog, &error) == LX_OK;
    source->methods->close(source);
    return is_measured ? backlog : unknown;
}

static job_state state_of(const survey *self, lx_status loaded, lx_ending ending, lx_note note) {
    if (note.state != NULL && strcmp(note.state, "failed") == 0) return FAILED;
    if (loaded == LX_FAILED) return self->is_locked ? RUNNING : NEW;
    if (ending != LX_NOT_ENDED) return ending == LX_ENDED_FOR_GOOD ? FINISHED : STOPPED;
    if (!self->is_locked) return INTERRUPTED;
    return note.state != NULL ? STALLED : RUNNING;
}

static void add_progress(survey *self, const lx_progress *progress, const lx_part_plan *plan,
                         lx_backlog backlog) {
    lx_job_status *status = &self->status;
    lx_counts_add(&status->counts, &progress->counts);
    for (size_t index = 0; index < status->target_count; index++) {
        self->targets[index].name = self->job->targets[index].name;
        self->targets[index].delivered += lx_progress_delivered(progress, self->targets[index].name);
    }
    bool has_progress = status->progress >= 0 && backlog.progress >= 0;
    status->progress = has_progress ? status->progress + backlog.progress / self->job->split : -1;
    status->lag = status->lag >= 0 && backlog.lag >= 0 ? LX_MAX(status->lag, backlog.lag) : -1;
    const lx_endpoint *errors = &plan->options.errors;
    struct stat facts;
    bool has_failures = lx_is_file(errors) ? stat(errors->uri, &facts) == 0 && facts.st_size > 0
                                           : progress->counts.failed > 0 && status->failure_file_count == 0;
    /* What follows a "?" may be a credential. */
    lx_text name = {errors->uri, lx_is_file(errors) ? strlen(errors->uri) : strcspn(errors->uri, "?")};
    const char *copy = has_failures ? lx_arena_copy(&self->arena, name) : NULL;
    if (copy != NULL) self->failure_files[status->failure_file_count++] = copy;
}

static lx_status survey_part(survey *self, unsigned part) {
    const lx_job *job = self->job;
    const char *folder = lx_arena_print(&self->arena, "%s/%u", job->folder, part + 1);
    if (folder == NULL) return LX_OUT_OF_MEMORY;
    lx_ledger ledger = lx_ledger_of(job, part, folder);
    lx_error error = {0};
    lx_status loaded = lx_ledger_load(&ledger, &error);
    lx_note note = lx_note_read(folder, &self->arena);
    if (loaded > LX_FAILED)
        note = (lx_note){"failed", "", lx_arena_print(&self->arena, "%s", lx_error_text(&error, loaded))};
    lx_progress progress = loaded == LX_OK ? ledger.checkpoint.settled : (lx_progress){0};
    job_state state = state_of(self, loaded, (lx_ending)progress.ending, note);
    if (state > self->state && state >= STALLED && note.detail != NULL) {
        self->status.detail = note.detail;
        self->status.stalled_on = note.target;
    }
    self->state = LX_MAX(self->state, state);
    lx_period range = ledger.checkpoint.terms.received;
    if (loaded != LX_OK) lx_job_range(job, job->jobs->now, &range, &error);
    lx_part_plan plan;
    lx_status status = lx_job_plan(job, part, range, &self->arena, &plan);
    if (status == LX_OK) {
        plan.source.position = progress.position;
        lx_backlog backlog = {loaded > LX_FAILED ? -1 : 1, loaded > LX_FAILED ? -1 : 0};
        if (loaded <= LX_FAILED && (state != FINISHED || job->to == NULL))
            backlog = measure(job, plan.source);
        add_progress(self, &progress, &plan, backlog);
    }
    lx_ledger_free(&ledger);
    return status;
}

lx_status lx_jobs_status(const lx_jobs *jobs, void (*visit)(void *self, const lx_job_status *status),
                         void *self, lx_error *error) {
    (void)error;
    lx_status status = LX_OK;
    for (const lx_job *job = jobs->all; status == LX_OK && job != jobs->all + jobs->count; job++) {
        if (!job->is_wanted) continue;
        survey each = {.job = job, .is_locked = lx_job_is_locked(job)};
        each.targets = LX_NEW(&each.arena, lx_target_count, job->target_count);
        each.failure_files = LX_NEW(&each.arena, const char *, job->split);
        each.status = (lx_job_status){.name = job->name,
                                      .detail = "",
                                      .stalled_on = "",
                                      .targets = each.targets,
                                      .target_count = job->target_count,
                                      .rule = job->rule,
                                      .failure_files = each.failure_files};
        if (each.targets == NULL || each.failure_files == NULL) status = LX_OUT_OF_MEMORY;
        for (unsigned part = 0; status == LX_OK && part < job->split; part++)
            status = survey_part(&each, part);
        each.status.state = state_names[each.state];
        each.status.progress = LX_MIN(each.status.progress, 1.0);
        if (status == LX_OK) visit(self, &each.status);
        lx_arena_free(&each.arena);
    }
    return status;
}

/* Prometheus wants all the samples of one metric together. */
enum { STATE, PROGRESS, LAG, EVENTS, BYTES, TARGET_EVENTS, TARGET_STALLED, METRIC_COUNT };

static const struct {
    const char *name, *type, *help;
} metrics[METRIC_COUNT] = {
    {"lx_job_state", "gauge", "1 for the state that the job is in."},
    {"lx_job_progress_ratio", "gauge", "The share of its source that the job has committed."},
    {"lx_job_lag_seconds", "gauge", "How long the oldest unread event has waited."},
    {"lx_job_events_total", "counter", "Committed events, by what became of them."},
    {"lx_job_read_bytes_total", "counter", "Committed bytes of input."},
    {"lx_job_target_events_total", "counter", "Events delivered to a declared target."},
    {"lx_job_target_stalled", "gauge", "1 while the job waits for the target."},
};

/* `label` may be NULL. */
static void add_sample(lx_buffer *families, int metric, const lx_job_status *job, const char *label,
                       const char *value, double number) {
    lx_buffer *text = &families[metric];
    lx_buffer_print(text, "%s{name=\"%s\"", metrics[metric].name, job->name);
    if (label != NULL) {
        lx_buffer_print(text, ",%s=\"", label);
        for (; *value != '\0'; value++) {
            if (strchr("\\\"\n", *value) != NULL) lx_buffer_add_byte(text, '\\');
            lx_buffer_add(text, *value == '\n' ? "n" : value, 1);
        }
        lx_buffer_add_byte(text, '"');
    }
    /* printf would put the locale's separator in a fraction. */
    uint64_t whole = (uint64_t)number;
    unsigned thousandths = (unsigned)((number - (double)whole) * 1000);
    lx_buffer_print(text, "} %" PRIu64, whole);
    if (thousandths > 0) lx_buffer_print(text, ".%03u", thousandths);
    lx_buffer_add_byte(text, '\n');
}

static void add_samples(void *self, const lx_job_status *job) {
    for (size_t state = 0; state < LX_COUNT(state_names); state++) {
        add_sample(self, STATE, job, "state", state_names[state],
                   strcmp(job->state, state_names[state]) == 0);
    }
    if (job->progress >= 0) add_sample(self, PROGRESS, job, NULL, NULL, job->progress);
    if (job->lag >= 0) add_sample(self, LAG, job, NULL, NULL, job->lag);
    const lx_counts *counts = &job->counts;
    const lx_target_count outcomes[] = {{"read", counts->read},       {"split", counts->split},
                                        {"copied", counts->copied},   {"delivered", counts->delivered},
                                        {"dropped", counts->dropped}, {"failed", counts->failed}};
    for (size_t index = 0; index < LX_COUNT(outcomes); index++) {
        add_sample(self, EVENTS, job, "outcome", outcomes[index].name, (double)outcomes[index].delivered);
    }
    add_sample(self, BYTES, job, NULL, NULL, (double)counts->bytes);
    for (const lx_target_count *target = job->targets; target != job->targets + job->target_count; target++) {
        add_sample(self, TARGET_EVENTS, job, "target", target->name, (double)target->delivered);
        add_sample(self, TARGET_STALLED, job, "target", target->name,
                   strcmp(job->stalled_on, target->name) == 0);
    }
}

lx_status lx_jobs_metrics(const lx_jobs *jobs, char **text, lx_error *error) {
    lx_buffer families[METRIC_COUNT] = {0}, all = {0};
    lx_status status = lx_jobs_status(jobs, add_samples, families, error);
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        const char *name = metrics[metric].name;
        lx_buffer_print(&all, "# HELP %s %s\n# TYPE %s %s\n%.*s", name, metrics[metric].help, name,
                        metrics[metric].type, LX_PRINT(lx_buffer_text(&families[metric])));
        all.failed |= families[metric].failed;
        lx_buffer_free(&families[metric]);
    }
    if (status == LX_OK) status = lx_buffer_status(&all);
    if (status != LX_OK) lx_buffer_free(&all);
    *text = all.bytes;
    return status;
}

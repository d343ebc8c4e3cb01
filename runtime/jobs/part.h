/* One part of a job, from its preparation to its end. */
#ifndef LX_PART_H
#define LX_PART_H

#include "runtime/jobs/ledger.h"

typedef struct lx_part_run {
    lx_job *job;
    lx_ledger ledger;
    lx_arena arena;
    lx_part_plan plan;
    lx_pipeline *pipeline; /* NULL if it finished in an earlier run */
    pthread_t thread;
    bool has_thread;
    lx_status status;
    lx_error error;

    /* For noticing a stall. */
    uint64_t call_count;
    int64_t call_seen_at;
    lx_error stall;              /* as last noted */
    lx_refresh_counts refreshes; /* likewise */
} lx_part_run;

/* Locks and recovers the job, and sets up its instance and the pipelines of its parts. */
lx_status lx_job_prepare(lx_job *job, lx_error *error);
/* A pipeline's `progress`: notes what the part waits for, if anything. */
void lx_part_watch(void *self, const lx_counts *counts);

#endif

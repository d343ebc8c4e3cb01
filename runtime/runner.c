/* One thread's way through an instance, batch by batch. */
#include "runtime/runner.h"

#include <stdio.h>

static lx_status take_binding(lx_runner *runner) {
    uint64_t generation = runner->instance->generation;
    lx_binding *binding = lx_instance_binding(runner->instance);
    lx_status status = runner->machine == NULL ? lx_machine_new(binding, runner->router, &runner->machine)
                                               : lx_machine_rebind(runner->machine, binding);
    lx_binding_release(binding);
    runner->generation = generation;
    runner->batch = status == LX_OK ? lx_machine_batch(runner->machine) : NULL;
    return status;
}

lx_status lx_runner_init(lx_runner *runner, lx_instance *instance, lx_router router) {
    *runner = (lx_runner){.instance = instance, .router = router, .batch_size = LX_BATCH_ROWS};
    return take_binding(runner);
}

void lx_runner_free(lx_runner *runner) {
    if (runner->machine != NULL) lx_machine_free(runner->machine);
    *runner = (lx_runner){0};
}

static lx_status begin(lx_runner *runner, const lx_feed *feed, lx_bookmark start, uint32_t limit) {
    *feed->bookmark = start;
    lx_status status = lx_machine_begin(runner->machine);
    runner->batch->source_limit = limit;
    return status;
}

lx_status lx_runner_reread(lx_runner *runner, const lx_feed *feed, lx_bookmark start, uint32_t limit,
                           lx_error *error) {
    lx_status status = begin(runner, feed, start, limit);
    if (status != LX_OK) return status;
    /* The limit is for what rules make. What a reader needs is bounded by the size of a record. */
    lx_arena *arena = &runner->batch->arena;
    size_t memory_limit = arena->limit;
    arena->limit = 0;
    status = feed->fill(feed->self, runner->batch, error);
    arena->limit = memory_limit;
    lx_batch_seal(runner->batch);
    return status;
}

LX_COLD static lx_status fail_greedy_event(lx_runner *runner, const lx_feed *feed, lx_bookmark start,
                                           lx_error *error) {
    lx_status status = lx_runner_reread(runner, feed, start, 1, error);
    lx_batch *batch = runner->batch;
    if (status != LX_OK || batch->source_count == 0) return status;
    char reason[80];
    size_t memory_limit = batch->arena.limit;
    snprintf(reason, sizeof reason, "the event needs more than %zu MiB of memory", memory_limit >> 20);
    batch->arena.limit = 0;
    status = lx_batch_fail(batch, 0, reason, (lx_position){0});
    batch->arena.limit = memory_limit;
    return status;
}

lx_status lx_runner_next(lx_runner *runner, const lx_feed *feed, lx_error *error) {
    if (runner->batch == NULL) return LX_OUT_OF_MEMORY;
    if (LX_UNLIKELY(runner->generation != runner->instance->generation) && take_binding(runner) != LX_OK) {
        return LX_OUT_OF_MEMORY;
    }
    lx_batch *batch = runner->batch;
    for (lx_bookmark start = *feed->bookmark;;) {
        lx_status status = begin(runner, feed, start, runner->batch_size);
        if (status == LX_OK) status = feed->fill(feed->self, batch, error);
        if (status == LX_OK) status = lx_machine_run(runner->machine);
        if (LX_LIKELY(status != LX_OUT_OF_MEMORY || !batch->arena.reached_limit)) {
            /* Growing by a quarter, sizes recover soon, yet few batches are run twice. */
            runner->batch_size = LX_MIN(runner->batch_size + runner->batch_size / 4 + 1, LX_BATCH_ROWS);
            return status;
        }
        if (runner->batch_size == 1) return fail_greedy_event(runner, feed, start, error);
        runner->batch_size = LX_MAX(LX_MIN(runner->batch_size, batch->source_count) / 4, 1);
    }
}

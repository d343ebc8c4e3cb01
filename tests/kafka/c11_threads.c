/* C11's threads in terms of POSIX's, for sanitized builds. librdkafka uses C11's, and glibc's own go round
 * the sanitizers, which then know neither those threads nor their locks. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

#pragma GCC visibility push(default)

typedef struct errand {
    thrd_start_t function;
    void *argument;
    int result;
} errand;

static int outcome(int code) {
    if (code == ETIMEDOUT) return thrd_timedout;
    return code == 0 ? thrd_success : thrd_error;
}

/* The errand comes back, holding the result, for thrd_join to free. */
static void *run_errand(void *self) {
    errand *task = self;
    task->result = task->function(task->argument);
    return task;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones.
int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    errand *task = malloc(sizeof *task);
    if (task == NULL) return thrd_nomem;
    *task = (errand){.function = function, .argument = argument};
    int code = pthread_create(thread, NULL, run_errand, task);
    if (code != 0) free(task);
    return outcome(code);
}

int thrd_join(thrd_t thread, int *result) {
    void *task = NULL;
    int code = pthread_join(thread, &task);
    if (code == 0 && result != NULL) *result = ((errand *)task)->result;
    free(task);
    return outcome(code);
}

int mtx_lock(mtx_t *mutex) {
    return outcome(pthread_mutex_lock((void *)mutex));
}

int mtx_unlock(mtx_t *mutex) {
    return outcome(pthread_mutex_unlock((void *)mutex));
}

void mtx_destroy(mtx_t *mutex) {
    pthread_mutex_destroy((void *)mutex);
}

int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    return outcome(pthread_cond_wait((void *)condition, (void *)mutex));
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline) {
    return outcome(pthread_cond_timedwait((void *)condition, (void *)mutex, deadline));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* librdkafka is not instrumented, so ThreadSanitizer cannot see the atomics that order its own work. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming): its own name
const char *__tsan_default_suppressions(void) {
    return "called_from_lib:librdkafka.so\n";
}

#pragma GCC visibility pop

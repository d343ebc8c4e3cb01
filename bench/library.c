/* Times a rule through the shared library, as an embedder calls it: in batches, and an event a call.
 * usage: lx_library_bench RULE INPUT.ndjson */
#include <fcntl.h>
#include <lx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PASSES = 5, READ_SIZE = 128 << 10, SAMPLE_EVENTS = 256, MOST_FIELDS = 64, CALLS = 200000 };

/* The first events of the input, in both forms. */
static struct {
    char bytes[READ_SIZE], texts[2 * READ_SIZE];
    lx_text lines[SAMPLE_EVENTS];
    lx_pair fields[SAMPLE_EVENTS][MOST_FIELDS];
    lx_event events[SAMPLE_EVENTS];
    size_t count, texts_length;
} sample;

static lx_error error;

static void require(bool condition, const char *what) {
    if (condition) return;
    (void)fprintf(stderr, "%s %s\n", what, error.message);
    exit(1);
}

/* Processor time, so that other programs on the machine count for little. */
static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static lx_context *open_context(lx_instance *instance, lx_receiver receiver) {
    lx_context *context = NULL;
    require(lx_context_new(instance, &receiver, &context) == LX_OK, "out of memory");
    return context;
}

static void count_lines(void *self, lx_text target, lx_text ndjson, size_t count) {
    (void)target, (void)ndjson;
    *(size_t *)self += count;
}

static void count_event(void *self, lx_text target, lx_event event) {
    (void)target, (void)event;
    ++*(size_t *)self;
}

static lx_text keep_text(lx_text text) {
    require(text.length <= sizeof sample.texts - sample.texts_length, "the events are too large");
    char *copy = memcpy(sample.texts + sample.texts_length, text.bytes, text.length);
    sample.texts_length += text.length;
    return (lx_text){copy, text.length};
}

static void keep_event(void *self, lx_text target, lx_event event) {
    (void)self, (void)target;
    require(event.field_count <= MOST_FIELDS, "the events have too many fields");
    lx_pair *fields = sample.fields[sample.count];
    for (size_t index = 0; index < event.field_count; index++)
        fields[index] = (lx_pair){keep_text(event.fields[index].name), keep_text(event.fields[index].value)};
    sample.events[sample.count] = (lx_event){fields, event.field_count};
}

/* The empty rule turns lines into name-value events. */
static void take_sample(int input) {
    lx_program *program = NULL;
    lx_instance *instance = NULL;
    require(lx_program_compile("", (lx_text){"", 0}, NULL, &program, &error) == LX_OK &&
                lx_instance_new(program, NULL, &instance, &error) == LX_OK,
            "the empty rule:");
    lx_context *context = open_context(instance, (lx_receiver){.event = keep_event});
    ssize_t length = pread(input, sample.bytes, READ_SIZE, 0);
    require(length > 0, "cannot read the input");
    for (const char *start = sample.bytes; sample.count < SAMPLE_EVENTS; sample.count++) {
        const char *end = memchr(start, '\n', (size_t)(sample.bytes + length - start));
        if (end == NULL) break;
        sample.lines[sample.count] = (lx_text){start, (size_t)(end + 1 - start)};
        require(lx_context_push_ndjson(context, sample.lines[sample.count]) == LX_OK,
                "the input is not NDJSON");
        start = end + 1;
    }
    require(sample.count > 0, "the input has no whole line");
    lx_context_free(context);
    lx_instance_free(instance);
    lx_program_free(program);
}

/* Reads the file as well, since the command has to. Gives seconds a byte. */
static double push_file(lx_context *context, int input) {
    static char bytes[READ_SIZE];
    double start = seconds();
    off_t offset = 0;
    for (ssize_t length; (length = pread(input, bytes, READ_SIZE, offset)) > 0;) {
        const char *end = length < READ_SIZE ? bytes + length - 1 : memrchr(bytes, '\n', READ_SIZE);
        require(end != NULL, "a line is too long");
        lx_text lines = {bytes, (size_t)(end + 1 - bytes)};
        require(lx_context_push_ndjson(context, lines) == LX_OK, "an event failed");
        offset += (off_t)lines.length;
    }
    return (seconds() - start) / (double)offset;
}

/* Gives seconds a call. */
static double push_singly(lx_context *context, bool as_lines) {
    double start = seconds();
    for (size_t call = 0; call < CALLS; call++) {
        size_t index = call % sample.count;
        lx_status status = as_lines ? lx_context_push_ndjson(context, sample.lines[index])
                                    : lx_context_push_events(context, &sample.events[index], 1);
        require(status == LX_OK, "an event failed");
    }
    return (seconds() - start) / CALLS;
}

static void keep_least(double *least, double measured) {
    if (*least == 0 || measured < *least) *least = measured;
}

int main(int count, char **words) {
    require(count == 3, "usage: lx_library_bench RULE INPUT.ndjson");
    int input = open(words[2], O_RDONLY);
    take_sample(input);
    lx_program *program = NULL;
    lx_instance *instance = NULL;
    require(lx_program_load(words[1], NULL, &program, &error) == LX_OK &&
                lx_instance_new(program, NULL, &instance, &error) == LX_OK,
            "the rule:");
    size_t delivered = 0;
    lx_context *lines = open_context(instance, (lx_receiver){.lines = count_lines, .self = &delivered});
    lx_context *events = open_context(instance, (lx_receiver){.event = count_event, .self = &delivered});
    double byte = 0, line = 0, event = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        keep_least(&byte, push_file(lines, input));
        keep_least(&line, push_singly(lines, true));
        keep_least(&event, push_singly(events, false));
    }
    printf("NDJSON in batches            %6.0f MB/s\n", 1e-6 / byte);
    printf("one NDJSON line a call       %6.0f ns\n", line * 1e9);
    printf("one name-value event a call  %6.0f ns\n", event * 1e9);
    printf("The best of %d passes, which delivered %zu events.\n", PASSES, delivered);
    lx_context_free(events);
    lx_context_free(lines);
    lx_instance_free(instance);
    lx_program_free(program);
    return 0;
}

/* Runs a rule over a file through the library, as a program that embeds lx would: pieces of NDJSON go
 * into one context, and the lines that come back go to standard output.
 *
 *     lx_context_bench RULE INPUT */
#include <lx.h>
#include <stdio.h>
#include <string.h>

enum { PIECE_BYTES = 256 << 10 };

static void print_lines(void *self, lx_text target, lx_text ndjson, size_t event_count) {
    (void)self, (void)target, (void)event_count;
    (void)fwrite(ndjson.bytes, 1, ndjson.length, stdout);
}

static void print_failure(void *self, const lx_failed_event *failure) {
    (void)self;
    (void)fprintf(stderr, "%s\n", failure->reason);
}

static lx_status push_file(lx_context *context, FILE *input) {
    static char piece[PIECE_BYTES];
    size_t held = 0;
    lx_status status = LX_OK;
    while (status == LX_OK && (held += fread(piece + held, 1, sizeof piece - held, input)) > 0) {
        const char *newline = memrchr(piece, '\n', held);
        size_t whole = newline == NULL ? held : (size_t)(newline + 1 - piece);
        status = lx_context_push_ndjson(context, (lx_text){piece, whole});
        held -= whole;
        memmove(piece, piece + whole, held);
    }
    return ferror(input) ? LX_IO_ERROR : status;
}

int main(int count, char **arguments) {
    if (count != 3) {
        (void)fputs("usage: lx_context_bench RULE INPUT\n", stderr);
        return LX_INVALID;
    }
    FILE *input = fopen(arguments[2], "rb");
    if (input == NULL) {
        perror(arguments[2]);
        return LX_IO_ERROR;
    }
    lx_program *program = NULL;
    lx_instance *instance = NULL;
    lx_context *context = NULL;
    lx_error error = {.message = "some events failed, or the input could not be read"};
    lx_receiver receiver = {.lines = print_lines, .failure = print_failure};
    lx_status status = lx_program_load(arguments[1], NULL, &program, &error);
    if (status == LX_OK) status = lx_instance_new(program, NULL, &instance, &error);
    if (status == LX_OK) status = lx_context_new(instance, &receiver, &context);
    if (status == LX_OK) status = push_file(context, input);
    if (status != LX_OK) (void)fprintf(stderr, "lx_context_bench: %s\n", error.message);
    lx_context_free(context);
    lx_instance_free(instance);
    lx_program_free(program);
    (void)fclose(input);
    return (int)status;
}

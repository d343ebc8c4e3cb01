/* Programs: compiled from a rule, or mapped from a .lxb. */
#include "runtime/program.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compiler/compile.h"
#include "runtime/files/io.h"

const char *lx_version(void) {
    return LX_VERSION;
}

/* Diagnostics come in order of position, so one pass over the rule finds all their lines. */
typedef struct reporter {
    const lx_compile_options *options;
    lx_text rest;
    uint32_t line; /* that `rest` starts with */
} reporter;

static void report_with_line(void *self, const lx_diagnostic *diagnostic) {
    reporter *to = self;
    size_t end = lx_text_find(to->rest, LX_LITERAL("\n"));
    for (; to->line < diagnostic->position.line && end != LX_NOT_FOUND; to->line++) {
        to->rest = lx_text_from(to->rest, end + 1);
        end = lx_text_find(to->rest, LX_LITERAL("\n"));
    }
    lx_text line = {to->rest.bytes, to->line == diagnostic->position.line ? LX_MIN(end, to->rest.length) : 0};
    if (lx_text_ends_with(line, LX_LITERAL("\r"))) line.length--;
    to->options->report(to->options->self, diagnostic, line);
}

static lx_status open_image(lx_program *program, const char *name, lx_text image, lx_error *error) {
    program->image = image;
    lx_status status = lx_image_open(image, &program->arena, &program->code, error);
    if (status == LX_INVALID) lx_error_add_context(error, "%s", name);
    return status;
}

static lx_status build(lx_program *program, const char *name, lx_text rule, const lx_compile_options *options,
                       lx_error *error) {
    lx_status status;
    if (lx_image_is_recognised(rule)) {
        lx_buffer_add_text(&program->bytes, rule);
        status = lx_buffer_status(&program->bytes);
    } else {
        reporter to = {options, lx_text_without_mark(rule), 1};
        lx_compilation compilation = {.name = lx_text_of(name),
                                      .source = rule,
                                      .host = &program->world.host,
                                      .embed_resources = options != NULL && options->embed_resources,
                                      .report = options != NULL && options->report != NULL ? report_with_line
                                                                                           : NULL,
                                      .self = &to};
        status = lx_compile_image(&compilation, &program->bytes, error);
    }
    return status == LX_OK ? open_image(program, name, lx_buffer_text(&program->bytes), error) : status;
}

static lx_program *new_program(const lx_compile_options *options) {
    lx_program *program = calloc(1, sizeof *program);
    if (program != NULL) lx_world_init(&program->world, options == NULL ? NULL : options->environment);
    return program;
}

static lx_status keep_or_free(lx_status status, lx_program **program) {
    if (status == LX_OK) return LX_OK;
    lx_program_free(*program);
    *program = NULL;
    return status;
}

lx_status lx_program_compile(const char *name, lx_text rule, const lx_compile_options *options,
                             lx_program **program, lx_error *error) {
    *program = new_program(options);
    if (*program == NULL) return LX_OUT_OF_MEMORY;
    return keep_or_free(build(*program, name, rule, options, error), program);
}

static lx_status load(lx_program *program, const char *path, int descriptor,
                      const lx_compile_options *options, lx_error *error) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0) return lx_fail_errno(error, "cannot read the rule %s", path);
    if (S_ISREG(facts.st_mode) && lx_world_note_file(&program->world, lx_identity_of(&facts)) != LX_OK) {
        return LX_OUT_OF_MEMORY;
    }
    char start[64];
    ssize_t length = pread(descriptor, start, sizeof start, 0);
    if (length > 0 && lx_image_is_recognised((lx_text){start, (size_t)length})) {
        void *pages = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
        if (pages == MAP_FAILED) return lx_fail_errno(error, "cannot map %s", path);
        return open_image(program, path, (lx_text){pages, (size_t)facts.st_size}, error);
    }
    /* Cut to nothing, a .lxb would pass for the empty rule, which copies every event. */
    if (S_ISREG(facts.st_mode) && lx_text_ends_with(lx_text_of(path), LX_LITERAL(".lxb"))) {
        return lx_fail(error, LX_INVALID, "%s is not a compiled rule, or is damaged or truncated", path);
    }
    lx_buffer rule = {0};
    lx_status status = LX_INVALID;
    if (lx_read_all(descriptor, &rule)) {
        status = build(program, path, lx_buffer_text(&rule), options, error);
    } else {
        lx_error_set_errno(error, "cannot read the rule %s", path);
    }
    lx_buffer_free(&rule);
    return status;
}

lx_status lx_program_load(const char *path, const lx_compile_options *options, lx_program **program,
                          lx_error *error) {
    *program = NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        lx_error_set_errno(error, "cannot open the rule %s", path);
        return LX_INVALID;
    }
    *program = new_program(options);
    lx_status status = *program == NULL ? LX_OUT_OF_MEMORY : load(*program, path, descriptor, options, error);
    close(descriptor);
    return keep_or_free(status, program);
}

lx_status lx_program_save(const lx_program *program, const char *path, lx_error *error) {
    struct stat facts;
    if (stat(path, &facts) == 0 && lx_world_has_read((lx_world *)&program->world, lx_identity_of(&facts))) {
        return lx_fail(error, LX_INVALID, "%s is the rule or one of its tables, so it cannot be the output",
                       path);
    }
    return lx_replace_file(path, program->image, error);
}

lx_text lx_program_image(const lx_program *program) {
    return program->image;
}

char *lx_program_disassemble(const lx_program *program) {
    lx_buffer listing = {0};
    lx_disassemble(&program->code, &listing);
    lx_buffer_add_byte(&listing, '\0');
    if (listing.failed) lx_buffer_free(&listing);
    return listing.bytes;
}

void lx_program_free(lx_program *program) {
    if (program == NULL) return;
    lx_arena_free(&program->arena);
    if (program->image.bytes != NULL && program->bytes.bytes == NULL) {
        munmap((void *)program->image.bytes, program->image.length);
    }
    lx_buffer_free(&program->bytes);
    lx_world_free(&program->world);
    free(program);
}

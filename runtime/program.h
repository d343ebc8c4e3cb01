/* The insides of programs and instances, for the rest of the runtime. */
#ifndef LX_RUNTIME_PROGRAM_H
#define LX_RUNTIME_PROGRAM_H

#include "runtime/resources/loader.h"
#include "vm/binding.h"

struct lx_program {
    lx_code code;
    lx_text image; /* mapped, or in `bytes` */
    lx_buffer bytes;
    lx_buffer rule;                    /* its text; empty if it came as a .lxb */
    const lx_dictionary *sample_names; /* while it is compiled */
    lx_arena arena;
    lx_world world; /* of its compilation; only its list of files is used afterwards */
};

struct lx_instance {
    const lx_program *program;
    lx_world world;
    lx_binding *binding;         /* under the world's lock */
    _Atomic uint64_t generation; /* counts bindings, so that a thread notices a new one without the lock */
    pthread_mutex_t runners_lock;
    struct lx_runner *runners;
};

/* Compiles `rule`, or if that is NULL loads the file `name`. `sample_names` is as for lx_compilation. */
lx_status lx_program_make(const char *name, const lx_text *rule, const lx_compile_options *options,
                          const lx_dictionary *sample_names, lx_program **program, lx_error *error);

/* The present binding, for the caller to release. */
lx_binding *lx_instance_binding(lx_instance *instance);
/* Takes over a refreshed binding. Batches under way finish on the old one. */
void lx_instance_publish(lx_instance *instance, lx_binding *binding);
/* Whether the file is the rule, or a table that it reads. */
bool lx_instance_has_read(lx_instance *instance, lx_file_identity file);

#endif

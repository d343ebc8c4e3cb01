/* Instances: a program, its world and the binding that is current. */
#include <stdlib.h>

#include "runtime/program.h"
#include "runtime/resources/refresher.h"

lx_status lx_instance_new(const lx_program *program, const lx_environment *environment,
                          lx_instance **instance, lx_error *error) {
    *instance = NULL;
    lx_instance *fresh = calloc(1, sizeof *fresh);
    if (fresh == NULL) return LX_OUT_OF_MEMORY;
    fresh->program = program;
    lx_world_init(&fresh->world, environment);
    pthread_mutex_init(&fresh->runners_lock, NULL);
    fresh->world.code = &program->code;
    fresh->world.refresher = lx_refresher_new(fresh);
    lx_status status =
        fresh->world.refresher == NULL
            ? LX_OUT_OF_MEMORY
            : lx_binding_new(&program->code, &fresh->world.host, lx_simd_best(), &fresh->binding, error);
    if (status == LX_OK) status = lx_refresher_start(fresh->world.refresher, error);
    if (status != LX_OK) {
        lx_instance_free(fresh);
        return status;
    }
    *instance = fresh;
    return LX_OK;
}

void lx_instance_free(lx_instance *instance) {
    if (instance == NULL) return;
    lx_refresher_free(instance->world.refresher);
    lx_binding_release(instance->binding);
    pthread_mutex_destroy(&instance->runners_lock);
    lx_world_free(&instance->world);
    free(instance);
}

lx_binding *lx_instance_binding(lx_instance *instance) {
    pthread_mutex_lock(&instance->world.lock);
    lx_binding *binding = lx_binding_retain(instance->binding);
    pthread_mutex_unlock(&instance->world.lock);
    return binding;
}

void lx_instance_publish(lx_instance *instance, lx_binding *binding) {
    pthread_mutex_lock(&instance->world.lock);
    lx_binding *old = instance->binding;
    instance->binding = binding;
    instance->generation++;
    pthread_mutex_unlock(&instance->world.lock);
    lx_binding_release(old);
}

bool lx_instance_has_read(lx_instance *instance, lx_file_identity file) {
    return lx_world_has_read(&instance->world, file) ||
           lx_world_has_read((lx_world *)&instance->program->world, file);
}

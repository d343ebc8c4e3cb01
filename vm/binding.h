/* A program with its parameters and resources filled in and its calls prepared. A binding is
 * immutable and counts its references, so threads share it and a refresh makes a new one. */
#ifndef LX_BINDING_H
#define LX_BINDING_H

#include "vm/program.h"

typedef struct lx_binding lx_binding;

/* `code` and `host` must outlive the binding and all made from it. A resource that cannot be loaded,
 * or whose content a call refuses, gives LX_IO_ERROR, with the place in the rule in the message. */
lx_status lx_binding_new(const lx_code *code, const lx_host *host, lx_simd simd, lx_binding **binding,
                         lx_error *error);

/* A new binding in which one resource is loaded again and what depends on it rebuilt; the rest is
 * shared with `old`, which is left as it was whatever happens. */
lx_status lx_binding_refresh(const lx_binding *old, uint32_t resource, lx_binding **fresh, lx_error *error);

lx_binding *lx_binding_retain(lx_binding *binding);
void lx_binding_release(lx_binding *binding);

#endif

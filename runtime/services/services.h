/* The connectors that this build has beyond the engine's own. */
#ifndef LX_SERVICES_H
#define LX_SERVICES_H

#include "runtime/lx.h"

/* For lx_environment's `connectors`. */
extern const lx_connector *const lx_service_connectors[];

#endif

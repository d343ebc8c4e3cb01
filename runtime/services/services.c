/* The connectors that this build has beyond the engine's own. */
#include "runtime/services/services.h"

const lx_connector *const lx_service_connectors[] = {
    NULL,
};

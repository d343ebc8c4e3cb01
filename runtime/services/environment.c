/* Offering the services to an environment. */
#include "runtime/lx_services.h"
#include "runtime/services/services.h"

void lx_use_services(lx_environment *environment) {
    environment->connectors = lx_service_connectors;
}

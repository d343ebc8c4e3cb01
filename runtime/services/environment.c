/* Offering the services to an environment. */
#include "runtime/lx_services.h"
#include "runtime/services/services.h"

#ifdef LX_WITH_MYSQL
#include "runtime/services/mysql/table.h"
#endif

static const lx_loader *const loaders[] = {
#ifdef LX_WITH_MYSQL
    &lx_mysql_loader,
#endif
    NULL,
};

void lx_use_services(lx_environment *environment) {
    environment->connectors = lx_service_connectors;
    environment->loaders = loaders;
}

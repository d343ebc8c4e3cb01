/* The connectors that this build has beyond the engine's own. */
#include "runtime/services/services.h"

#ifdef LX_WITH_KAFKA
#include "runtime/services/kafka/kafka.h"
#endif
#ifdef LX_WITH_SLS
#include "runtime/services/sls/connector.h"
#endif

const lx_connector *const lx_service_connectors[] = {
#ifdef LX_WITH_KAFKA
    &lx_kafka_connector,
#endif
#ifdef LX_WITH_SLS
    &lx_sls_connector,
#endif
    NULL,
};

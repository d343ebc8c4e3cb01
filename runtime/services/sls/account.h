/* Where an sls:// source or target is, and with which keys: its URI and settings, checked. */
#ifndef LX_SLS_ACCOUNT_H
#define LX_SLS_ACCOUNT_H

#include "runtime/http/signature.h"
#include "runtime/http/url.h"

/* Its texts point into the endpoint, the process's environment or `arena`. */
typedef struct lx_sls_account {
    lx_environment environment;
    const char *name; /* the URI without its query */
    lx_text project, logstore;
    lx_http_endpoint endpoint;
    bool is_direct;             /* connect to the endpoint itself, and name the project only in Host */
    lx_credentials credentials; /* with no id, requests go unsigned */
    lx_text region, ca_file;
    bool is_of_job; /* which tells of trouble itself, and is resumed after a stop */

    /* Of a source. */
    lx_period received;
    bool follows;
    lx_text group, consumer; /* no group if empty */
    int64_t group_timeout;   /* seconds */

    lx_arena arena;
} lx_sls_account;

/* Whatever the status, free `account->arena` afterwards. Messages never quote a value. */
lx_status lx_sls_account_read(const lx_endpoint *endpoint, const lx_environment *environment, bool is_source,
                              lx_sls_account *account, lx_error *error);

/* Tells the user, through the environment. */
LX_PRINTF(2) void lx_sls_warn(const lx_sls_account *account, const char *format, ...);

#endif

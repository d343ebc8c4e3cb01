/* Addressing and signing a request for an object in Alibaba Cloud OSS. */
#ifndef LX_OSS_H
#define LX_OSS_H

#include "runtime/http/signature.h"
#include "runtime/http/url.h"

typedef struct lx_oss_object {
    lx_text bucket, key;
    lx_text region; /* if empty, requests are signed with V1 */
} lx_oss_object;

/* "cn-hangzhou" for oss-cn-hangzhou[-internal].aliyuncs.com; empty for a host that names no region. */
lx_text lx_oss_region_of(lx_text host);
/* Adds the object's URL, and a NUL. */
void lx_oss_add_url(lx_buffer *url, const lx_http_endpoint *endpoint, bool is_custom_domain,
                    const lx_oss_object *object);
/* Adds the value of Authorization for a request with these headers, which hold its date. */
void lx_oss_sign(lx_buffer *authorization, const lx_credentials *credentials, const char *method,
                 const lx_oss_object *object, const lx_pair *headers, size_t header_count);

#endif

/* libcurl, loaded when it is first needed. */
#include "runtime/http/libcurl.h"

#include <dlfcn.h>
#include <string.h>

static bool find(void *library, const char *name, void *pointer) {
    void *function = dlsym(library, name);
    memcpy(pointer, (const void *)&function, sizeof function);
    return function != NULL;
}

bool lx_libcurl_load(lx_libcurl *curl) {
    void *library = dlopen(LX_LIBCURL_FILE, RTLD_LAZY | RTLD_NODELETE);
    if (library == NULL) return false;
    bool is_whole = true;
#define FIND(name) is_whole &= find(library, "curl_" #name, (void *)&curl->name);
    LX_LIBCURL_FUNCTIONS(FIND)
    dlclose(library);
    return is_whole;
}

/* Taking values out of a job file's YAML. Each function reports what is wrong, and gives nothing. */
#ifndef LX_JOB_DOCUMENT_H
#define LX_JOB_DOCUMENT_H

#include <yaml.h>

#include "runtime/jobs/job.h"

typedef struct lx_document {
    lx_jobs *jobs;
    yaml_document_t yaml;
    size_t visit_count; /* aliases can make a small file a vast one */
    bool is_too_large, is_out_of_memory;
} lx_document;

typedef struct lx_entry {
    const char *key;
    lx_position place;
    yaml_node_t *value;
} lx_entry;

typedef struct lx_entries {
    lx_entry *items;
    size_t count;
} lx_entries;

/* If it gives true, the caller deletes `yaml`. */
bool lx_document_parse(lx_document *document, lx_text text);
lx_position lx_node_place(const yaml_node_t *node);
/* Those of a mapping, with any that "<<" merges in. */
lx_entries lx_document_entries(lx_document *document, lx_entry mapping);
/* The items of a list, each under the list's key. */
lx_entries lx_document_items(lx_document *document, lx_entry list);

typedef enum lx_text_use {
    LX_MAY_BE_EMPTY = 1 << 0,
    LX_MAY_BE_SECRET = 1 << 1,
    LX_MAY_BE_UNSET = 1 << 2 /* a variable that is not set counts as empty */
} lx_text_use;

/* A single value, with each ${NAME} replaced; or NULL. */
const char *lx_document_text(lx_document *document, lx_entry entry, unsigned use);
/* Gives `pointer` back, having noted whether it is NULL for want of memory. */
void *lx_document_check(lx_document *document, void *pointer);

#endif

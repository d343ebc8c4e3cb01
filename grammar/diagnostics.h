/* The errors and warnings found in a rule, gathered so that one pass reports them all. */
#ifndef LX_DIAGNOSTICS_H
#define LX_DIAGNOSTICS_H

#include "grammar/base/buffer.h"

/* Set `list.arena`. A step that runs out of memory sets `list.failed`, which ends the compilation. */
typedef struct lx_diagnostics {
    lx_buffer list; /* lx_diagnostic */
    size_t error_count;
} lx_diagnostics;

LX_PRINTF(3) void lx_report_error(lx_diagnostics *diagnostics, lx_position position, const char *format, ...);
LX_PRINTF(3)
void lx_report_warning(lx_diagnostics *diagnostics, lx_position position, const char *format, ...);
/* Zeroed memory from the list's arena; NULL, and the failure noted, if there is none. */
void *lx_diagnostics_allocate(lx_diagnostics *diagnostics, size_t count, size_t size);
void lx_diagnostics_sort(lx_diagnostics *diagnostics);

#endif

/* This program's own write, pwrite, fsync, fdatasync and ftruncate stand in for the C library's. */
#ifndef LX_TEST_INJECTION_H
#define LX_TEST_INJECTION_H

#include <stdbool.h>

extern _Atomic int calls_until_fault; /* 0 for never */
extern _Atomic int faults_in_a_row;
extern _Atomic int sync_count; /* of fdatasync */
extern void (*before_sync)(void);
/* While it says so, every write fails. May be NULL. */
extern bool (*is_disk_full)(void);

#endif

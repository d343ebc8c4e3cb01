/* Making writes and syncs fail. A failed write has written half. */
#include "tests/unit/store/injection.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

_Atomic int calls_until_fault, faults_in_a_row, sync_count;
void (*before_sync)(void);
bool (*is_disk_full)(void);

static bool is_fault_due(void) {
    if (calls_until_fault == 0 || --calls_until_fault > 0) return false;
    if (--faults_in_a_row > 0) calls_until_fault = 1;
    return true;
}

static ssize_t write_or_fail(long call, int file, const void *bytes, size_t length, off_t offset) {
    struct stat facts;
    bool is_on_disk = file > STDERR_FILENO && fstat(file, &facts) == 0 && S_ISREG(facts.st_mode);
    bool fails = is_on_disk && (is_fault_due() || (is_disk_full != NULL && is_disk_full()));
    ssize_t count = syscall(call, file, bytes, fails ? length / 2 : length, offset);
    if (fails) errno = ENOSPC;
    return fails ? -1 : count;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
ssize_t pwrite(int file, const void *bytes, size_t length, off_t offset) {
    return write_or_fail(SYS_pwrite64, file, bytes, length, offset);
}

ssize_t write(int file, const void *bytes, size_t length) {
    return write_or_fail(SYS_write, file, bytes, length, 0);
}

/* No test cuts the power for real, so nothing need reach the disk. */
int fsync(int file) {
    (void)file;
    errno = EIO;
    return is_fault_due() ? -1 : 0;
}

int fdatasync(int file) {
    sync_count++;
    if (before_sync != NULL) before_sync();
    return fsync(file);
}

int ftruncate(int file, off_t length) {
    errno = EIO;
    return is_fault_due() ? -1 : (int)syscall(SYS_ftruncate, file, length);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

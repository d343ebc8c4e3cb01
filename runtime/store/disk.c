/* The file operations of Logstores. */
#include "runtime/store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

lx_file_name lx_numbered_name(uint64_t number, const char *extension) {
    lx_file_name name;
    snprintf(name.text, sizeof name.text, "%020" PRIu64 ".%s", number, extension);
    return name;
}

int lx_compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

bool lx_list_numbered(int folder, const char *extension, lx_buffer *numbers) {
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, NULL, lx_compare_entries);
    for (int index = 0; index < count; index++) {
        uint64_t number = strtoull(entries[index]->d_name, NULL, 10);
        if (strcmp(entries[index]->d_name, lx_numbered_name(number, extension).text) == 0) {
            lx_buffer_add(numbers, &number, sizeof number);
        }
        free(entries[index]);
    }
    free(entries);
    if (numbers->failed) errno = ENOMEM;
    return count >= 0 && !numbers->failed;
}

int lx_open_folder(int parent, const char *name) {
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool lx_make_folder(int parent, const char *name) {
    return mkdirat(parent, name, 0777) == 0 ? fsync(parent) == 0 : errno == EEXIST;
}

bool lx_make_folders(const char *path) {
    char *copy = strdup(path);
    int folder = copy == NULL ? -1 : lx_open_or_make_folders(copy);
    free(copy);
    bool is_made = folder >= 0;
    lx_close_file(&folder);
    return is_made;
}

bool lx_lock_file(int file) {
    while (flock(file, LOCK_EX) != 0) {
        if (errno != EINTR) return false;
    }
    return true;
}

bool lx_read_at(int file, void *bytes, size_t length, uint64_t offset) {
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(file, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (count == 0) errno = ENODATA;
        if (count <= 0 && errno != EINTR) return false;
        if (count > 0) done += (size_t)count;
    }
    return true;
}

bool lx_write_at(int file, lx_text bytes, uint64_t offset) {
    for (size_t done = 0; done < bytes.length;) {
        ssize_t count = pwrite(file, bytes.bytes + done, bytes.length - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) done += (size_t)count;
    }
    return true;
}

bool lx_file_size(int file, uint64_t *size) {
    struct stat status;
    if (fstat(file, &status) != 0) return false;
    *size = (uint64_t)status.st_size;
    return true;
}

bool lx_put_file(int folder, const char *name, lx_text content) {
    static const char draft[] = "draft";
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool is_done = file >= 0 && lx_write_at(file, content, 0) && fdatasync(file) == 0 &&
                   renameat(folder, draft, folder, name) == 0;
    lx_close_file(&file);
    return is_done;
}

void lx_close_file(int *file) {
    int cause = errno;
    if (*file >= 0) close(*file);
    *file = -1;
    errno = cause;
}

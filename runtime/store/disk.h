/* The file operations of Logstores. Those that give a bool leave the cause of a failure in errno. */
#ifndef LX_STORE_DISK_H
#define LX_STORE_DISK_H

#include <dirent.h>

#include "grammar/base/buffer.h"

/* Segments and index runs are named by the position of their first record. */
typedef struct lx_file_name {
    char text[40];
} lx_file_name;

lx_file_name lx_numbered_name(uint64_t number, const char *extension);
/* For scandir: byte order, in any locale. */
int lx_compare_entries(const struct dirent **a, const struct dirent **b);
/* Adds the numbers of the files with that extension to the empty `numbers`, as uint64_t, in order. */
bool lx_list_numbered(int folder, const char *extension, lx_buffer *numbers);

/* -1 on failure. */
int lx_open_folder(int parent, const char *name);
/* Makes the folder durably, unless it is there. */
bool lx_make_folder(int parent, const char *name);
/* Opens the folder, having made it and those above it likewise. -1 on failure. */
int lx_open_or_make_folders(char *path);
/* The same, without keeping it open. */
bool lx_make_folders(const char *path);
/* Waits for the exclusive lock of an open file or folder. */
bool lx_lock_file(int file);

/* A file that ends too soon gives ENODATA. */
bool lx_read_at(int file, void *bytes, size_t length, uint64_t offset);
bool lx_write_at(int file, lx_text bytes, uint64_t offset);
bool lx_file_size(int file, uint64_t *size);
/* Gives `name` that content, whole or not at all, under a lock of the caller's. The content is durable when
 * it appears; the name is once the folder has been synced. */
bool lx_put_file(int folder, const char *name, lx_text content);

/* Does nothing for -1, and keeps errno. */
void lx_close_file(int *file);

#endif

/* replace.h: writes a file, all or nothing, and never over a file of another kind. A
 * reader sees the old file or the new one, and after a failure a file that was there is as it was.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "analysis/util/error.h"

struct file_format {
    const char *name; /* for "it is not ...": "a snapshot" */
    void (*write)(const void *data, FILE *out);
    bool (*recognize)(const char *path); /* asked only of a regular file that is not empty */
    uint64_t most_bytes; /* a larger file could not be opened again; 0 for no limit */
};

/* Whether replace_file could write to path now. It changes nothing. */
bool replace_check(const char *path, const struct file_format *format, struct error *err);

/* A symbolic link is followed, and a file keeps its permissions. A character device, a pipe and the
 * file that stdout or stderr goes to are written in place. */
bool replace_file(const char *path, const struct file_format *format, const void *data,
                  struct error *err);

/* As replace_file, for a file that is written over a long time: begin, write to the stream, and
 * finish or cancel. Those two free it. path and format are borrowed until then. NULL on failure. */
struct replacement *replace_begin(const char *path, const struct file_format *format,
                                  struct error *err);
FILE *replace_stream(const struct replacement *replacement);
bool replace_finish(struct replacement *replacement, struct error *err);
void replace_cancel(struct replacement *replacement);

/* Whether two paths lead to one file, which need not exist yet. */
bool replace_same_target(const char *path, const char *other);

/* For a format's recognize. */
bool replace_starts_with(const char *path, const char *signature);

/* host_object.h: the functions and lines at addresses in an executable or a shared library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collectors/record/stack.h"

struct host_place {
    const char *symbol; /* mangled; or NULL */
    const char *file;   /* or NULL */
    uint32_t line;
};

#define HOST_OBJECT_MOST_INLINED 32

struct host_object;

/* NULL unless the file is the build that was recorded. Lines take far longer to read than names. */
struct host_object *host_object_open(const char *path, const struct record_object *recorded,
                                     bool with_lines);
void host_object_close(struct host_object *object);

/* The function that holds the address, and then those that are inlined there, from the outermost.
 * Returns how many, which is at least 1. The strings hold until the next call. */
size_t host_object_find(struct host_object *object, uint64_t address,
                        struct host_place ret[HOST_OBJECT_MOST_INLINED]);

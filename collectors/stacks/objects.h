/* objects.h: the executable and libraries that stacks have passed through. They are found in
 * /proc/self/maps, because dl_iterate_phdr takes the loader's lock: a thread that holds that may be
 * waiting for the GIL, and a child that is forked meanwhile never gets it. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "collectors/record/stack.h"
#include "collectors/stacks/safe_read.h"

struct object {
    struct record_object record; /* but for the file's size and time */
    const char *path;
    uintptr_t start, end; /* of its code; both are 0 once it has been unloaded */
    uintptr_t header, bias;
    uintptr_t eh_frame_hdr; /* or 0 */
    uint64_t fingerprint;   /* of its program headers and build id */
    bool is_plumbing;       /* the driver, CUPTI or the collector */
};

/* Zeroed is empty. The worker may read the record and path of those up to count. */
struct objects {
    _Atomic uint32_t count;
    uint32_t unloads; /* that have been noticed */
    size_t path_bytes;
    struct object by_id[RECORD_MAX_OBJECTS];
    char paths[RECORD_MAX_OBJECTS * 128];
    char lines[4 * PATH_MAX]; /* scratch */
};

/* NULL for code that is in no file, such as a JIT compiler's. */
const struct object *objects_find(struct objects *objects, struct safe_reader *reader,
                                  uintptr_t address);

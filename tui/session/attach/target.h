/* target.h: a running process as /proc shows it, and whether the collector could work in it.
 * Nothing here stops or changes the process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "analysis/util/error.h"

struct target {
    int pid;
    char *command; /* its arguments, with spaces between them and without their secrets */
    int maps;      /* its list of mappings, kept open; or -1 */
    struct target_mapping {
        uint64_t start, end, offset;
        bool is_code;
        char *path; /* empty if it has none */
    } * mappings;   /* in the order of their addresses */
    size_t mapping_count;
};

/* Fails unless it is a CUDA process that this warptop may enter. The error is a sentence or two,
 * with the remedy. Call target_deinit whatever the result. */
bool target_init(struct target *target, int pid, struct error *err);
void target_deinit(struct target *target);

/* Whether there is such a process, with the CUDA driver loaded. */
bool target_uses_cuda(int pid);

bool target_read(const struct target *target, uint64_t address, void *ret, size_t size);

/* NULL if nothing is mapped there. */
const struct target_mapping *target_mapping_at(const struct target *target, uint64_t address);

/* Whether the name of the mapped file matches a pattern of fnmatch's, with @(a|b) for a choice. */
bool target_mapping_is(const struct target_mapping *mapping, const char *pattern);

/* Whether it finds the same file at that path. In a container it may not. */
bool target_sees(const struct target *target, const char *path);

bool target_is_alive(const struct target *target);

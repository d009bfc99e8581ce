/* host_log.h: the newest totals of one process's driver calls, and of the gaps between them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collectors/record/host.h"

/* Zeroed is empty. */
struct host_log {
    struct host_log_call {
        struct record_host_call record;
        char *name; /* with no suffix for its version */
    } * calls;
    size_t call_count;
    struct record_host_gap *gaps;
    size_t gap_count;
};

void host_log_deinit(struct host_log *log);

/* Both are false for a record that names what the log lacks, or that is past a limit. */
bool host_log_update_call(struct host_log *log, const struct record_host_call *call,
                          const char *name, size_t name_bytes);
bool host_log_update_gap(struct host_log *log, const struct record_host_gap *gap);

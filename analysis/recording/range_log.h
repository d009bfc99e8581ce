/* range_log.h: one process's NVTX ranges, their newest times, and those of each row within them. */
#pragma once

#include <stdbool.h>
#include <uthash.h>

#include "analysis/recording/recent.h"
#include "collectors/record/range_time.h"

struct range_log_row {
    struct record_range_row record; /* range and row are the key */
    /* The totals before each of the latest checkpoints in which they changed. */
    struct {
        uint64_t serial;
        struct record_range_row totals;
    } before[RECENT_CHECKPOINTS];
    UT_hash_handle hh;
};

/* Zeroed is empty. */
struct range_log {
    struct range_log_range {
        struct record_range record;
        char *name;
        char *domain; /* or NULL */
        struct record_range_time time;
        struct {
            uint64_t serial;
            struct record_range_time time;
        } before[RECENT_CHECKPOINTS];
    } * ranges;
    size_t count;
    struct range_log_row *rows;
};

void range_log_deinit(struct range_log *log);

/* These are false for a record that names what the log lacks, or that is past a limit. */
bool range_log_add(struct range_log *log, const struct record_range *range, const char *names,
                   size_t bytes);
bool range_log_update(struct range_log *log, const struct record_range_row *totals,
                      const struct recent *recent);
bool range_log_update_time(struct range_log *log, const struct record_range_time *time,
                           const struct recent *recent);

/* What was added since the oldest checkpoint. */
struct record_range_row range_log_recent(const struct range_log_row *row,
                                         const struct recent *recent);
struct record_range_time range_log_recent_time(const struct range_log_range *range,
                                               const struct recent *recent);

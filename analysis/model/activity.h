/* activity.h: the parts of a profile that are about the program as a whole and not one row: how its
 * time on each GPU went, its NVTX ranges, and the launches that have no row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/util/packed.h"
#include "collectors/record/format.h"

/* In place of a profile_kernel's id. An id may also lead nowhere: --kernel hides rows. */
#define JOB_NO_KERNEL UINT64_MAX

/* What an event is: an enum record_copy_kind, or one of these. The last four are the host's. */
enum {
    JOB_KERNEL = RECORD_COPY_KIND_COUNT,
    JOB_RANGE,
    JOB_WAIT,
    JOB_HOLD,
    JOB_PAUSE,
    JOB_KIND_COUNT,
};
extern const char *const job_kind_names[JOB_KIND_COUNT];  /* as in JSON: "to_device" */
extern const char *const job_kind_titles[JOB_KIND_COUNT]; /* "copy to GPU" */

struct job_event {
    uint64_t start_ns; /* after the start of its list */
    uint64_t duration_ns;
    uint32_t stream; /* for a range, its depth */
    uint32_t kind;
    uint64_t kernel;
    const char *name; /* of a range */
    /* If it stands for several neighbours: how many, and their time. Otherwise both are 0. */
    uint32_t merged;
    uint32_t unused; /* a packed item has no padding */
    uint64_t busy_ns;
};

/* What one process did on one GPU over the whole run, whatever the profile's window. Idle means
 * that this process had nothing running: another may have. */
struct job_activity {
    size_t process;
    size_t device;

    uint64_t start_ns; /* of the first kernel, in CLOCK_REALTIME; 0 if unknown */

    /* From the start of the first kernel to the end of the last. The next five add up to it. */
    uint64_t span_ns;
    uint64_t kernel_ns;
    uint64_t copy_only_ns;
    uint64_t short_gap_ns; /* idle, in gaps under RECORD_SHORT_GAP_NS: the cost of launching */
    uint64_t long_gap_ns;  /* idle for longer: the program's other work, or warptop holding it */
    uint64_t untraced_ns;  /* the kernel trace was paused */
    int64_t held_ns;       /* the part of long_gap_ns in which warptop held it; -1 if unknown */
    /* Estimates of the first two within untraced_ns. The first is 0 only if neither is known. */
    uint64_t untraced_kernel_ns;
    uint64_t untraced_copy_ns;
    struct record_copies copies[RECORD_COPY_KIND_COUNT]; /* those outside the span too */

    uint64_t events_start_ns; /* CLOCK_REALTIME */
    struct packed events;     /* of job_event: the latest, by start */

    /* By start: what came before those, ever coarser with age, and the host's events beside both.
     */
    uint64_t history_start_ns; /* CLOCK_REALTIME */
    struct packed history;
};

#define JOB_FOLDED_RANGES "(other ranges)"

/* For how long a range was open in one process; see record/range_time.h. */
struct job_range_time {
    size_t process;
    uint64_t calls;
    uint64_t summed_ns;
    uint64_t wall_ns;
    uint64_t idle_ns;
    uint64_t held_ns;
    uint64_t unseen_ns;
};

/* An NVTX range. Those with the same names from the outermost inwards are one, in any process. */
struct job_range {
    uint64_t id;        /* stays the same as a live recording grows */
    const char *name;   /* a placeholder, if folded */
    const char *domain; /* NULL for the default one */
    bool folded;        /* stands for a range's children past RECORD_MAX_RANGE_CHILDREN */
    uint32_t depth;     /* 0 for an outermost one; what is within a range follows it directly */
    uint64_t launches;  /* these three include the ranges within it */
    uint64_t total_ns;
    uint64_t untraced_ns; /* the estimated part of that */

    /* What was launched with this as the innermost range; most GPU time first. */
    struct job_share {
        uint64_t kernel;
        uint64_t launches;
        uint64_t total_ns;
        uint64_t untraced_launches, untraced_ns; /* parts of those two */
    } * kernels;
    size_t kernel_count;

    struct job_range_time *times; /* none in a run that 0.1.0 recorded */
    size_t time_count;
};

/* Launches of one shape that the driver refused. */
struct job_failure {
    size_t process;
    size_t device;
    const char *name; /* short; empty if it is not known */
    struct record_shape shape;
    uint32_t error; /* CUresult */
    uint64_t count;
    const char *why; /* sentences: what was short, and what would fit */
};

/* A kernel that stall samples caught and the trace never saw: one launched from the device. */
struct job_device_launch {
    size_t process;
    const char *name; /* short */
    const char *mangled;
    uint64_t cubin_crc;
    uint64_t samples;
};

/* A file or sub-folder of a recording from which nothing could be read, such as a rank's. */
struct job_left_out {
    const char *name; /* its path within the recording's folder */
    const char *why;
};

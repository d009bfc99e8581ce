/* profile.h: everything that a screen or report shows about a run, with the arithmetic done. A
 * recording and a snapshot both become one of these, so no view knows which it is showing.
 *
 * A profile owns its arrays and strings, but for a recording's names, which last as long as its
 * feed. Strings are valid UTF-8 but may hold control characters: escape them on the way to a
 * terminal (text.h). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/code/occupancy.h"
#include "analysis/code/pc_samples.h"
#include "analysis/model/activity.h"
#include "analysis/model/call_tree.h"
#include "analysis/model/host.h"
#include "analysis/model/metric.h"
#include "collectors/record/format.h"

struct profile_device {
    const char *name;
    const char *uuid;  /* "GPU-..." as NVML writes it */
    const char *arch;  /* "sm_90" */
    const char *host;  /* or NULL */
    int32_t smi_index; /* its number in nvidia-smi on that host; -1 if it is not known */
    bool is_numbered;  /* no other GPU of the profile has that host and number */
    const char *label; /* tells it from the others: "GPU 3", "node2 GPU 3", "GPU-5f2c81aa" */
    struct record_device limits;
    enum record_sampler sampler;
    const char *problem; /* why there are no counters, with the remedy; NULL if there are */

    /* Oldest first, RECORD_BUCKET_NS apart, ending at the profile's end. */
    struct profile_bucket {
        struct reading busy_pct;
        struct reading copy_pct; /* time with a copy or memset running, beside kernels or not */
        struct reading warps_per_sm;
        struct reading issue_pct;
        struct reading dram_bytes_per_s;
    } * history;
    size_t history_count;
};

struct profile_process {
    int pid;
    int32_t rank;      /* -1 if it has none */
    const char *host;  /* or NULL */
    const char *label; /* tells it from the profile's other processes: "rank 3", "pid 4121" */
    const char *command;
    uint64_t elapsed_ns;  /* these four are of its whole run */
    uint64_t tracing_ns;  /* what tracing added to that; only nominal, unless it is measured */
    uint64_t untraced_ns; /* the part of it in which the kernel trace was paused */
    uint64_t lost_records;
    struct record_warmup warmup; /* once it has ended, the first three of those begin there */
    uint64_t startup_ns;         /* of its GPUs' idle time, what a longer run would not repeat */
    enum profile_state {
        PROFILE_RUNNING,
        PROFILE_ENDED,
        PROFILE_CUT_SHORT, /* it died without warning, so its last launches may be missing */
    } state;
    bool tracing_measured;  /* from its rate of launching, traced and untraced */
    bool stopped;           /* collection did, while the process went on */
    bool stays_traced;      /* its CUPTI cannot stop when it is quiet; only a recording says so */
    bool quiet;             /* it stopped for want of a viewer; only a recording says so */
    bool attached;          /* collection began while the process was running */
    const char *problem;    /* why collection is off or incomplete, with the remedy; or NULL */
    const char *cupti_path; /* or NULL */
    const char *cupti_note; /* what that CUPTI lacks, and the package that has it; or NULL */
};

struct profile_stalls {
    enum reading_source source;
    const char *why; /* for unknown and mixed */
    bool stale;
    bool thin; /* too few samples to trust yet */
    uint64_t samples;
    double pct[RECORD_STALL_COUNT];
};

struct profile_function {
    uint64_t id;            /* stays the same as a live recording grows */
    const char *name;       /* "integrate<float>(float*)" */
    const char *short_name; /* "integrate<float>" */
    const char *label;      /* what tables call it: that, or "gemm bf16 128x128"; see label.h */
    const char *mangled;
    uint32_t form; /* from 1, if functions of this name differ in their code; otherwise 0 */
    const char *arch;
    size_t device;
    uint64_t cubin_crc; /* 0 if unknown */
    uint32_t registers;
    uint32_t static_shared_bytes;
    int64_t stack_bytes; /* -1 if unknown */
    int32_t barriers;    /* -1 if unknown */
    size_t kernel_count; /* with more than one shape, these stalls are of them all */
    struct profile_stalls stalls;
    struct pc_samples pcs;
    bool was_listed;         /* its snapshot had its instructions under it, and will again */
    bool has_operator_label; /* its label rests on its stacks too */
};

/* How a row's exact capture stands. */
struct profile_capture {
    enum profile_capture_state {
        PROFILE_CAPTURE_NONE, /* nobody asked; the rest follow enum record_exact_state */
        PROFILE_CAPTURE_WAITING,
        PROFILE_CAPTURE_CAPTURING,
        PROFILE_CAPTURE_DONE,
        PROFILE_CAPTURE_NEVER_IDLE,
        PROFILE_CAPTURE_IN_GRAPH,
        PROFILE_CAPTURE_COMMUNICATION,
        PROFILE_CAPTURE_FAILED,
        PROFILE_CAPTURE_GREEN_CONTEXT,
        PROFILE_CAPTURE_PARTIAL, /* the collector is done with it, but figures are missing */
    } state;
    uint32_t passes_done;
    uint32_t passes;        /* 0 until known */
    uint64_t launches;      /* those that were captured, and so are not among the timed ones */
    uint64_t unreturned_ns; /* for how long the launch under capture has been running */
    const char *why;        /* why it is not done, with the remedy; or NULL */
};

/* One function, launched with one shape by one process. */
struct profile_kernel {
    uint64_t id; /* stays the same as a live recording grows */
    size_t function;
    size_t device;
    size_t process; /* a snapshot from elsewhere may list none */
    int pid;
    struct record_shape shape;
    bool folded; /* stands for many shapes; its own is zero, but for what mean_blocks says */
    uint64_t mean_blocks; /* if only its grid varies: shape then has the rest. Otherwise 0 */
    uint32_t shared_executed_bytes; /* the carve-out in force */
    uint32_t green_sm_count;        /* the SMs that its green context owns; 0 outside one */

    uint64_t launches;
    uint64_t timed_launches;
    uint64_t graph_launches;
    uint64_t overlapped_launches; /* those that shared the GPU with another kernel or a copy */
    uint64_t untraced_launches;   /* with any, total_ns and the mean are estimates */
    uint64_t counted_launches;    /* of those; with any others, so is launches */
    uint64_t total_ns; /* of the timed launches, and of captured and untraced ones at their mean */
    uint64_t untraced_ns;       /* the untraced launches' part of that */
    uint64_t untraced_error_ns; /* its standard error */
    uint64_t min_ns;
    uint64_t max_ns;
    uint64_t last_end_ns; /* 0 in a snapshot */
    bool dropped;         /* it ran briefly, and then another form took over; see autotuning.h */
    float history_ns[RECORD_HISTORY_SLOTS];
    size_t history_count;

    uint32_t blocks_per_sm; /* 0 if unknown */
    unsigned limiters;      /* enum occupancy_limiter bits: what stops a further block */
    struct reading metrics[METRIC_COUNT];
    struct profile_stalls stalls; /* of this shape alone, or unknown; see profile_kernel_stalls */
    struct profile_capture capture;

    /* Of its launches in the whole run, most GPU time first; see call_sites.h. */
    struct call_share *stacks;
    size_t stack_count;
    const struct emulate_launch *launch; /* with its recorded parameters; or NULL */
};

struct profile {
    uint64_t start_ns; /* CLOCK_REALTIME */
    uint64_t elapsed_ns;
    uint64_t kernel_ns;          /* of every kernel, those that a filter hides included */
    uint64_t untraced_kernel_ns; /* the part of that which is estimated for untraced launches */
    bool ranges_hold_untraced;   /* launches; in a run of 0.1.0 they do not */
    uint64_t held_ns;
    uint64_t longest_hold_ns;
    uint64_t lost_records;
    uint64_t dropped_samples;
    uint64_t waiting_ns;        /* for how long unfinished GPU work has kept records back */
    size_t hidden_kernels;      /* rows that --kernel leaves out */
    uint64_t unclaimed_samples; /* PC samples in code that no traced kernel owns */
    const char *scope;          /* what scope.h has narrowed it to; or NULL */
    bool by_range; /* its rows hold only some launches, while its activities hold them all */

    /* How the command ended. Both are 0 if it succeeded, or if warptop did not see it end. */
    uint32_t exit_status;
    uint32_t exit_signal;

    /* Those of --complete, which added counters and stalls. Times are all the first run's. */
    uint32_t later_runs;
    const char *later_runs_problem; /* sentences about those that failed or differed; or NULL */

    struct profile_process *processes;
    size_t process_count;
    struct profile_device *devices;
    size_t device_count;
    struct profile_function *functions;
    size_t function_count;
    struct profile_kernel *kernels; /* most GPU time first */
    size_t kernel_count;
    struct profile_kernel **kernels_by_id;

    struct job_activity *activities;
    size_t activity_count;
    struct job_range *ranges; /* of those within one range, most GPU time first */
    size_t range_count;
    struct host_function *host_functions; /* by process, then most time first */
    size_t host_function_count;
    struct host_gap *host_gaps; /* by process, then most idle time first */
    size_t host_gap_count;
    struct job_failure *failures;
    size_t failure_count;
    struct job_device_launch *device_launched;
    size_t device_launched_count;
    struct job_left_out *left_out;
    size_t left_out_count;
    const struct call_frame **frames; /* by id */
    size_t frame_count;

    struct store *store;             /* the functions' machine code: see profile_code.h */
    struct code_links *code_links;   /* by function: see profile_code.c; or NULL */
    struct findings_cache *findings; /* see findings/findings.h */
    struct profile_owned {
        void **blocks;
        size_t block_count;
        struct pc_samples *pcs;
        size_t pcs_count;
    } owned;
};

/* Recordings and snapshots with more rows, or more functions, are refused. */
#define PROFILE_MAX_ROWS 100000

#define PROFILE_STATE_COUNT 3
extern const char *const profile_state_names[PROFILE_STATE_COUNT]; /* as in JSON: "cut_short" */

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);

/* Zeroed memory, and a copy of a string (NULL stays NULL), that last as long as the profile. */
void *profile_array(struct profile *profile, size_t count, size_t item_bytes);
const char *profile_text(struct profile *profile, const char *text);

/* Makes an allocation, or NULL, the profile's to free. */
void *profile_take(struct profile *profile, void *block);
struct pc_samples profile_take_pcs(struct profile *profile, struct pc_samples pcs);

/* Frees a block that it has lately taken. */
void profile_free(struct profile *profile, void *block);

/* A copy, as valid UTF-8, of a field of so many bytes that a NUL may end early. */
const char *profile_field(struct profile *profile, const char *bytes, size_t size);

/* Puts the rows in order: most GPU time first, then by id. */
void profile_sort(struct profile *profile);

/* A comparator of functions, in which those with the same code are equal, whatever their process or
 * GPU. */
int profile_compare_code(const void *left, const void *right);

/* The row with an id, or NULL. The rows must have been sorted. */
const struct profile_kernel *profile_find_kernel(const struct profile *profile, uint64_t id);

/* Drops the functions for which hidden[index] is true, and counts their rows in hidden_kernels. */
void profile_hide(struct profile *profile, const bool *hidden);

/* The stalls of a row's function, marked as mixed if the function has other rows too. Its samples
 * by instruction are as sound as these. */
struct profile_stalls profile_function_stalls(const struct profile_function *function);

/* The row's own stalls where they are known, and otherwise its function's. */
struct profile_stalls profile_kernel_stalls(const struct profile *profile,
                                            const struct profile_kernel *kernel);

/* The reasons that have samples, largest share first; returns how many. A warp that issues, or is
 * ready to, is not stalled, so those two are left out. */
size_t profile_rank_stalls(const struct profile_stalls *stalls,
                           enum record_stall ret[RECORD_STALL_COUNT]);

/* One reason's share, with the state of them all. */
struct reading profile_stall(const struct profile_stalls *stalls, enum record_stall reason);

/* Local loads and stores together, per launch. */
struct reading profile_local_bytes(const struct profile_kernel *kernel);

/* For a row with no stall samples: the scoreboard that exact capture found to take most of its
 * warps' time, and so to be the top stall; or NULL. */
const struct reading *profile_captured_stall(const struct profile_kernel *kernel,
                                             enum record_stall *ret);

/* The blocks of a grid or cluster, or the threads of a block. */
double profile_volume(const uint32_t size[3]);

/* Of one launch, or their mean if the grid varies; 0 for a row of unlike shapes. */
double profile_blocks(const struct profile_kernel *kernel);

/* What a block of this shape asks of an SM, with the largest carve-out. */
struct occupancy_launch profile_launch(const struct profile_function *function,
                                       const struct record_shape *shape);

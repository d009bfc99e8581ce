/* finding.h: what the rules say about a kernel. Texts are sentences that belong to the profile.
 * They are ASCII, but for file names, which the caller escapes. */
#pragma once

#include "analysis/model/profile.h"

enum findings_bound {
    FINDINGS_UNKNOWN,
    FINDINGS_BANDWIDTH,
    FINDINGS_LATENCY,
    FINDINGS_PIPE,
    FINDINGS_TOO_LITTLE_WORK,
    FINDINGS_COMMUNICATION,
    FINDINGS_DEBUG_BUILD,
    FINDINGS_MEMORY, /* its bandwidth or its latency: there is no counter to tell which */
    FINDINGS_AUTOTUNING,
    FINDINGS_BOUND_COUNT,
};

#define FINDINGS_LABEL_CHARS 16

struct findings_verdict {
    enum findings_bound bound;
    const char *label; /* "local memory", leaving room in FINDINGS_LABEL_CHARS for a ? */
    bool is_problem;   /* it comes from a finding that is one */
    bool suspected;
    bool is_from_stalls; /* it is only suspected, from stall samples that stand in for what lacks */
    bool is_of_dropped;  /* a form that an autotuner dropped, which needs no verdict */
    bool lacks_stalls;   /* so some rules could not be tried */
    const char *evidence; /* each unit beside its peak, or why there is no verdict */
};

/* How much faster a kernel's work could pass before DRAM or an arithmetic pipe is at its peak. */
struct findings_headroom {
    double times;        /* 0 if its counters do not say; then the rest is zero too */
    const char *roof;    /* that unit: "DRAM", "the FMA pipe" */
    const char *busiest; /* of all units, whose work may be waste */
    bool is_at_roof;     /* or near it */
    const char *text;    /* with what fills the busiest unit */
};

struct finding {
    const char *id;                      /* "indexed-array" */
    const struct profile_kernel *kernel; /* NULL for the whole program */
    const struct rule *rule;             /* likewise */
    bool is_problem;                     /* otherwise it says that a unit is at its roof */
    bool suspected;    /* the evidence suggests it, and check says what settles it */
    uint64_t stake_ns; /* the GPU time that it touches, which is no promise of a saving */
    const char *file;  /* belongs to the profile; NULL without line information */
    uint32_t line;
    const char *title;
    const char *evidence;
    const char *hint; /* the end of the evidence, if that only says how to find the line; or NULL */
    const char *advice; /* one next step */
    const char *check;

    /* Estimates, from speedup.h. Without one, the first two are 0. */
    double speedup;    /* of its kernel, or of the program: the time now over the time then */
    uint64_t saved_ns; /* of whole_ns */
    uint64_t whole_ns;
    const char *next_roof; /* the unit that caps the speedup; or NULL */

    /* From findings_of_all: its times are sums, and its kernel and texts are those of the first
     * row that is sure of it, if any is. */
    bool across_ranks;
    bool across_shapes;
};

enum roofline_precision {
    ROOFLINE_FP16,
    ROOFLINE_FP32,
    ROOFLINE_FP64,
    ROOFLINE_TENSOR_FP8,
    ROOFLINE_TENSOR_FP16, /* and BF16 */
    ROOFLINE_TENSOR_TF32,
    ROOFLINE_TENSOR_FP64,
    ROOFLINE_PRECISION_COUNT,
};
#define ROOFLINE_SCALAR_COUNT ROOFLINE_TENSOR_FP8

static inline bool roofline_is_tensor(enum roofline_precision precision)
{
    return precision >= ROOFLINE_SCALAR_COUNT;
}

/* Of the tensor pipe's peak: the counter reads a few percent in plain FMA code. */
#define FINDINGS_TENSOR_PCT 10

struct roofline_point {
    const char *why; /* why the kernel has no place, in a few words; then the rest is zero */
    /* Otherwise its FLOPs come from the tensor pipe's use, or are estimated from samples as if
     * every thread of a warp took part. */
    bool exact;
    enum roofline_precision precision; /* the one with most FLOPs */
    double flops_per_s;
    double flops_per_byte;   /* of DRAM traffic, taken as at least 1 MB/s */
    double peak_flops_per_s; /* for that precision */
    double peak_bytes_per_s;
    double ceiling_flops_per_s; /* the lower roof, at this intensity */
};

/* evidence.h: what the rules may know about one row. A figure that is unknown, thin or mixed with
 * other work is NAN here, so every comparison with it is false and no rule fires on it. */
#pragma once

#include "analysis/findings/blame.h"
#include "analysis/findings/language.h"

/* Of a unit's peak. */
#define EVIDENCE_ROOF_PCT      80.0
#define EVIDENCE_NEAR_ROOF_PCT 70.0
#define EVIDENCE_BUSY_PCT      60.0

/* Of warps' time: no smaller cause is the limit. */
#define EVIDENCE_LEADING_PCT 30

/* Times the ideal; misalignment alone gives 1.25. */
#define EVIDENCE_WASTED_SECTORS 1.9

/* A shorter kernel is mostly its ramp and its tail. */
#define EVIDENCE_TINY_NS 10e3

struct evidence {
    struct profile *profile; /* keeps the texts */
    const struct profile_kernel *kernel;
    const struct profile_function *function;
    const struct record_device *device;
    uint32_t sm_count;   /* that it can use */
    double cycles_per_s; /* of those SMs together */
    const struct code *code;

    double value[METRIC_COUNT];
    double limit[METRIC_COUNT];
    double pct[METRIC_COUNT];         /* the value as a share of the limit */
    double stall[RECORD_STALL_COUNT]; /* shares of warps' time, as are the next three */
    double cause[BLAME_CAUSE_COUNT];
    double global;      /* loads and stores together */
    double memory_wait; /* for global or local memory, or for room in its queue */
    bool mixed_stalls;  /* those four are of all of the function's launch shapes */
    bool mixed_code;    /* so is the mix of instructions, even where the stalls are the row's own */
    bool has_blame;     /* otherwise the causes are inferred from stall reasons, or unknown */
    struct blame blame;

    struct evidence_unit {
        const char *name; /* "DRAM", "FMA pipe" */
        const char *brief;
        const char *at_roof; /* for the verdict */
        enum findings_bound bound;
        enum metric_id metric;
        double pct; /* of what a kernel can reach; NAN if an unknown unit may be busier */
    } busiest;

    /* "DRAM", "L2" or both, if this GPU or its CUPTI has no counter for it and exact capture has
     * not filled it in; otherwise NULL. */
    const char *unmeasured;
    bool may_be_local;  /* its waits for memory may be for local memory, and no figure can tell */
    double highest_pct; /* of any unit as it is shown, even if it is mixed, thin or not the limit */

    enum language language;
    bool library; /* its user cannot edit it */
    bool communication;
    bool autotuners; /* it serves an autotuner's trials */
    bool tensor;     /* it works on the tensor cores */
    bool overlapped; /* it mostly shares the GPU */
    bool uncounted;  /* its GPU's counters cannot be read, so no figure is on its way */
    bool starved;    /* most issue slots go unused, so stalls cost time */

    /* The issue rate. With no counter for it, the most that the samples allow: the share of them
     * that issue, as if every warp that fits were resident. What rests on that is a suspicion. */
    double issue_pct;
    bool is_issue_inferred;
    double dram_pct; /* as counted, until traffic_infer_dram() */
};

/* A NULL name ends them. Of two that are about as busy, the earlier says more. */
extern const struct evidence_unit evidence_units[];

void evidence_init(struct evidence *evidence, struct profile *profile,
                   const struct profile_kernel *kernel);
void evidence_deinit(struct evidence *evidence);

/* The share of a unit's peak that it is judged by; NAN where another figure says the same. */
double evidence_unit_pct(const struct evidence *evidence, enum metric_id metric);

/* What global accesses ask for, as if whole warps made them; NAN from too few samples. */
double evidence_asked_bytes_per_s(const struct evidence *evidence);

/* Estimates from the mix of instructions that samples caught issuing; NAN from too few. One is the
 * L2 traffic for each byte that global accesses ask for. The other is the share of cycles that
 * L1 would be busy with shared or global accesses if each were ideal. */
double evidence_l2_per_byte(const struct evidence *evidence);
double evidence_demand_pct(const struct evidence *evidence, unsigned causes);

/* The cycles that a warp spends on a cause's accesses, for each word that a thread moves. */
double evidence_cycles_per_word(const struct evidence *evidence, enum blame_cause cause);

/* A share of warps' time, as one of that in which they were not just ready and waiting their turn.
 */
double evidence_of_work(const struct evidence *evidence, double pct);

double evidence_block_warps(const struct evidence *evidence);

/* On one SM, if every block that fits is there. */
double evidence_resident_warps(const struct evidence *evidence);

/* The share of warps' time in which they wait for any memory, or for their block. */
double evidence_waiting_pct(const struct evidence *evidence);

/* The instructions that one SM issues in a cycle, as counted. */
double evidence_issued_per_cycle(const struct evidence *evidence);

/* Turns one of the blame's sums over issued instructions into an amount per cycle of one SM. */
double evidence_per_cycle(const struct evidence *evidence, double issued);
